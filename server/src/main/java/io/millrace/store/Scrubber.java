package io.millrace.store;

import io.millrace.io.Timer;
import io.millrace.store.record.RecordView;
import io.millrace.store.segment.Segment;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.function.Supplier;

/** Reads a shard's stored messages through, slowly and over and over, to find damage before a reader does. */
final class Scrubber {
    private static final Duration FIRST_PASS_AFTER = Duration.ofSeconds(10);
    private static final Duration LONGEST_REST = Duration.ofHours(1);
    private static final int LEAST_BYTES_PER_STEP = 16 * 1024;

    private final Supplier<Collection<StreamStorage>> streams;
    private final long bytesPerSecond;
    private final Timer step;
    private final ArrayDeque<StreamStorage> unvisited = new ArrayDeque<>();
    private final RecordView record = new RecordView();
    private long restNanos = FIRST_PASS_AFTER.toNanos();
    private long position;
    private boolean stopped;

    Scrubber(ShardStore home, Supplier<Collection<StreamStorage>> streams, long bytesPerSecond) {
        this.streams = streams;
        this.bytesPerSecond = bytesPerSecond;
        this.step = home.shard().newTimer(this::step);
    }

    void start() {
        step.restart(FIRST_PASS_AFTER.toNanos());
    }

    void stop() {
        stopped = true;
        step.stop();
    }

    private void step() {
        if (unvisited.isEmpty()) {
            unvisited.addAll(streams.get());
        }
        StreamStorage storage = unvisited.peek();
        if (storage == null || !storage.attempt(() -> visit(storage))) {
            nextStream();
        }
    }

    private void visit(StreamStorage storage) {
        MessageStore messages = storage.messages();
        if (position == 0) {
            storage.checkFiles();
        }
        position = messages.next(Math.max(1, position));
        if (position == 0) {
            nextStream();
        } else {
            messages.warmFiles(position, () -> {
                if (!stopped && !storage.attempt(() -> checkPage(storage))) {
                    nextStream();
                }
            });
        }
    }

    private void checkPage(StreamStorage storage) {
        MessageStore messages = storage.messages();
        Segment segment = messages.chain.segmentOf(position);
        long limit = position + 1;
        long bytes = LEAST_BYTES_PER_STEP;
        if (segment != null) {
            int page = segment.pageOf(position);
            limit = segment.pageSequenceLimit(page);
            bytes = Math.max(bytes, segment.pageDataPosition(page + 1) - segment.pageDataPosition(page));
            // An open descriptor would go on reading a file that has been deleted or replaced.
            storage.home.io.closeFiles(segment);
            segment.evict(page);
            for (long next = messages.next(position); next != 0 && next < limit; next = messages.next(next + 1)) {
                if (messages.isTiered(next)) {
                    // The bucket looks after its own bytes, and charges for reading them.
                    var unused = messages.chain.pageOf(next);
                    break;
                }
                messages.read(next, record);
            }
            segment.evict(page);
        }
        position = limit;
        step.restart(bytes * Duration.ofSeconds(1).toNanos() / bytesPerSecond);
    }

    private void nextStream() {
        unvisited.poll();
        position = 0;
        if (unvisited.isEmpty()) {
            step.restart(restNanos);
            restNanos = Math.min(2 * restNanos, LONGEST_REST.toNanos());
        } else {
            step.restart(Duration.ofMillis(2).toNanos());
        }
    }
}
