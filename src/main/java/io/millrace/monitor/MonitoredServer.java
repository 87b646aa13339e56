package io.millrace.monitor;

import io.millrace.cluster.route.Mesh;
import io.millrace.config.LiveConfig;
import io.millrace.config.ServerOptions;
import io.millrace.io.Clock;
import io.millrace.jetstream.api.Clustering;
import io.millrace.jetstream.api.JetStream;
import io.millrace.jetstream.model.Timestamp;
import io.millrace.net.ClientListener;
import io.millrace.net.ServerInfo;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The parts of a server that reports are drawn from.
 *
 * @param mesh null for a server that stands alone
 * @param jetStream null when it is off
 * @param httpPort the port that the monitor was given, or 0
 */
public record MonitoredServer(
        ServerInfo info,
        LiveConfig config,
        ClientListener clients,
        @Nullable Mesh mesh,
        @Nullable JetStream jetStream,
        IntSupplier httpPort,
        Clock clock,
        Timestamp start) {

    /** Null when it is off, or this server has been removed from its cluster. */
    @Nullable
    JetStream enabledJetStream() {
        Clustering cluster = jetStream == null ? null : jetStream.clustering();
        return cluster != null && cluster.isRemoved() ? null : jetStream;
    }

    ServerOptions options() {
        return config.options();
    }

    Timestamp now() {
        return Timestamp.of(clock.epochNanos());
    }
}
