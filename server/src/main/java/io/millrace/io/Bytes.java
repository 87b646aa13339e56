package io.millrace.io;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.zip.CRC32C;

/** Numbers in byte arrays, little-endian or decimal, and digests of byte ranges. */
public final class Bytes {
    /** The most bytes that {@link #putDecimal} writes. */
    public static final int MAX_DECIMAL_LENGTH = 19;

    private static final VarHandle CHAR = MethodHandles.byteArrayViewVarHandle(char[].class, ByteOrder.LITTLE_ENDIAN);
    private static final VarHandle INT = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
    private static final VarHandle LONG = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final long[] POWERS_OF_TEN = new long[MAX_DECIMAL_LENGTH];
    private static final char[] DIGIT_PAIRS = new char[100];

    static {
        POWERS_OF_TEN[0] = 1;
        for (int i = 1; i < POWERS_OF_TEN.length; i++) {
            POWERS_OF_TEN[i] = POWERS_OF_TEN[i - 1] * 10;
        }
        for (int i = 0; i < DIGIT_PAIRS.length; i++) {
            DIGIT_PAIRS[i] = (char) (('0' + i / 10) | (('0' + i % 10) << 8));
        }
    }

    private Bytes() {}

    public static int getUnsignedShort(byte[] array, int at) {
        return (char) CHAR.get(array, at);
    }

    public static void putShort(byte[] array, int at, int value) {
        CHAR.set(array, at, (char) value);
    }

    public static int getInt(byte[] array, int at) {
        return (int) INT.get(array, at);
    }

    public static void putInt(byte[] array, int at, int value) {
        INT.set(array, at, value);
    }

    public static long getLong(byte[] array, int at) {
        return (long) LONG.get(array, at);
    }

    public static void putLong(byte[] array, int at, long value) {
        LONG.set(array, at, value);
    }

    /** How many digits a value that is not negative has. */
    public static int decimalLength(long value) {
        int guess = ((64 - Long.numberOfLeadingZeros(value | 1)) * 1233) >>> 12;
        return (value | 1) >= POWERS_OF_TEN[guess] ? guess + 1 : guess;
    }

    /** Writes a value that is not negative, and returns the index after its last digit. */
    public static int putDecimal(byte[] array, int at, long value) {
        int end = at + decimalLength(value);
        int position = end;
        long rest = value;
        while (rest >= 100) {
            long quotient = rest / 100;
            position -= 2;
            CHAR.set(array, position, DIGIT_PAIRS[(int) (rest - quotient * 100)]);
            rest = quotient;
        }
        if (rest >= 10) {
            CHAR.set(array, at, DIGIT_PAIRS[(int) rest]);
        } else {
            array[at] = (byte) ('0' + rest);
        }
        return end;
    }

    /** The number that the range spells, or -1 if it is empty, too large or not all digits. */
    public static long parseDecimal(byte[] array, int from, int to) {
        if (from >= to || to - from > MAX_DECIMAL_LENGTH) {
            return -1;
        }
        long value = 0;
        for (int i = from; i < to; i++) {
            int digit = array[i] - '0';
            if (digit < 0 || digit > 9) {
                return -1;
            }
            value = value * 10 + digit;
        }
        return value < 0 ? -1 : value;
    }

    public static int crc32c(byte[] array, int from, int length) {
        CRC32C crc = new CRC32C();
        crc.update(array, from, length);
        return (int) crc.getValue();
    }

    /** A hash for in-memory tables. With a random seed, clients cannot choose keys that collide. */
    public static int hash(long seed, byte[] array, int from, int length) {
        long state = seed + length;
        int end = from + length;
        long last = 0;
        if (length >= Long.BYTES) {
            for (int i = from; i < end - Long.BYTES; i += Long.BYTES) {
                state = fold(state ^ getLong(array, i));
            }
            last = getLong(array, end - Long.BYTES);
        } else {
            for (int i = from; i < end; i++) {
                last = (last << 8) | (array[i] & 0xff);
            }
        }
        return (int) fold(fold(state ^ last) ^ seed);
    }

    private static long fold(long value) {
        long goldenRatio = 0x9E3779B97F4A7C15L;
        return (value * goldenRatio) ^ Math.multiplyHigh(value, goldenRatio);
    }
}
