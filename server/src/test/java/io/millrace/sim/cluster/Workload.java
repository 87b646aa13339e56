package io.millrace.sim.cluster;

import java.util.SplittableRandom;
import java.util.function.Consumer;

/** Clients of one kind. They check what they are told as they go, and what is stored at the end. */
abstract class Workload {
    final SimCluster cluster;
    final Clients clients;
    final SplittableRandom random;
    private long ticks;
    private int busy;
    private boolean stopped;

    Workload(SimCluster cluster) {
        this.cluster = cluster;
        this.clients = cluster.clients;
        this.random = cluster.simulation.newRandom();
    }

    /** Creates its streams, and starts its clients. */
    abstract void begin();

    /** The cluster has healed and the clients have ended. It has to show that its streams work. */
    abstract void check();

    /** One client: it acts, says when it is done, and pauses for up to that long. Now and then it does not pause. */
    final void repeat(int mostPauseMillis, Consumer<Runnable> action) {
        long pause = random.nextInt(3) == 0 ? 0 : random.nextLong(mostPauseMillis * 1_000_000L);
        cluster.simulation.after(pause, () -> {
            if (!stopped) {
                busy++;
                action.accept(() -> {
                    busy--;
                    repeat(mostPauseMillis, action);
                });
            }
        });
    }

    final void stop() {
        stopped = true;
    }

    final boolean isBusy() {
        return busy > 0;
    }

    /** Grows with every call, so it orders this workload's events and names its values. */
    final long tick() {
        return ++ticks;
    }

    /** Blanks, so that segments and journal files fill. */
    final String padded(String payload) {
        return payload + " ".repeat(random.nextInt(8) == 0 ? random.nextInt(1500) : random.nextInt(100));
    }
}
