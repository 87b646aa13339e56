package io.millrace.monitor;

import io.millrace.account.Account;
import io.millrace.account.Accounts;
import io.millrace.cluster.leaf.LeafNodes;
import io.millrace.cluster.route.Mesh;
import io.millrace.config.AccountOptions;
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
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The parts of a server that reports are drawn from.
 *
 * @param mesh null for a server that stands alone
 * @param jetStream null when it is off
 * @param httpPort the port that the monitor was given, or 0
 * @param worker where reports are put together, so that no shard waits for one
 * @param leaves gives null until the config has had a leafnodes block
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
        Tally tally,
        Supplier<@Nullable LeafNodes> leaves) {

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

    int leafCount() {
        LeafNodes all = leaves.get();
        return all == null ? 0 : all.count();
    }

    int leafCount(Account account) {
        LeafNodes all = leaves.get();
        return all == null ? 0 : all.count(account);
    }

    /** In operator mode an account goes by its key, and its JWT has the name that people know. */
    String nameTagOf(String account) {
        Account known = accounts.find(account);
        AccountOptions options = known == null ? null : known.options();
        return options == null ? account : options.nameTag();
    }

    MonitoredServer workingOn(Worker other) {
        return new MonitoredServer(
                info, config, accounts, clients, mesh, jetStream, httpPort, clock, start, other, tally, leaves);
    }

    ProcessLoad load() {
        return tally.loadAt(clock.monotonicNanos());
    }

    ServerOptions options() {
        return config.options();
    }

    Timestamp now() {
        return Timestamp.of(clock.epochNanos());
    }
}
