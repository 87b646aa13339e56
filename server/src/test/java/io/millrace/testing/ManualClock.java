package io.millrace.testing;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.millrace.io.Clock;
import io.millrace.io.Shard;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;

/** A clock that moves only when a test moves it. */
public final class ManualClock implements Clock {
    public static final Instant START = Instant.parse("2030-01-01T00:00:00Z");

    private final AtomicLong elapsedNanos = new AtomicLong();
    private volatile List<Shard> shards = List.of();

    /** Names the shards whose timers {@link #advance} runs, in place of any named before. */
    public void drive(Collection<? extends Shard> running) {
        shards = List.copyOf(running);
    }

    /**
     * Lets the shards finish the tasks they have, moves the time, and returns when they have run the timers that fell
     * due. A timer that restarts itself fires once for each call.
     */
    public void advance(Duration duration) {
        shards.forEach(shard -> runOn(shard, () -> {}));
        elapsedNanos.addAndGet(duration.toNanos());
        shards.forEach(shard -> runOn(shard, shard::runDueTimers));
        shards.forEach(shard -> runOn(shard, () -> {}));
    }

    @Override
    public long epochNanos() {
        return SECONDS.toNanos(START.getEpochSecond()) + elapsedNanos.get();
    }

    @Override
    public long monotonicNanos() {
        return elapsedNanos.get();
    }

    private static void runOn(Shard shard, Runnable task) {
        CompletableFuture.runAsync(task, shard).orTimeout(30, SECONDS).join();
    }
}
