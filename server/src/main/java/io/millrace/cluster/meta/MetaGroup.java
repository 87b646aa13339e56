package io.millrace.cluster.meta;

import static io.millrace.cluster.peer.Operation.NOTHING;

import io.millrace.cluster.peer.Calls;
import io.millrace.cluster.peer.Links;
import io.millrace.cluster.peer.Operation;
import io.millrace.cluster.peer.Retries;
import io.millrace.cluster.raft.GroupView;
import io.millrace.cluster.raft.Groups;
import io.millrace.cluster.raft.Replica;
import io.millrace.cluster.route.SeedState;
import io.millrace.config.AccountOptions;
import io.millrace.io.Futures;
import io.millrace.io.Shard;
import io.millrace.io.Timer;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.store.Ledger;
import io.millrace.store.ShardStore;
import io.millrace.store.StreamStorage;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** This server's part in the cluster's metadata, and the way to its leader. It belongs to the first shard. */
public final class MetaGroup implements Replica.Owner {
    private static final Logger LOG = LoggerFactory.getLogger(MetaGroup.class);
    private static final long TICK_NANOS = Duration.ofSeconds(1).toNanos();
    private static final Operation<Operation.Nothing, Mark> LATEST =
            Operation.of("latest", Operation.Nothing.class, Mark.class);

    /** A point in the history of the metadata. */
    public record Mark(long generation, long index) {}

    /** This server, and whether its store holds streams of some cluster. */
    public record Self(Registry.Server server, Formats formats, boolean hasStreams) {}

    private record Waiter(Mark mark, long sinceNanos, CompletableFuture<Void> reached) {}

    private final Self self;
    private final long process;
    private final Links links;
    private final Calls calls;
    private final Shard shard;
    private final Directory directory = new Directory();
    private final Roster roster;
    private final Founding founding;
    private final MetaLife life;
    private final MetaLeader leader;
    private final Timer tick;
    private final List<Consumer<Set<Long>>> listeners = new ArrayList<>();
    private final List<Waiter> waiters = new ArrayList<>();
    private Runnable onElected = () -> {};

    private @Nullable CompletableFuture<Void> nextSync;
    private @Nullable String knownLeader;
    private boolean hasSynced;
    private boolean isSyncing;
    private boolean leaving;

    public MetaGroup(
            Self self,
            Links links,
            Calls calls,
            Groups groups,
            ShardStore home,
            Supplier<SeedState> seeds,
            LongSupplier random) {
        this.self = self;
        this.process = random.getAsLong() | 1;
        this.links = links;
        this.calls = calls;
        this.shard = home.shard();
        this.roster = new Roster(links, calls, shard, this::status, this::reconsider);
        this.life = new MetaLife(links.self(), home, groups, this, roster::announce);
        this.founding = new Founding(roster, calls, shard, seeds, () -> life.found(random.getAsLong()));
        this.leader = new MetaLeader(this, shard, random);
        this.tick = shard.newTimer(this::tick);
        calls.serve(LATEST, (from, nothing) -> leader.confirm());
    }

    public void start(List<StreamStorage> recovered) {
        life.recover(recovered);
        tick.restart(TICK_NANOS);
    }

    public Directory directory() {
        return directory;
    }

    public Roster roster() {
        return roster;
    }

    public MetaLeader asLeader() {
        return leader;
    }

    /** Tells this start of the server from any other. */
    public long process() {
        return process;
    }

    /** Whether the directory has been up to date at some moment since the start, so that it may be acted on. */
    public boolean hasSynced() {
        return hasSynced;
    }

    public GroupView view() {
        Replica replica = life.replica();
        return replica == null ? GroupView.UNKNOWN : replica.view();
    }

    /** The listener is given the ids of the streams that have changed; at the first sync, of all. */
    public void onChange(Consumer<Set<Long>> listener) {
        listeners.add(listener);
    }

    /** The listener runs each time that this server begins to lead. */
    public void onElected(Runnable listener) {
        onElected = listener;
    }

