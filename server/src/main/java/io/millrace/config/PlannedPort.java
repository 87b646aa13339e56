package io.millrace.config;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Where a server that is starting will take clients.
 *
 * @param store what it must recover first; null without JetStream
 */
public record PlannedPort(String host, int port, @Nullable Path store) {
    public static PlannedPort of(ServerOptions options) {
        return of(options.client(), options.jetStream());
    }

    /**
     * Whether the port should open ahead of the server. Not if joining a cluster is all that the start has to do: that
     * is soon done, and an open port then means that the other servers know of this one.
     */
    public static boolean opensEarly(ServerOptions options) {
        ClusterOptions cluster = options.cluster();
        return cluster == null || cluster.routes().isEmpty() || options.jetStream() != null || options.tls() != null;
    }

    /**
     * Reading the options of operator mode verifies JWTs, which takes as long as the rest of a start. This does without
     * them, and is null for any other config. A sentinel lets anyone in, and so changes the default host.
     */
    public static @Nullable PlannedPort aheadOfJwts(Settings settings) {
        if (settings.get(Key.OPERATOR) == null || settings.get(Key.DEFAULT_SENTINEL) != null) {
            return null;
        }
        return of(new ServerOptionsReader(settings).client(true), new JetStreamOptionsReader(settings).read());
    }

    private static PlannedPort of(ClientOptions client, @Nullable JetStreamOptions jetStream) {
        return new PlannedPort(client.host(), client.port(), jetStream == null ? null : jetStream.storeDir());
    }
}
