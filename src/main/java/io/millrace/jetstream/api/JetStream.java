package io.millrace.jetstream.api;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.account.Account;
import io.millrace.config.JetStreamOptions;
import io.millrace.io.Futures;
import io.millrace.io.Shard;
import io.millrace.jetstream.model.AccountInfo;
import io.millrace.jetstream.model.Advisory;
import io.millrace.jetstream.model.ApiLevel;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.ResponseType;
import io.millrace.jetstream.model.StorageType;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.Topology;
import io.millrace.jetstream.stream.BatchBudget;
import io.millrace.jetstream.stream.Bus;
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
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** JetStream for one account on one server. It owns no thread, and any thread may call it. */
public final class JetStream {
    private static final Logger LOG = LoggerFactory.getLogger(JetStream.class);

    private final Store store;
    private final JetStreamOptions options;
    private final List<Host> hosts;
    private final AccountBus bus;
    private final Dispatcher dispatcher;
    private final String serverName;
    private final String serverId;
    private final LongSupplier random;
    private final List<Dispatcher> otherDispatchers = new ArrayList<>();
    private final List<Bus.Registration> aliases = new ArrayList<>();
    private @Nullable Clustering clustering;
    private @Nullable Catalog catalog;
    private @Nullable BackupHandlers backups;

    /** What the server as a whole holds, and may. */
    public record Usage(AccountInfo account, long maxMemory, long maxStorage, int replicatedGroups) {}

    /** Locks the store, or throws {@code StoreException}. Nothing is served before {@link #start}. */
    public JetStream(StoreSettings settings, Account account, String serverName, String serverId) {
        this.store = Store.lock(settings);
        this.options = settings.options();
        this.serverName = serverName;
        this.serverId = serverId;
        this.random = settings.random();
        BatchBudget batchBudget =
                new BatchBudget(options.limits().batch(), settings.sizes().heapBytes());
        this.hosts = store.shards().stream()
                .map(home -> new Host(
                        home,
                        new AccountBus(account, home.shard()),
                        options,
                        new SplittableRandom(settings.random().getAsLong()),
                        batchBudget))
                .toList();
        this.bus = new AccountBus(account, hosts.get(0).shard());
        this.dispatcher = new Dispatcher(
                hosts.get(0), bus, new Dispatcher.Identity(account.name(), serverName), options.strict());
        Host first = hosts.get(0);
        store.whenFull(() ->
                first.shard().execute(() -> first.advise(Advisory.outOfStorage(serverName, serverId, ""), 0)));
    }

    /** Recovers the store and begins to serve. It fails with a {@code StoreException}. */
    public CompletableFuture<Void> start() {
        return store.recover(this::newMachine)
                .thenCompose(recovered -> onFirstShard(() -> {
                    if (recovered.stream().anyMatch(StreamStorage::isInCluster)) {
                        throw new StoreException(
                                "The store in " + store.path()
                                        + " belongs to a cluster, whose other servers may have newer data. Only a server with its cluster block may run on it; nothing was changed.");
                    }
                    return serve(recovered.stream()
                            .map(storage -> (StreamMachine) storage.machine())
                            .toList());
                }));
    }

    /** As {@link #start}, for a server of a cluster, which decides what becomes of the streams. */
    public CompletableFuture<Void> startIn(Function<Clustering.Parts, Clustering> cluster) {
        if (hosts.size() > ShardStore.MOST_SHARDS) {
            throw new StoreException("A server in a cluster can have at most " + ShardStore.MOST_SHARDS + " shards");
        }
        store.useInCluster();
        return store.recover(this::newMachine)
                .thenCompose(recovered -> onFirstShard(() -> {
                    Catalog streams = new Catalog(store, hosts);
                    catalog = streams;
                    List<CompletableFuture<Void>> removals = new ArrayList<>();
                    List<StreamStorage> kept = recovered.stream()
                            .filter(storage -> !(storage.machine() instanceof StreamMachine machine)
                                    || StreamLoader.survivesRecovery(machine, removals))
                            .toList();
                    clustering = cluster.apply(new Clustering.Parts(
                            store,
                            hosts,
                            streams,
                            dispatcher,
                            bus.account(),
                            options,
                            kept,
                            random,
                            this::accountInfo,
                            this::dispatcherIn,
                            this::closeApi,
                            serverId));
                    openApi(streams);
                    return Futures.all(removals).thenRun(() -> {});
                }));
    }

