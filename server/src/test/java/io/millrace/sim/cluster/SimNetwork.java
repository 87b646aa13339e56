package io.millrace.sim.cluster;

import io.millrace.cluster.hosting.Fabric;
import io.millrace.cluster.route.SeedState;
import io.millrace.io.Futures;
import io.millrace.io.Shard;
import io.millrace.sim.Simulation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;

/** Connects the running servers as the mesh would: it dials, gives up on a silent peer, and dials again. */
final class SimNetwork {
    private static final long TICK_NANOS = Duration.ofMillis(100).toNanos();
    private static final long SILENCE_NANOS = Duration.ofSeconds(5).toNanos();
    private static final long BARRIER_NANOS = Duration.ofMillis(250).toNanos();
    private static final long USUAL_DELAY_NANOS = Duration.ofMillis(1).toNanos();

    /** From one server to another. */
    final class Way {
        boolean isBlocked;

        /** Whether the sender has so much unsent that it is refused more. */
        boolean isCrowded;

        long mostDelayNanos = USUAL_DELAY_NANOS;

        /** Of consensus and of calls between the servers. */
        long linkBytes;

        long nextDelayNanos() {
            return 1 + random.nextLong(mostDelayNanos);
        }
    }

    private final Simulation simulation;
    private final SplittableRandom random;
    private final List<String> names;
    private final Map<String, Way> ways = new HashMap<>();
    private final Map<String, Run> running = new TreeMap<>();
    private final Map<String, Set<String>> met = new HashMap<>();
    private final List<SimSocket> sockets = new ArrayList<>();

    SimNetwork(Simulation simulation, List<String> names) {
        this.simulation = simulation;
        this.random = simulation.newRandom();
        this.names = names;
        tick();
    }

    Way way(String from, String to) {
        return ways.computeIfAbsent(from + ">" + to, added -> new Way());
    }

    /** Silently, both ways. */
    void isolate(String server) {
        names.forEach(other -> way(server, other).isBlocked = way(other, server).isBlocked = true);
    }

    void heal() {
        for (Way way : ways.values()) {
            way.isBlocked = way.isCrowded = false;
            way.mostDelayNanos = USUAL_DELAY_NANOS;
        }
        sockets.forEach(SimSocket::move);
    }

    /** Breaks the connection and loses what is on its way. The second server notices only after the delay. */
    void drop(String first, String second, Duration delay) {
        SimSocket socket = find(first, second);
        if (socket != null) {
            socket.dropUnsent();
            socket.other.dropUnsent();
            socket.close();
            simulation.after(delay.toNanos(), socket.other::close);
        }
    }

    void attach(Run run) {
        running.put(run.name(), run);
        met.put(run.name(), new TreeSet<>());
    }

    /** The others are told by the operating system, unless that has gone too. */
    void detach(Run run, boolean silently) {
        running.remove(run.name(), run);
        for (SimSocket socket : socketsOf(run)) {
            if (silently) {
                socket.close();
            } else {
                socket.closeInOrder();
            }
        }
    }

    Fabric fabricOf(Run run) {
        return new Fabric() {
            @Override
            public String clusterName() {
                return "sim";
            }

            @Override
            public SeedState seeds() {
                Set<String> others = met.getOrDefault(run.name(), Set.of());
                return new SeedState(names.size(), 1, names.size() - 1 - others.size(), others);
            }

            @Override
            public CompletableFuture<Void> interestKnownEverywhere() {
                return Futures.begin(run.firstShard(), () -> barrier(run));
            }
        };
    }

    private CompletableFuture<Void> barrier(Run run) {
        List<CompletableFuture<Void>> answers = new ArrayList<>();
        for (SimSocket socket : socketsOf(run)) {
            CompletableFuture<Void> answer = new CompletableFuture<>();
            // After the task that opens it.
            run.firstShard().execute(() -> socket.route.barrier(() -> answer.complete(null)));
            answers.add(answer);
        }
        CompletableFuture<Void> passed = CompletableFuture.allOf(answers.toArray(CompletableFuture<?>[]::new));
        run.firstShard().newTimer(() -> passed.complete(null)).restart(BARRIER_NANOS);
        return passed;
    }

    private List<SimSocket> socketsOf(Run run) {
        return sockets.stream()
                .filter(socket -> socket.run.equals(run) && !socket.isClosed())
                .toList();
    }

    private SimSocket find(String from, String to) {
        for (SimSocket socket : sockets) {
            if (socket.run.name().equals(from) && socket.server().equals(to) && !hasEnded(socket)) {
                return socket;
            }
        }
        return null;
    }

    private boolean hasEnded(SimSocket socket) {
        return socket.isGone() || !socket.run.equals(running.get(socket.run.name()));
    }

    private void tick() {
        simulation.after(TICK_NANOS, this::tick);
        sockets.removeIf(socket -> hasEnded(socket) && hasEnded(socket.other));
        sockets.forEach(this::ping);
        for (Run one : running.values()) {
            for (Run another : running.values()) {
                if (one.name().compareTo(another.name()) < 0 && random.nextBoolean()) {
                    dial(one, another);
                }
            }
        }
    }

    private void ping(SimSocket socket) {
        SimSocket other = socket.other;
        if (!other.isClosed()
                && !other.way.isBlocked
                && !socket.way.isBlocked
                && !other.run.process().isPaused()) {
            socket.heardNanos = simulation.monotonicNanos();
        } else if (!socket.isClosed() && simulation.monotonicNanos() - socket.heardNanos > SILENCE_NANOS) {
            socket.dropUnsent();
            socket.closeInOrder();
        }
    }

    private void dial(Run one, Run another) {
        SimSocket here = find(one.name(), another.name());
        SimSocket there = find(another.name(), one.name());
        if ((here != null && there != null) || !canSend(one, another) || !canSend(another, one)) {
            return;
        }
        if (here != null || there != null) {
            // A new connection shows that the old one is dead.
            (here != null ? here : there).close();
            return;
        }
        SimSocket first = newSocket(one, another);
        SimSocket second = newSocket(another, one);
        first.open(second);
        second.open(first);
    }

    private boolean canSend(Run from, Run to) {
        return !from.process().isPaused() && !way(from.name(), to.name()).isBlocked;
    }

    private SimSocket newSocket(Run from, Run to) {
        Shard reader = from.shards().get(random.nextInt(from.shards().size()));
        SimSocket socket = new SimSocket(simulation, from, way(from.name(), to.name()), reader);
        sockets.add(socket);
        met.get(from.name()).add(to.name());
        return socket;
    }
}
