package io.millrace.store;

import io.millrace.io.Futures;
import io.millrace.store.record.RecordSize;
import io.millrace.store.segment.IndexPage;
import io.millrace.store.segment.Segment;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;

/**
 * Takes the bytes of one stream's removed messages out of every file. A record is overwritten with zeros where it
 * lies, once a checkpoint has its removal. Where that would not do, its segment is copied without it.
 */
final class Erasures {
    private final StreamStorage storage;
    private final ShardStore home;

    /** Messages through this sequence are in a checkpoint, and in no file of the journal. */
    private long scrubbedThrough;

    Erasures(StreamStorage storage) {
        this.storage = storage;
        this.home = storage.home;
    }

    /** As {@link StreamStorage#erase}. */
    CompletableFuture<Void> erase(long sequence, boolean inCheckpoints) {
        if (!canOverwrite(sequence)) {
            return copyWithout(sequence);
        }
        if (inCheckpoints) {
            storage.checkpoints.rewriteNext();
        }
        // With the removal only in the journal, a replay that had to rebuild the index would miss the record.
        CompletableFuture<Void> removed = sequence > scrubbedThrough ? scrubJournal() : storage.checkpoint();
        return removed.thenCompose(durable -> overwrite(sequence));
    }

    /** A replica's log may hold any of its messages again, and a compressed block stands or falls as a whole. */
    private boolean canOverwrite(long sequence) {
        Segment segment = storage.messages().chain.segmentOf(sequence);
        return !storage.isInCluster()
                && segment != null
                && !segment.isPacked()
                && !segment.isBare()
                && !segment.isDamaged()
                && !segment.needsRewrite();
    }

    private CompletableFuture<Void> copyWithout(long sequence) {
        return storage.compactor.erase(sequence).thenCompose(copied -> {
            if (storage.isStopped()) {
                return stopped();
            }
            storage.checkpoints.rewriteNext();
            return scrubJournal();
        });
    }

    private CompletableFuture<Void> scrubJournal() {
        long through = storage.messages().lastSequence();
        int failures = storage.checkpoints.failures();
        return storage.checkpoint().thenCompose(saved -> home.scrubJournal()).thenCompose(scrubbed -> {
            // After a failed checkpoint its records have been parked, not dropped.
            if (storage.checkpoints.failures() != failures) {
                return scrubJournal();
            }
            scrubbedThrough = Math.max(scrubbedThrough, through);
            return CompletableFuture.completedFuture(null);
        });
    }

    private CompletableFuture<Void> overwrite(long sequence) {
        if (storage.checkpoints.isRunning()) {
            return storage.checkpoints.idle().thenCompose(idle -> overwrite(sequence));
        }
        if (storage.isStopped()) {
            return stopped();
        }
        IndexPage page = storage.messages().chain.pageOf(sequence);
        int entry = page == null ? -1 : page.entryOf(sequence);
        boolean mayBeElsewhere = home.compactions.isCompacting(storage)
                || storage.messages().chain.hasDiscarded();
        if (page == null || entry < 0 || mayBeElsewhere || !canOverwrite(sequence)) {
            return copyWithout(sequence);
        }
        Segment segment = page.segment();
        int number = segment.pageOf(sequence);
        int position = page.position(entry);
        int length = RecordSize.length(page.size(entry));
        CompletableFuture<Void> zeroed =
                Blocking.run(home.settings.syncer(), () -> storage.syncer.writeZeros(segment, position, length));
        return storage.checkpoints.holdOffUntil(zeroed).whenComplete((done, failure) -> {
            segment.evict(number);
            if (failure != null) {
                home.space.failed(Futures.causeOf(failure));
            }
        });
    }

    private static CompletableFuture<Void> stopped() {
        return CompletableFuture.failedFuture(new IOException("the stream has stopped"));
    }
}