    /** Completes when the directory has every change that was acknowledged before this call. */
    public CompletableFuture<Void> sync() {
        return Retries.untilLed(shard, this::trySync);
    }

    /** As {@link #sync}, without waiting for a leader. */
    public CompletableFuture<Void> trySync() {
        CompletableFuture<Void> shared = nextSync;
        if (shared != null) {
            return shared;
        }
        CompletableFuture<Void> done = new CompletableFuture<>();
        nextSync = done;
        shard.atEndOfTurn(Shard.Phase.WORK, () -> {
            nextSync = null;
            var unused = tryAtLeader(LATEST, NOTHING)
                    .exceptionally(failure -> {
                        throw ErrorCode.CLUSTER_NOT_LEADER.exception();
                    })
                    .thenCompose(this::reach)
                    .thenRun(this::synced)
                    .whenComplete((synced, failure) -> Futures.settle(done, null, failure));
        });
        return done;
    }

    private void synced() {
        if (!hasSynced) {
            hasSynced = true;
            Set<Long> all = new TreeSet<>();
            directory.all().forEach(assignment -> all.add(assignment.id()));
            listeners.forEach(listener -> listener.accept(all));
        }
    }

    /** Completes when the directory has come that far. */
    public CompletableFuture<Void> reach(Mark mark) {
        Waiter waiter = new Waiter(mark, shard.clock().monotonicNanos(), new CompletableFuture<>());
        if (hasReached(mark)) {
            waiter.reached.complete(null);
        } else {
            waiters.add(waiter);
        }
        return waiter.reached;
    }

    private boolean hasReached(Mark mark) {
        Replica replica = life.replica();
        return replica != null
                && !replica.storage().isHollow()
                && mark().generation == mark.generation
                && mark().index >= mark.index;
    }

    /** How far the directory has come. */
    public Mark mark() {
        Replica replica = life.replica();
        if (replica == null) {
            return new Mark(0, 0);
        }
        readLedger(replica);
        return new Mark(
                replica.storage().replica().generation(),
                replica.storage().replica().applied());
    }

    /** Asks whoever leads the metadata, and waits a moment if nobody does. */
    public <Q, A> CompletableFuture<A> atLeader(Operation<Q, A> operation, Q question) {
        return Retries.untilLed(shard, () -> tryAtLeader(operation, question));
    }

    /** Whether a server may be told of that account's streams, which an earlier release would take for {@code $G}'s. */
    public boolean canName(String account) {
        return account.equals(AccountOptions.GLOBAL) || directory.registry().format() >= Formats.ACCOUNTS;
    }

    /** Fails unless it {@link #canName} the account. */
    public CompletableFuture<Void> checkFormatFor(String account) {
        return canName(account)
                ? CompletableFuture.completedFuture(null)
                : sync().thenRun(() -> ErrorCode.STREAM_GENERAL.throwIf(
                        !canName(account),
                        "accounts can have streams only once every server of the cluster is upgraded"));
    }

    /** As {@link #atLeader}, for a question that names the account. */
    public <Q, A> CompletableFuture<A> atLeader(String account, Operation<Q, A> operation, Q question) {
        return checkFormatFor(account).thenCompose(allowed -> atLeader(operation, question));
    }

    private <Q, A> CompletableFuture<A> tryAtLeader(Operation<Q, A> operation, Q question) {
        Replica replica = life.replica();
        String server = replica == null ? null : replica.leader();
        return server == null || !roster.isOnline(server)
                ? CompletableFuture.failedFuture(ErrorCode.CLUSTER_NOT_LEADER.exception())
                : calls.call(server, operation, question);
    }

    /** For the leader. Completes with whether one of those servers was fit to be tried. */
    public CompletableFuture<Boolean> handOver(Collection<String> successors) {
        Replica replica = life.replica();
        return replica == null ? CompletableFuture.completedFuture(false) : replica.handOver(successors);
    }

