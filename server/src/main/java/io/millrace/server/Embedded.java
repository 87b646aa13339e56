package io.millrace.server;

import io.millrace.config.MonitorOptions;
import io.millrace.config.ServerOptions;
import io.millrace.config.Settings;
import io.millrace.io.Clock;
import io.millrace.io.Disk;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** A server that shares its JVM: a free loopback port, JetStream, and a store of its own. */
public final class Embedded {
    private static final int MAX_SHARDS = 4;

    private Embedded() {}

    /**
     * The environment supplies only the variables that a config refers to.
     *
     * @param store called if JetStream is on and no folder is given
     */
    public static ServerOptions options(Consumer<Settings> given, Supplier<Path> store) {
        Settings settings = new Settings(System.getenv());
        given.accept(settings);
        settings.defaultToEmbedded(store);
        return settings.toOptions();
    }

    /** It takes fewer threads than a server on its own would, as the application needs the cores too. */
    public static Server start(ServerOptions options, Disk disk) throws IOException {
        int halfTheCores = Runtime.getRuntime().availableProcessors() / 2;
        return Server.start(options, Clock.SYSTEM, Math.min(MAX_SHARDS, Math.max(1, halfTheCores)), disk);
    }

    public static String clientUrl(Server server) {
        ServerOptions options = server.config().options();
        InetSocketAddress bound = new InetSocketAddress(options.client().host(), server.clientPort());
        return ProcessFiles.url(options.tls() == null ? "nats" : "tls", bound);
    }

    public static Optional<String> monitorUrl(Server server) {
        MonitorOptions monitor = server.config().options().monitor();
        if (monitor == null) {
            return Optional.empty();
        }
        InetSocketAddress bound = new InetSocketAddress(monitor.host(), server.monitorPort());
        return Optional.of(ProcessFiles.url(monitor.https() ? "https" : "http", bound) + monitor.basePath());
    }

    public static Optional<String> clusterUrl(Server server) {
        return Optional.ofNullable(server.mesh()).map(mesh -> ProcessFiles.url("nats", mesh.address()));
    }
}
