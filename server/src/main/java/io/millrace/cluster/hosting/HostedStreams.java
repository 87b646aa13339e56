package io.millrace.cluster.hosting;

import io.millrace.cluster.meta.Assignment;
import io.millrace.cluster.meta.Directory;
import io.millrace.cluster.meta.MetaGroup;
import io.millrace.cluster.peer.Calls;
import io.millrace.cluster.raft.Formation;
import io.millrace.cluster.raft.Groups;
import io.millrace.cluster.raft.Member;
import io.millrace.cluster.raft.Standing;
import io.millrace.io.Futures;
import io.millrace.io.Shard;
import io.millrace.io.Timer;
import io.millrace.jetstream.api.Clustering;
import io.millrace.jetstream.api.StreamHandle;
import io.millrace.jetstream.api.Tenant;
import io.millrace.jetstream.model.Advisory;
import io.millrace.jetstream.model.StorageType;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.StreamName;
import io.millrace.jetstream.model.StreamSource;
import io.millrace.jetstream.stream.StreamMachine;
import io.millrace.store.ShardStore;
import io.millrace.store.StreamStorage;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The copies of streams on this server: it makes those that the metadata places here, and removes those that it no
 * longer does. It belongs to the first shard; what a {@link HostedStream} calls may be called from any.
 */
public final class HostedStreams {
    private static final long TICK_NANOS = Duration.ofSeconds(2).toNanos();
    private final Clustering.Parts parts;
    private final MetaGroup meta;
    private final Directory directory;
    private final Groups groups;
    private final GroupInfos infos;
    private final Leaders leaders;
    private final Strays strays;
    private final IdleCopies idleCopies;
    private final Settlements settlements;
    private final Shard shard;
    private final Timer tick;
    private final Map<Long, HostedStream> byId = new TreeMap<>();
    private final Map<Long, StreamHandle> served = new HashMap<>();
    /** For each stream, the last generation that this process has founded. */
    private final Map<Long, Long> founded = new HashMap<>();
    /** Those that have to be looked at again, whether or not their assignments change. */
    private final Set<Long> unfinished = new TreeSet<>();

    private final Set<Long> mirrors = new TreeSet<>();
    private final Set<CompletableFuture<?>> removals = new HashSet<>();
    private final int[] streamsOnShard;
    private BiConsumer<Long, String> onNewConsumer = (id, name) -> {};
    private boolean closed;

    public HostedStreams(
            Clustering.Parts parts,
            MetaGroup meta,
            Groups groups,
            Calls calls,
            GroupInfos infos,
            Leaders leaders,
            Strays strays) {
        this.parts = parts;
        this.meta = meta;
        this.directory = meta.directory();
        this.groups = groups;
        this.infos = infos;
        this.leaders = leaders;
        this.strays = strays;
        this.shard = parts.shard();
        this.tick = shard.newTimer(this::tick);
        this.streamsOnShard = new int[parts.store().shards().size()];
        meta.onChange(this::reconcile);
        parts.tenants().onChange(this::follow);
        this.idleCopies = new IdleCopies(parts, directory, calls, infos);
        this.settlements = new Settlements(meta, calls, unfinished::add);
    }

    /** Replicas take up their groups at once, and do not wait for the metadata. */
    public void start(List<StreamStorage> recovered) {
        Map<Long, StreamStorage> best = new TreeMap<>();
        for (StreamStorage storage : recovered) {
            if (!storage.isInCluster() || storage.failure() != null) {
                strays.add(storage);
                continue;
            }
            StreamStorage rival = best.put(storage.replica().group(), storage);
            if (rival != null) {
                boolean rivalWins = Standing.LEAST_FIRST.compare(standingOf(rival), standingOf(storage)) > 0;
                best.put(storage.replica().group(), rivalWins ? rival : storage);
                strays.addDebris(storage.replica().group(), rivalWins ? storage : rival);
            }
        }
        best.forEach((id, storage) -> order(host(id, storage), null));
        unfinished.addAll(best.keySet());
        tick.restart(TICK_NANOS);
    }

    private Standing standingOf(StreamStorage storage) {
        return Standing.of(self(), storage.replica());
    }

    public @Nullable HostedStream find(long id) {
        return byId.get(id);
    }

    /** The way to a stream that this server serves. */
    public @Nullable StreamHandle served(long id) {
        return served.get(id);
    }

    /** The listener is given the stream's id and the consumer's name, for the replicated streams that are led here. */
    public void onNewConsumer(BiConsumer<Long, String> listener) {
        onNewConsumer = listener;
    }

    public Strays strays() {
        return strays;
    }

    /** The answers of all copies, each asked on its shard. */
    public <T> CompletableFuture<List<T>> askEach(Function<HostedStream, T> query) {
        return Futures.all(byId.values().stream()
                .map(hosted -> CompletableFuture.supplyAsync(() -> query.apply(hosted), hosted.shard()))
                .toList());
    }

