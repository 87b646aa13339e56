package io.millrace.config;

import java.nio.file.Path;
import java.time.Duration;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * JetStream's store and limits.
 *
 * @param storeDir absolute, and as the user named it: nothing is appended
 * @param maxMemoryStore bytes; 0 allows none, and absent leaves it to the size of the machine
 * @param maxFileStore bytes; 0 allows none, and absent leaves it to the size of the disk
 * @param syncInterval zero syncs before every acknowledgement
 * @param uniqueTag in lower case; the replicas of a stream go to servers that differ in their tag with this prefix
 * @param strict API requests with unknown fields are refused
 */
public record JetStreamOptions(
        Path storeDir,
        OptionalLong maxMemoryStore,
        OptionalLong maxFileStore,
        Duration syncInterval,
        @Nullable String domain,
        @Nullable String uniqueTag,
        boolean strict,
        Limits limits,
        @Nullable Encryption encryption,
        @Nullable ObjectStoreOptions objectStore) {

    /**
     * Server-wide ceilings on what streams and consumers may ask for. Zero means no limit.
     *
     * @param defaultMaxConsumers applies to a stream that sets no {@code max_consumers}
     * @param maxHaAssets replicated streams and consumers on this server
     */
    public record Limits(
            int maxAckPending,
            int maxRequestBatch,
            Duration duplicateWindow,
            int defaultMaxConsumers,
            int maxHaAssets,
            Batch batch) {
        public static final Limits DEFAULT = new Limits(0, 0, Duration.ZERO, 1000, 0, Batch.DEFAULT);
    }

    /** Limits on batches. All are positive, and only atomic batches have a most messages. */
    public record Batch(Inflight atomic, Inflight fast, int maxMessages, Duration timeout) {
        public static final Batch DEFAULT =
                new Batch(new Inflight(50, 1000), new Inflight(1000, 50_000), 1000, Duration.ofSeconds(10));
    }

    /** How many batches of one kind may be open. */
    public record Inflight(int perStream, int total) {}

    /**
     * Encryption of the store.
     *
     * @param previousKey the key being rotated away from
     */
    public record Encryption(String key, @Nullable String previousKey, Cipher cipher) {
        @Override
        public String toString() {
            return "Encryption[cipher=" + cipher + ", keys hidden]";
        }
    }

    public enum Cipher {
        CHACHA,
        AES
    }
}
