package io.millrace.sim.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.account.Account;
import io.millrace.cluster.ClusteredJetStream;
import io.millrace.cluster.hosting.HostedStream;
import io.millrace.cluster.meta.Assignment;
import io.millrace.cluster.meta.Formats;
import io.millrace.cluster.meta.MetaGroup;
import io.millrace.cluster.peer.Links;
import io.millrace.cluster.raft.Member;
import io.millrace.jetstream.api.JetStream;
import io.millrace.jetstream.model.StreamName;
import io.millrace.sim.SimClient;
import io.millrace.sim.SimDisk;
import io.millrace.sim.SimServer;
import io.millrace.sim.Simulation;
import io.millrace.store.Store;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/** A server of a simulated cluster, over all its runs. Nothing here waits: the simulation has to be run. */
final class SimMember {
    enum State {
        DOWN,
        STARTING,
        UP,
        STOPPING
    }

    final String name;
    final SimServer server;
    Formats formats = Formats.OF_THIS_RELEASE;

    private final Simulation simulation;
    private final SimNetwork network;
    private final List<String> tags;
    private State state = State.DOWN;
    private Duration skew = Duration.ZERO;
    private Run run;
    private ClusteredJetStream clustering;
    private Store store;
    private SimClient operator;

    SimMember(Simulation simulation, SimNetwork network, String name, List<String> tags) {
        this.simulation = simulation;
        this.network = network;
        this.name = name;
        this.tags = tags;
        this.server = new SimServer(simulation).withWorkerMillis(List.of(1, 3, 20));
    }

    void start() {
        simulation.note("start " + name);
        state = State.STARTING;
        // What is free at the start is a server's limit until the next.
        disk().setCapacity(Long.MAX_VALUE);
        JetStream jetStream = server.assemble(
                name,
                account -> run =
                        new Run(server.process(), server.shards(), account, account.sharedInterest(), new Links(name)));
        server.process().setSkew(skew);
        Account system = server.accounts().system();
        operator = server.newClient(system, "_INBOX.");
        ClusteredJetStream.Setting setting =
                new ClusteredJetStream.Setting(run.links(), network.fabricOf(run), tags, formats);
        afterwards(
                jetStream.startIn(parts -> {
                    store = parts.store();
                    clustering = new ClusteredJetStream(parts, setting);
                    return clustering;
                }),
                () -> {
                    state = State.UP;
                    network.attach(run);
                });
    }

    /** A clean stop, which must leave no file open. With {@code lameDuck}, it first hands over what it leads. */
    void stop(boolean lameDuck, Runnable then) {
        simulation.note("stop " + name);
        state = State.STOPPING;
        CompletableFuture<Void> left = lameDuck ? clustering.leave() : CompletableFuture.completedFuture(null);
        afterwards(left.thenCompose(done -> server.jetStream().close()), () -> {
            assertThat(disk().openFiles()).as("files left open by " + name).isZero();
            kill();
            then.run();
        });
    }

    void kill() {
        simulation.note("kill " + name);
        state = State.DOWN;
        server.kill();
        network.detach(run, false);
    }

    void cutPower() {
        simulation.note("power cut at " + name);
        state = State.DOWN;
        server.cutPower();
        network.detach(run, true);
    }

    /** For a server that is down. */
    void wipe() {
        simulation.note("wipe " + name);
        disk().remove(SimServer.STORE);
    }

    void setSkew(Duration next) {
        skew = next;
        server.process().setSkew(next);
    }

    /** Outside the future, so that a failure ends the test. */
    private void afterwards(CompletableFuture<?> work, Runnable then) {
        Run begun = run;
        var unused = work.whenComplete((done, failure) -> simulation.after(0, () -> {
            if (failure != null) {
                throw new AssertionError(name + " failed to start or stop: " + failure, failure);
            }
            if (begun.equals(run) && state != State.DOWN) {
                then.run();
            }
        }));
    }

    State state() {
        return state;
    }

    boolean isUp() {
        return state == State.UP;
    }

    SimDisk disk() {
        return server.disk();
    }

    SimClient client() {
        return server.client();
    }

    /** A client in the system account. */
    SimClient operator() {
        return operator;
    }

    Store store() {
        return store;
    }

    /** The streams of which it has something that it cannot use. */
    Set<String> troubles() {
        return clustering.hosted().strays().troubles().keySet().stream()
                .map(StreamName::toString)
                .collect(Collectors.toSet());
    }

    /** Whether it has been removed or evacuated, and takes no streams until it restarts. */
    boolean isDismissed() {
        return clustering.isRemoved()
                || meta().directory().registry().evacuated().contains(new Member(name, meta().process()));
    }

    MetaGroup meta() {
        return clustering.meta();
    }

    /** Its copy of the stream, or null. */
    HostedStream copyOf(String stream) {
        Assignment assignment = meta().directory().find(StreamName.global(stream));
        HostedStream copy = assignment == null ? null : clustering.hosted().find(assignment.id());
        return copy != null && copy.hasStorage() ? copy : null;
    }

    @Override
    public String toString() {
        return name;
    }
}
