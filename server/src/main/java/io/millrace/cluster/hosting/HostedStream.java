package io.millrace.cluster.hosting;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.cluster.meta.Assignment;
import io.millrace.cluster.meta.Formats;
import io.millrace.cluster.raft.Formation;
import io.millrace.cluster.raft.GroupView;
import io.millrace.cluster.raft.Member;
import io.millrace.cluster.raft.Replica;
import io.millrace.cluster.raft.Standing;
import io.millrace.io.Shard;
import io.millrace.jetstream.api.Tenant;
import io.millrace.jetstream.model.ClusterInfo;
import io.millrace.jetstream.stream.Host;
import io.millrace.jetstream.stream.Stream;
import io.millrace.jetstream.stream.StreamMachine;
import io.millrace.store.ReplicaLog;
import io.millrace.store.StreamStorage;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * This server's copy of one stream of the cluster. Held alone, it is served straight from its storage; otherwise a
 * {@link Replica} says when. It moves between the two as its assignment asks, and belongs to the stream's shard.
 */
public final class HostedStream implements Replica.Owner, Stream.Siting {
    private static final Logger LOG = LoggerFactory.getLogger(HostedStream.class);

    /**
     * What the metadata says.
     *
     * @param isCertain whether the directory has been up to date at some moment since the start
     */
    record Orders(Assignment assignment, boolean isCertain, boolean mayAnswerForOrigin) {}

    final long id;
    final Tenant tenant;

    private final HostedStreams all;
    private final Host host;
    private final String self;
    private final Service service;

    /** Set by the first task on the shard. */
    private @Nullable StreamStorage stored;

    private @Nullable Replica replica;
    private @Nullable Orders orders;
    private CompletableFuture<?> transition = completedFuture(null);
    private @Nullable CompletableFuture<Void> drained;
    /** The term in which it leads, or 0. */
    private int term;
    /** Whether its orders are at least as new as any that an earlier leader has acted on. */
    private boolean hasLatestOrders;

    private boolean ended;

    HostedStream(HostedStreams all, long id, Tenant tenant, int shard, Supplier<StreamStorage> storage) {
        this.all = all;
        this.id = id;
        this.tenant = tenant;
        this.host = tenant.hosts().get(shard);
        this.self = all.self();
        this.service = new Service(all, this, host);
        host.shard().execute(() -> stored = storage.get());
    }

    public Shard shard() {
        return host.shard();
    }

    /** False until its first task has run on the shard. */
    public boolean hasStorage() {
        return stored != null;
    }

    public StreamStorage storage() {
        return replica != null ? replica.storage() : Objects.requireNonNull(stored);
    }

    /** Null while it is held alone. */
    public @Nullable GroupView view() {
        return replica != null ? replica.view() : storage().isReplicated() ? GroupView.UNKNOWN : null;
    }

    /** For reports: the stream that it serves, or else one that is not started. Null while it has no content. */
    public @Nullable Stream inspect() {
        return service.inspect(storage());
    }

    /** Whether it is served, with at least that version of its config. */
    public boolean serves(long version) {
        return service.hasConfig(version);
    }

    public CompletableFuture<Boolean> handOver(Collection<String> successors) {
        return replica == null ? completedFuture(false) : replica.handOver(successors);
    }

    Standing standing() {
        return Standing.of(self, storage().replica());
    }

    /** Whether it has the stream's content, and is at work. */
    boolean isSound() {
        return !storage().isStopped() && (replica != null ? replica.view().isCurrent() : service.isServing());
    }

    boolean isBusyOrLed() {
        return !transition.isDone()
                || service.isServing()
                || (isIdle() && !storage().isReplicated())
                || (replica != null && replica.isLed());
    }

    /** While its account has no JetStream here it serves nothing, though a replica still votes and follows. */
    private boolean isIdle() {
        return !host.isEnabled();
    }

    boolean leadsIdly() {
        return isIdle() && term != 0 && !ended;
    }

    void take(@Nullable Orders next) {
        Orders before = orders;
        orders = next;
        step();
        if (replica != null) {
            replica.restaff();
        }
        if (before != null && next != null && before.mayAnswerForOrigin != next.mayAnswerForOrigin) {
            service.reconsiderOrigin();
        }
    }

    private void step() {
        Orders known = orders;
        StreamStorage storage = storage();
        if (ended || !transition.isDone()) {
            return;
        }
        if (isIdle()) {
            service.stop();
        }
        if (storage.failure() != null) {
            takeFailure(known);
        } else if (known != null
                && storage.replica().generation()
                        < known.assignment.generation().number()) {
            enterGeneration(known.assignment);
        } else if (storage.isReplicated()) {
            runReplica(known);
        } else if (known != null
                && known.isCertain
                && known.assignment.holders().contains(self)) {
            runAlone(known.assignment);
        }
    }

    /** With peers it is replaced. Alone, it tells clients why it is offline. */
    private void takeFailure(@Nullable Orders known) {
        if (known == null || !known.isCertain) {
            return;
        }
        if (!known.assignment.isOnlyOn(self)) {
            ended = true;
            var unused = stop().thenAccept(storage -> all.failed(this, storage));
        } else if (!service.isServing() && term == 0 && !isIdle()) {
            service.start(storage(), known.assignment, Integer.MAX_VALUE);
        }
    }

    private void enterGeneration(Assignment assignment) {
        long generation = assignment.generation().number();
        Member seed = assignment.generation().seed();
        if (!storage().isInCluster()) {
            change(storage -> Formation.standAlone(storage, id, generation));
        } else if (standing().member().equals(seed)) {
            LOG.error(
                    "Stream '{}' has lost most of its replicas. It goes on from this one, which may lack the last changes",
                    storage().name());
            change(storage -> seed(storage, generation));
        } else if (assignment.holders().contains(self)) {
            change(storage -> Formation.join(storage, id, generation));
        }
    }

