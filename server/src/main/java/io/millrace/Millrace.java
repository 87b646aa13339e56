package io.millrace;

import static java.util.Objects.requireNonNull;

import io.millrace.config.ConfigException;
import io.millrace.config.JetStreamOptions;
import io.millrace.config.Key;
import io.millrace.config.ServerOptions;
import io.millrace.config.Settings;
import io.millrace.server.Embedded;
import io.millrace.server.Server;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * A NATS server that runs in this JVM. Many can run side by side, and any thread may call its methods.
 *
 * <pre>{@code
 * try (Millrace server = Millrace.builder().start();
 *         Connection client = Nats.connect(server.clientUrl())) {
 *     client.publish("greeting", "hello".getBytes(UTF_8));
 * }
 * }</pre>
 */
public final class Millrace implements AutoCloseable {
    private final Server server;
    private final PrivateStore privateStore;

    private Millrace(Server server, PrivateStore privateStore) {
        this.server = server;
        this.privateStore = privateStore;
    }

    /**
     * Begins with the defaults: a free port on 127.0.0.1, and JetStream in a temporary folder.
     *
     * @return a new builder
     */
    public static Builder builder() {
        return new Builder();
    }

    /**
     * Says where clients connect. The URL holds no credentials.
     *
     * @return for example {@code nats://127.0.0.1:40123}; the scheme is {@code tls} if the server has TLS
     */
    public String clientUrl() {
        return Embedded.clientUrl(server);
    }

    /**
     * Says which port clients connect to.
     *
     * @return the port that was bound, never 0
     */
    public int port() {
        return server.clientPort();
    }

    /**
     * Says where monitoring is served.
     *
     * @return for example {@code http://127.0.0.1:8222}, or empty without a monitoring port
     */
    public Optional<String> monitorUrl() {
        return Embedded.monitorUrl(server);
    }

    /**
     * Says where other servers reach this one.
     *
     * @return a URL for {@link Builder#routes}, or empty for a server that stands alone
     */
    public Optional<String> clusterUrl() {
        return Embedded.clusterUrl(server);
    }

    /**
     * Says where the streams are kept.
     *
     * @return the given or the temporary folder, or empty without JetStream
     */
    public Optional<Path> storeDir() {
        return Optional.ofNullable(server.config().options().jetStream()).map(JetStreamOptions::storeDir);
    }