    private Dispatcher dispatcherIn(Account account) {
        Shard shard = hosts.get(0).shard();
        Dispatcher other = new Dispatcher(
                hosts.get(0),
                new AccountBus(account, shard),
                new Dispatcher.Identity(account.name(), serverName),
                options.strict());
        otherDispatchers.add(other);
        return other;
    }

    private StateMachine newMachine(StreamStorage storage) {
        return newMachine(storage, hostOf(storage));
    }

    static StateMachine newMachine(StreamStorage storage, Host host) {
        return storage.name().equals(Ledger.NAME) ? new Ledger(storage) : new StreamMachine(storage, host);
    }

    /** Null for a server that stands alone. */
    public @Nullable Clustering clustering() {
        return clustering;
    }

    private CompletableFuture<Void> serve(List<StreamMachine> recovered) {
        Catalog streams = new Catalog(store, hosts);
        catalog = streams;
        List<CompletableFuture<Stream>> started = new ArrayList<>();
        List<CompletableFuture<Void>> removals = new ArrayList<>();
        recovered.stream()
                .filter(machine -> StreamLoader.survivesRecovery(machine, removals))
                .sorted(Comparator.comparingLong(StreamMachine::createdNanos).reversed())
                .forEach(machine -> started.add(file(streams, machine)));
        return CompletableFuture.allOf(Futures.all(started), Futures.all(removals))
                .thenRunAsync(() -> openApi(streams), hosts.get(0).shard());
    }

    private CompletableFuture<Stream> file(Catalog streams, StreamMachine machine) {
        StreamStorage storage = machine.storage();
        Host host = hostOf(storage);
        // Only a lost record of a deletion, or a folder put back by hand, gives two streams one name.
        boolean superseded = streams.find(storage.name()) != null;
        String name = superseded ? storage.name() + "-" + HexFormat.of().toHexDigits(storage.id()) : storage.name();
        CompletableFuture<Stream> started = CompletableFuture.supplyAsync(
                () -> {
                    Stream stream = new Stream(machine, host);
                    if (superseded) {
                        storage.fence("a newer stream has its name, so it is listed as '" + name + "'");
                    } else {
                        stream.start();
                    }
                    return stream;
                },
                host.shard());
        streams.add(new StreamHandle(
                name,
                superseded ? machine.config().with(c -> c.subjects = List.of()) : machine.config(),
                host.shard(),
                started));
        return started;
    }

    private void openApi(Catalog streams) {
        List<Route> routes = new ArrayList<>(new StreamHandlers(streams, options.limits(), serverName).routes());
        backups = new BackupHandlers(
                streams, store, hosts.get(0), bus.account(), dispatcher, options.limits(), clustering);
        routes.addAll(backups.routes());
        routes.addAll(
                new ConsumerHandlers(streams, clustering == null ? Topology.STANDALONE : Topology.CLUSTERED).routes());
        routes.addAll(List.of(
                new Route("INFO", ResponseType.ACCOUNT_INFO, request -> completedFuture(List.of(accountInfo()))),
                needsCluster("STREAM.LEADER.STEPDOWN.*", ResponseType.STREAM_LEADER_STEPDOWN),
                needsCluster("STREAM.PEER.REMOVE.*", ResponseType.STREAM_REMOVE_PEER),
                needsCluster("STREAM.PEER.EVACUATE.*", ResponseType.STREAM_EVACUATE_PEER),
                needsCluster("STREAM.CANCEL_MOVE.*", ResponseType.STREAM_CANCEL_MOVE),
                needsCluster("CONSUMER.LEADER.STEPDOWN.*.*", ResponseType.CONSUMER_LEADER_STEPDOWN),
                needsCluster("CONSUMER.PEER.REMOVE.*.*", ResponseType.CONSUMER_REMOVE_PEER),
                needsCluster("CONSUMER.PEER.EVACUATE.*.*", ResponseType.CONSUMER_EVACUATE_PEER)));
        String queue = clustering == null ? null : Clustering.QUEUE;
        dispatcher.findStreamsIn(streams::configOf);
        dispatcher.serve(clustering == null ? routes : clustering.start(routes), queue);
        if (options.domain() != null) {
            aliases.add(DomainAlias.serve(bus, options.domain(), queue, store::isCongested));
        }
        if (clustering == null) {
            LOG.info("JetStream has {} stream(s) in {}", streams.all().size(), store.path());
        }
    }