    /** For an operator who has given up on the other servers: this one's copy becomes the cluster's metadata. */
    public CompletableFuture<Void> reform() {
        // Two servers that are rescued apart must not come to the same generation, or neither would give way.
        return life.reform(1
                + directory.registry().serverNames().stream()
                        .filter(name -> name.compareTo(links.self()) < 0)
                        .count());
    }

    public CompletableFuture<?> leave() {
        leaving = true;
        roster.announce();
        return handOver(links.servers());
    }

    public CompletableFuture<?> close() {
        tick.stop();
        return life.close();
    }

    private Roster.Status status() {
        Replica replica = life.replica();
        return new Roster.Status(
                self.server,
                process,
                self.formats.oldest(),
                life.cluster(),
                replica == null ? null : replica.standing(),
                self.hasStreams,
                replica != null && replica.isLed(),
                leaving);
    }

    private void tick() {
        tick.restart(TICK_NANOS);
        roster.dropSilent();
        roster.announce();
        reconsider();
        life.reformIfHopeless(roster, directory.registry().serverNames(), founding.knowsEveryone());
        long now = shard.clock().monotonicNanos();
        release(waiter -> now - waiter.sinceNanos > Retries.PATIENCE_NANOS, ErrorCode.CLUSTER_NOT_AVAIL.exception());
        syncIfNeverDone();
    }

    private void reconsider() {
        life.follow(roster.all());
        if (life.replica() == null && tick.isRunning()) {
            founding.consider();
        }
        leader.register();
    }

    private void syncIfNeverDone() {
        if (!hasSynced && !isSyncing && knownLeader != null) {
            isSyncing = true;
            var unused = sync().whenComplete((synced, failure) -> isSyncing = false);
        }
    }

    private void release(Predicate<Waiter> which, @Nullable Throwable failure) {
        List<Waiter> released = waiters.stream().filter(which).toList();
        waiters.removeAll(released);
        for (Waiter waiter : released) {
            boolean unused =
                    failure == null ? waiter.reached.complete(null) : waiter.reached.completeExceptionally(failure);
        }
    }

    StreamStorage storage() {
        return Objects.requireNonNull(life.replica()).storage();
    }

    @Override
    public boolean appliesAhead() {
        return false;
    }

    @Override
    public void startServing(int term) {
        LOG.info("This server leads the cluster's metadata");
        leader.begin();
        shard.execute(onElected);
    }

    @Override
    public CompletableFuture<Void> withdraw() {
        return CompletableFuture.completedFuture(null);
    }

    @Override
    public void stopServing() {
        leader.stop();
    }

    @Override
    public void stoppedLeading() {
        leader.abandon();
    }

    @Override
    public void changed() {
        Replica replica = life.replica();
        if (replica == null) {
            return;
        }
        readLedger(replica);
        if (!Objects.equals(knownLeader, replica.leader())) {
            knownLeader = replica.leader();
            if (knownLeader != null && !knownLeader.equals(links.self())) {
                LOG.info("Server {} leads the cluster's metadata", knownLeader);
            }
        }
        if (!waiters.isEmpty()) {
            release(waiter -> hasReached(waiter.mark), null);
        }
        syncIfNeverDone();
    }

    private void readLedger(Replica replica) {
        if (replica.storage().isHollow() || !(replica.storage().machine() instanceof Ledger ledger)) {
            return;
        }
        Set<Long> changed = directory.follow(ledger);
        if (changed.remove(Directory.REGISTRY_KEY)) {
            replica.groups().use(directory.registry().format());
            shard.execute(replica::restaff);
        }
        if (!changed.isEmpty()) {
            listeners.forEach(listener -> listener.accept(changed));
        }
    }

    @Override
    public Collection<String> candidates() {
        return links.servers();
    }

    @Override
    public @Nullable List<String> wanted() {
        List<String> servers = directory.registry().serverNames();
        return servers.isEmpty() ? null : servers;
    }

    @Override
    public void settled(List<String> servers) {}
}
