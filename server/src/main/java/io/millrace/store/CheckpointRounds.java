package io.millrace.store;

import io.millrace.io.Futures;
import io.millrace.io.Worker;
import io.millrace.journal.Journal;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Frees the journal. A round checkpoints every stream, records that in the manifest, and releases the epochs that came
 * before it. Rounds follow the bytes written, which bounds recovery; one more follows when the server falls idle.
 *
 * <p>Any thread may call it; its state belongs to the syncing worker.
 */
final class CheckpointRounds {
    private static final int MIN_EPOCHS_PER_ROUND = 4;
    private static final int MAX_EPOCHS_PER_ROUND = 32;
    /** Each dirty stream costs a round several syncs, so many of them make rounds rarer. */
    private static final int DIRTY_STREAMS_PER_EPOCH = 24;

    private static final long FIRST_ROUND_DELAY_NANOS = Duration.ofMillis(250).toNanos();
    private static final long IDLE_NANOS = Duration.ofSeconds(5).toNanos();

    private final Store store;
    private final Journal journal;
    private final Worker worker;
    private final Parking parking;
    private final AtomicLong bypassedBytes = new AtomicLong();
    private volatile long firstEpoch;
    private volatile long currentEpoch;
    private volatile int epochsPerRound;
    private volatile boolean started;
    private volatile boolean written;
    private volatile boolean watching;
    private @Nullable CompletableFuture<Void> running;
    private @Nullable CompletableFuture<Void> nextThorough;
    private boolean closed;

    CheckpointRounds(Store store, Journal journal, long firstEpoch) {
        this.store = store;
        this.journal = journal;
        this.worker = store.settings.syncer();
        this.parking = new Parking(store.layout, store.encryption);
        this.firstEpoch = firstEpoch;
        this.epochsPerRound = epochsPerRound(0);
    }

    /** No round runs before this: recovery is still changing the streams. */
    void start() {
        started = true;
        // A round would keep the shards from the clients that have waited for the start.
        worker.executeAfter(isBehind() ? 0 : FIRST_ROUND_DELAY_NANOS, this::startIfDue);
    }

    long firstEpoch() {
        return firstEpoch;
    }

    long currentEpoch() {
        return currentEpoch;
    }

    boolean isStarted() {
        return started;
    }

    /** Whether writers have run so far ahead of checkpoints that they should wait. */
    boolean isBehind() {
        return epochsToReplay() > 3L * epochsPerRound;
    }

    /** A start would have to replay these too, from the segments. */
    void bypassed(int bytes) {
        long total = bypassedBytes.addAndGet(bytes);
        int fileBytes = store.settings.sizes().journalFileBytes();
        if (total / fileBytes != (total - bytes) / fileBytes) {
            worker.execute(this::startIfDue);
        }
    }

    long bypassedBytes() {
        return bypassedBytes.get();
    }

    private long epochsToReplay() {
        return currentEpoch
                - firstEpoch
                + bypassedBytes.get() / store.settings.sizes().journalFileBytes();
    }

    void epochBegan(long epoch) {
        currentEpoch = epoch;
        worker.execute(this::startIfDue);
    }

    void written() {
        written = true;
        if (!watching) {
            watching = true;
            worker.executeAfter(IDLE_NANOS, this::startIfIdle);
        }
    }

    /** A round after which no journal file holds anything that was logged before this call. */
    CompletableFuture<Void> thorough() {
        return Futures.begin(worker, () -> {
            CompletableFuture<Void> requested = nextThorough != null ? nextThorough : new CompletableFuture<>();
            nextThorough = requested;
            startIfDue();
            return requested;
        });
    }

    /** Closes the journal, and leaves nothing in it if every stream can be saved. */
    CompletableFuture<Void> close() {
        return Futures.begin(worker, () -> {
                    closed = true;
                    return running != null ? running : CompletableFuture.<Void>completedFuture(null);
                })
                .exceptionally(failure -> null)
                .thenCompose(idle -> journal.close())
                .thenCompose(last -> round(last + 1, () -> last, 0));
    }

