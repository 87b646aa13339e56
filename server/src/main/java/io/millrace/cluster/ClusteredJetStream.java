package io.millrace.cluster;

import io.millrace.cluster.hosting.Fabric;
import io.millrace.cluster.hosting.GroupInfos;
import io.millrace.cluster.hosting.HostedStreams;
import io.millrace.cluster.hosting.Leaders;
import io.millrace.cluster.hosting.Reformer;
import io.millrace.cluster.hosting.Strays;
import io.millrace.cluster.hosting.Waitroom;
import io.millrace.cluster.meta.Assigner;
import io.millrace.cluster.meta.Formats;
import io.millrace.cluster.meta.MetaGroup;
import io.millrace.cluster.meta.Owner;
import io.millrace.cluster.meta.Reassigner;
import io.millrace.cluster.meta.Registry;
import io.millrace.cluster.peer.Calls;
import io.millrace.cluster.peer.Links;
import io.millrace.cluster.raft.GroupView;
import io.millrace.cluster.raft.Groups;
import io.millrace.io.Futures;
import io.millrace.io.Shard;
import io.millrace.jetstream.api.Api;
import io.millrace.jetstream.api.Clustering;
import io.millrace.jetstream.api.Route;
import io.millrace.jetstream.api.Tenant;
import io.millrace.jetstream.model.Advisory;
import io.millrace.jetstream.model.MetaClusterInfo;
import io.millrace.jetstream.model.StorageType;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.StreamInfo;
import io.millrace.jetstream.model.StreamName;
import io.millrace.jetstream.stream.Stream;
import io.millrace.store.Ledger;
import io.millrace.store.StreamStorage;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One server's JetStream as part of a cluster. It is made on the first shard, which owns all that is wired here. */
public final class ClusteredJetStream implements Clustering {
    private static final Logger LOG = LoggerFactory.getLogger(ClusteredJetStream.class);
    private static final long LEAVING_NANOS = Duration.ofSeconds(5).toNanos();
    /** Few enough that a disk's free space, which is the limit by default, seldom changes the metadata. */
    private static final int SIGNIFICANT_BITS = 8;

    /** What the server has, apart from its JetStream. The links must not open before this has been started. */
    public record Setting(Links links, Fabric fabric, List<String> tags, Formats formats) {}

    private final Parts parts;
    private final Setting setting;
    private final Shard shard;

    private final Groups groups;
    private final GroupInfos infos;
    private final MetaGroup meta;

    private final HostedStreams hosted;
    private final Reformer reformer;
    private final Wiring wiring;
    private final SharedUsage sharedUsage;
    private final Announcer announcer;
    private final Upkeep upkeep;
    private final Rescue rescue;
    private final Restores restores;
    private final Holdings holdings;
    private @Nullable CompletableFuture<Void> closed;
    private volatile boolean isRemoved;

    public ClusteredJetStream(Parts parts, Setting setting) {
        Links links = setting.links;
        this.parts = parts;
        this.setting = setting;
        this.shard = parts.shard();
        Calls calls = new Calls(links, shard, parts.random().getAsLong());
        this.groups = new Groups(links, setting.formats.oldest(), setting.formats.newest());
        this.infos = new GroupInfos(links, setting.fabric);
        this.meta = new MetaGroup(
                self(), links, calls, groups, parts.store().shards().get(0), setting.fabric::seeds, parts.random());
        Assigner assigner = new Assigner(meta, parts.options(), setting.fabric::clusterName, shard::dataNow);
        Leaders leaders = new Leaders(links, calls, shard);
        Strays strays = new Strays(links.self(), meta, assigner, calls, shard);
        this.hosted = new HostedStreams(parts, meta, groups, calls, infos, leaders, strays);
        this.reformer = new Reformer(meta, assigner, calls, leaders, hosted, shard);
        StreamCalls streams = new StreamCalls(meta, leaders, hosted, calls, setting.fabric, parts);
        this.wiring = new Wiring(
                parts.tenants(),
                calls,
                meta,
                assigner,
                new Reassigner(meta, assigner),
                leaders,
                hosted,
                infos,
                streams);
        this.sharedUsage = new SharedUsage(wiring);
        this.announcer = new Announcer(wiring, parts);
        this.upkeep = new Upkeep(wiring, this::dismissed);
        this.rescue = new Rescue(wiring, announcer, parts.serverId());
        this.restores = new Restores(wiring);
        this.holdings = new Holdings(wiring);
        var unused = new Waitroom(parts.tenants(), meta, leaders, shard);
    }

    private MetaGroup.Self self() {
        long fileBytes = parts.capacity().limit(StorageType.FILE);
        long coarse = fileBytes & -Math.max(1, Long.highestOneBit(fileBytes) >> SIGNIFICANT_BITS);
        Registry.Server server = new Registry.Server(
                setting.links.self(),
                setting.tags,
                parts.options().maxFileStore().orElse(coarse),
                parts.capacity().limit(StorageType.MEMORY),
                parts.options().limits().maxHaAssets(),
                setting.formats.newest(),
                parts.capacity().hasObjectStore());
        boolean hasStreams = parts.recovered().stream().anyMatch(each -> each.isInCluster() || each.failure() != null);
        return new MetaGroup.Self(server, setting.formats, hasStreams);
    }

