package io.millrace.jetstream.api;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.account.Accounts;
import io.millrace.config.AccountOptions.JetStreamLimits;
import io.millrace.config.JetStreamOptions;
import io.millrace.io.Futures;
import io.millrace.io.Shard;
import io.millrace.jetstream.model.AccountInfo;
import io.millrace.jetstream.model.AccountReport;
import io.millrace.jetstream.model.Advisory;
import io.millrace.jetstream.model.Checkup;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.ObjectStoreStatus;
import io.millrace.jetstream.model.ResponseType;
import io.millrace.jetstream.model.StorageType;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.StreamName;
import io.millrace.jetstream.model.StreamTally;
import io.millrace.jetstream.model.Topology;
import io.millrace.jetstream.stream.BatchBudget;
import io.millrace.jetstream.stream.Host;
import io.millrace.jetstream.stream.Stream;
import io.millrace.jetstream.stream.StreamLoader;
import io.millrace.jetstream.stream.StreamMachine;
import io.millrace.store.Ledger;
import io.millrace.store.ShardStore;
import io.millrace.store.StateMachine;
import io.millrace.store.Store;
import io.millrace.store.StoreException;
import io.millrace.store.StoreMeters;
import io.millrace.store.StoreSettings;
import io.millrace.store.StreamStorage;
import io.millrace.store.tier.WatchedBucket;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** JetStream for every account on one server. It owns no thread, and any thread may call it. */
public final class JetStream {
    private static final Logger LOG = LoggerFactory.getLogger(JetStream.class);

    final Store store;

    private final JetStreamOptions options;
    private final Shard shard;
    private final Capacity capacity;
    private final Tenants tenants;
    private final String serverName;
    private final String serverId;
    private final LongSupplier random;

    private volatile @Nullable Clustering clustering;

    private @Nullable BackupHandlers backups;

    /** What the server as a whole holds, and may, and how many accounts have JetStream. */
    public record Usage(AccountInfo total, long maxMemory, long maxStorage, int accounts, int replicatedGroups) {}

    /** What this server holds of one account, and the account's limits. */
    public record AccountUsage(String name, AccountInfo info) {}

    /** Locks the store, or throws {@code StoreException}. Nothing is served before {@link #start}. */
    public JetStream(StoreSettings settings, Accounts accounts, String serverName, String serverId) {
        this.store = Store.lock(settings);
        this.options = settings.options();
        this.serverName = serverName;
        this.serverId = serverId;
        this.random = settings.random();
        this.shard = store.shards().get(0).shard();
        this.capacity = new Capacity(store);
        BatchBudget batchBudget =
                new BatchBudget(options.limits().batch(), settings.sizes().heapBytes());
        this.tenants =
                new Tenants(accounts, new Tenants.Shared(store, capacity, options, batchBudget, random, serverName));
        store.whenFull(() -> shard.execute(this::announceFull));
    }

    private void announceFull() {
        tenants.all().stream()
                .filter(tenant -> tenant.isEnabled() || tenant == tenants.system())
                .forEach(tenant -> tenant.hosts().get(0).advise(Advisory.outOfStorage(serverName, serverId, ""), 0));
    }

    /** Recovers the store and begins to serve. It fails with a {@code StoreException}. */
    public CompletableFuture<Void> start() {
        probeBucket();
        return store.recover(this::newMachine)
                .thenCompose(recovered -> onFirstShard(() -> {
                    if (recovered.stream().anyMatch(StreamStorage::isInCluster)) {
                        throw new StoreException(
                                "The store in " + store.path()
                                        + " belongs to a cluster, whose other servers may have newer data. Only a server with its cluster block may run on it; nothing was changed.");
                    }
                    capacity.measure();
                    LoneServer alone = new LoneServer(tenants, store);
                    return alone.start(recovered.stream()
                                    .map(storage -> (StreamMachine) storage.machine())
                                    .toList())
                            .thenRunAsync(
                                    () -> {
                                        tenants.serve(alone.api(routes()));
                                        LOG.info("JetStream has {} stream(s) in {}", capacity.streams(), store.path());
                                    },
                                    shard);
                }));
    }

