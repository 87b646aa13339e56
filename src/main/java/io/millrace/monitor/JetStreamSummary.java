package io.millrace.monitor;

import io.millrace.config.JetStreamOptions;
import io.millrace.jetstream.api.JetStream;
import io.millrace.jetstream.model.AccountInfo;
import io.millrace.jetstream.model.OmitEmpty;

/** JetStream's settings and totals, which both {@link Varz} and {@link Jsz} show. */
record JetStreamSummary(Config config, Stats stats, Limits limits) {
    static final JetStreamSummary OFF = new JetStreamSummary(
            new Config(0, 0, "", 0, false, "", false),
            new Stats(0, 0, 0, 0, 0, 0, new AccountInfo.ApiStats(0, 0, 0, 0)),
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

    static JetStreamSummary of(JetStreamOptions options, JetStream.Usage usage) {
        AccountInfo used = usage.account();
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
                        used.memory(), used.storage(), used.reservedMemory(), used.reservedStorage(), 1, 0, used.api()),
                new Limits(
                        limits.maxRequestBatch(),
                        limits.maxAckPending(),
                        limits.duplicateWindow().toNanos(),
                        limits.defaultMaxConsumers()));
    }
}