    /**
     * Disconnects the clients, saves the store or removes a temporary one, and returns when the server has stopped.
     * A second call does nothing.
     */
    @Override
    public synchronized void close() {
        // With the interrupt pending, the waits for the store's threads would end before their work does.
        boolean interrupted = Thread.interrupted();
        try {
            server.close();
            privateStore.remove();
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    @Override
    public String toString() {
        return "Millrace[" + clientUrl() + "]";
    }

    /**
     * The settings of a server. Typed options override config text and files, in whatever order they are given. A
     * number out of range throws {@link IllegalArgumentException} at once, and the rest is checked by {@link #start}.
     * A builder can start any number of servers, but is not safe for several threads to change.
     */
    public static final class Builder {
        private static final int MAX_PORT = 65_535;

        private final List<Consumer<Settings>> configs = new ArrayList<>();
        private final Map<Key, Consumer<Settings>> typed = new EnumMap<>(Key.class);

        private Builder() {}

        /**
         * Reads settings in the syntax of a config file. Of several texts and files, the later overrides the earlier.
         *
         * @param text for example {@code "max_payload: 8MB"}
         * @return this builder
         */
        public Builder config(String text) {
            requireNonNull(text, "text");
            configs.add(settings -> settings.readText(text));
            return this;
        }

        /**
         * Reads a config file at the start, as {@link #config} reads text.
         *
         * @param file its includes are found beside it
         * @return this builder
         */
        public Builder configFile(Path file) {
            requireNonNull(file, "file");
            configs.add(settings -> settings.readFile(file));
            return this;
        }

        /**
         * Names the server, which otherwise goes by its random id.
         *
         * @param name without spaces, and unique in a cluster
         * @return this builder
         */
        public Builder name(String name) {
            return set(Key.SERVER_NAME, "name", name);
        }

        /**
         * Sets the address of every listener that is given none of its own. The default is 127.0.0.1.
         *
         * @param host a name or an address; {@code "0.0.0.0"} lets other machines in
         * @return this builder
         */
        public Builder host(String host) {
            return set(Key.HOST, "host", host);
        }

        /**
         * Sets the port for clients.
         *
         * @param port 0, the default, picks a free one
         * @return this builder
         */
        public Builder port(int port) {
            return setPort(Key.PORT, "port", port);
        }

        /**
         * Turns JetStream on or off.
         *
         * @param enabled true by default
         * @return this builder
         */
        public Builder jetStream(boolean enabled) {
            return set(Key.JETSTREAM_ENABLED, "jetStream", enabled);
        }

        /**
         * Keeps the streams in a folder that outlives the server, in place of a temporary one.
         *
         * @param folder made if it is missing; one server uses it at a time
         * @return this builder
         */
        public Builder storeDir(Path folder) {
            return set(Key.STORE_DIR, "storeDir", folder.toAbsolutePath());
        }

        /**
         * Admits only the clients that give this user and password.
         *
         * @param user not empty
         * @param password plain or a bcrypt hash, and not empty
         * @return this builder
         */
        public Builder credentials(String user, String password) {
            requireNonNull(password, "password");
            return set(Key.AUTH_USER, "user", user).set(Key.AUTH_PASSWORD, "password", password);
        }

        /**
         * Admits only the clients that give this token.
         *
         * @param token plain or a bcrypt hash, and not empty
         * @return this builder
         */
        public Builder token(String token) {
            return set(Key.AUTH_TOKEN, "token", token);
        }

        /**
         * Serves monitoring over HTTP, which is off by default.
         *
         * @param port 0 picks a free one
         * @return this builder
         */
        public Builder monitorPort(int port) {
            return setPort(Key.HTTP_PORT, "monitorPort", port);
        }

        /**
         * Listens for the other servers of a cluster. With JetStream, each also needs a {@link #name} and
         * {@link #routes}.
         *
         * @param name the same on every server
         * @param port 0 picks a free one
         * @return this builder
         */
        public Builder cluster(String name, int port) {
            return setPort(Key.CLUSTER_PORT, "cluster port", port).set(Key.CLUSTER_NAME, "cluster name", name);
        }

        /**
         * Names the servers of the cluster. The list may include this one.
         *
         * @param urls such as {@code "nats://127.0.0.1:6222"}; a comma in a password is written {@code %2C}
         * @return this builder
         */
        public Builder routes(String... urls) {
            return set(Key.ROUTES, "routes", String.join(",", List.of(urls)));
        }

        /**
         * Limits the size of a message.
         *
         * @param bytes at most 64 MiB; 1 MiB by default
         * @return this builder
         */
        public Builder maxPayload(int bytes) {
            return set(Key.MAX_PAYLOAD, "maxPayload", atLeast(1, "maxPayload", bytes));
        }

        /**
         * Limits the clients that are connected at once.
         *
         * @param count 65,536 by default
         * @return this builder
         */
        public Builder maxConnections(int count) {
            return set(Key.MAX_CONNECTIONS, "maxConnections", atLeast(1, "maxConnections", count));
        }

        /**
         * Limits the streams in memory, which live on the application's heap.
         *
         * @param bytes 0 allows none; the default is a share of the whole heap
         * @return this builder
         */
        public Builder maxMemoryStore(long bytes) {
            return set(Key.MAX_MEMORY_STORE, "maxMemoryStore", atLeast(0, "maxMemoryStore", bytes));
        }

        /**
         * Limits the streams on disk.
         *
         * @param bytes 0 allows none; the default follows the size of the disk
         * @return this builder
         */
        public Builder maxFileStore(long bytes) {
            return set(Key.MAX_FILE_STORE, "maxFileStore", atLeast(0, "maxFileStore", bytes));
        }

        /**
         * Starts a server, and returns once clients can connect. A cluster elects its leaders afterwards.
         *
         * @return the server, which the caller must close
         * @throws MillraceException for a bad setting, a port in use or a store that cannot be opened; nothing is
         *     left running
         */
        public Millrace start() {
            PrivateStore store = new PrivateStore();
            Millrace started = null;
            try {
                ServerOptions options = Embedded.options(this::applyTo, store::create);
                started = new Millrace(Embedded.start(options, store.disk()), store);
                return started;
            } catch (UnknownHostException e) {
                throw new MillraceException("cannot resolve the address to listen on, " + e.getMessage(), e);
            } catch (ConfigException | IOException | UncheckedIOException e) {
                throw new MillraceException(String.valueOf(e.getMessage()), e);
            } finally {
                if (started == null) {
                    store.remove();
                }
            }
        }

        private void applyTo(Settings settings) {
            configs.forEach(config -> config.accept(settings));
            typed.values().forEach(option -> option.accept(settings));
        }

        private Builder set(Key key, String option, Object value) {
            String text = requireNonNull(value, option).toString();
            typed.put(key, settings -> settings.override(key, text, option, "builder"));
            return this;
        }

        private Builder setPort(Key key, String option, int port) {
            if (port < 0 || port > MAX_PORT) {
                throw new IllegalArgumentException(option + " must be between 0 and " + MAX_PORT + ", not " + port);
            }
            // In a config, -1 asks for a free port.
            return set(key, option, port == 0 ? -1 : port);
        }

        private static long atLeast(long least, String option, long value) {
            if (value < least) {
                throw new IllegalArgumentException(option + " must be at least " + least + ", not " + value);
            }
            return value;
        }
    }
}
