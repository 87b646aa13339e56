package io.millrace.store;

import io.millrace.config.JetStreamOptions;
import io.millrace.io.Disk;
import io.millrace.io.Shard;
import io.millrace.io.Worker;
import io.millrace.store.tier.Tiering;
import java.util.List;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * What a store runs on. A simulation replaces all of it.
 *
 * @param journal writes and syncs the journal, and nothing else
 * @param writer writes segments, and never syncs
 * @param syncer takes checkpoints and deletes files
 * @param reader brings cold pages in
 * @param random unpredictable, and safe for any thread
 * @param tiering absent without an {@code object_store}
 */
public record StoreSettings(
        JetStreamOptions options,
        Disk disk,
        List<? extends Shard> shards,
        Worker journal,
        Worker writer,
        Worker syncer,
        Worker reader,
        LongSupplier random,
        Sizes sizes,
        @Nullable Tiering tiering) {

    /**
     * The sizes of things, which tests shrink so that little data crosses every boundary.
     *
     * @param floodBytes from this much of a stream's large messages in one commit, they bypass the journal
     * @param heapBytes what subjects, message ids and streams in memory take their shares of
     * @param keyStretchingRounds how much work each guess at the user's key takes
     */
    public record Sizes(
            int segmentBytes,
            int journalFileBytes,
            int floodBytes,
            long heapBytes,
            long cacheBytes,
            int keyStretchingRounds) {
        /** The young generation, and what is on its way to the journal. */
        private static final long WORKING_BYTES = 56 << 20;

        /** For subjects, message ids and streams in memory: 5/8 of the heap, or less where that would not fit. */
        long growingHeapBytes() {
            return Math.max(heapBytes / 4, Math.min(heapBytes * 5 / 8, heapBytes - cacheBytes - WORKING_BYTES));
        }

        /** For log entries that only a replica which has fallen behind needs. */
        long logTailBytes() {
            return Math.min(heapBytes / 8, 12L * journalFileBytes);
        }

        /** For each shard, what it may hold of objects in the bucket. */
        long partCacheBytes(int shards) {
            return Math.max(segmentBytes / 2, Math.min(heapBytes / 12 / shards, 8L * segmentBytes));
        }

        /** How many objects may be on their way to the bucket, each on the heap. */
        int uploads() {
            return (int) Math.max(1, Math.min(heapBytes / 16 / segmentBytes, 4));
        }

        public static Sizes standard() {
            long heapBytes = Runtime.getRuntime().maxMemory();
            return new Sizes(16 << 20, 16 << 20, 512 << 10, heapBytes, Math.min(heapBytes / 5, 400L << 20), 100_000);
        }
    }
}
