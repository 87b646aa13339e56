package io.millrace.server;

import io.millrace.account.Accounts;
import io.millrace.auth.Access;
import io.millrace.auth.Host;
import io.millrace.cluster.ClusteredJetStream;
import io.millrace.cluster.MeshFabric;
import io.millrace.cluster.leaf.LeafNodes;
import io.millrace.cluster.meta.Formats;
import io.millrace.cluster.peer.Links;
import io.millrace.cluster.route.Mesh;
import io.millrace.config.JetStreamOptions;
import io.millrace.config.LiveConfig;
import io.millrace.config.ServerOptions;
import io.millrace.config.WebSocketOptions;
import io.millrace.io.Clock;
import io.millrace.io.Disk;
import io.millrace.io.LocalDisk;
import io.millrace.io.Shard;
import io.millrace.io.ThreadWorker;
import io.millrace.jetstream.api.Clustering;
import io.millrace.jetstream.api.JetStream;
import io.millrace.jetstream.model.ApiLevel;
import io.millrace.jetstream.model.Timestamp;
import io.millrace.jwt.KeyKind;
import io.millrace.jwt.Signer;
import io.millrace.monitor.HttpMonitor;
import io.millrace.monitor.MonitoredServer;
import io.millrace.monitor.SystemService;
import io.millrace.monitor.Tally;
import io.millrace.net.ClientListener;
import io.millrace.net.ClosedClients;
import io.millrace.net.HeldPort;
import io.millrace.net.ServerInfo;
import io.millrace.net.Shards;
import io.millrace.net.Topology;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A running server. Many can share one JVM. Any thread but the server's own shards may call its methods. */
public final class Server implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Server.class);
    private static final int MAX_DEFAULT_SHARDS = 16;
    private static final Duration JOINING_PATIENCE = Duration.ofMillis(500);

    /** What has been started, latest first, which is the order of stopping. */
    private final Deque<AutoCloseable> parts;

    private final LiveConfig config;
    private final Shards shards;
    private final @Nullable Mesh mesh;
    private final @Nullable Clustering clustering;
    private final @Nullable JetStream service;
    private final ClientListener clients;
    private volatile @Nullable LeafNodes leafNodes;
    private final SystemService system;
    private final @Nullable HttpMonitor monitor;
    private final AtomicBoolean closing = new AtomicBoolean();
    private final CompletableFuture<Void> terminated = new CompletableFuture<>();

    private Server(
            ServerOptions options, Clock clock, int shardCount, Disk disk, HeldPort held, Deque<AutoCloseable> parts)
            throws IOException {
        this.parts = parts;
        Timestamp start = Timestamp.of(clock.epochNanos());
        Signer key = options.access().usesJwts() ? Signer.random(KeyKind.SERVER) : null;
        String id = key == null ? ServerInfo.newId() : key.publicKey();
        JetStreamOptions storing = options.jetStream();
        ServerInfo info = new ServerInfo(
                id,
                Objects.requireNonNullElse(options.serverName(), id),
                storing != null,
                storing == null ? null : storing.domain(),
                ApiLevel.CURRENT);
        announce(info, options);
        config = new LiveConfig(options, clock);

        shards = started(new Shards(shardCount, clock));
        Accounts accounts =
                new Accounts(shards.mailboxes(), options.access().systemAccount(), options.cluster() != null);
        accounts.locate(
                info.name(), options.cluster() == null ? "" : options.cluster().name());
        Access access =
                started(new Access(options.access(), accounts, key == null ? null : host(key, info, options, shards)));
        access.follow(config);
        mesh = options.cluster() == null ? null : started(new Mesh(options, info, accounts, shards));
        ThreadWorker reporter = started(new ThreadWorker("millrace-monitor"));
        system = new SystemService(id, accounts, shards.all(), reporter);
        ProcessFiles files = started(new ProcessFiles());
        ClusteredJetStream.Setting cluster = mesh == null || storing == null
                ? null
                : new ClusteredJetStream.Setting(
                        new Links(info.name()), new MeshFabric(mesh), options.tags(), Formats.OF_THIS_RELEASE);
        LocalJetStream jetStream = storing == null
                ? null
                : started(LocalJetStream.start(storing, disk, shards.all(), accounts, info.name(), id, cluster));
        clustering = jetStream == null ? null : jetStream.service().clustering();
        if (mesh != null) {
            mesh.start(cluster == null ? null : cluster.links());
            // The first client takes this server for a part of its cluster.
            mesh.awaitJoining(JOINING_PATIENCE);
        }
        // Clients are served from here on, so whatever they need is started above.
        Topology topology = mesh == null ? Topology.ALONE : mesh.topology();
        clients = started(ClientListener.bind(config, info, accounts, access.gate(), topology, shards, held));
        if (mesh != null) {
            mesh.advertise(clients.urls(), clients.webSocketUrls());
        }
        config.addFirst(clients::prepareTls);
        config.add(next -> () -> clients.reload(next.client()));
        if (mesh != null) {
            Mesh routes = mesh;
            config.add(next -> () -> routes.reload(Objects.requireNonNull(next.cluster())));
            config.add(next -> routes.prepareTls(Objects.requireNonNull(next.cluster())));
            mesh.watchTopology(clients::announce);
        }
        if (jetStream != null) {
            // It stops before the clients do, so that they get their last acks and hear why their pulls end.
            started(jetStream);
            jetStream.warmUp();
        }
        Supplier<String> clusterName = () -> mesh == null ? "" : mesh.topology().cluster();
        if (options.leaf() != null || !options.defaultJsDomains().isEmpty()) {
            leafNodes = new LeafNodes(config, info, clusterName, accounts, access, shards, clients.lastConnectionId());
            system.follow(leafNodes);
        }
        started(this::closeLeafNodes);
        config.add(next -> {
            if (leafNodes == null && next.leaf() != null) {
                leafNodes =
                        new LeafNodes(config, info, clusterName, accounts, access, shards, clients.lastConnectionId());
                system.follow(leafNodes);
            }
            return leafNodes == null ? () -> {} : leafNodes.prepareReload(next.leaf());
        });
        ClosedClients closedClients = clients.stats().closed();
        closedClients.keepAtMost(options.client().maxClosedClients());
        config.add(next -> () -> closedClients.keepAtMost(next.client().maxClosedClients()));
        service = jetStream == null ? null : jetStream.service();
        MonitoredServer monitored = new MonitoredServer(
                info,
                config,
                accounts,
                clients,
                mesh,
                service,
                this::monitorPort,
                clock,
                start,
                reporter,
                new Tally(),
                this::leafNodes);
        if (options.client().hostIsDefault() && clients.address().getAddress().isLoopbackAddress()) {
            LOG.info("Only this machine can connect. To let others in, give an address: -a 0.0.0.0, or MILLRACE_HOST");
        }
        Map<String, String> urls = new LinkedHashMap<>();
        urls.put("nats", ProcessFiles.url(options.tls() == null ? "nats" : "tls", clients.address()));
        WebSocketOptions webSocket = options.webSocket();
        if (webSocket != null) {
            InetSocketAddress bound = Objects.requireNonNull(clients.webSocketAddress());
            urls.put("websocket", ProcessFiles.url(webSocket.tls() == null ? "ws" : "wss", bound));
        }
        if (mesh != null) {
            urls.put("cluster", ProcessFiles.url("nats", mesh.address()));
        }
        if (options.monitor() == null) {
            monitor = null;
        } else {
            monitor = started(new HttpMonitor(clock));
            monitor.listen(options.monitor(), monitored);
            config.add(monitor::prepareTls);
            urls.put("monitoring", ProcessFiles.url(options.monitor().https() ? "https" : "http", monitor.address()));
        }
        started(system).serve(monitored);
        LeafNodes leaves = leafNodes;
        if (leaves != null) {
            leaves.start();
            InetSocketAddress leafAddress = leaves.address();
            if (leafAddress != null) {
                urls.put("leafnodes", ProcessFiles.url("nats", leafAddress));
                clients.passWebSocketLeavesTo(leaves::acceptWebSocket);
                if (mesh != null) {
                    mesh.shareLeafUrls(leaves.urls(), leaves::learnUrls);
                }
            }
        }
        files.write(options, urls);
        LOG.info("Server is ready");
    }

    /**
     * Returns once clients can connect.
     *
     * @throws IOException with a message for the operator; nothing is left running
     */
    public static Server start(ServerOptions options) throws IOException {
        return start(options, new HeldPort());
    }

    /** Takes the client port over if it is held, which must then be the one that the options name. */
    public static Server start(ServerOptions options, HeldPort held) throws IOException {
        int halfTheCores = Runtime.getRuntime().availableProcessors() / 2;
        return start(
                options, Clock.SYSTEM, Math.min(MAX_DEFAULT_SHARDS, Math.max(1, halfTheCores)), new LocalDisk(), held);
    }

    public static Server start(ServerOptions options, Clock clock, int shardCount) throws IOException {
        return start(options, clock, shardCount, new LocalDisk());
    }

    /** With {@link LocalDisk#scratch}, it spends no time on syncs or on a reserve of disk space. */
    public static Server start(ServerOptions options, Clock clock, int shardCount, Disk disk) throws IOException {
        return start(options, clock, shardCount, disk, new HeldPort());
    }

    private static Server start(ServerOptions options, Clock clock, int shardCount, Disk disk, HeldPort held)
            throws IOException {
        if (shardCount < 1) {
            throw new IllegalArgumentException("a server needs at least one shard");
        }
        Deque<AutoCloseable> parts = new ArrayDeque<>();
        try {
            return new Server(options, clock, shardCount, disk, held, parts);
        } catch (IOException | RuntimeException | Error e) {
            stop(parts);
            throw e;
        }
    }

    /** The options in force, which can be reloaded. */
    public LiveConfig config() {
        return config;
    }

    public int clientPort() {
        return clients.port();
    }

    /** 0 without a WebSocket listener. */
    public int webSocketPort() {
        InetSocketAddress bound = clients.webSocketAddress();
        return bound == null ? 0 : bound.getPort();
    }

    /** Null without JetStream. */
    public @Nullable JetStream jetStream() {
        return service;
    }

    /** Null for a server that stands alone. */
    public @Nullable Mesh mesh() {
        return mesh;
    }

    /** Null for a server that has never had a leafnodes block. */
    public @Nullable LeafNodes leafNodes() {
        return leafNodes;
    }

    private void closeLeafNodes() {
        LeafNodes leaves = leafNodes;
        if (leaves != null) {
            leaves.close();
        }
    }

    /** 0 without an HTTP listener. */
    public int monitorPort() {
        return monitor == null ? 0 : monitor.port();
    }

    /** For the owner of an injected clock, who has to run their timers after moving it. The monitor's is the last. */
    public List<? extends Shard> shards() {
        List<Shard> all = new ArrayList<>(shards.all());
        if (monitor != null) {
            all.add(monitor.shard());
        }
        return all;
    }

    /** Stops accepting clients and returns. The others are closed gradually, and then the server closes itself. */
    @SuppressWarnings("FutureReturnValueIgnored")
    public void lameDuck() {
        system.announceLameDuck();
        LeafNodes leaves = leafNodes;
        if (leaves != null) {
            leaves.stopAccepting();
        }
        if (clustering != null) {
            clustering.leave();
        }
        // The last client is closed on a shard, which cannot wait for its own end.
        clients.enterLameDuckMode().thenRunAsync(this::close, task -> new Thread(task, "millrace-stop").start());
        if (mesh != null) {
            mesh.advertise(List.of(), List.of());
        }
    }

    /** Runs the action once the server has stopped, at once if it already has. */
    @SuppressWarnings("FutureReturnValueIgnored")
    public void onTermination(Runnable action) {
        terminated.thenRun(action);
    }

    public void awaitTermination() {
        terminated.join();
    }

    /** Returns when the server has stopped, whichever caller began to stop it. */
    @Override
    public void close() {
        if (closing.compareAndSet(false, true)) {
            try {
                LOG.info("Initiating Shutdown...");
                stop(parts);
                LOG.info("Server Exiting..");
            } finally {
                terminated.complete(null);
            }
        }
        awaitTermination();
    }

    private static Host host(Signer key, ServerInfo info, ServerOptions options, Shards shards) {
        String cluster = options.cluster() == null ? null : options.cluster().name();
        return new Host(
                key,
                info.name(),
                options.client().host(),
                ServerInfo.COMPATIBLE_VERSION,
                Objects.requireNonNullElse(cluster, ""),
                options.tags(),
                info.jetStream(),
                shards.all().get(0));
    }

    private static void announce(ServerInfo info, ServerOptions options) {
        LOG.info("Starting Millrace {}, compatible with nats-server {}", Version.MILLRACE, Version.NATS_SERVER);
        LOG.info("  Name:     {}", info.name());
        LOG.info("  ID:       {}", info.id());
        for (String notice : options.notices()) {
            LOG.warn("{}", notice);
        }
    }

    private <T extends AutoCloseable> T started(T part) {
        parts.push(part);
        return part;
    }

    /** One part's failure must not leave the others running. */
    private static void stop(Deque<AutoCloseable> parts) {
        for (AutoCloseable part : parts) {
            try {
                part.close();
            } catch (Exception e) {
                LOG.error("Could not stop {} cleanly", part.getClass().getSimpleName(), e);
            }
        }
    }
}
