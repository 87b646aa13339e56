package io.millrace.store.segment;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;

/** Reuses the arrays of blocks and pages. They live too long to die young, and would keep the collector copying. */
final class ArrayPool {
    private static final int MIN_SHIFT = 8;
    private static final int MAX_SHIFT = 20;
    private static final long MAX_IDLE_BYTES = 32 << 20;

    private final List<ArrayDeque<byte[]>> idle = new ArrayList<>();
    private long idleBytes;

    ArrayPool() {
        for (int shift = 0; shift <= MAX_SHIFT; shift++) {
            idle.add(new ArrayDeque<>(0));
        }
    }

    /** An array of at least that length, with any content. */
    byte[] take(int length) {
        int shift = Math.max(MIN_SHIFT, Integer.SIZE - Integer.numberOfLeadingZeros(Math.max(1, length) - 1));
        if (shift > MAX_SHIFT) {
            return new byte[length];
        }
        byte[] array = idle.get(shift).pollLast();
        if (array == null) {
            return new byte[1 << shift];
        }
        idleBytes -= array.length;
        return array;
    }

    /** Another array of at least that length, which starts with the first {@code used} bytes of this one. */
    byte[] exchange(byte[] array, int used, int length) {
        byte[] other = take(length);
        System.arraycopy(array, 0, other, 0, used);
        give(array);
        return other;
    }

    void give(byte[] array) {
        int shift = Integer.numberOfTrailingZeros(array.length);
        if (array.length == 1 << shift && shift >= MIN_SHIFT && shift <= MAX_SHIFT && idleBytes < MAX_IDLE_BYTES) {
            idle.get(shift).addLast(array);
            idleBytes += array.length;
        }
    }
}