    /** As {@link #start}, for a server of a cluster, which decides what becomes of the streams. */
    public CompletableFuture<Void> startIn(Function<Clustering.Parts, Clustering> cluster) {
        if (store.shards().size() > ShardStore.MOST_SHARDS) {
            throw new StoreException("A server in a cluster can have at most " + ShardStore.MOST_SHARDS + " shards");
        }
        probeBucket();
        return store.recover(this::newMachine)
                .thenCompose(recovered -> onFirstShard(() -> {
                    capacity.measure();
                    List<CompletableFuture<Void>> removals = new ArrayList<>();
                    List<StreamStorage> kept = recovered.stream()
                            .filter(storage -> !(storage.machine() instanceof StreamMachine machine)
                                    || StreamLoader.survivesRecovery(machine, removals))
                            .toList();
                    Clustering joined = cluster.apply(new Clustering.Parts(
                            store, tenants, capacity, options, kept, random, this::closeApi, serverId));
                    clustering = joined;
                    tenants.serve(joined.start(routes()));
                    return Futures.all(removals).thenRun(() -> {});
                }));
    }

    private void probeBucket() {
        WatchedBucket bucket = store.bucket();
        if (bucket != null) {
            bucket.startProbing();
        }
    }

    private StateMachine newMachine(StreamStorage storage) {
        return newMachine(storage, tenants.hostOf(storage));
    }

    static StateMachine newMachine(StreamStorage storage, Host host) {
        return storage.name().equals(Ledger.NAME) ? new Ledger(storage) : new StreamMachine(storage, host);
    }

    /** Null for a server that stands alone. */
    public @Nullable Clustering clustering() {
        return clustering;
    }

    private List<Route> routes() {
        List<Route> routes = new ArrayList<>(new StreamHandlers(options.limits(), serverName).routes());
        backups = new BackupHandlers(capacity, store, options.limits(), clustering);
        routes.addAll(backups.routes());
        routes.addAll(new ConsumerHandlers(clustering == null ? Topology.STANDALONE : Topology.CLUSTERED).routes());
        routes.addAll(List.of(
                new Route(
                        "INFO",
                        ResponseType.ACCOUNT_INFO,
                        request -> completedFuture(List.of(
                                infoOf(request.tenant(), request.catalog().tally())))),
                needsCluster("STREAM.LEADER.STEPDOWN.*", ResponseType.STREAM_LEADER_STEPDOWN),
                needsCluster("STREAM.PEER.REMOVE.*", ResponseType.STREAM_REMOVE_PEER),
                needsCluster("STREAM.PEER.EVACUATE.*", ResponseType.STREAM_EVACUATE_PEER),
                needsCluster("STREAM.CANCEL_MOVE.*", ResponseType.STREAM_CANCEL_MOVE),
                needsCluster("CONSUMER.LEADER.STEPDOWN.*.*", ResponseType.CONSUMER_LEADER_STEPDOWN),
                needsCluster("CONSUMER.PEER.REMOVE.*.*", ResponseType.CONSUMER_REMOVE_PEER),
                needsCluster("CONSUMER.PEER.EVACUATE.*.*", ResponseType.CONSUMER_EVACUATE_PEER)));
        return routes;
    }

    private static Route needsCluster(String pattern, ResponseType type) {
        return new Route(pattern, type, request -> {
            throw ErrorCode.CLUSTER_REQUIRED.exception();
        });
    }

    /** A server that stands alone knows it on any thread. */
    private CompletableFuture<Clustering.Share> share() {
        Clustering cluster = clustering;
        if (cluster != null) {
            return CompletableFuture.supplyAsync(cluster::share, shard);
        }
        Map<String, StreamTally> streams = new HashMap<>();
        tenants.all()
                .forEach(tenant -> streams.put(tenant.name(), tenant.catalog().tally()));
        return completedFuture(new Clustering.Share(streams, 0));
    }

    private static AccountInfo infoOf(Tenant tenant, StreamTally streams) {
        return tenant.report(streams, List.of(tenant.usage()));
    }

    public JetStreamOptions options() {
        return options;
    }

    public CompletableFuture<Usage> usage() {
        return share().thenApply(share -> {
            StreamTally streams = StreamTally.NONE;
            List<AccountInfo> usages = new ArrayList<>();
            int enabled = 0;
            Tenant system = tenants.system();
            for (Tenant tenant : tenants.all()) {
                enabled += tenant.isEnabled() ? 1 : 0;
                if (tenant != system) {
                    usages.add(tenant.usage());
                }
            }
            for (StreamTally ofAccount : share.streams().values()) {
                streams = streams.plus(ofAccount);
            }
            return new Usage(
                    AccountReport.of(
                            JetStreamLimits.NONE,
                            streams.onDisk(),
                            usages,
                            Objects.requireNonNullElse(options.domain(), "")),
                    capacity.limit(StorageType.MEMORY),
                    capacity.limit(StorageType.FILE),
                    enabled,
                    share.replicatedGroups());
        });
    }

