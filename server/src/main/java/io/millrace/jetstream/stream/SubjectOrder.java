package io.millrace.jetstream.stream;

import io.millrace.io.Slice;
import io.millrace.store.index.SubjectTable;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.List;

/** Sorts subject ids by the bytes of their names: as numbers, four bytes at a time, so that a name is seldom fetched. */
final class SubjectOrder {
    private SubjectOrder() {}

    /** Entries whose names agree in their first {@code depth} bytes. */
    private record Run(int from, int to, int depth) {}

    /** Sorts in place. */
    static int[] sort(int[] ids, SubjectTable table) {
        long[] entries = Arrays.stream(ids).asLongStream().toArray();
        ArrayDeque<Run> unsorted = new ArrayDeque<>(List.of(new Run(0, ids.length, 0)));
        Slice name = new Slice();
        for (Run run = unsorted.poll(); run != null; run = unsorted.poll()) {
            int longest = 0;
            for (int i = run.from; i < run.to; i++) {
                int id = (int) entries[i];
                table.name(id, name);
                entries[i] = (long) keyAt(name, run.depth) << Integer.SIZE | id;
                longest = Math.max(longest, name.length());
            }
            Arrays.sort(entries, run.from, run.to);
            if (longest > run.depth + Integer.BYTES) {
                findTies(entries, run, unsorted);
            }
        }
        Arrays.setAll(ids, i -> (int) entries[i]);
        return ids;
    }

    private static void findTies(long[] entries, Run sorted, ArrayDeque<Run> ties) {
        int from = sorted.from;
        for (int i = from + 1; i <= sorted.to; i++) {
            if (i == sorted.to || entries[i] >> Integer.SIZE != entries[from] >> Integer.SIZE) {
                if (i - from > 1) {
                    ties.add(new Run(from, i, sorted.depth + Integer.BYTES));
                }
                from = i;
            }
        }
    }

    /** Zeros stand in past the end. The sign is flipped, since bytes compare without one. */
    private static int keyAt(Slice name, int depth) {
        int key = 0;
        for (int at = depth; at < depth + Integer.BYTES; at++) {
            key = key << Byte.SIZE | (at < name.length() ? name.array()[name.offset() + at] & 0xff : 0);
        }
        return key ^ Integer.MIN_VALUE;
    }
}
