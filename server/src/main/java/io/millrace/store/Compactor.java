package io.millrace.store;

import io.millrace.io.Timer;
import io.millrace.store.segment.Segment;
import io.millrace.store.segment.SegmentChain;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Decides when the space of a stream's removed messages is worth reclaiming. A busy stream is left much slack, since
 * its old segments are likely to die whole; a quiet one is packed closely.
 */
final class Compactor {
    private static final long CHECK_DELAY_NANOS = Duration.ofSeconds(2).toNanos();
    private static final int SMALL_SEGMENTS_TO_MERGE = 8;
    private static final int RECORD_BYTES_PER_INDEX_BYTE = 32;

    final List<MessagePin> pins = new ArrayList<>(0);

    private final StreamStorage storage;
    private final SegmentChain chain;
    private final Timer check;
    private final ArrayDeque<Erasure> erasures = new ArrayDeque<>(0);
    /** A stream that frees this much between two checks is busy, and is checked at once. */
    private final long busyBytes;

    private final long quietSlackBytes;
    private long freedBytes;
    private boolean busy;
    private boolean queued;

    private record Erasure(long sequence, CompletableFuture<Void> done) {}

    Compactor(StreamStorage storage, SegmentChain chain) {
        this.storage = storage;
        this.chain = chain;
        this.check = storage.newTimer(this::check);
        this.busyBytes = storage.home.settings.sizes().segmentBytes() / 16;
        this.quietSlackBytes = storage.home.settings.sizes().segmentBytes() / 128;
    }

    void freed(int bytes) {
        long before = freedBytes;
        freedBytes += bytes;
        if (before == 0) {
            checkSoon();
        }
        if (before < busyBytes && freedBytes >= busyBytes) {
            check.restart(0);
        }
    }

    void checkSoon() {
        check.startWithin(CHECK_DELAY_NANOS);
    }

    void gaveUp() {
        if (erasures.isEmpty()) {
            checkSoon();
        } else {
            queue();
        }
    }

    /** Rewrites the segment that holds a removed message's bytes. */
    CompletableFuture<Void> erase(long sequence) {
        Erasure erasure = new Erasure(sequence, new CompletableFuture<>());
        erasures.add(erasure);
        queue();
        return erasure.done;
    }

    /** Completes when no segment that can be copied is left with a damaged index. */
    CompletableFuture<Void> rewriteIndexes() {
        return CompletableFuture.allOf(chain.all().stream()
                .filter(segment -> segment.needsRewrite() && !segment.isDamaged())
                .map(segment -> erase(segment.firstSequence()))
                .toArray(CompletableFuture<?>[]::new));
    }

    void stop() {
        check.stop();
        erasures.forEach(erasure -> erasure.done.complete(null));
        erasures.clear();
    }

    private void check() {
        if (storage.isRecovering()) {
            checkSoon();
            return;
        }
        busy = freedBytes >= busyBytes;
        if (freedBytes > 0) {
            checkSoon();
        }
        freedBytes = 0;
        if (isPinned()) {
            return;
        }
        dropDeadSegments();
        if (!choose().isEmpty()) {
            queue();
        }
    }

    /** Whether a pin may want removed messages of the segment, which a parcel made since would lack. */
    boolean keepsRemovedOf(Segment segment) {
        return segment.liveBytes() < segment.recordBytes() && isPinned();
    }

    boolean isPinned() {
        return pins.stream().anyMatch(MessagePin::holds);
    }

    private void queue() {
        if (!queued) {
            queued = true;
            storage.home.compactions.add(this);
        }
    }

    /** The next piece of work, now that it is this stream's turn. */
    @Nullable
    Compaction next() {
        queued = false;
        while (!erasures.isEmpty()) {
            Segment segment = chain.segmentOf(erasures.getFirst().sequence);
            if (segment != null) {
                return start(List.of(segment), true);
            }
            erasures.removeFirst().done.complete(null);
        }
        List<Segment> sources = isPinned() ? List.of() : choose();
        return sources.isEmpty() ? null : start(sources, false);
    }

