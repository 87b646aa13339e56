package io.millrace.io;

import java.util.ArrayDeque;
import java.util.TreeSet;
import java.util.concurrent.Executor;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One thread of the data path, and the owner of the connections and streams placed on it. It works in turns: read
 * what has arrived, then run the {@link Phase}s, so that a turn costs one journal write and one flush per connection.
 *
 * <p>{@link #execute} may be called from any thread; everything else only from the shard's own.
 */
public abstract class Shard implements Executor {
    private static final Logger LOG = LoggerFactory.getLogger(Shard.class);
    private static final long NO_WAKE_UP = Long.MAX_VALUE;

    /** The steps that end a turn, in order. */
    public enum Phase {
        /** Work that was put off to be done once for the whole turn, such as deliveries. */
        WORK,
        /** Batches leave for other threads. */
        HAND_OFF,
        /** Sockets are written. */
        FLUSH
    }

    private final int index;
    private final Clock clock;
    private final long originNanos;
    private final ArrayDeque<Runnable> work = new ArrayDeque<>();
    private final ArrayDeque<Runnable> handOffs = new ArrayDeque<>();
    private final ArrayDeque<Runnable> flushes = new ArrayDeque<>();
    private final Runnable endTurn = this::endTurn;
    private final TreeSet<Timer> timers = new TreeSet<>(Timer.EARLIEST_FIRST);
    private long timersStarted;
    private long wakeUpNanos = NO_WAKE_UP;
    private boolean turnOpen;
    private long turnEpochNanos;
    private long skippedNanos;

    protected Shard(int index, Clock clock) {
        this.index = index;
        this.clock = clock;
        this.originNanos = clock.monotonicNanos();
        this.skippedNanos = clock.skippedNanos();
    }

    /** Arranges for {@link #runDueTimers} to run after the delay, in place of any earlier arrangement. */
    protected abstract void wakeUpAfter(long delayNanos);

    /** A hint that a task is due as soon as one sync has ended, so that it may pay not to sleep. */
    public void awaitsSync() {}

    public final int index() {
        return index;
    }

    public final Clock clock() {
        return clock;
    }

    /** Wall time in nanoseconds, read once a turn. */
    public final long now() {
        if (turnEpochNanos == 0) {
            turnEpochNanos = clock.epochNanos();
            followSkip();
            openTurn();
        }
        return turnEpochNanos;
    }

    /** The time of streams and consumers: {@link #now}, and whatever {@link Clock#skippedNanos} adds. */
    public final long dataNow() {
        return now() + skippedNanos;
    }

    /** Runs the task once, when this turn ends. The caller keeps a flag so as not to ask twice. */
    public final void atEndOfTurn(Phase phase, Runnable task) {
        switch (phase) {
            case WORK -> work.add(task);
            case HAND_OFF -> handOffs.add(task);
            case FLUSH -> flushes.add(task);
        }
        openTurn();
    }

    /** A stopped timer. It may be made on any thread. */
    public final Timer newTimer(Runnable task) {
        return new Timer(this, task, false);
    }

    /** As {@link #newTimer}, for a deadline in the time of {@link #dataNow}. */
    public final Timer newDataTimer(Runnable task) {
        return new Timer(this, task, true);
    }

    /** Runs the timers that are due. One that is started meanwhile waits until sockets have been polled again. */
    public final void runDueTimers() {
        wakeUpNanos = NO_WAKE_UP;
        turnEpochNanos = 0;
        followSkip();
        long elapsed = elapsedNanos();
        long startedBefore = timersStarted;
        while (!timers.isEmpty() && timers.first().isDue(elapsed, startedBefore)) {
            runGuarded(timers.pollFirst().expire());
        }
        if (!timers.isEmpty()) {
            wakeUpBy(timers.first().dueNanos());
        }
    }

    final long elapsedNanos() {
        return clock.monotonicNanos() - originNanos;
    }

    final long nextTimerOrder() {
        return timersStarted++;
    }

    final void add(Timer timer) {
        timers.add(timer);
        wakeUpBy(timer.dueNanos());
    }

    final void remove(Timer timer) {
        timers.remove(timer);
    }

    private void followSkip() {
        long skip = clock.skippedNanos() - skippedNanos;
        if (skip > 0) {
            skippedNanos += skip;
            for (Timer timer : timers.toArray(new Timer[0])) {
                timer.skip(skip);
            }
        }
    }

    private void wakeUpBy(long dueNanos) {
        if (dueNanos < wakeUpNanos) {
            wakeUpNanos = dueNanos;
            wakeUpAfter(Math.max(0, dueNanos - elapsedNanos()));
        }
    }

    private void openTurn() {
        if (!turnOpen) {
            turnOpen = true;
            execute(endTurn);
        }
    }

    private void endTurn() {
        Runnable task;
        while ((task = work.poll()) != null || (task = handOffs.poll()) != null || (task = flushes.poll()) != null) {
            runGuarded(task);
        }
        turnOpen = false;
        turnEpochNanos = 0;
    }

    /** One owner's bug must not strand the work of the others on this shard. */
    public static void runGuarded(Runnable task) {
        try {
            task.run();
        } catch (RuntimeException e) {
            LOG.error("Internal error", e);
        }
    }
}
