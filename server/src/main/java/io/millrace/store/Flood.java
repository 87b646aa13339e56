package io.millrace.store;

import io.millrace.io.Futures;
import io.millrace.store.segment.Segment;
import io.millrace.store.segment.SegmentWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One stream's flood of large messages: whether there is one, and the syncs of its segments that let it bypass the
 * journal. One sync runs at a time, and covers all that arrived during the last.
 */
final class Flood {
    /** A client that has just had its whole window acknowledged is about to fill it again. */
    private static final long EBB_NANOS = Duration.ofMillis(20).toNanos();

    private final StreamStorage storage;
    private final SegmentWriter writer;
    private List<Segment> awaited = new ArrayList<>();
    private @Nullable CompletableFuture<Void> next;
    private boolean syncing;
    private long countedBatch;
    private long uncommittedBytes;
    private long onUntil;

    Flood(StreamStorage storage, SegmentWriter writer) {
        this.storage = storage;
        this.writer = writer;
    }

    /** Counts a large message in the frame that the lane has just handed off. */
    void count(int bytes) {
        JournalLane lane = storage.home.lane();
        if (countedBatch <= lane.committedBatch()) {
            countedBatch = lane.openBatch() - 1;
            uncommittedBytes = 0;
        }
        uncommittedBytes += bytes;
        if (uncommittedBytes >= storage.home.floodBytes()) {
            onUntil = storage.home.shard().now() + EBB_NANOS;
        }
    }

    boolean isOn() {
        long left = onUntil - storage.home.shard().now();
        return left > 0 && left <= EBB_NANOS;
    }

    /** Completes, on the shard, after a try at syncing all that the segment has. The segment knows how far it got. */
    CompletableFuture<Void> sync(Segment segment) {
        if (!awaited.contains(segment)) {
            awaited.add(segment);
        }
        if (next == null) {
            next = new CompletableFuture<>();
            if (!syncing) {
                syncing = true;
                storage.home.shard().execute(this::syncAwaited);
            }
        }
        return next;
    }

    private void syncAwaited() {
        CompletableFuture<Void> done = next;
        List<Segment> segments = awaited;
        next = null;
        awaited = new ArrayList<>();
        syncing = done != null;
        writer.setFlooded(syncing);
        if (done == null) {
            return;
        }
        storage.messages().chain.closeTailBlock();
        int[] lengths = segments.stream().mapToInt(Segment::dataLength).toArray();
        boolean hasNewFile = segments.stream().anyMatch(segment -> !segment.hasSynced(1));
        boolean mayLackFolder = hasNewFile && storage.checkpoints.generation() == 0;
        var unused = writer.flush()
                .thenCompose(written -> Blocking.call(
                        storage.home.settings.syncer().sideBySide(),
                        () -> storage.syncer.sync(segments, mayLackFolder, hasNewFile)))
                .whenCompleteAsync(
                        (complete, failure) -> {
                            // The files of a deleted stream may go at any moment.
                            if (failure != null && !storage.isDeleted()) {
                                storage.home.space.failed(Futures.causeOf(failure));
                            }
                            for (int i = 0; failure == null && complete && i < lengths.length; i++) {
                                segments.get(i).synced(lengths[i]);
                            }
                            done.complete(null);
                            syncAwaited();
                        },
                        storage.home.shard());
    }
}