    private Compaction start(List<Segment> sources, boolean erasing) {
        if (chain.isTail(sources.get(sources.size() - 1))) {
            chain.sealTail();
        }
        // Only those asked for by now: a message erased later may already have been copied.
        List<Erasure> served = erasures.stream()
                .filter(erasure -> erasing && sources.get(0).equals(chain.segmentOf(erasure.sequence)))
                .toList();
        return new Compaction(storage, sources, erasing, () -> {
            erasures.removeAll(served);
            served.forEach(erasure -> erasure.done.complete(null));
            queue();
        });
    }

    private void dropDeadSegments() {
        long trimmedBelow = storage.messages().trimmedBelow;
        List<Segment> dead = chain.all().stream()
                .filter(segment -> segment.liveBytes() == 0 && !(busy && chain.isTail(segment)))
                .filter(segment -> !segment.isDamaged() || segment.lastSequence() < trimmedBelow)
                .toList();
        if (!dead.isEmpty()) {
            chain.replace(dead, null);
            storage.checkpointSoon();
        }
    }

    /** Neighbouring segments to copy into one, or none. */
    private List<Segment> choose() {
        List<Segment> all = chain.all();
        long live = 0;
        long dead = 0;
        int sparsest = -1;
        int smallRun = 0;
        for (int i = 0; i < all.size(); i++) {
            Segment segment = all.get(i);
            live += onDisk(segment, segment.liveBytes());
            if (!isMovable(segment)) {
                smallRun = 0;
                continue;
            }
            boolean continuesRun = i > 0 && all.get(i - 1).isBare() == segment.isBare();
            smallRun = isSmall(segment) ? (continuesRun ? smallRun : 0) + 1 : 0;
            if (segment.needsRewrite() || smallRun == SMALL_SEGMENTS_TO_MERGE) {
                return around(i);
            }
            dead += onDisk(segment, segment.recordBytes() - segment.liveBytes());
            if (sparsest < 0 || density(segment) < density(all.get(sparsest))) {
                sparsest = i;
            }
        }
        boolean tight = !busy || storage.home.space.isFull();
        long slack = tight ? live / 4 + quietSlackBytes : live + 2L * chain.segmentBytes();
        return dead > slack ? around(sparsest) : List.of();
    }

    private List<Segment> around(int centre) {
        List<Segment> all = chain.all();
        long room = chain.segmentBytes() - all.get(centre).liveBytes();
        int from = centre;
        int to = centre + 1;
        while (from > 0 && isWorthJoining(all.get(from - 1), all.get(centre), room)) {
            room -= all.get(--from).liveBytes();
        }
        while (to < all.size() && isWorthJoining(all.get(to), all.get(centre), room)) {
            room -= all.get(to++).liveBytes();
        }
        return List.copyOf(all.subList(from, to));
    }

    private boolean isWorthJoining(Segment segment, Segment centre, long room) {
        return isMovable(segment)
                && segment.isBare() == centre.isBare()
                && segment.liveBytes() <= room
                && (segment.liveBytes() < chain.segmentBytes() / 16 || (!busy && density(segment) < 0.5));
    }

    private boolean isMovable(Segment segment) {
        boolean awaitsBucket =
                segment.isBare() && segment.needsRewrite() && storage.messages().bucketTrouble() != null;
        return !segment.isDamaged() && !awaitsBucket && !(busy && chain.isTail(segment));
    }

    private boolean isSmall(Segment segment) {
        return segment.recordBytes() < chain.segmentBytes() / 16 && !chain.isTail(segment);
    }

    /** About what that much of a segment's records take on disk. */
    private static long onDisk(Segment segment, long recordBytes) {
        return segment.isBare() ? recordBytes / RECORD_BYTES_PER_INDEX_BYTE : recordBytes;
    }

    private static double density(Segment segment) {
        return (double) segment.liveBytes() / segment.recordBytes();
    }
}
