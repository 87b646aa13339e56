package io.millrace.junit;

import io.millrace.cluster.ClusteredJetStream;
import io.millrace.cluster.meta.MetaGroup;
import io.millrace.cluster.route.Mesh;
import io.millrace.config.Key;
import io.millrace.config.ServerOptions;
import io.millrace.config.Settings;
import io.millrace.io.Clock;
import io.millrace.io.LocalDisk;
import io.millrace.jetstream.api.Clustering.Copy;
import io.millrace.jetstream.api.JetStream;
import io.millrace.jetstream.model.StreamName;
import io.millrace.jetstream.stream.Stream;
import io.millrace.server.Server;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A server's name, ports and store, and the server that runs on them. Its {@link Fixture}'s lock guards it. */
final class Node {
    private static final String SOURCE = "@MillraceTest";
    private static final int SHARDS = 1;

    final String name;
    final int port;

    /** 0 outside a cluster. */
    final int routePort;

    private final Path store;
    private final String config;
    private final Clock clock;
    private @Nullable Server server;
    private boolean partitioned;

    Node(String name, int port, int routePort, Path store, String config, Clock clock) {
        this.name = name;
        this.port = port;
        this.routePort = routePort;
        this.store = store;
        this.config = config;
        this.clock = clock;
    }

    void start(List<Node> seeds) throws IOException {
        server = Server.start(options(seeds), clock, SHARDS, LocalDisk.scratch());
    }

    private ServerOptions options(List<Node> seeds) {
        Settings settings = new Settings(Map.of());
        settings.override(Key.JETSTREAM_ENABLED, "true", SOURCE);
        settings.override(Key.SERVER_NAME, name, SOURCE);
        settings.readText(config);
        settings.override(Key.HOST, Ports.HOST, SOURCE);
        settings.override(Key.PORT, Integer.toString(port), SOURCE);
        settings.override(Key.STORE_DIR, store.toString(), SOURCE);
        if (routePort != 0) {
            settings.override(Key.SERVER_NAME, name, SOURCE);
            // A name of its own keeps it from joining a cluster of another JVM that has come by the same port.
            settings.override(Key.CLUSTER_NAME, clusterName(), SOURCE);
            settings.override(Key.CLUSTER_HOST, Ports.HOST, SOURCE);
            settings.override(Key.CLUSTER_PORT, Integer.toString(routePort), SOURCE);
            String routes = seeds.stream()
                    .map(seed -> "nats://" + Ports.HOST + ":" + seed.routePort)
                    .collect(Collectors.joining(","));
            settings.override(Key.ROUTES, routes, SOURCE);
        }
        return settings.toOptions();
    }

    private String clusterName() {
        return store.getName(store.getNameCount() - 2).toString();
    }

    void stop() {
        if (server != null) {
            server.close();
            server = null;
            partitioned = false;
        }
    }

    boolean isRunning() {
        return server != null;
    }

    boolean isConnected() {
        return isRunning() && !partitioned;
    }

    void setPartitioned(boolean next) {
        mesh().setCutOff(next);
        partitioned = next;
    }

    Server server() {
        if (server == null) {
            throw new IllegalStateException("Server " + name + " is stopped");
        }
        return server;
    }

    Mesh mesh() {
        return Objects.requireNonNull(server().mesh());
    }

    /** Whether it passes the test, which runs on the thread that owns the metadata. Without JetStream it does. */
    boolean metadata(Predicate<MetaGroup> test) {
        JetStream jetStream = server().jetStream();
        return jetStream == null
                || !(jetStream.clustering() instanceof ClusteredJetStream cluster)
                || cluster.isRemoved()
                || Await.result(CompletableFuture.supplyAsync(
                        () -> test.test(cluster.meta()), server().shards().get(0)));
    }

    /** Its copies of the wanted streams that are in working order. The query runs on each one's thread. */
    <T> List<Copy<T>> copies(Predicate<StreamName> wanted, Function<Stream, T> query) {
        JetStream jetStream = server().jetStream();
        return jetStream == null
                ? List.of()
                : Await.result(jetStream.copies(wanted, query)).stream()
                        .filter(copy -> copy.trouble() == null && copy.answer() != null)
                        .toList();
    }
}
