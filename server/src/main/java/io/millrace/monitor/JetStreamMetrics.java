package io.millrace.monitor;

import io.millrace.jetstream.api.JetStream;
import io.millrace.jetstream.model.ConsumerInfo;
import io.millrace.jetstream.model.DeadLetterStatus;
import io.millrace.jetstream.model.MetaClusterInfo;
import io.millrace.store.StoreMeters;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.ToLongFunction;

/** JetStream's part of {@link Metrics}, drawn from {@link Jsz}. A consumer counts only on the server that leads it. */
final class JetStreamMetrics {
    private static final Query EVERYTHING = new Query(Map.of())
            .with("consumers", "true")
            .with("config", "true")
            .with("limit", Integer.toString(Integer.MAX_VALUE));

    private final Exposition out;
    private final List<Owned<Jsz.StreamDetail>> streams = new ArrayList<>();
    private final List<Owned<ConsumerInfo>> consumers = new ArrayList<>();
    private final List<ObjectStoreMetrics.Tiered> tiered = new ArrayList<>();

    private record Owned<T>(String account, T it) {}

    private JetStreamMetrics(Exposition out, Jsz.Totals totals, String serverName) {
        this.out = out;
        for (Jsz.AccountDetail account : totals.accountDetails()) {
            for (Jsz.StreamDetail stream : account.streamDetail()) {
                streams.add(new Owned<>(account.name(), stream));
                boolean isLedHere = serverName.equals(stream.cluster().leader());
                if (stream.tier() != null) {
                    tiered.add(new ObjectStoreMetrics.Tiered(account.name(), stream.name(), isLedHere, stream.tier()));
                }
                if (isLedHere) {
                    stream.consumerDetail()
                            .forEach(each -> consumers.add(new Owned<>(account.name(), (ConsumerInfo) each)));
                }
            }
        }
    }

    static CompletableFuture<Exposition> addTo(Exposition out, MonitoredServer server, JetStream jetStream) {
        return Jsz.report(server, EVERYTHING)
                .thenApplyAsync(
                        report -> {
                            Jsz.Totals totals = (Jsz.Totals) report.body();
                            JetStreamMetrics metrics = new JetStreamMetrics(
                                    out, totals, server.info().name());
                            metrics.usage(totals);
                            metrics.store(jetStream);
                            metrics.streams(totals);
                            metrics.consumers(totals);
                            ObjectStoreMetrics.addTo(out, jetStream.bucket(), metrics.tiered);
                            return out;
                        },
                        server.worker());
    }

    private void usage(Jsz.Totals totals) {
        JetStreamSummary.Stats stats = totals.stats();
        byStorage("used", "Bytes that streams hold.", stats.memory(), stats.storage());
        byStorage(
                "reserved",
                "Bytes set aside by the limits of streams.",
                stats.reservedMemory(),
                stats.reservedStorage());
        byStorage(
                "limit",
                "The most bytes that streams may hold.",
                totals.config().maxMemory(),
                totals.config().maxStorage());
        out.gauge("jetstream_messages", "Messages that streams hold.").sample(totals.messages());
        out.counter("jetstream_api_requests", "Requests to the JetStream API.")
                .sample(stats.api().total());
        out.counter("jetstream_api_errors", "Requests to the JetStream API that failed.")
                .sample(stats.api().errors());
        MetaClusterInfo meta = totals.metaCluster();
        if (meta != null) {
            out.gauge("jetstream_meta_has_leader", "1 while the cluster's metadata has a leader.")
                    .sample(meta.leader().isEmpty() ? 0 : 1);
        }
    }

    private void byStorage(String name, String help, long memory, long file) {
        out.gauge("jetstream_" + name + "_bytes", help)
                .sample(memory, "storage", "memory")
                .sample(file, "storage", "file");
    }

    private void store(JetStream jetStream) {
        StoreMeters meters = jetStream.meters();
        out.histogram("jetstream_sync_duration_seconds", "Time that a sync of the journal took.", meters.syncs());
        out.counter("jetstream_redeliveries", "Deliveries of a message after its first.")
                .sample(meters.redeliveries().sum());
        out.gauge("jetstream_store_writable", "0 while the disk is full or has failed.")
                .sample(jetStream.refusal() == null ? 1 : 0);
    }

