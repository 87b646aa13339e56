package io.millrace.store.record;

import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import io.millrace.io.Bytes;

/**
 * The envelope of every record: a checksum, then the kind and the whole length in one word. The checksum is salted
 * with a number that clients never see, so a payload cannot pass for a record when a reader searches past damage.
 */
public final class Records {
    public static final int HEADER_BYTES = 8;

    public static final int MESSAGE = 1;
    public static final int COMMAND = 2;
    /** In the journal: says whose records follow. */
    public static final int STREAM = 3;
    /** A compressed block of messages. */
    public static final int PACKED = 4;

    public static final int INDEX_PAGE = 5;
    /** Part of a checkpoint. */
    public static final int SECTION = 6;

    public static final int MANIFEST = 7;

    private static final int LENGTH_AT = 4;
    private static final int KIND_SHIFT = 28;
    private static final int MAX_LENGTH = (1 << KIND_SHIFT) - 1;

    private Records() {}

    /** Leaves room for an envelope, and returns its position for {@link #seal(ByteSink, int, int, int)}. */
    public static int open(ByteSink sink) {
        int at = sink.size();
        sink.putLong(0);
        return at;
    }

    public static void seal(ByteSink sink, int at, int kind, int salt) {
        seal(sink.array(), at, sink.size() - at, kind, salt);
    }

    public static void seal(byte[] array, int at, int length, int kind, int salt) {
        if (length > MAX_LENGTH) {
            throw new IllegalArgumentException("a record of " + length + " bytes is too long");
        }
        Bytes.putInt(array, at + LENGTH_AT, (kind << KIND_SHIFT) | length);
        Bytes.putInt(array, at, Bytes.crc32c(array, at + LENGTH_AT, length - LENGTH_AT) ^ salt);
    }

    /** Makes a record that is intact under one salt intact under another. */
    public static void resalt(byte[] array, int at, int from, int to) {
        Bytes.putInt(array, at, Bytes.getInt(array, at) ^ from ^ to);
    }

    public static int kind(byte[] array, int at) {
        return Bytes.getInt(array, at + LENGTH_AT) >>> KIND_SHIFT;
    }

    public static int length(byte[] array, int at) {
        return Bytes.getInt(array, at + LENGTH_AT) & MAX_LENGTH;
    }

    public static int commandType(byte[] array, int at) {
        return array[at + HEADER_BYTES];
    }

    public static ByteSource commandBody(byte[] array, int at) {
        return new ByteSource(array, at + HEADER_BYTES + 1, length(array, at) - HEADER_BYTES - 1);
    }

    /** Whether the bytes at {@code at} claim a length that ends by {@code end}. */
    public static boolean fits(byte[] array, int at, int end) {
        return end - at >= HEADER_BYTES && length(array, at) >= HEADER_BYTES && length(array, at) <= end - at;
    }

    /** The salt under which a record that {@link #fits} is intact. */
    public static int salt(byte[] array, int at) {
        return Bytes.getInt(array, at) ^ Bytes.crc32c(array, at + LENGTH_AT, length(array, at) - LENGTH_AT);
    }

    public static boolean isIntact(byte[] array, int at, int end, int kind, int salt) {
        return fits(array, at, end) && kind(array, at) == kind && salt(array, at) == salt;
    }
}
