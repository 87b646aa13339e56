package io.millrace.io;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;

/** A byte array that grows as it is appended to. {@link ByteSource} reads back the binary forms. */
public final class ByteSink {
    private static final int MAX_VARINT_LENGTH = 10;

    private byte[] array;
    private int size;

    public ByteSink(int capacity) {
        array = new byte[capacity];
    }

    /** The backing array, which the next append may replace. */
    public byte[] array() {
        return array;
    }

    public int size() {
        return size;
    }

    public boolean isEmpty() {
        return size == 0;
    }

    public ByteSink clear() {
        size = 0;
        return this;
    }

    /** Cuts the content back, or takes in bytes that were written straight into {@link #reserve}d room. */
    public void resize(int newSize) {
        size = newSize;
    }

    /** Makes room for {@code count} more bytes and returns the backing array. */
    public byte[] reserve(int count) {
        if (count > array.length - size) {
            array = Arrays.copyOf(array, Math.max(Math.addExact(size, count), array.length * 2));
        }
        return array;
    }

    public ByteSink putByte(int value) {
        reserve(1)[size++] = (byte) value;
        return this;
    }

    /** One byte: the constant's place in an enum whose order is part of a format. */
    @SuppressWarnings("EnumOrdinal")
    public ByteSink putCode(Enum<?> constant) {
        return putByte(constant.ordinal());
    }

    public ByteSink putInt(int value) {
        Bytes.putInt(reserve(Integer.BYTES), size, value);
        size += Integer.BYTES;
        return this;
    }

    public ByteSink putLong(long value) {
        Bytes.putLong(reserve(Long.BYTES), size, value);
        size += Long.BYTES;
        return this;
    }

    /** Seven bits a byte, low bits first. A negative value takes ten bytes. */
    public ByteSink putVarint(long value) {
        byte[] target = reserve(MAX_VARINT_LENGTH);
        int at = size;
        long rest = value;
        while ((rest & ~0x7fL) != 0) {
            target[at++] = (byte) (rest | 0x80);
            rest >>>= 7;
        }
        target[at++] = (byte) rest;
        size = at;
        return this;
    }

    /** A varint in which small negative values are short too. */
    public ByteSink putSignedVarint(long value) {
        return putVarint((value << 1) ^ (value >> 63));
    }

    public ByteSink putDecimal(long value) {
        size = Bytes.putDecimal(reserve(Bytes.MAX_DECIMAL_LENGTH), size, value);
        return this;
    }

    public ByteSink put(byte[] bytes, int from, int length) {
        System.arraycopy(bytes, from, reserve(length), size, length);
        size += length;
        return this;
    }

    public ByteSink put(byte[] bytes) {
        return put(bytes, 0, bytes.length);
    }

    public ByteSink put(Slice slice) {
        return put(slice.array(), slice.offset(), slice.length());
    }

    public ByteSink put(String text) {
        return put(text.getBytes(UTF_8));
    }

    /** The bytes, after their length as a varint. */
    public ByteSink putSized(Slice slice) {
        return putVarint(slice.length()).put(slice);
    }

    public ByteSink putSized(byte[] bytes) {
        return putVarint(bytes.length).put(bytes);
    }

    public ByteSink putSized(String text) {
        return putSized(text.getBytes(UTF_8));
    }

    /** Points {@code view} at the content, and returns it. */
    public Slice viewIn(Slice view) {
        return view.wrap(array, 0, size);
    }

    public byte[] toBytes() {
        return Arrays.copyOf(array, size);
    }
}
