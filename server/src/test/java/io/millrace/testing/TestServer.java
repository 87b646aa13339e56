package io.millrace.testing;

import io.millrace.config.ServerOptions;
import io.millrace.io.Clock;
import io.millrace.server.Server;
import io.nats.client.Connection;
import io.nats.client.ErrorListener;
import io.nats.client.JetStreamOptions;
import io.nats.client.Nats;
import io.nats.client.Options;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** A whole server in this JVM, with JetStream, on a free loopback port. Its clients close when it stops. */
public final class TestServer implements AutoCloseable {
    /** How long to wait for what must come. Only a failing test waits this long. */
    public static final Duration PATIENCE = Duration.ofSeconds(30);

    /** Gives jnats' JetStream calls that much time. */
    public static final JetStreamOptions PATIENT =
            JetStreamOptions.builder().requestTimeout(PATIENCE).build();

    private final CapturedLog log = new CapturedLog();
    private final Deque<AutoCloseable> clients = new ArrayDeque<>();
    private final Path store;
    private final int shardCount;
    private final Clock clock;
    private ServerOptions options;
    private Server running;

    private TestServer(Path store, int shardCount, Clock clock, String config) {
        this.shardCount = shardCount;
        this.clock = clock;
        this.store = store;
        this.options = parse(config);
    }

    private ServerOptions parse(String config) {
        return ServerOptions.parse(
                "listen: \"127.0.0.1:-1\"\n" + (config.contains("jetstream") ? "" : "jetstream: true\n")
                        + "store_dir: '" + store + "'\n" + config,
                Map.of());
    }

    /** The store is usually a {@code @TempDir}. */
    public static TestServer start(Path store, int shardCount) throws IOException {
        return start(store, shardCount, Clock.SYSTEM, "");
    }

    /** A {@link ManualClock} drives the server's timers, across restarts. The config may have a jetstream block. */
    public static TestServer start(Path store, int shardCount, Clock clock, String config) throws IOException {
        TestServer server = new TestServer(store, shardCount, clock, config);
        try {
            server.restart();
            return server;
        } catch (IOException | RuntimeException e) {
            server.close();
            throw e;
        }
    }

    /** A jnats connection that neither reconnects nor prints. */
    public static Connection connectTo(int port, String name) throws IOException, InterruptedException {
        return Nats.connect(Options.builder()
                .server("nats://127.0.0.1:" + port)
                .connectionName(name)
                .connectionTimeout(PATIENCE)
                .noReconnect()
                .errorListener(new ErrorListener() {})
                .build());
    }

    public Connection connect() throws IOException, InterruptedException {
        return connect("test");
    }

    public Connection connect(String name) throws IOException, InterruptedException {
        return closedLater(connectTo(port(), name));
    }

    public WireClient wire(String... connectOptions) {
        return closedLater(WireClient.connect(port(), connectOptions));
    }

    /** It changes with each start. */
    public int port() {
        return running.clientPort();
    }

    public Server millrace() {
        return running;
    }

    public CapturedLog log() {
        return log;
    }

    /** Stops cleanly, if it is running, and starts on the same store. */
    /** The config takes the place of the one given at the start, for restarts too. */
    public void reload(String config) throws IOException {
        running.config().reload(parse(config));
        options = running.config().options();
        running.shards().forEach(shard -> Await.result(CompletableFuture.runAsync(() -> {}, shard)));
    }

    public void restart() throws IOException {
        stop();
        running = Server.start(options, clock, shardCount);
        if (clock instanceof ManualClock manual) {
            manual.drive(running.shards());
        }
    }

    public void stop() {
        try {
            while (!clients.isEmpty()) {
                clients.pop().close();
            }
        } catch (Exception e) {
            throw new AssertionError("a client did not close", e);
        } finally {
            if (running != null) {
                running.close();
            }
        }
    }

    @Override
    public void close() {
        try (log) {
            stop();
        }
    }

    private <T extends AutoCloseable> T closedLater(T client) {
        clients.push(client);
        return client;
    }
}
