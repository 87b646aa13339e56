package io.millrace.monitor;

import io.millrace.cluster.leaf.LeafNodes;
import io.millrace.cluster.route.Mesh;
import io.millrace.config.ClientOptions;
import io.millrace.config.ClusterOptions;
import io.millrace.config.LeafOptions;
import io.millrace.config.MonitorOptions;
import io.millrace.config.OperatorOptions;
import io.millrace.config.RouteUrl;
import io.millrace.config.ServerOptions;
import io.millrace.config.TlsOptions;
import io.millrace.config.WebSocketOptions;
import io.millrace.jetstream.model.OmitEmpty;
import io.millrace.jetstream.model.Timestamp;
import io.millrace.jwt.Jwt;
import io.millrace.net.ClientStats;
import io.millrace.net.ServerInfo;
import io.millrace.net.Topology;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The settings in force and the traffic so far. A figure that Millrace does not keep is left out. */
final class Varz {
    private static final int DAYS_IN_YEAR = 365;

    private final MonitoredServer server;
    private final Map<String, Object> fields = new LinkedHashMap<>(128);

    record ByKind(long clients, long routes, long leafs) {}

    record WebSocket(
            String host,
            int port,
            @OmitEmpty @Nullable String advertise,
            @OmitEmpty @Nullable String noAuthUser,
            long handshakeTimeout,
            @OmitEmpty boolean noTls,
            @OmitEmpty boolean sameOrigin,
            @OmitEmpty boolean compression) {}

    record Remote(String localAccount, List<String> urls) {}

    private Varz(MonitoredServer server, Object jetStream) {
        this.server = server;
        identity(server.info(), server.options());
        listeners(server.options());
        if (server.mesh() != null && server.options().cluster() != null) {
            cluster(server.mesh(), server.options().cluster());
        }
        LeafOptions leaf = server.options().leaf();
        LeafNodes leaves = server.leaves().get();
        if (leaf != null && leaves != null) {
            leaf(leaf, leaves.address());
        }
        limits(server.options().client());
        fields.put("jetstream", jetStream);
        process();
        traffic(server.clients().stats());
    }

    static CompletableFuture<Report> report(MonitoredServer server) {
        return server.jetStreamSummary()
                .thenApplyAsync(
                        summary -> Report.ok(new Varz(server, summary.isPresent() ? summary.get() : Map.of()).fields),
                        server.worker());
    }

    private void identity(ServerInfo info, ServerOptions options) {
        fields.put("server_id", info.id());
        fields.put("server_name", info.name());
        fields.put("version", ServerInfo.COMPATIBLE_VERSION);
        fields.put("proto", 1);
        OperatorOptions operator = options.access().operator();
        if (operator != null) {
            fields.put(
                    "trusted_operators_jwt",
                    operator.operators().stream().map(Jwt::text).toList());
        }
        fields.put("system_account", options.access().systemAccount());
        if (!options.access().users().isEmpty() || !options.access().isOpen()) {
            fields.put("auth_required", true);
        }
        fields.put("auth_timeout", options.access().timeout().toMillis() / 1000.0);
        if (!options.tags().isEmpty()) {
            fields.put("tags", options.tags());
        }
        if (!options.metadata().isEmpty()) {
            fields.put("metadata", options.metadata());
        }
    }

    private void listeners(ServerOptions options) {
        fields.put("host", options.client().host());
        fields.put("port", server.clients().port());
        MonitorOptions monitor = options.monitor();
        fields.put("http_host", monitor == null ? "" : monitor.host());
        boolean https = monitor != null && monitor.https();
        fields.put("http_port", https ? 0 : server.httpPort().getAsInt());
        fields.put("https_port", https ? server.httpPort().getAsInt() : 0);
        fields.put("http_base_path", monitor == null ? "" : monitor.basePath());
        // Tools read into these without looking whether they are there.
        for (String absent : List.of("cluster", "gateway", "leaf", "mqtt", "websocket")) {
            fields.put(absent, Map.of());
        }
        describeTls(options.tls(), !options.allowNonTls(), fields);
        WebSocketOptions webSocket = options.webSocket();
        InetSocketAddress bound = server.clients().webSocketAddress();
        if (webSocket != null && bound != null) {
            fields.put(
                    "websocket",
                    new WebSocket(
                            webSocket.host(),
                            bound.getPort(),
                            webSocket.advertise(),
                            webSocket.entry().noAuthUser(),
                            webSocket.handshakeTimeout().toNanos(),
                            webSocket.tls() == null,
                            webSocket.sameOrigin(),
                            webSocket.compression()));
        }
    }

    private static void describeTls(@Nullable TlsOptions tls, boolean required, Map<String, Object> into) {
        if (tls != null) {
            into.put("tls_required", required);
            into.put("tls_verify", tls.verify());
            into.put("tls_timeout", tls.timeout().toMillis() / 1000.0);
        }
    }

