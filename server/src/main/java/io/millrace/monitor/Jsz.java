package io.millrace.monitor;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.millrace.jetstream.api.Clustering.Copy;
import io.millrace.jetstream.api.JetStream;
import io.millrace.jetstream.model.AccountInfo;
import io.millrace.jetstream.model.ClusterInfo;
import io.millrace.jetstream.model.ConsumerInfo;
import io.millrace.jetstream.model.MetaClusterInfo;
import io.millrace.jetstream.model.ObjectStoreStatus;
import io.millrace.jetstream.model.OmitEmpty;
import io.millrace.jetstream.model.SourceInfo;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.StreamInfo;
import io.millrace.jetstream.model.StreamState;
import io.millrace.jetstream.model.TierStatus;
import io.millrace.jetstream.model.Timestamp;
import io.millrace.jetstream.stream.Stream;
import io.millrace.store.MessageStore;
import io.millrace.store.TierReport;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** JetStream's totals and, on request, its accounts, streams and consumers. Offline streams are only counted. */
final class Jsz {

    private static final int PAGE_SIZE = 1024;

    private final MonitoredServer server;
    private final boolean showsConfig;
    private final boolean showsConsumers;
    private final boolean showsDirectConsumers;
    private final boolean showsStreams;
    private final boolean listsAccounts;
    private final String named;
    private final long offset;
    private final long limit;
    private final boolean showsGroups;
    private final boolean needsMetaLeader;
    private final boolean showsOnlyLed;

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
            @OmitEmpty @Nullable ObjectStoreStatus objectStore,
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
            @OmitEmpty @Nullable TierStatus tier,
            @OmitEmpty List<Object> consumerDetail,
            @OmitEmpty List<Object> directConsumerDetail,
            @OmitEmpty @Nullable SourceInfo mirror,
            @OmitEmpty List<SourceInfo> sources,
            @OmitEmpty String streamRaftGroup,
            @OmitEmpty List<ConsumerGroup> consumerRaftGroups) {}

    record ConsumerGroup(String name, String raftGroup) {}

    record BriefConsumer(
            @JsonUnwrapped @JsonIgnoreProperties("config") ConsumerInfo info) {}

    /** A stream's part in the totals, and its info if that is to be shown. */
    private record Snapshot(
            long messages,
            long bytes,
            int consumerCount,
            @Nullable StreamInfo stream,
            @Nullable TierStatus tier,
            List<ConsumerInfo> consumers) {}

    private Jsz(MonitoredServer server, Query query) {
        this.server = server;

        needsMetaLeader = query.flag("leader-only");
        showsOnlyLed = query.flag("stream-leader-only");
        showsGroups = query.flag("raft");
        limit = query.number("limit") > 0 ? query.number("limit") : PAGE_SIZE;
        offset = Math.max(0, query.number("offset"));
        showsConfig = query.flag("config");
        showsConsumers = query.flag("consumers");
        showsDirectConsumers = query.flag("direct-consumers");
        showsStreams = query.flag("streams") || showsConsumers;
        listsAccounts = query.flag("accounts") || showsStreams;
        named = query.text("acc");
    }

    static CompletableFuture<Report> report(MonitoredServer server, Query query) {
        Jsz jsz = new Jsz(server, query);
        JetStream jetStream = server.enabledJetStream();
        if (jetStream == null) {
            return completedFuture(jsz.totals(JetStreamSummary.OFF, List.of(), List.of()));
        }
        return JetStreamSummary.of(jetStream).thenCompose(summary -> {
            if (jsz.needsMetaLeader
                    && summary.meta() != null
                    && !summary.meta().leader().equals(server.info().name())) {
                throw new Query.BadOption("filtered response: not leader");
            }
            return jetStream
                    .copies(name -> jetStream.serves(name.account()), jsz::snapshot)
                    .thenCombineAsync(
                            jsz.listsAccounts || !jsz.named.isEmpty()
                                    ? jetStream.accounts()
                                    : completedFuture(List.<JetStream.AccountUsage>of()),
                            (copies, accounts) -> jsz.totals(summary, accounts, copies),
                            server.worker());
        });
    }

    private Snapshot snapshot(Stream stream) {
        MessageStore messages = stream.storage().messages();
        return new Snapshot(
                messages.count(),
                messages.bytes(),
                stream.consumers().listedCount(),
                showsStreams ? stream.info() : null,
                showsStreams ? TierReport.of(stream.storage(), stream.config()) : null,
                showsConsumers ? stream.consumers().infos() : List.of());
    }

    private Report totals(
            JetStreamSummary summary, List<JetStream.AccountUsage> accounts, List<Copy<Snapshot>> copies) {
        boolean disabled = summary.equals(JetStreamSummary.OFF);
        JetStream jetStream = server.enabledJetStream();
        int consumers = 0;
        long messages = 0;
        long bytes = 0;
        for (Copy<Snapshot> copy : copies) {
            Snapshot each = copy.answer();
            if (each != null) {
                consumers += each.consumerCount;
                messages += each.messages;
                bytes += each.bytes;
            }
        }
        return Report.ok(new Totals(
                summary.stats(),
                server.info().id(),
                server.now(),
                disabled,
                summary.config(),
                summary.limits(),
                copies.size(),
                consumers,
                messages,
                bytes,
                summary.meta(),
                jetStream == null ? null : jetStream.objectStore(),
                accounts.isEmpty() ? List.of() : accountDetails(accounts, copies),
                summary.stats().accounts()));
    }

    private List<AccountDetail> accountDetails(List<JetStream.AccountUsage> accounts, List<Copy<Snapshot>> copies) {
        Map<String, List<Copy<Snapshot>>> byAccount = copies.stream().collect(Collectors.groupingBy(Copy::account));
        return accounts.stream()
                .filter(account -> named.isEmpty() ? listsAccounts : named.equals(account.name()))
                .skip(named.isEmpty() ? offset : 0)
                .limit(limit)
                .map(account -> accountDetail(account, byAccount.getOrDefault(account.name(), List.of())))
                .toList();
    }

    private AccountDetail accountDetail(JetStream.AccountUsage account, List<Copy<Snapshot>> copies) {
        List<StreamDetail> streams = new ArrayList<>();
        for (Copy<Snapshot> copy : copies) {
            if (showsStreams && copy.answer() != null && (copy.isLedHere() || !showsOnlyLed)) {
                streams.add(streamDetail(copy.answer(), showsGroups ? copy.group() : ""));
            }
        }
        AccountInfo used = account.info();
        // As with nats-server, what an account has reserved of the server is its limits. Without any, its streams say.
        JetStreamSummary.Stats stats = new JetStreamSummary.Stats(
                used.memory(),
                used.storage(),
                used.limits().maxMemory() > 0 ? used.limits().maxMemory() : used.reservedMemory(),
                used.limits().maxStorage() > 0 ? used.limits().maxStorage() : used.reservedStorage(),
                0,
                0,
                used.api());
        return new AccountDetail(account.name(), account.name(), stats, streams);
    }

    private StreamDetail streamDetail(Snapshot snapshot, String group) {
        StreamInfo info = Objects.requireNonNull(snapshot.stream);
        return new StreamDetail(
                info.config().name(),
                info.created(),
                Objects.requireNonNullElse(
                        info.cluster(), new ClusterInfo(server.info().name())),
                showsConfig ? info.config() : null,
                info.state(),
                snapshot.tier,
                consumerDetails(snapshot, false),
                showsDirectConsumers ? consumerDetails(snapshot, true) : List.of(),
                info.mirror(),
                info.sources(),
                group,
                snapshot.consumers.stream()
                        .filter(consumer ->
                                !group.isEmpty() && !consumer.config().direct())
                        .map(consumer -> new ConsumerGroup(consumer.name(), group))
                        .toList());
    }

    private List<Object> consumerDetails(Snapshot snapshot, boolean direct) {
        return snapshot.consumers.stream()
                .filter(consumer -> consumer.config().direct() == direct)
                .<Object>map(consumer -> showsConfig ? consumer : new BriefConsumer(consumer))
                .toList();
    }
}
