package io.millrace.sim;

import io.millrace.io.Clock;
import io.millrace.io.Futures;
import io.millrace.testing.ThreadLog;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;

/**
 * Runs the threads of any number of {@link SimProcess}es on the caller's, one task at a time and in an order that the
 * seed decides. Time moves only when no thread has anything to do, so a shard handles a message at the instant at which
 * it is sent. A task that throws, or logs an exception, fails the test.
 */
public final class Simulation implements Clock {
    private static final Instant START = Instant.parse("2030-01-01T00:00:00Z");
    private static final Duration PATIENCE = Duration.ofMinutes(2);
    private static final int MOST_STEPS_AT_ONE_INSTANT = 2_000_000;

    private static final boolean TRACES = Boolean.getBoolean("sim.trace");

    private final SplittableRandom random;
    private final List<Lane> ready = new ArrayList<>();
    private final PriorityQueue<Event> events =
            new PriorityQueue<>(Comparator.comparingLong(Event::atNanos).thenComparingLong(Event::order));
    private final List<String> log = new ArrayList<>();
    private AssertionError loggedFault;
    private String running = "";
    private long nowNanos;
    private long eventsMade;
    private long fingerprint;
    private int stepsAtThisInstant;

    private record Event(long atNanos, long order, Runnable action) {}

    public Simulation(long seed) {
        this(seed, Duration.ZERO);
    }

    /** One that begins that much later, for going on with a disk that another has left. */
    public Simulation(long seed, Duration elapsed) {
        random = new SplittableRandom(seed);
        nowNanos = elapsed.toNanos();
    }

    /** A source of randomness of the caller's own, which the seed decides too. */
    public SplittableRandom newRandom() {
        return random.split();
    }

    public SimProcess newProcess() {
        return newProcess("");
    }

    /** The name labels what it logs. */
    public SimProcess newProcess(String name) {
        return new SimProcess(this, name);
    }

    /** With {@code -Dsim.trace=true}, these notes are printed among all that is logged. */
    public void note(String what) {
        if (TRACES) {
            System.out.printf("%9.4f %s%n", nowNanos / 1e9, what);
        }
    }

    /** Two runs that agree in this have, all but certainly, taken the same steps at the same times. */
    public long fingerprint() {
        return fingerprint;
    }

    @Override
    public long epochNanos() {
        return START.getEpochSecond() * 1_000_000_000L + nowNanos;
    }

    @Override
    public long monotonicNanos() {
        return nowNanos;
    }

    public Duration elapsed() {
        return Duration.ofNanos(nowNanos);
    }

    /** The warnings and errors logged so far, each after its level. The caller may clear it. */
    public List<String> log() {
        return log;
    }

    /** Runs the action, on no thread in particular, when that much time has passed. */
    public void after(long delayNanos, Runnable action) {
        events.add(new Event(nowNanos + delayNanos, eventsMade++, action));
    }

    public void runFor(Duration duration) {
        runUntil(() -> false, duration);
    }

    /** Returns whether the condition came true within the time. Whatever else is under way stays so. */
    public boolean runUntil(BooleanSupplier condition, Duration limit) {
        long deadline = nowNanos + limit.toNanos();
        try (ThreadLog unused = new ThreadLog(this::logged)) {
            while (!condition.getAsBoolean()) {
                if (!step(deadline)) {
                    nowNanos = deadline;
                    return false;
                }
                if (loggedFault != null) {
                    throw loggedFault;
                }
            }
        }
        return true;
    }

    /** Runs until the future is done, and gives its value or throws its failure. */
    public <T> T await(CompletableFuture<T> future) {
        if (!runUntil(future::isDone, PATIENCE)) {
            throw new AssertionError("no answer in " + PATIENCE + "; the log has " + log);
        }
        Throwable failure = future.handle((value, thrown) -> thrown).join();
        if (failure == null) {
            return future.join();
        }
        if (Futures.causeOf(failure) instanceof RuntimeException unchecked) {
            throw unchecked;
        }
        throw new AssertionError(Futures.causeOf(failure).getMessage(), Futures.causeOf(failure));
    }

    private void logged(String line, Throwable cause) {
        note(running + " " + line);
        if (!line.startsWith("INFO ")) {
            log.add(line);
        }
        // The product logs a stack trace only for a fault of its own.
        if (cause != null && loggedFault == null) {
            loggedFault = new AssertionError(line, cause);
        }
    }

    private boolean step(long deadline) {
        while (ready.isEmpty() || (!events.isEmpty() && events.peek().atNanos <= nowNanos)) {
            if (events.isEmpty() || events.peek().atNanos > deadline) {
                return false;
            }
            Event event = events.remove();
            stepsAtThisInstant = event.atNanos > nowNanos ? 0 : stepsAtThisInstant;
            nowNanos = event.atNanos;
            event.action.run();
        }
        if (++stepsAtThisInstant > MOST_STEPS_AT_ONE_INSTANT) {
            throw new AssertionError("the threads keep each other busy without end");
        }
        fingerprint = 31 * fingerprint + nowNanos + ready.size();
        ready.remove(random.nextInt(ready.size())).runNext();
        return true;
    }

    /** One thread's tasks, in order. Each waits up to {@code mostDelayNanos} for its turn, as if for a disk. */
    final class Lane {
        private final ArrayDeque<Runnable> tasks = new ArrayDeque<>();
        private final String owner;
        private final long mostDelayNanos;
        private boolean scheduled;
        private boolean dead;
        private boolean paused;

        Lane(String owner, long mostDelayNanos) {
            this.owner = owner;
            this.mostDelayNanos = mostDelayNanos;
        }

        void add(Runnable task) {
            if (!dead) {
                tasks.add(task);
                schedule();
            }
        }

        void kill() {
            dead = true;
            tasks.clear();
        }

        void setPaused(boolean next) {
            paused = next;
            schedule();
        }

        private void schedule() {
            if (scheduled || paused || tasks.isEmpty()) {
                return;
            }
            scheduled = true;
            if (mostDelayNanos == 0 || random.nextInt(4) == 0) {
                ready.add(this);
            } else {
                after(random.nextLong(mostDelayNanos), () -> ready.add(this));
            }
        }

        private void runNext() {
            if (!dead && !paused) {
                running = owner;
                tasks.remove().run();
            }
            scheduled = false;
            schedule();
        }
    }
}