    /** Completes when the copies that the directory has had removed so far are gone. */
    public CompletableFuture<Void> removalsDone() {
        return CompletableFuture.allOf(removals.toArray(CompletableFuture<?>[]::new));
    }

    public CompletableFuture<?> handOverAll() {
        return askEach(hosted -> hosted.handOver(servers())).thenCompose(Futures::all);
    }

    public CompletableFuture<?> close() {
        closed = true;
        tick.stop();
        // A removal needs the journal, so the store must not close under it.
        return CompletableFuture.allOf(
                removalsDone(),
                askEach(hosted -> hosted.end(Service.Ending.SHUTDOWN)).thenCompose(Futures::all));
    }

    private void tick() {
        tick.restart(TICK_NANOS);
        Set<Long> again = new TreeSet<>(unfinished);
        reconcile(again);
        if (meta.hasSynced()) {
            strays.review();
            idleCopies.handOver(byId.values());
            strays.withDebris().forEach(this::dropDebrisIfReplaced);
        }
    }

    private void follow(Tenant tenant) {
        Set<Long> own = new TreeSet<>();
        byId.values().stream().filter(hosted -> hosted.tenant == tenant).forEach(hosted -> own.add(hosted.id));
        for (long id : own) {
            order(Objects.requireNonNull(byId.get(id)), directory.find(id));
        }
    }

    private void dropDebrisIfReplaced(long id) {
        HostedStream hosted = byId.get(id);
        if (hosted == null) {
            unfinished.add(id);
        } else {
            hosted.shard().execute(() -> {
                if (hosted.isSound()) {
                    shard.execute(() -> strays.dropDebris(id));
                }
            });
        }
    }

    private void reconcile(Set<Long> changed) {
        if (closed) {
            return;
        }
        changed.forEach(this::reconcile);
        // Whether a mirror may answer for its origin depends on the origin's config.
        if (!changed.isEmpty()) {
            List.copyOf(mirrors).forEach(this::reconcile);
        }
    }

    private void reconcile(long id) {
        unfinished.remove(id);
        Assignment assignment = directory.find(id);
        HostedStream hosted = byId.get(id);
        if (assignment == null) {
            reconcileUnassigned(id, hosted);
        } else if (isToFound(assignment)) {
            remove(hosted, Service.Ending.SUCCESSION);
            order(found(assignment), assignment);
        } else if (hosted != null) {
            order(hosted, assignment);
            strays.gatherDebris(assignment);
            if (meta.hasSynced() && !assignment.holders().contains(self())) {
                removeIfOnlyACopy(hosted, assignment);
            }
        } else if (meta.hasSynced() && assignment.holders().contains(self())) {
            takeUp(assignment);
        } else if (meta.hasSynced()) {
            strays.gatherDebris(assignment);
            strays.dropDebris(id);
        }
    }

    private void reconcileUnassigned(long id, @Nullable HostedStream hosted) {
        if (directory.wasDeleted(id)) {
            founded.remove(id);
            remove(hosted, Service.Ending.DELETION);
            strays.dropDebris(id);
        } else if (hosted != null) {
            unfinished.add(id);
            if (meta.hasSynced()) {
                strays.offer(hosted);
            }
        }
    }

    private boolean isToFound(Assignment assignment) {
        Assignment.Generation generation = assignment.generation();
        return generation.founders().contains(new Member(self(), meta.process()))
                && assignment.holders().contains(self())
                && founded.getOrDefault(assignment.id(), 0L) < generation.number();
    }

    private HostedStream found(Assignment assignment) {
        long id = assignment.id();
        Assignment.Generation generation = assignment.generation();
        Member founder = new Member(self(), meta.process());
        founded.put(id, generation.number());
        return create(assignment, storage -> {
            if (generation.founders().size() == 1) {
                Formation.standAlone(storage, id, generation.number());
                // Alone, a stream without a config cannot be recovered, so the two go into one frame.
                ((StreamMachine) storage.machine()).begin(assignment.config(), assignment.createdNanos());
                storage.log()
                        .afterCommit(() ->
                                parts.tenants().hostOf(storage).advise(Advisory.streamCreated(assignment.name()), 0));
            } else {
                Formation.found(storage, id, generation.number(), generation.founders(), founder);
            }
        });
    }

    /** For a stream that should be here and has no working copy. */
    private void takeUp(Assignment assignment) {
        long id = assignment.id();
        StreamStorage stray = strays.claim(assignment);
        if (stray != null) {
            order(host(id, stray), assignment);
        } else if (!assignment.isOnlyOn(self()) && assignment.servers().contains(self())) {
            long generation = assignment.generation().number();
            order(create(assignment, storage -> Formation.join(storage, id, generation)), assignment);
        }
    }

