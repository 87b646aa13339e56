package io.millrace.subject;

import io.millrace.io.Bytes;

/** Finds delimiters eight bytes at a time. A search may read past {@code to}, but never past the array. */
public final class ByteScan {
    private static final long ONES = 0x0101010101010101L;
    private static final long HIGH_BITS = 0x8080808080808080L;

    private ByteScan() {}

    /** The index of the first {@code wanted} byte in the range, or {@code to}. */
    public static int indexOf(byte[] array, int from, int to, char wanted) {
        int at = from;
        for (int lastWord = array.length - Long.BYTES; at < to && at <= lastWord; at += Long.BYTES) {
            long hits = bytesBelow(Bytes.getLong(array, at) ^ (ONES * wanted), 1);
            if (hits != 0) {
                return Math.min(at + (Long.numberOfTrailingZeros(hits) >>> 3), to);
            }
        }
        while (at < to && array[at] != wanted) {
            at++;
        }
        return Math.min(at, to);
    }

    /** The index of the first space or control character in the range, or {@code to}. */
    public static int indexOfSpaceOrControl(byte[] array, int from, int to) {
        int at = from;
        for (int lastWord = array.length - Long.BYTES; at < to && at <= lastWord; at += Long.BYTES) {
            long hits = bytesBelow(Bytes.getLong(array, at), ' ' + 1);
            if (hits != 0) {
                return Math.min(at + (Long.numberOfTrailingZeros(hits) >>> 3), to);
            }
        }
        while (at < to && (array[at] & 0xff) > ' ') {
            at++;
        }
        return Math.min(at, to);
    }

    /** Marks the bytes that are below the limit. A borrow can spoil later marks, so only the lowest is exact. */
    private static long bytesBelow(long word, int limit) {
        return (word - ONES * limit) & ~word & HIGH_BITS;
    }
}
