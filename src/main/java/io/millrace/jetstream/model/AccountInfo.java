package io.millrace.jetstream.model;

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
        ApiStats api) {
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
    }

    public record ApiStats(
            int level, long total, long errors, @OmitEmpty long inflight) {}
}
