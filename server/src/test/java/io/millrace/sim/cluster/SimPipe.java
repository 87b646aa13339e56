package io.millrace.sim.cluster;

import io.millrace.sim.Simulation;
import java.util.ArrayDeque;

/** One direction of a connection: what is sent arrives in order, late, and not while the way is blocked. */
final class SimPipe {
    private final Simulation simulation;
    private final SimNetwork.Way way;
    private final ArrayDeque<Parcel> parcels = new ArrayDeque<>();
    private boolean moving;

    private record Parcel(long dueNanos, Runnable arrive) {}

    SimPipe(Simulation simulation, SimNetwork.Way way) {
        this.simulation = simulation;
        this.way = way;
    }

    void send(Runnable arrive) {
        parcels.add(new Parcel(simulation.monotonicNanos() + way.nextDelayNanos(), arrive));
        move();
    }

    void send(int linkBytes, Runnable arrive) {
        way.linkBytes += linkBytes;
        send(arrive);
    }

    /** What has not arrived never will. */
    void clear() {
        parcels.clear();
    }

    /** Goes on, if the way is open. */
    void move() {
        if (!moving && !way.isBlocked && !parcels.isEmpty()) {
            moving = true;
            simulation.after(Math.max(0, parcels.element().dueNanos - simulation.monotonicNanos()), this::deliver);
        }
    }

    private void deliver() {
        while (!way.isBlocked && !parcels.isEmpty() && parcels.element().dueNanos <= simulation.monotonicNanos()) {
            parcels.remove().arrive.run();
        }
        moving = false;
        move();
    }
}
