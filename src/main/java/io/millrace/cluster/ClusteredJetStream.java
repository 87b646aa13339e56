package io.millrace.cluster;

import io.millrace.account.Account;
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
import io.millrace.cluster.meta.Registry;
import io.millrace.cluster.peer.Calls;
import io.millrace.cluster.peer.Links;
import io.millrace.cluster.raft.GroupView;
import io.millrace.cluster.raft.Groups;
import io.millrace.io.Futures;
import io.millrace.io.Shard;
import io.millrace.jetstream.api.Clustering;
import io.millrace.jetstream.api.Route;
import io.millrace.jetstream.model.MetaClusterInfo;
import io.millrace.jetstream.model.StorageType;
import io.millrace.store.Ledger;
import io.millrace.store.StreamStorage;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** One server's JetStream as part of a cluster. It is made on the first shard, which owns all that is wired here. */
public final class ClusteredJetStream implements Clustering {
    private static final long LEAVING_NANOS = Duration.ofSeconds(5).toNanos();
    /** Few enough that a disk's free space, which is the limit by default, seldom changes the metadata. */
    private static final int SIGNIFICANT_BITS = 8;

    /** What the server has, apart from its JetStream. The links must not open before this has been started. */
    public record Setting(Links links, Fabric fabric, Account system, List<String> tags, Formats formats) {}

    private final Parts parts;
    private final Setting setting;
    private final Shard shard;
    private final Calls calls;
    private final Groups groups;
    private final GroupInfos infos;
    private final MetaGroup meta;
    private final Assigner assigner;
    private final Leaders leaders;
    private final HostedStreams hosted;
    private final Reformer reformer;
    private final StreamCalls streams;

    public ClusteredJetStream(Parts parts, Setting setting) {
        Links links = setting.links;
        this.parts = parts;
        this.setting = setting;
        this.shard = parts.hosts().get(0).shard();
        this.calls = new Calls(links, shard, parts.random().getAsLong());
        this.groups = new Groups(links);
        this.infos = new GroupInfos(links, setting.fabric);
        this.meta = new MetaGroup(
                self(), links, calls, groups, parts.store().shards().get(0), setting.fabric::seeds, parts.random());
        this.assigner = new Assigner(meta, parts.options(), setting.fabric::clusterName, shard::now);
        this.leaders = new Leaders(links, calls, shard);
        Strays strays = new Strays(links.self(), meta, assigner, calls, shard);
        this.hosted = new HostedStreams(parts, meta, groups, calls, infos, leaders, strays);
        this.reformer = new Reformer(meta, assigner, calls, leaders, hosted, shard);
        this.streams = new StreamCalls(meta, leaders, hosted, calls, setting.fabric, parts.dispatcher(), shard);
        var unused = new Waitroom(parts.account(), meta, leaders, shard);
    }

    private MetaGroup.Self self() {
        long fileBytes = parts.catalog().limit(StorageType.FILE);
        long coarse = fileBytes & -Math.max(1, Long.highestOneBit(fileBytes) >> SIGNIFICANT_BITS);
        Registry.Server server = new Registry.Server(
                setting.links.self(),
                setting.tags,
                parts.options().maxFileStore().orElse(coarse),
                parts.catalog().limit(StorageType.MEMORY),
                parts.options().limits().maxHaAssets(),
                setting.formats.newest());
        boolean hasStreams = parts.recovered().stream().anyMatch(each -> each.isInCluster() || each.failure() != null);
        return new MetaGroup.Self(server, setting.formats, hasStreams);
    }

    @Override
    public List<Route> start(List<Route> local) {
        StepDownHandlers stepDowns = new StepDownHandlers(meta, calls, streams, hosted, infos, shard);
        CatalogHandlers catalog = new CatalogHandlers(meta, assigner, calls, streams, leaders, hosted, setting.fabric);
        ListingHandlers listings =
                new ListingHandlers(meta, calls, streams, infos, parts.hosts().get(0), parts.usage());
        Map<String, Route> routes = new LinkedHashMap<>();
        local.forEach(
                route -> routes.put(route.pattern(), route.concernsOneStream() ? streams.atLeader(route) : route));
        Stream.of(catalog.routes(), listings.routes(), stepDowns.routes())
                .flatMap(List::stream)
                .forEach(route -> routes.put(route.pattern(), route));
        parts.serveIn().accept(setting.system, stepDowns.systemRoutes());

        hosted.start(
                parts.recovered().stream().filter(each -> !isMetadata(each)).toList());
        meta.start(parts.recovered().stream()
                .filter(ClusteredJetStream::isMetadata)
                .toList());
        return List.copyOf(routes.values());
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
                    return MetaClusterInfo.of(
                            setting.fabric.clusterName(),
                            Objects.requireNonNullElse(view.leader(), ""),
                            infos.peersOf(view, servers),
                            Math.max(view.voters(), servers.size()),
                            parts.dispatcher().inFlight());
                },
                shard);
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
        return leave().thenComposeAsync(
                        left -> {
                            reformer.close();
                            return CompletableFuture.allOf(hosted.close(), meta.close());
                        },
                        shard);
    }
}
