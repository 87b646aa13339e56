package io.millrace.store.segment;

import io.millrace.io.Encryption;
import java.nio.file.Path;

/** Where one stream's segments lie, and the secrets that their bytes depend on. */
public record SegmentFolder(Path path, long streamId, Encryption encryption) {
    public Path file(Segment segment, boolean isIndex) {
        return path.resolve(segment.name() + (isIndex ? Segment.INDEX_SUFFIX : Segment.DATA_SUFFIX));
    }

    public Encryption.Keystream keystream(long segmentId) {
        return encryption.keystream(streamId, segmentId);
    }

    public int salt() {
        return saltOf(streamId);
    }

    /** What the checksums of a stream's records are salted with. */
    public static int saltOf(long streamId) {
        return (int) (streamId >>> 32);
    }

    static int pageSalt(Segment segment, int page) {
        return (int) segment.id + page;
    }
}
