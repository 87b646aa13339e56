package io.millrace.monitor;

import io.millrace.account.Account;
import io.millrace.account.Accounts;
import io.millrace.cluster.route.Mesh;
import io.millrace.cluster.route.RouteStats;
import io.millrace.config.LiveConfig;
import io.millrace.config.ServerOptions;
import io.millrace.io.Clock;
import io.millrace.io.Worker;
import io.millrace.jetstream.api.Clustering;
import io.millrace.jetstream.api.JetStream;
import io.millrace.jetstream.model.Timestamp;
import io.millrace.net.ClientListener;
import io.millrace.net.ServerInfo;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The parts of a server that reports are drawn from.
 *
 * @param mesh null for a server that stands alone
 * @param jetStream null when it is off
 * @param httpPort the port that the monitor was given, or 0
 * @param worker where reports are put together, so that no shard waits for one
 */
public record MonitoredServer(
        ServerInfo info,
        LiveConfig config,
        Accounts accounts,
        ClientListener clients,
        @Nullable Mesh mesh,
        @Nullable JetStream jetStream,
        IntSupplier httpPort,
        Clock clock,
        Timestamp start,
        Worker worker,
        Tally tally) {

    /** Null when it is off, or this server has been removed from its cluster. */
    @Nullable
    JetStream enabledJetStream() {
        Clustering cluster = jetStream == null ? null : jetStream.clustering();
        return cluster != null && cluster.isRemoved() ? null : jetStream;
    }

    CompletableFuture<Optional<JetStreamSummary>> jetStreamSummary() {
        JetStream enabled = enabledJetStream();
        return enabled == null
                ? CompletableFuture.completedFuture(Optional.empty())
                : JetStreamSummary.of(enabled).thenApply(Optional::of);
    }

    @Nullable
    String clusterName() {
        return mesh == null ? null : mesh.topology().cluster();
    }

    RouteStats routeStats() {
        return mesh == null ? new RouteStats() : mesh.stats();
    }

    int leafCount() {
        return 0;
    }

    int leafCount(Account account) {
        return 0;
    }

    ServerOptions options() {
        return config.options();
    }

    Timestamp now() {
        return Timestamp.of(clock.epochNanos());
    }
}