    private void seed(StreamStorage storage, long generation) {
        ((StreamMachine) storage.machine()).logEveryConsumer();
        Formation.seed(storage, id, generation, self);
    }

    private void runAlone(Assignment assignment) {
        ReplicaLog log = storage().replica();
        if (!assignment.servers().equals(List.of(self))) {
            quiesceThen(storage -> seed(storage, log.generation()));
            return;
        }
        if (!service.isServing() && !isIdle()) {
            service.start(storage(), assignment, log.tail().base().term());
        }
        service.configure(assignment, true);
        reportSettled(assignment);
    }

    private void runReplica(@Nullable Orders known) {
        if (replica == null) {
            replica = new Replica(all.groups(), storage(), this);
            replica.start();
            return;
        }
        if (term != 0 && known != null && replica.isServing() && !isIdle()) {
            if (!service.isServing()) {
                service.start(storage(), known.assignment, term);
            }
            service.configure(known.assignment, hasLatestOrders);
        }
        service.readIf(storage(), term == 0 && replica.leader() != null && !isIdle());
    }

    /** As {@link #change}, once every publish that is on its way has been answered. */
    private void quiesceThen(Consumer<StreamStorage> change) {
        CompletableFuture<Void> done = new CompletableFuture<>();
        drained = done;
        await(done.thenComposeAsync(quiet -> apply(change), shard()));
        var unused = withdraw().thenRun(() -> {
            service.stop();
            storage().log().afterCommit(() -> done.complete(null));
        });
    }

    private void change(Consumer<StreamStorage> change) {
        await(completedFuture(null).thenComposeAsync(begun -> apply(change), shard()));
    }

    private CompletableFuture<Void> apply(Consumer<StreamStorage> change) {
        return stopRunning().thenCompose(storage -> {
            if (!ended) {
                storage.guard(() -> change.accept(storage));
            }
            return ended ? completedFuture(null) : storage.replica().saved();
        });
    }

    private void await(CompletableFuture<?> begun) {
        transition = begun;
        var unused = begun.whenCompleteAsync((done, failure) -> step(), shard());
    }

    private CompletableFuture<StreamStorage> stopRunning() {
        Replica running = replica;
        CompletableFuture<StreamStorage> closed = running == null ? completedFuture(storage()) : running.close();
        service.stop();
        service.readIf(storage(), false);
        return closed.thenApply(storage -> {
            stored = storage;
            replica = null;
            return storage;
        });
    }

    /** Completes when nothing is at work on the storage, and nothing will be. */
    CompletableFuture<StreamStorage> end(Service.Ending ending) {
        ended = true;
        service.setEnding(ending);
        return stop();
    }

    private CompletableFuture<StreamStorage> stop() {
        if (drained != null) {
            drained.complete(null);
        }
        return stopRunning();
    }

    private void reportSettled(Assignment assignment) {
        if (assignment.change() != null
                || assignment.holders().size() != assignment.servers().size()) {
            all.settled(assignment);
        }
    }

    @Override
    public boolean appliesAhead() {
        return true;
    }

    @Override
    public void startServing(int newTerm) {
        term = newTerm;
        hasLatestOrders = false;
        service.readIf(storage(), false);
        askForLatestOrders(newTerm);
    }

    private void askForLatestOrders(int askingTerm) {
        var unused = all.syncOrders()
                .whenCompleteAsync(
                        (synced, failure) -> {
                            if (term == askingTerm && !ended && failure != null) {
                                askForLatestOrders(askingTerm);
                            } else if (term == askingTerm) {
                                hasLatestOrders = true;
                                take(orders);
                            }
                        },
                        shard());
    }

    @Override
    public CompletableFuture<Void> withdraw() {
        // The other servers have to be ready to hold what their clients send before they stop sending it here.
        return all.resign(id)
                .thenComposeAsync(
                        resigned -> {
                            service.withdraw();
                            return all.fabric().interestKnownEverywhere();
                        },
                        shard())
                .thenRunAsync(() -> {}, shard());
    }

    @Override
    public void stopServing() {
        service.stopTakingOn();
    }

    @Override
    public void stoppedLeading() {
        term = 0;
        service.stop();
        service.abandonCalls();
        if (drained != null) {
            drained.complete(null);
        }
    }

    @Override
    public void changed() {
        step();
    }

    @Override
    public Collection<String> candidates() {
        return orders == null ? all.servers() : orders.assignment.holders();
    }

    @Override
    public @Nullable List<String> wanted() {
        Orders known = orders;
        return known != null && hasLatestOrders && transition.isDone() && !ended && (service.isServing() || leadsIdly())
                ? known.assignment.servers()
                : null;
    }

    @Override
    public void settled(List<String> servers) {
        if (servers.size() == 1) {
            quiesceThen(storage ->
                    Formation.standAlone(storage, id, storage.replica().generation()));
        } else {
            reportSettled(Objects.requireNonNull(orders).assignment);
        }
    }

    @Override
    public ClusterInfo clusterInfo() {
        return all.infos().of(orders == null ? null : orders.assignment, view());
    }

    @Override
    public void consumerCreated(String name) {
        if (replica != null) {
            storage().log().afterCommit(() -> all.consumerCreated(id, name));
        }
    }

    @Override
    public boolean mayAnswerForOrigin() {
        return orders != null && orders.mayAnswerForOrigin;
    }

    @Override
    public boolean followsConsumerOptions() {
        return all.groups().format() >= Formats.CONSUMER_OPTIONS;
    }
}
