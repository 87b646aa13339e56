package io.millrace.jetstream.model;

import java.util.List;

/**
 * What one copy of a stream has in the object store.
 *
 * @param folder below the prefix; empty before the first upload
 * @param tieredBytes about how many of the stream's bytes are only in the bucket
 * @param localBytes the rest of them
 * @param objectBytes the size of the objects, which may be compressed or hold removed messages
 * @param troubles its own: a server without an object store, and the last object found missing and found damaged
 */
public record TierStatus(
        String folder,
        long tieredBytes,
        long localBytes,
        int objects,
        long objectBytes,
        @OmitEmpty List<BucketTrouble> troubles) {
    public TierStatus withTroubles(List<BucketTrouble> others) {
        return new TierStatus(folder, tieredBytes, localBytes, objects, objectBytes, others);
    }
}
