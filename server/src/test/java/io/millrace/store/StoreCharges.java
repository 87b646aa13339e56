package io.millrace.store;

import java.util.Map;
import java.util.TreeMap;
import java.util.stream.LongStream;

/** What a store's streams are charged for. */
public final class StoreCharges {
    private StoreCharges() {}

    /** The charges that are not zero. Log entries count only beyond the few that the metadata keeps. */
    public static Map<String, Long> of(Store store) {
        Map<String, Long> charges = new TreeMap<>(Map.of(
                "heap", store.heapQuota.used(),
                "files", store.fileQuota().used(),
                "memory", store.memoryQuota().used(),
                "log entries", logTailBytes(store) - metadataTailBytes(store)));
        charges.values().removeIf(bytes -> bytes == 0);
        return charges;
    }

    public static long logTailBytes(Store store) {
        return store.shards().stream().mapToLong(shard -> shard.tails.used()).sum();
    }

    public static long logTailBudget(StoreSettings.Sizes sizes) {
        return sizes.logTailBytes();
    }

    private static long metadataTailBytes(Store store) {
        return store.shards().get(0).fileStreams().stream()
                .filter(storage -> storage.name().equals(Ledger.NAME))
                .map(storage -> storage.replica().tail())
                .mapToLong(tail -> LongStream.rangeClosed(tail.base().index() + 1, tail.lastIndex())
                        .map(index -> LogTail.bytesOf(tail.get(index)))
                        .sum())
                .sum();
    }
}
