package io.millrace.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.cluster.route.Mesh;
import io.millrace.config.ServerOptions;
import io.millrace.io.Clock;
import io.millrace.server.Server;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Whole servers n0, n1… in this JVM, on loopback, each with all as its seeds. Their clients close with it. */
public final class TestCluster implements AutoCloseable {
    private final CapturedLog log = new CapturedLog();
    private final List<WireClient> clients = new ArrayList<>();
    private final int[] routePorts;
    private final Server[] running;
    private final int shardCount;
    private final IntFunction<String> config;

    private TestCluster(int size, int shardCount, IntFunction<String> config) {
        this.routePorts =
                IntStream.generate(TestCluster::freePort).distinct().limit(size).toArray();
        this.running = new Server[size];
        this.shardCount = shardCount;
        this.config = config;
    }

    /** Without JetStream. */
    public static TestCluster start(int size, int shardCount) {
        return start(size, shardCount, node -> "");
    }

    /** Returns when all have their routes. Each server's config gets the lines given for its number. */
    public static TestCluster start(int size, int shardCount, IntFunction<String> config) {
        TestCluster cluster = new TestCluster(size, shardCount, config);
        try {
            IntStream.range(0, size).forEach(cluster::start);
            cluster.awaitRoutes();
            return cluster;
        } catch (RuntimeException | AssertionError e) {
            cluster.close();
            throw e;
        }
    }

    /** One from below the range that systems give to outgoing connections, so that it stays free while a server is down. */
    public static int freePort() {
        for (int attempt = 1; ; attempt++) {
            int port = ThreadLocalRandom.current().nextInt(10_000, 30_000);
            try (ServerSocket probe = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
                return probe.getLocalPort();
            } catch (IOException taken) {
                if (attempt == 100) {
                    throw new UncheckedIOException(taken);
                }
            }
        }
    }

    public Server node(int node) {
        return running[node];
    }

    public int routePort(int node) {
        return routePorts[node];
    }

    public CapturedLog log() {
        return log;
    }

    public WireClient wire(int node, String... connectOptions) {
        WireClient client = WireClient.connect(running[node].clientPort(), connectOptions);
        clients.add(client);
        return client;
    }

    /** Starts a server that is stopped. It keeps its route port, and gets a new one for clients. */
    public void start(int node) {
        try {
            running[node] = Server.start(optionsOf(node), Clock.SYSTEM, shardCount);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Asks anew for the server's config, and puts that in force. */
    public void reload(int node) {
        try {
            running[node].config().reload(optionsOf(node));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private ServerOptions optionsOf(int node) {
        List<String> routes = Arrays.stream(routePorts)
                .mapToObj(port -> "\"nats://127.0.0.1:" + port + "\"")
                .toList();
        String text = "server_name: n%d, listen: \"127.0.0.1:-1\"\ncluster { name: C, port: %d, routes: %s }\n%s"
                .formatted(node, routePorts[node], routes, config.apply(node));
        return ServerOptions.parse(text, Map.of());
    }

    public void stop(int node) {
        if (running[node] != null) {
            running[node].close();
            running[node] = null;
        }
    }

    /** Waits until each running server has a route to every other, and no more. */
    public void awaitRoutes() {
        List<Mesh> meshes = meshes();
        Await.untilAsserted(
                () -> assertThat(meshes).extracting(Mesh::routeCount).containsOnly(meshes.size() - 1));
    }

    /** Waits until every server knows of the subscriptions made so far. */
    public void awaitInterest() {
        meshes().forEach(mesh -> Await.result(mesh.interestKnownEverywhere()));
    }

    @Override
    public void close() {
        try (log) {
            clients.forEach(WireClient::close);
            IntStream.range(0, running.length).forEach(this::stop);
        }
    }

    private List<Mesh> meshes() {
        return Arrays.stream(running).filter(Objects::nonNull).map(Server::mesh).toList();
    }
}
