package io.millrace.io;

import java.util.Comparator;

/** A reusable one-shot timer on a shard's clock. Only that shard may start or stop it. */
public final class Timer {
    static final Comparator<Timer> EARLIEST_FIRST =
            (a, b) -> a.dueNanos != b.dueNanos ? Long.compare(a.dueNanos, b.dueNanos) : Long.compare(a.order, b.order);

    /** Over a century, and far from overflow. */
    private static final long LONGEST_DELAY_NANOS = Long.MAX_VALUE / 2;

    private final Shard shard;
    private final Runnable task;
    private final boolean followsSkips;
    private long dueNanos;
    private long order;
    private boolean running;

    Timer(Shard shard, Runnable task, boolean followsSkips) {
        this.followsSkips = followsSkips;
        this.shard = shard;
        this.task = task;
    }

    /** Fires after the delay, and not at any time set before. */
    public void restart(long delayNanos) {
        stop();
        startWithin(delayNanos);
    }

    /** Fires after the delay, unless it is already set to fire sooner. */
    public void startWithin(long delayNanos) {
        long due = shard.elapsedNanos() + Math.min(Math.max(delayNanos, 0), LONGEST_DELAY_NANOS);
        if (running && dueNanos <= due) {
            return;
        }
        stop();
        dueNanos = due;
        order = shard.nextTimerOrder();
        running = true;
        shard.add(this);
    }

    public void stop() {
        if (running) {
            running = false;
            shard.remove(this);
        }
    }

    public boolean isRunning() {
        return running;
    }

    /** For a running timer, when its shard's clock has skipped. */
    void skip(long nanos) {
        if (followsSkips) {
            shard.remove(this);
            dueNanos -= nanos;
            shard.add(this);
        }
    }

    long dueNanos() {
        return dueNanos;
    }

    boolean isDue(long elapsedNanos, long startedBefore) {
        return dueNanos <= elapsedNanos && order < startedBefore;
    }

    Runnable expire() {
        running = false;
        return task;
    }
}