    private static Route needsCluster(String pattern, ResponseType type) {
        return new Route(pattern, type, request -> {
            throw ErrorCode.CLUSTER_REQUIRED.exception();
        });
    }

    private Clustering.Share share() {
        Catalog streams = Objects.requireNonNull(catalog);
        return clustering != null
                ? clustering.share()
                : new Clustering.Share(
                        streams.all().size(),
                        0,
                        streams.reserved(StorageType.MEMORY),
                        streams.reserved(StorageType.FILE));
    }

    private AccountInfo accountInfo() {
        Clustering.Share share = share();
        return new AccountInfo(
                store.memoryQuota().used(),
                store.fileQuota().used(),
                share.reservedMemory(),
                share.reservedStorage(),
                share.streams(),
                hosts.stream().mapToInt(Host::consumerCount).sum(),
                AccountInfo.AccountLimits.NONE,
                hosts.get(0).domain(),
                new AccountInfo.ApiStats(ApiLevel.CURRENT, dispatcher.total(), dispatcher.errors(), 0));
    }

    public JetStreamOptions options() {
        return options;
    }

    public CompletableFuture<Usage> usage() {
        return onFirstShard(() -> {
            Catalog streams = Objects.requireNonNull(catalog);
            return completedFuture(new Usage(
                    accountInfo(),
                    streams.limit(StorageType.MEMORY),
                    streams.limit(StorageType.FILE),
                    share().replicatedGroups()));
        });
    }

    /** In order of name, offline ones included. In a cluster, only those that this server leads. */
    public CompletableFuture<List<StreamHandle>> streams() {
        return onFirstShard(() -> completedFuture(catalog == null ? List.of() : List.copyOf(catalog.all())));
    }

    /** What this server has of the streams with a wanted name, in order of that. The query runs on each one's shard. */
    public <T> CompletableFuture<List<Clustering.Copy<T>>> copies(Predicate<String> wanted, Function<Stream, T> query) {
        if (clustering != null) {
            return clustering.copies(wanted, query);
        }
        return streams()
                .thenCompose(all -> Futures.all(all.stream()
                        .filter(handle -> wanted.test(handle.name()))
                        .map(handle -> handle.read(query)
                                .handle((answer, failure) -> new Clustering.Copy<>(
                                        handle.name(), "", true, troubleOf(handle, failure), answer)))
                        .toList()));
    }

    private static @Nullable String troubleOf(StreamHandle handle, @Nullable Throwable failure) {
        return failure == null
                ? null
                : Objects.requireNonNullElse(
                        handle.failure(),
                        String.valueOf(Futures.causeOf(failure).getMessage()));
    }

    /** Begins a stream whose content comes from elsewhere. */
    public CompletableFuture<StreamLoad> load(StreamConfig config) {
        return onFirstShard(() -> Objects.requireNonNull(backups).load(config));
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

    /** The answers of those streams that can give one, in the same order. */
    static <T> CompletableFuture<List<T>> askEach(Collection<StreamHandle> streams, Function<Stream, T> query) {
        List<CompletableFuture<Optional<T>>> answers = streams.stream()
                .map(handle -> handle.read(query).handle((answer, failure) -> Optional.ofNullable(answer)))
                .toList();
        return Futures.all(answers)
                .thenApply(all -> all.stream().flatMap(Optional::stream).toList());
    }

    /** Stops serving, tells waiting pulls, sends the acks that are due, and saves everything. */
    public CompletableFuture<Void> close() {
        return onFirstShard(() -> clustering == null ? completedFuture(null) : clustering.close())
                .thenCompose(left -> closeLocally());
    }

    private CompletableFuture<Void> closeLocally() {
        return onFirstShard(() -> {
                    closeApi();
                    Collection<StreamHandle> streams = catalog == null ? List.of() : catalog.all();
                    return Futures.all(streams.stream()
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
        dispatcher.close();
        otherDispatchers.forEach(Dispatcher::close);
        if (backups != null) {
            backups.close();
        }
        aliases.forEach(Bus.Registration::cancel);
        aliases.clear();
    }

    private Host hostOf(StreamStorage storage) {
        return hosts.get(storage.home().shard().index());
    }

    private <T> CompletableFuture<T> onFirstShard(Supplier<CompletableFuture<T>> task) {
        return Futures.begin(hosts.get(0).shard(), task);
    }
}
