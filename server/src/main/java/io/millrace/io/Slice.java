package io.millrace.io;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;

/** A movable view of some bytes. It copies nothing, so it is valid only while its owner leaves the array alone. */
public final class Slice {
    private static final byte[] NOTHING = new byte[0];

    private byte[] array = NOTHING;
    private int offset;
    private int length;

    public static Slice of(byte[] bytes) {
        return new Slice().wrap(bytes, 0, bytes.length);
    }

    public static Slice of(String text) {
        return of(text.getBytes(UTF_8));
    }

    public Slice wrap(byte[] array, int offset, int length) {
        // Skipping the store skips the collector's write barrier, and the array seldom changes.
        if (this.array != array) {
            this.array = array;
        }
        this.offset = offset;
        this.length = length;
        return this;
    }

    public Slice wrap(Slice other) {
        return wrap(other.array, other.offset, other.length);
    }

    public Slice clear() {
        length = 0;
        return this;
    }

    public byte[] array() {
        return array;
    }

    public int offset() {
        return offset;
    }

    public int length() {
        return length;
    }

    /** The array index just past the last byte. */
    public int end() {
        return offset + length;
    }

    public boolean isEmpty() {
        return length == 0;
    }

    public byte at(int index) {
        return array[offset + index];
    }

    public boolean contentEquals(byte[] other, int from, int count) {
        return length == count && Arrays.equals(array, offset, offset + length, other, from, from + count);
    }

    public boolean contentEquals(byte[] other) {
        return contentEquals(other, 0, other.length);
    }

    public boolean contentEquals(Slice other) {
        return contentEquals(other.array, other.offset, other.length);
    }

    public boolean startsWith(byte[] prefix) {
        return length >= prefix.length
                && Arrays.equals(array, offset, offset + prefix.length, prefix, 0, prefix.length);
    }

    public byte[] toBytes() {
        return Arrays.copyOfRange(array, offset, offset + length);
    }

    /** A slice of the same bytes that stays valid. */
    public Slice copy() {
        return of(toBytes());
    }

    /** A key for a map: unlike {@link #toString}, it differs whenever the bytes do. */
    public String toKey() {
        return new String(array, offset, length, ISO_8859_1);
    }

    @Override
    public String toString() {
        return new String(array, offset, length, UTF_8);
    }
}
