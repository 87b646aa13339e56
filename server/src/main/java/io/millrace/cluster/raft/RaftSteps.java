package io.millrace.cluster.raft;

import io.microraft.executor.RaftNodeExecutor;
import io.millrace.io.Shard;
import io.millrace.io.Timer;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.concurrent.TimeUnit;

/** The library's thread and clock: its tasks run on the shard at once, and its time never jumps unless told to. */
final class RaftSteps extends Clock implements RaftNodeExecutor {
    /** The library takes time 0 for "long ago". */
    private static final long START_MILLIS = 1_000_000;

    private record Scheduled(long dueMillis, long order, Runnable task) {}

    private final Shard shard;
    private final Runnable stepped;
    private final Timer timer;
    private final long originNanos;
    private final ArrayDeque<Runnable> ready = new ArrayDeque<>(2);
    private final PriorityQueue<Scheduled> scheduled = new PriorityQueue<>(
            4, Comparator.comparingLong(Scheduled::dueMillis).thenComparingLong(Scheduled::order));

    private long skippedMillis = START_MILLIS;
    private long made;
    private boolean running;
    private boolean stopped;

    RaftSteps(Shard shard, Runnable stepped) {
        this.shard = shard;
        this.stepped = stepped;
        this.timer = shard.newTimer(this::runDue);
        this.originNanos = shard.clock().monotonicNanos();
    }

    @Override
    public void execute(Runnable task) {
        ready.add(task);
        if (running) {
            return;
        }
        running = true;
        try {
            while (!stopped && !ready.isEmpty()) {
                ready.remove().run();
            }
        } finally {
            running = false;
            ready.clear();
            stepped.run();
        }
    }

    @Override
    public void submit(Runnable task) {
        execute(task);
    }

    @Override
    public void schedule(Runnable task, long delay, TimeUnit unit) {
        if (!stopped) {
            scheduled.add(new Scheduled(millis() + unit.toMillis(delay), made++, task));
            timer.startWithin(unit.toNanos(delay));
        }
    }

    /** Lets that much time pass at once. What falls due by it runs after the delay. */
    void skip(long millis, long delayNanos) {
        skippedMillis += millis;
        if (!stopped) {
            timer.restart(delayNanos);
        }
    }

    void stop() {
        stopped = true;
        timer.stop();
        scheduled.clear();
    }

    private void runDue() {
        while (!scheduled.isEmpty() && scheduled.element().dueMillis <= millis()) {
            execute(scheduled.remove().task);
        }
        if (!scheduled.isEmpty()) {
            timer.restart(TimeUnit.MILLISECONDS.toNanos(scheduled.element().dueMillis - millis()));
        }
    }

    @Override
    public long millis() {
        return skippedMillis + TimeUnit.NANOSECONDS.toMillis(shard.clock().monotonicNanos() - originNanos);
    }

    @Override
    public Instant instant() {
        return Instant.ofEpochMilli(millis());
    }

    @Override
    public ZoneId getZone() {
        return ZoneOffset.UTC;
    }

    @Override
    public Clock withZone(ZoneId zone) {
        return this;
    }
}
