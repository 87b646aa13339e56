package io.millrace.store;

import io.millrace.io.Shard;
import io.millrace.io.Timer;
import io.millrace.store.segment.Segment;
import java.time.Duration;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** Runs a shard's compactions one at a time, which bounds both their share of each turn and the space they borrow. */
final class CompactionQueue {
    private static final long DISK_WAIT_NANOS = Duration.ofMillis(5).toNanos();
    private static final long RETRY_NANOS = Duration.ofSeconds(5).toNanos();

    private final ArrayDeque<Compactor> waiting = new ArrayDeque<>();
    private final Timer step;
    private final SpaceGuard space;
    private @Nullable Compaction current;
    private boolean paused;

    CompactionQueue(Shard shard, SpaceGuard space) {
        this.step = shard.newTimer(this::step);
        this.space = space;
    }

    void add(Compactor compactor) {
        waiting.add(compactor);
        step.startWithin(0);
    }

    boolean isCompacting(StreamStorage storage) {
        return current != null && current.storage.equals(storage);
    }

    boolean isCopying(Segment segment) {
        return current != null && current.copies(segment);
    }

    /** For a stream whose segments are about to be replaced. */
    void abandon(StreamStorage storage) {
        if (current != null && current.storage.equals(storage)) {
            current.abandon();
            current = null;
            step.startWithin(0);
        }
    }

    private void step() {
        while (!paused && current == null && !waiting.isEmpty()) {
            current = waiting.remove().next();
        }
        Compaction compaction = current;
        if (paused || compaction == null) {
            return;
        }
        StreamStorage storage = compaction.storage;
        if (storage.attempt(() -> advance(compaction))) {
            return;
        }
        current = storage.isStopped() ? null : current;
        step.restart(current == null ? 0 : RETRY_NANOS);
    }

    private void advance(Compaction compaction) {
        switch (compaction.step()) {
            case YIELD -> step.restart(0);
            case WAIT_FOR_DISK -> step.restart(DISK_WAIT_NANOS);
            case WARM_UP -> {
                paused = true;
                compaction.warmUp(this::resume);
            }
            case DONE -> {
                current = null;
                // Only a checkpoint gives back the space of the old segments.
                paused = space.isFull();
                if (paused) {
                    var unused = compaction.storage.checkpoint().whenComplete((done, failure) -> resume());
                } else {
                    step.restart(0);
                }
            }
        }
    }

    private void resume() {
        paused = false;
        step.restart(0);
    }
}
