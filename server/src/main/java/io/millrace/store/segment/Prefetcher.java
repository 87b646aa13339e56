package io.millrace.store.segment;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Brings scattered messages into the processor's cache before they are read. Read one by one, each waits twice for
 * main memory; in a tight loop, those waits overlap. It reads no file.
 */
public final class Prefetcher {
    public static final int BATCH = 32;

    private final @Nullable IndexPage[] pages = new IndexPage[BATCH];

    /** Keeps the compiler from dropping the reads. */
    @SuppressWarnings("UnusedVariable")
    private int probed;

    /** Takes at most a {@link #BATCH}. Their index entries are fetched either way. */
    void fetch(SegmentChain chain, long[] sequences, int from, int count, boolean withRecords) {
        for (int i = 0; i < count; i++) {
            pages[i] = chain.loadedPageOf(sequences[from + i]);
        }
        int sum = 0;
        for (int i = 0; i < count; i++) {
            IndexPage page = pages[i];
            sum += page == null ? 0 : page.probeEntry(sequences[from + i]);
        }
        for (int i = 0; withRecords && i < count; i++) {
            IndexPage page = pages[i];
            sum += page == null ? 0 : page.probeRecord(sequences[from + i]);
        }
        probed = sum;
        Arrays.fill(pages, null);
    }
}
