package io.millrace.monitor;

import io.millrace.config.JetStreamOptions;
import io.millrace.jetstream.api.Clustering;
import io.millrace.jetstream.api.JetStream;
import io.millrace.jetstream.model.AccountInfo;
import io.millrace.jetstream.model.MetaClusterInfo;
import io.millrace.jetstream.model.OmitEmpty;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** JetStream's settings and totals, which both {@link Varz} and {@link Jsz} show. */
record JetStreamSummary(
        Config config, Stats stats, @OmitEmpty @Nullable MetaClusterInfo meta, Limits limits) {
    static final JetStreamSummary OFF = new JetStreamSummary(
            new Config(0, 0, "", 0, false, "", false),
            new Stats(0, 0, 0, 0, 0, 0, new AccountInfo.ApiStats(0, 0, 0, 0)),
            null,
            new Limits(0, 0, 0, 0));

    record Config(
            long maxMemory,
            long maxStorage,
            @OmitEmpty String storeDir,
            @OmitEmpty long syncInterval,
            @OmitEmpty boolean syncAlways,
            @OmitEmpty String domain,
            @OmitEmpty boolean strict) {}

    record Stats(
            long memory,
            long storage,
            long reservedMemory,
            long reservedStorage,
            int accounts,
            int haAssets,
            AccountInfo.ApiStats api) {}

    record Limits(
            @OmitEmpty int maxRequestBatch,
            @OmitEmpty int maxAckPending,
            @OmitEmpty long maxDuplicateWindow,
            @OmitEmpty int defaultMaxConsumers) {}

    static CompletableFuture<JetStreamSummary> of(JetStream jetStream) {
        Clustering cluster = jetStream.clustering();
        return cluster == null
                ? jetStream.usage().thenApply(usage -> of(jetStream.options(), usage, null))
                : jetStream
                        .usage()
                        .thenCombine(cluster.metaInfo(), (usage, meta) -> of(jetStream.options(), usage, meta));
    }

    private static JetStreamSummary of(
            JetStreamOptions options, JetStream.Usage usage, @Nullable MetaClusterInfo meta) {
        AccountInfo used = usage.total();
        JetStreamOptions.Limits limits = options.limits();
        return new JetStreamSummary(
                new Config(
                        usage.maxMemory(),
                        usage.maxStorage(),
                        options.storeDir().toString(),
                        options.syncInterval().toNanos(),
                        options.syncInterval().isZero(),
                        used.domain(),
                        options.strict()),
                new Stats(
                        used.memory(),
                        used.storage(),
                        used.reservedMemory(),
                        used.reservedStorage(),
                        usage.accounts(),
                        usage.replicatedGroups(),
                        used.api()),
                meta,
                new Limits(
                        limits.maxRequestBatch(),
                        limits.maxAckPending(),
                        limits.duplicateWindow().toNanos(),
                        limits.defaultMaxConsumers()));
    }
}
