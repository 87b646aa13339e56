package io.millrace.store;

import io.millrace.io.BucketException;
import io.millrace.io.BucketException.Fault;
import io.millrace.jetstream.model.BucketTrouble;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.TierOptions;
import io.millrace.jetstream.model.TierStatus;
import io.millrace.store.tier.ObjectName;
import io.millrace.store.tier.Parcel;
import io.millrace.store.tier.Parcels;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Tells what a stream has in the bucket, on its shard and without reading anything. */
public final class TierReport {
    private TierReport() {}

    /** Null for a stream that has nothing there, and is not meant to. */
    public static @Nullable TierStatus of(StreamStorage storage, StreamConfig config) {
        MessageStore messages = storage.messages();
        Parcels parcels = messages.parcels;
        List<BucketTrouble> troubles = new ArrayList<>(
                parcels.folder() == 0 ? List.of() : storage.tier.reads().lostObjects());
        boolean isMeantTo = TierOptions.of(config).isSet();
        if (!isMeantTo && parcels.isEmpty() && troubles.isEmpty()) {
            return null;
        }
        if (storage.home.bucket == null) {
            troubles.add(BucketTrouble.of(notConfigured(storage), "", 0));
        }
        long objectBytes = 0;
        for (Parcels.Entry entry : parcels.all()) {
            List<Parcel.Part> parts = entry.parcel().parts();
            Parcel.Part last = parts.get(parts.size() - 1);
            objectBytes += last.position() + last.storedLength();
        }
        return new TierStatus(
                parcels.folder() == 0 ? "" : ObjectName.folderKey(parcels.folder()),
                messages.tieredBytes(),
                Math.max(0, messages.bytes() - messages.tieredBytes()),
                parcels.all().size(),
                objectBytes,
                troubles);
    }

    static BucketException notConfigured(StreamStorage storage) {
        return new BucketException(
                Fault.NOT_CONFIGURED,
                storage.messages().parcels.all().isEmpty()
                        ? "this server has no jetstream.object_store, so all messages stay on the disk"
                        : "older messages are in a bucket, and this server has no jetstream.object_store");
    }
}
