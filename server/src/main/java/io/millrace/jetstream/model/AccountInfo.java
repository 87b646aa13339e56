package io.millrace.jetstream.model;

import io.millrace.config.AccountOptions.Tier;
import java.util.Map;

/** An account's use of JetStream, and its limits. */
public record AccountInfo(
        long memory,
        long storage,
        long reservedMemory,
        long reservedStorage,
        int streams,
        int consumers,
        AccountLimits limits,
        @OmitEmpty String domain,
        ApiStats api,
        @OmitEmpty Map<String, TierInfo> tiers) {
    /** The part of it that is in streams with one number of replicas. */
    public record TierInfo(
            long memory,
            long storage,
            long reservedMemory,
            long reservedStorage,
            int streams,
            int consumers,
            AccountLimits limits) {}

    /** A limit of -1 means none. */
    public record AccountLimits(
            long maxMemory,
            long maxStorage,
            long maxStreams,
            long maxConsumers,
            long maxAckPending,
            long memoryMaxStreamBytes,
            long storageMaxStreamBytes,
            boolean maxBytesRequired) {
        public static final AccountLimits NONE = new AccountLimits(-1, -1, -1, -1, -1, -1, -1, false);
        /** What an account shows whose limits are in its tiers. */
        public static final AccountLimits IN_TIERS = new AccountLimits(0, 0, 0, 0, 0, 0, 0, false);

        public static AccountLimits of(Tier tier) {
            return new AccountLimits(
                    tier.memoryBytes(),
                    tier.fileBytes(),
                    tier.streams(),
                    tier.consumers(),
                    tier.ackPending(),
                    tier.memoryBytesPerStream(),
                    tier.fileBytesPerStream(),
                    tier.maxBytesRequired());
        }
    }

    public record ApiStats(
            int level, long total, long errors, @OmitEmpty long inflight) {}
}