    /** The accounts that have JetStream, in order of name. */
    public CompletableFuture<List<AccountUsage>> accounts() {

        return share().thenApplyAsync(
                        share -> tenants.all().stream()
                                .filter(Tenant::isEnabled)
                                .map(tenant -> new AccountUsage(
                                        tenant.name(),
                                        infoOf(tenant, share.streams().getOrDefault(tenant.name(), StreamTally.NONE))))
                                .toList(),
                        shard);
    }

    public boolean serves(String account) {
        Tenant tenant = tenants.find(account);
        return tenant != null && tenant.isEnabled();
    }

    /** In order of name, offline ones included. In a cluster, only those that this server leads. */
    public CompletableFuture<List<StreamHandle>> streams(String account) {
        return onFirstShard(() -> {
            Tenant tenant = tenants.find(account);
            return completedFuture(tenant == null ? List.of() : tenant.catalog().all());
        });
    }

    /**
     * What this server has of the wanted streams, in order of account and name. The query runs on each one's shard.
     * Those of accounts without JetStream are among them, with that as their trouble.
     */
    public <T> CompletableFuture<List<Clustering.Copy<T>>> copies(
            Predicate<StreamName> wanted, Function<Stream, T> query) {
        if (clustering != null) {
            return clustering.copies(wanted, query);
        }
        return onFirstShard(() -> Futures.all(tenants.all().stream()
                        .map(tenant -> copiesOf(tenant, wanted, query))
                        .toList()))
                .thenApply(ofAccounts -> {
                    List<Clustering.Copy<T>> all = new ArrayList<>();
                    ofAccounts.forEach(all::addAll);
                    return all;
                });
    }

    private static <T> CompletableFuture<List<Clustering.Copy<T>>> copiesOf(
            Tenant tenant, Predicate<StreamName> wanted, Function<Stream, T> query) {
        String account = tenant.name();
        List<StreamHandle> streams = new ArrayList<>(tenant.catalog().all());
        streams.removeIf(handle -> !wanted.test(new StreamName(account, handle.name())));
        return Survey.ask(
                streams,
                query,
                (handle, answer, failure) ->
                        new Clustering.Copy<>(account, handle.name(), "", true, troubleOf(handle, failure), answer));
    }

    private static @Nullable String troubleOf(StreamHandle handle, @Nullable Throwable failure) {
        return failure == null
                ? null
                : Objects.requireNonNullElse(
                        handle.failure(),
                        String.valueOf(Futures.causeOf(failure).getMessage()));
    }

    /** Begins a stream whose content comes from elsewhere. */
    public CompletableFuture<StreamLoad> load(String account, StreamConfig config) {
        return onFirstShard(() -> Objects.requireNonNull(backups).load(tenants.of(account), config));
    }

    /** The executor may be kept waiting for the disk. */
    public CompletableFuture<Checkup> examine(Examination.Scope scope, Executor blocking) {
        return new Examination(this, store, tenants, serverName, scope).run(blocking);
    }

    /** Null without an {@code object_store}. */
    public @Nullable WatchedBucket bucket() {
        return store.bucket();
    }

    /** Null without an {@code object_store}. */
    public @Nullable ObjectStoreStatus objectStore() {
        WatchedBucket bucket = store.bucket();
        return bucket == null ? null : bucket.status();
    }

    public StoreMeters meters() {
        return store.meters();
    }

    /** Why no message can be stored in a file at the moment, if none can. */
    public @Nullable String refusal() {
        return store.refusal();
    }

    /** Why the store has stopped for good, if it has. */
    public @Nullable String fatalTrouble() {
        return store.fatalTrouble();
    }

    /** Stops serving, tells waiting pulls, sends the acks that are due, and saves everything. */
    public CompletableFuture<Void> close() {
        return onFirstShard(() -> clustering == null ? completedFuture(null) : clustering.close())
                .thenCompose(left -> closeLocally());
    }

    private CompletableFuture<Void> closeLocally() {
        return onFirstShard(() -> {
                    closeApi();
                    return Futures.all(tenants.all().stream()
                            .flatMap(tenant -> tenant.catalog().all().stream())
                            .map(handle -> handle.inAnyState(stream -> {
                                stream.close();
                                return completedFuture(stream);
                            }))
                            .toList());
                })
                .exceptionally(failure -> List.of())
                .thenCompose(stopped -> store.close());
    }

    private void closeApi() {
        tenants.close();
        if (backups != null) {
            backups.close();
        }
    }

    private <T> CompletableFuture<T> onFirstShard(Supplier<CompletableFuture<T>> task) {
        return Futures.begin(shard, task);
    }
}
