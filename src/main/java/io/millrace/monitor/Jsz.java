package io.millrace.monitor;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.millrace.account.Account;
import io.millrace.jetstream.api.Clustering;
import io.millrace.jetstream.api.JetStream;
import io.millrace.jetstream.model.ClusterInfo;
import io.millrace.jetstream.model.ConsumerInfo;
import io.millrace.jetstream.model.MetaClusterInfo;
import io.millrace.jetstream.model.OmitEmpty;
import io.millrace.jetstream.model.SourceInfo;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.StreamInfo;
import io.millrace.jetstream.model.StreamState;
import io.millrace.jetstream.model.Timestamp;
import io.millrace.jetstream.stream.Consumer;
import io.millrace.jetstream.stream.Stream;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** JetStream's totals and, on request, its accounts, streams and consumers. Offline streams are only counted. */
final class Jsz {
    private static final List<String> CLUSTER_FLAGS = List.of("leader-only", "stream-leader-only", "raft");

    private final MonitoredServer server;
    private final boolean showsConfig;
    private final boolean showsConsumers;
    private final boolean showsDirectConsumers;
    private final boolean showsStreams;
    private final boolean showsAccount;
    private @Nullable MetaClusterInfo meta;

    record Totals(
            @JsonUnwrapped JetStreamSummary.Stats stats,
            String serverId,
            Timestamp now,
            @OmitEmpty boolean disabled,
            JetStreamSummary.Config config,
            JetStreamSummary.Limits limits,
            int streams,
            int consumers,
            long messages,
            long bytes,
            @OmitEmpty @Nullable MetaClusterInfo metaCluster,
            @OmitEmpty List<AccountDetail> accountDetails,
            int total) {}

    record AccountDetail(
            String name,
            String id,
            @JsonUnwrapped JetStreamSummary.Stats stats,
            @OmitEmpty List<StreamDetail> streamDetail) {}

    record StreamDetail(
            String name,
            Timestamp created,
            ClusterInfo cluster,
            @OmitEmpty @Nullable StreamConfig config,
            StreamState state,
            @OmitEmpty List<Object> consumerDetail,
            @OmitEmpty List<Object> directConsumerDetail,
            @OmitEmpty @Nullable SourceInfo mirror,
            @OmitEmpty List<SourceInfo> sources) {}

    record BriefConsumer(
            @JsonUnwrapped @JsonIgnoreProperties("config") ConsumerInfo info) {}

    private record Snapshot(StreamInfo stream, List<ConsumerInfo> consumers) {}

    private Jsz(MonitoredServer server, Query query) {
        this.server = server;
        // Every option is checked, though with one server and one account some change nothing.
        CLUSTER_FLAGS.forEach(query::flag);
        query.number("limit");
        boolean isOnPage = query.number("offset") <= 0;
        showsConfig = query.flag("config");
        showsConsumers = query.flag("consumers");
        showsDirectConsumers = query.flag("direct-consumers");
        showsStreams = query.flag("streams") || showsConsumers;
        boolean listsAccounts = query.flag("accounts") || showsStreams;
        String named = query.text("acc");
        showsAccount = named.isEmpty() ? listsAccounts && isOnPage : named.equals(Account.GLOBAL);
    }

    static CompletableFuture<Report> report(MonitoredServer server, Query query) {
        Jsz jsz = new Jsz(server, query);
        JetStream jetStream = server.jetStream();
        if (jetStream == null) {
            return completedFuture(jsz.totals(JetStreamSummary.OFF, 0, 0, List.of()));
        }
        Clustering cluster = jetStream.clustering();
        return cluster == null
                ? jsz.report(jetStream)
                : cluster.metaInfo().thenCompose(meta -> {
                    jsz.meta = meta;
                    return jsz.report(jetStream);
                });
    }

    private CompletableFuture<Report> report(JetStream jetStream) {
        return jetStream
                .streams()
                .thenCompose(streams -> JetStream.askEach(streams, this::snapshot))
                .thenCombine(
                        jetStream.usage(),
                        (snapshots, usage) -> totals(
                                JetStreamSummary.of(jetStream.options(), usage),
                                usage.account().streams(),
                                snapshots.stream()
                                        .mapToInt(each -> each.stream.state().consumerCount())
                                        .sum(),
                                snapshots));
    }

    private Snapshot snapshot(Stream stream) {
        return new Snapshot(
                stream.info(),
                showsConsumers
                        ? stream.consumers().all().stream().map(Consumer::info).toList()
                        : List.of());
    }

    private Report totals(JetStreamSummary summary, int streams, int consumers, List<Snapshot> snapshots) {
        boolean disabled = server.jetStream() == null;
        List<StreamState> states =
                snapshots.stream().map(each -> each.stream.state()).toList();
        return Report.ok(new Totals(
                summary.stats(),
                server.info().id(),
                server.now(),
                disabled,
                summary.config(),
                summary.limits(),
                streams,
                consumers,
                states.stream().mapToLong(StreamState::messages).sum(),
                states.stream().mapToLong(StreamState::bytes).sum(),
                meta,
                showsAccount && !disabled ? List.of(accountDetail(summary.stats(), snapshots)) : List.of(),
                summary.stats().accounts()));
    }

    private AccountDetail accountDetail(JetStreamSummary.Stats stats, List<Snapshot> snapshots) {
        List<StreamDetail> streams =
                showsStreams ? snapshots.stream().map(this::streamDetail).toList() : List.of();
        return new AccountDetail(Account.GLOBAL, Account.GLOBAL, stats, streams);
    }

    private StreamDetail streamDetail(Snapshot snapshot) {
        StreamInfo info = snapshot.stream;
        return new StreamDetail(
                info.config().name(),
                info.created(),
                new ClusterInfo(server.info().name()),
                showsConfig ? info.config() : null,
                info.state(),
                consumerDetails(snapshot, false),
                showsDirectConsumers ? consumerDetails(snapshot, true) : List.of(),
                info.mirror(),
                info.sources());
    }

    private List<Object> consumerDetails(Snapshot snapshot, boolean direct) {
        return snapshot.consumers.stream()
                .filter(consumer -> consumer.config().direct() == direct)
                .<Object>map(consumer -> showsConfig ? consumer : new BriefConsumer(consumer))
                .toList();
    }
}