    private HostedStream create(Assignment assignment, Consumer<StreamStorage> form) {
        int index = 0;
        for (int other = 1; other < streamsOnShard.length; other++) {
            index = streamsOnShard[other] < streamsOnShard[index] ? other : index;
        }
        ShardStore home = parts.store().shards().get(index);
        return host(assignment.id(), assignment.account(), index, () -> {
            StreamStorage storage = home.create(
                    assignment.streamName().toString(), assignment.config().storage() == StorageType.MEMORY);
            storage.attachNewMachine();
            form.accept(storage);
            return storage;
        });
    }

    private HostedStream host(long id, StreamStorage storage) {
        return host(id, storage.streamName().account(), storage.home().shard().index(), () -> storage);
    }

    private HostedStream host(long id, String account, int shardIndex, Supplier<StreamStorage> storage) {
        HostedStream hosted = new HostedStream(this, id, parts.tenants().of(account), shardIndex, storage);
        byId.put(id, hosted);
        streamsOnShard[shardIndex]++;
        return hosted;
    }

    private void order(HostedStream hosted, @Nullable Assignment assignment) {
        StreamSource mirror = assignment == null ? null : assignment.config().mirror();
        if (mirror != null) {
            mirrors.add(hosted.id);
        }
        HostedStream.Orders orders = assignment == null
                ? null
                : new HostedStream.Orders(
                        assignment, meta.hasSynced(), mirror != null && mayAnswerFor(assignment.account(), mirror));
        hosted.shard().execute(() -> hosted.take(orders));
    }

    private boolean mayAnswerFor(String account, StreamSource origin) {
        StreamConfig config = directory.configOf(new StreamName(account, origin.name()));
        return origin.external() != null || (config == null ? meta.hasSynced() : config.readsFromAnyReplica());
    }

    /** Metadata that has lost changes may place a stream elsewhere although this is all there is of it. */
    private void removeIfOnlyACopy(HostedStream hosted, Assignment assignment) {
        var unused = CompletableFuture.supplyAsync(
                        () -> hosted.storage().isReplicated()
                                || hosted.storage().replica().generation()
                                        < assignment.generation().number(),
                        hosted.shard())
                .thenAcceptAsync(
                        isCopy -> {
                            if (isCopy && assignment.equals(directory.find(hosted.id)) && !closed) {
                                remove(hosted, Service.Ending.SUCCESSION);
                            }
                        },
                        shard);
    }

    @SuppressWarnings("CollectionUndefinedEquality") // by identity
    private void remove(@Nullable HostedStream hosted, Service.Ending ending) {
        if (hosted != null && forget(hosted)) {
            CompletableFuture<Void> removal = Futures.begin(
                    hosted.shard(),
                    () -> hosted.end(ending)
                            .thenCompose(storage -> Strays.delete(storage, ending == Service.Ending.DELETION)));
            removals.add(removal);
            var unused = removal.whenCompleteAsync((done, failure) -> removals.remove(removal), shard);
        }
    }

    private boolean forget(HostedStream hosted) {
        boolean wasHere = byId.remove(hosted.id, hosted);
        if (wasHere) {
            streamsOnShard[hosted.shard().index()]--;
            mirrors.remove(hosted.id);
        }
        return wasHere;
    }

    // What follows is for hosted streams, on their own shards.

    String self() {
        return infos.links().self();
    }

    Collection<String> servers() {
        return infos.links().servers();
    }

    Groups groups() {
        return groups;
    }

    GroupInfos infos() {
        return infos;
    }

    Fabric fabric() {
        return infos.fabric();
    }

    /** By the time that it completes, the latest orders are on their way to every hosted stream. */
    CompletableFuture<Void> syncOrders() {
        return Futures.begin(shard, meta::sync);
    }

    void serving(HostedStream hosted, StreamHandle handle, long generation, int term) {
        long id = hosted.id;
        shard.execute(() -> {
            served.put(id, hosted.tenant.catalog().add(handle));
            // Whoever hears that it leads must find that publishes reach it.
            var unused = fabric().interestKnownEverywhere()
                    .thenRunAsync(
                            () -> {
                                if (handle.equals(served.get(id))) {
                                    leaders.claim(id, generation, term);
                                }
                            },
                            shard);
        });
    }

    CompletableFuture<Void> resign(long id) {
        return Futures.begin(shard, () -> {
            leaders.resign(id);
            return fabric().interestKnownEverywhere();
        });
    }

    void notServing(HostedStream hosted, StreamHandle handle) {
        long id = hosted.id;
        shard.execute(() -> {
            hosted.tenant.catalog().remove(handle);
            if (served.remove(id, handle)) {
                leaders.resign(id);
            }
        });
    }

    void settled(Assignment assignment) {
        shard.execute(() -> settlements.report(assignment));
    }

    void consumerCreated(long id, String name) {
        shard.execute(() -> onNewConsumer.accept(id, name));
    }

    /** Its replacement waits for a tick, so that a fault which comes back does not keep the server busy. */
    void failed(HostedStream hosted, StreamStorage storage) {
        shard.execute(() -> {
            if (forget(hosted)) {
                strays.addDebris(hosted.id, storage);
                unfinished.add(hosted.id);
            }
        });
    }
}
