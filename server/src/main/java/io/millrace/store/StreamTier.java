package io.millrace.store;

import io.millrace.store.tier.Parcels;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** One stream's dealings with the bucket. Each of its parts is made when it is first needed. */
final class StreamTier {
    /** For a deleted stream, its folder in the bucket if the objects go with it. */
    long folderToSweep;

    private final StreamStorage storage;
    private @Nullable TieredReads reads;
    private @Nullable Stripper stripper;
    private @Nullable Uploader uploader;

    StreamTier(StreamStorage storage) {
        this.storage = storage;
    }

    TieredReads reads() {
        if (reads == null) {
            reads = new TieredReads(storage);
        }
        return reads;
    }

    Stripper stripper() {
        if (stripper == null) {
            stripper = new Stripper(storage);
        }
        return stripper;
    }

    /** As {@link StreamStorage#openUploader}. */
    @Nullable
    Uploader openUploader(BooleanSupplier mayLog) {
        uploader = storage.isInMemory() ? null : storage.home.newUploader(storage, mayLog);
        return uploader;
    }

    void uploaderClosed(Uploader closed) {
        uploader = closed.equals(uploader) ? null : uploader;
    }

    void segmentBegan() {
        if (uploader != null) {
            uploader.segmentBegan();
        }
    }

    /** The segments or the parcels have changed, so a data file may have become needless. */
    void changed() {
        if (parcels().folder() != 0) {
            stripper().checkSoon();
        }
    }

    /** Completes when no object holds the removed message. A follower leaves that to its leader. */
    CompletableFuture<Void> erase(long sequence) {
        if (uploader != null) {
            return uploader.erase(sequence);
        }
        boolean isOwnToLog = !storage.isReplicated() || storage.log().isLeading();
        if (!isOwnToLog || parcels().holding(sequence) == null || hasBucket()) {
            return CompletableFuture.completedFuture(null);
        }
        parcels().taint(sequence);
        return CompletableFuture.failedFuture(TierReport.notConfigured(storage));
    }

    /** The stream is about to be deleted, and its objects with it. */
    void doomObjects() {
        long known = parcels().folder();
        // A stream that will not open cannot say, but the first to upload names the folder after itself.
        folderToSweep = known == 0 && storage.failure() != null && hasBucket() ? storage.id() : known;
    }

    private boolean hasBucket() {
        return storage.home.settings.tiering() != null;
    }

    private Parcels parcels() {
        return storage.messages().parcels;
    }
}
