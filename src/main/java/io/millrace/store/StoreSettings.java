package io.millrace.store;

import io.millrace.config.JetStreamOptions;
import io.millrace.io.Disk;
import io.millrace.io.Shard;
import io.millrace.io.Worker;
import java.util.List;
import java.util.function.LongSupplier;

/**
 * What a store runs on. A simulation replaces all of it.
 *
 * @param journal writes and syncs the journal, and nothing else
 * @param writer writes segments, and never syncs
 * @param syncer takes checkpoints and deletes files
 * @param reader brings cold pages in
 * @param random unpredictable, and safe for any thread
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
        Sizes sizes) {

    /**
     * The sizes of things, which tests shrink so that little data crosses every boundary.
     *
     * @param heapBytes what caches and streams in memory take their shares of
     */
    public record Sizes(int segmentBytes, int journalFileBytes, long heapBytes) {
        public static Sizes standard() {
            return new Sizes(16 << 20, 16 << 20, Runtime.getRuntime().maxMemory());
        }

        long cacheBytes() {
            return Math.min(heapBytes / 5, 400L << 20);
        }
    }
}