    @Override
    public Api start(List<Route> local) {
        StepDownHandlers stepDowns = new StepDownHandlers(wiring);
        InfoHandlers streamInfos = new InfoHandlers(wiring);
        CatalogHandlers catalog = new CatalogHandlers(wiring, streamInfos);
        ListingHandlers listings = new ListingHandlers(wiring, streamInfos);
        PeerHandlers peers = new PeerHandlers(wiring, catalog, streamInfos);
        ServerHandlers servers = new ServerHandlers(wiring, catalog, upkeep);
        Map<String, Route> routes = new LinkedHashMap<>();
        joined(catalog.routes(), listings.routes(), stepDowns.routes(), peers.routes())
                .forEach(route -> routes.put(route.pattern(), route));
        local.forEach(route -> routes.computeIfAbsent(route.pattern(), pattern -> switch (route.type()) {
            case STREAM_INFO -> streamInfos.route(route);
            case CONSUMER_EXPLAIN -> explaining(wiring.streams().atLeader(route));
            case STREAM_RESTORE -> restores.route(route);
            default -> wiring.streams().atLeader(route);
        }));

        hosted.start(
                parts.recovered().stream().filter(each -> !isMetadata(each)).toList());
        meta.start(parts.recovered().stream()
                .filter(ClusteredJetStream::isMetadata)
                .toList());
        return new Api(
                List.copyOf(routes.values()),
                joined(stepDowns.systemRoutes(), peers.systemRoutes(), servers.systemRoutes()),
                List.of(rescue.route()),
                QUEUE,
                setting.fabric::clusterName,
                meta.directory()::configOf,
                (account, filter) ->
                        !meta.directory().capturing(account, filter).isEmpty(),
                new ClusterNeighbours(wiring),
                new ClusterWhereabouts(meta.directory(), parts.store().isNew(), shard.dataNow()));
    }

    private Route explaining(Route led) {
        return new Route(led.pattern(), led.type(), request -> new ExplainCall(wiring, request).explain(led));
    }

    @SafeVarargs
    private static List<Route> joined(List<Route>... tables) {
        List<Route> all = new ArrayList<>();
        for (List<Route> table : tables) {
            all.addAll(table);
        }
        return all;
    }

    private void dismissed() {
        if (!isRemoved) {
            isRemoved = true;
            LOG.warn("This server has been removed from the cluster, and has no JetStream until it restarts");
            announcer.toSystem(Advisory.serverRemoved(wiring.self(), parts.serverId(), wiring.clusterName()));
            parts.closeApi().run();
            var unused = close();
        }
    }

    @Override
    public boolean isRemoved() {
        return isRemoved;
    }

    @Override
    public StreamConfig admit(Tenant tenant, StreamConfig saved) {
        return wiring.assigner().admit(Owner.of(tenant), saved);
    }

    @Override
    public CompletableFuture<StreamInfo> adopt(StreamStorage restored) {
        return restores.adopt(restored);
    }

    @Override
    public Share share() {
        return holdings.share();
    }

    @Override
    public <T> CompletableFuture<List<Copy<T>>> copies(Predicate<StreamName> wanted, Function<Stream, T> query) {
        return Futures.begin(shard, () -> holdings.copies(wanted, query));
    }

    /** It belongs to the first shard. */
    public MetaGroup meta() {
        return meta;
    }

    /** They belong to the first shard. */
    public HostedStreams hosted() {
        return hosted;
    }

    private static boolean isMetadata(StreamStorage storage) {
        return storage.mayBeNamed(Ledger.NAME);
    }

    @Override
    public CompletableFuture<MetaClusterInfo> metaInfo() {
        return CompletableFuture.supplyAsync(
                () -> {
                    GroupView view = meta.view();
                    List<String> servers = meta.directory().registry().serverNames();
                    return rescue.shownIn(MetaClusterInfo.of(
                            setting.fabric.clusterName(),
                            Objects.requireNonNullElse(view.leader(), ""),
                            infos.peersOf(view, servers),
                            Math.max(view.voters(), servers.size()),
                            parts.tenants().all().stream()
                                    .mapToInt(tenant -> tenant.dispatcher().inFlight())
                                    .sum()));
                },
                shard);
    }

    @Override
    public CompletableFuture<Leadership> leadership(Predicate<StreamName> wanted) {
        return metaInfo().thenApplyAsync(info -> holdings.leadership(info, groups, wanted), shard);
    }

    @Override
    public CompletableFuture<Optional<String>> unreadiness() {
        return CompletableFuture.supplyAsync(
                () -> meta.view().isCurrent() && meta.hasSynced()
                        ? Optional.empty()
                        : Optional.of("JetStream has not established contact with a meta leader"),
                shard);
    }

    @Override
    public CompletableFuture<Void> leave() {
        return Futures.begin(shard, () -> {
            groups.leave();
            CompletableFuture<Void> left = CompletableFuture.allOf(meta.leave(), hosted.handOverAll());
            shard.newTimer(() -> left.complete(null)).restart(LEAVING_NANOS);
            return left;
        });
    }

    @Override
    public CompletableFuture<Void> close() {
        return Futures.begin(shard, () -> {
            if (closed == null) {
                closed = leave().thenComposeAsync(left -> stop(), shard);
            }
            return closed;
        });
    }

    private CompletableFuture<Void> stop() {
        reformer.close();
        upkeep.close();
        rescue.close();
        sharedUsage.close();
        return CompletableFuture.allOf(hosted.close(), meta.close()).thenRunAsync(announcer::close, shard);
    }
}
