package io.millrace.jetstream.backup;

import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.io.IOException;
import java.util.BitSet;

/** The sequences that a stored stream calls deleted, within a bound on the memory that scattered ones take. */
final class Deletions {
    private static final int RUN_SHIFT = 10;
    private static final int MAX_RUNS = Input.MAX_ITEM_BYTES / 160;

    /** Unlike a {@code SequenceSet}, this takes sequences in any order at no extra cost. */
    private final Long2ObjectOpenHashMap<BitSet> runs = new Long2ObjectOpenHashMap<>();

    void add(long sequence) throws IOException {
        runs.computeIfAbsent(sequence >>> RUN_SHIFT, run -> new BitSet()).set(bitOf(sequence));
        if (runs.size() > MAX_RUNS) {
            throw new IOException("its deleted messages are too many for the memory that is available");
        }
    }

    boolean contains(long sequence) {
        BitSet run = runs.get(sequence >>> RUN_SHIFT);
        return run != null && run.get(bitOf(sequence));
    }

    private static int bitOf(long sequence) {
        return (int) sequence & ((1 << RUN_SHIFT) - 1);
    }
}