    private void streams(Jsz.Totals totals) {
        out.gauge("jetstream_streams", "Streams and replicas on this server.").sample(totals.streams());
        out.gauge("jetstream_streams_offline", "Those of them that cannot be read.")
                .sample(totals.streams() - streams.size());
        List<Owned<Jsz.StreamDetail>> largest =
                Metrics.largest(streams, stream -> stream.it.state().bytes());
        byStream(
                "messages",
                "Messages in a stream.",
                largest,
                stream -> stream.state().messages());
        byStream(
                "bytes", "Bytes in a stream.", largest, stream -> stream.state().bytes());
        byStream(
                "last_sequence",
                "The sequence of a stream's latest message.",
                largest,
                stream -> stream.state().lastSeq());
        List<Owned<Jsz.StreamDetail>> damaged = streams.stream()
                .filter(stream -> stream.it.state().lost() != null)
                .toList();
        out.gauge("jetstream_streams_with_losses", "Streams that have lost messages to damage.")
                .sample(damaged.size());
        out.gauge("jetstream_lost_bytes", "Bytes that damage to the store took.")
                .sample(sum(damaged, JetStreamMetrics::lostBytes));
        byStream(
                "lost_bytes",
                "Bytes that damage took from a stream.",
                Metrics.largest(damaged, stream -> lostBytes(stream.it)),
                JetStreamMetrics::lostBytes);
    }

    private static long lostBytes(Jsz.StreamDetail stream) {
        return Objects.requireNonNull(stream.state().lost()).bytes();
    }

    private void byStream(
            String name, String help, List<Owned<Jsz.StreamDetail>> named, ToLongFunction<Jsz.StreamDetail> figure) {
        out.gauge("stream_" + name, help);
        named.forEach(stream ->
                out.sample(figure.applyAsLong(stream.it), "account", stream.account, "stream", stream.it.name()));
    }

    private void consumers(Jsz.Totals totals) {
        out.gauge("jetstream_consumers", "Consumers and their replicas on this server.")
                .sample(totals.consumers());
        List<Owned<ConsumerInfo>> behind =
                Metrics.largest(consumers, each -> each.it.numPending() + each.it.numAckPending());
        byConsumer("pending_messages", "Messages not yet delivered", behind, ConsumerInfo::numPending);
        byConsumer(
                "ack_pending_messages",
                "Messages delivered and not yet acknowledged",
                behind,
                ConsumerInfo::numAckPending);
        byConsumer(
                "redelivered_messages",
                "Unacknowledged messages that were delivered again",
                behind,
                ConsumerInfo::numRedelivered);
        byConsumer(
                "waiting_dead_letters",
                "Dead letters that their target has yet to store",
                Metrics.largest(
                        consumers.stream()
                                .filter(each -> each.it.deadLetters() != null)
                                .toList(),
                        each -> waitingDeadLetters(each.it)),
                JetStreamMetrics::waitingDeadLetters);
    }

    private static long waitingDeadLetters(ConsumerInfo consumer) {
        DeadLetterStatus status = consumer.deadLetters();
        return status == null ? 0 : status.waiting();
    }

    private void byConsumer(
            String name, String help, List<Owned<ConsumerInfo>> named, ToLongFunction<ConsumerInfo> figure) {
        out.gauge("jetstream_" + name, help + ", over all consumers.").sample(sum(consumers, figure));
        out.gauge("consumer_" + name, help + ".");
        for (Owned<ConsumerInfo> each : named) {
            out.sample(
                    figure.applyAsLong(each.it),
                    "account",
                    each.account,
                    "stream",
                    each.it.streamName(),
                    "consumer",
                    each.it.name());
        }
    }

    private static <T> long sum(List<Owned<T>> all, ToLongFunction<T> figure) {
        return all.stream().map(Owned::it).mapToLong(figure).sum();
    }
}