    private void startIfIdle() {
        if (written) {
            written = false;
            worker.executeAfter(IDLE_NANOS, this::startIfIdle);
        } else {
            watching = false;
            var unused = thorough();
        }
    }

    private void startIfDue() {
        if (running != null || closed || !started) {
            return;
        }
        CompletableFuture<Void> requested = nextThorough;
        nextThorough = null;
        String fatal = store.space.fatalTrouble();
        if (requested != null && fatal != null) {
            requested.completeExceptionally(new IOException(fatal));
        }
        if (fatal != null || (requested == null && epochsToReplay() < epochsPerRound)) {
            return;
        }
        running = requested != null
                ? journal.roll(true).thenCompose(epoch -> round(epoch, () -> currentEpoch, 0))
                : round(currentEpoch, () -> currentEpoch, store.space.isFull() ? 0 : 2 * epochsPerRound);
        var unused = running.whenCompleteAsync((done, failure) -> finished(requested, failure), worker);
    }

    private void finished(@Nullable CompletableFuture<Void> requested, @Nullable Throwable failure) {
        running = null;
        if (failure != null) {
            store.space.failed(Futures.causeOf(failure));
            written();
        }
        if (requested != null && failure != null) {
            requested.completeExceptionally(failure);
        } else if (requested != null) {
            requested.complete(null);
        }
        if (failure == null || nextThorough != null) {
            startIfDue();
        } else {
            worker.executeAfter(IDLE_NANOS / 5, this::startIfDue);
        }
    }

    private CompletableFuture<Void> round(long keepFrom, LongSupplier lastEpoch, int spareFiles) {
        long bypassedBefore = bypassedBytes.get();
        List<CompletableFuture<ShardStore.Outcome>> shards = store.shards().stream()
                .map(home -> Futures.begin(home.shard(), home::checkpointAll))
                .toList();
        List<Manifest.Entry> streams = new ArrayList<>();
        Set<Long> unsaved = new HashSet<>();
        return Futures.all(shards)
                .thenCompose(outcomes -> {
                    outcomes.forEach(outcome -> streams.addAll(outcome.streams()));
                    outcomes.forEach(outcome -> unsaved.addAll(outcome.unsaved()));
                    epochsPerRound = epochsPerRound(outcomes.stream()
                            .mapToInt(ShardStore.Outcome::dirty)
                            .sum());
                    String fatal = store.space.fatalTrouble();
                    return fatal != null
                            ? CompletableFuture.<Void>failedFuture(new IOException(fatal))
                            : park(unsaved, keepFrom);
                })
                .thenCompose(parked -> Blocking.run(worker, () -> {
                    if (store.space.fatalTrouble() != null) {
                        throw new IOException(store.space.fatalTrouble());
                    }
                    store.write(new Manifest(keepFrom, lastEpoch.getAsLong(), streams));
                    firstEpoch = keepFrom;
                    bypassedBytes.addAndGet(-bypassedBefore);
                    parking.dropAllBut(unsaved);
                }))
                .thenCompose(recorded -> journal.release(keepFrom, spareFiles))
                .thenAccept(released -> {});
    }

    private CompletableFuture<Void> park(Set<Long> streams, long keepFrom) {
        CompletableFuture<Void> parked = CompletableFuture.completedFuture(null);
        for (long number = firstEpoch; number < keepFrom && !streams.isEmpty(); number++) {
            long epoch = number;
            parked = parked.thenCompose(done -> journal.read(epoch))
                    .thenCompose(
                            read -> Blocking.run(worker, () -> parking.park(read, streams, store.settings.random())));
        }
        return parked;
    }

    /** A round's worth of messages may be in memory at once, so a small heap also keeps rounds short. */
    private int epochsPerRound(int dirtyStreams) {
        StoreSettings.Sizes sizes = store.settings.sizes();
        long affordable = Math.max(1, sizes.heapBytes() / 16 / sizes.journalFileBytes());
        int wanted = Math.min(MAX_EPOCHS_PER_ROUND, MIN_EPOCHS_PER_ROUND + dirtyStreams / DIRTY_STREAMS_PER_EPOCH);
        return (int) Math.min(wanted, affordable);
    }
}