    private void cluster(Mesh mesh, ClusterOptions options) {
        Topology topology = mesh.topology();
        Map<String, Object> cluster = new LinkedHashMap<>();
        cluster.put("name", topology.cluster());
        cluster.put("addr", options.host());
        cluster.put("cluster_port", mesh.address().getPort());
        cluster.put("auth_timeout", options.handshakeTimeout().toMillis() / 1000.0);
        if (!options.routes().isEmpty()) {
            cluster.put(
                    "urls", options.routes().stream().map(RouteUrl::toString).toList());
        }
        describeTls(options.tls(), true, cluster);
        fields.put("cluster", cluster);
        if (!topology.connectUrls().isEmpty()) {
            fields.put("connect_urls", topology.connectUrls());
        }
    }

    private void leaf(LeafOptions options, @Nullable InetSocketAddress bound) {
        Map<String, Object> leaf = new LinkedHashMap<>();
        LeafOptions.Listener listener = options.listener();
        if (listener != null && bound != null) {
            leaf.put("host", listener.host());
            leaf.put("port", bound.getPort());
            leaf.put("auth_timeout", listener.timeout().toMillis() / 1000.0);
            describeTls(listener.tls(), true, leaf);
        }
        if (!options.remotes().isEmpty()) {
            leaf.put(
                    "remotes",
                    options.remotes().stream()
                            .map(remote -> new Remote(
                                    remote.account(),
                                    remote.urls().stream()
                                            .map(url -> url.address().toString())
                                            .toList()))
                            .toList());
        }
        fields.put("leaf", leaf);
    }

    private void limits(ClientOptions client) {
        fields.put("max_connections", client.maxConnections());
        if (client.maxSubscriptions() > 0) {
            fields.put("max_subscriptions", client.maxSubscriptions());
        }
        fields.put("ping_interval", client.pingInterval().toNanos());
        fields.put("ping_max", client.pingMax());
        fields.put("max_control_line", client.maxControlLine());
        fields.put("max_payload", client.maxPayload());
        fields.put("max_pending", client.maxPending());
        fields.put("write_deadline", client.writeDeadline().toNanos());
    }

    private void process() {
        Timestamp now = server.now();
        fields.put("start", server.start());
        fields.put("now", now);
        fields.put(
                "uptime",
                uptime(Duration.ofNanos(now.epochNanos() - server.start().epochNanos())));
        fields.put(
                "config_load_time",
                Timestamp.of(
                        ChronoUnit.NANOS.between(Instant.EPOCH, server.config().loadedAt())));
        ProcessLoad load = server.load();
        fields.put("gomaxprocs", load.cores());
        fields.put("cores", load.cores());
        load.residentBytes().ifPresent(bytes -> fields.put("mem", bytes));
        fields.put("cpu", load.cpuPercent());
    }

    private void traffic(ClientStats stats) {
        Mesh mesh = server.mesh();
        int routeCount = mesh == null ? 0 : mesh.routeCount();
        Throughput clients = Throughput.ofClients(server);
        Throughput routes = Throughput.ofRoutes(server);
        Throughput leaves = Throughput.ofLeaves(server);
        Throughput all = clients.plus(routes).plus(leaves);
        fields.put("connections", stats.connections());
        fields.put("total_connections", stats.totalConnections());
        fields.put("routes", routeCount);
        fields.put("remotes", routeCount);
        fields.put("leafnodes", server.leafCount());
        fields.put("in_msgs", all.in().msgs());
        fields.put("in_bytes", all.in().bytes());
        fields.put("out_msgs", all.out().msgs());
        fields.put("out_bytes", all.out().bytes());
        fields.put("slow_consumers", all.slowConsumers());
        fields.put("stale_connections", all.staleConnections());
        fields.put("stalled_clients", stats.stalls());
        fields.put("subscriptions", stats.subscriptions());
        fields.put("in_client_msgs", stats.inMessages());
        fields.put("in_client_bytes", stats.inBytes());
        fields.put("out_client_msgs", stats.outMessages());
        fields.put("out_client_bytes", stats.outBytes());
        fields.put(
                "slow_consumer_stats",
                new ByKind(stats.slowConsumers(), routes.slowConsumers(), leaves.slowConsumers()));
        fields.put(
                "stale_connection_stats",
                new ByKind(stats.staleConnections(), routes.staleConnections(), leaves.staleConnections()));
        fields.put("http_req_stats", server.tally().httpRequests());
    }

    /** Such as {@code 2d0h3m4s}. */
    static String uptime(Duration time) {
        long[] parts = {
            time.toDays() / DAYS_IN_YEAR, time.toDays() % DAYS_IN_YEAR, time.toHoursPart(), time.toMinutesPart()
        };
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < parts.length; i++) {
            if (parts[i] != 0 || !text.isEmpty()) {
                text.append(parts[i]).append("ydhm".charAt(i));
            }
        }
        return text.append(time.toSecondsPart()).append('s').toString();
    }
}
