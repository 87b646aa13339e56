package io.millrace.io;

import java.util.Objects;

/** Reads what a {@link ByteSink} wrote. Reading past the end throws {@link IndexOutOfBoundsException}. */
public final class ByteSource {
    private byte[] array;
    private int end;
    private int position;

    public ByteSource(byte[] array, int from, int length) {
        this.array = array;
        this.position = from;
        this.end = from + length;
    }

    public ByteSource(Slice slice) {
        this(slice.array(), slice.offset(), slice.length());
    }

    /** Starts over on other bytes. */
    public ByteSource wrap(byte[] array, int from, int length) {
        this.array = array;
        this.position = from;
        this.end = from + length;
        return this;
    }

    public boolean hasMore() {
        return position < end;
    }

    public int getByte() {
        return array[take(1)] & 0xff;
    }

    public <E extends Enum<E>> E getCode(E[] constants) {
        return constants[getByte()];
    }

    public int getInt() {
        return Bytes.getInt(array, take(Integer.BYTES));
    }

    public long getLong() {
        return Bytes.getLong(array, take(Long.BYTES));
    }

    public long getVarint() {
        long value = 0;
        for (int shift = 0; ; shift += 7) {
            byte next = array[take(1)];
            value |= (next & 0x7fL) << shift;
            if (next >= 0) {
                return value;
            }
        }
    }

    public long getSignedVarint() {
        long zigzag = getVarint();
        return (zigzag >>> 1) ^ -(zigzag & 1);
    }

    public int getVarintAsInt() {
        return Math.toIntExact(getVarint());
    }

    /** Points {@code view} at the next length-prefixed bytes, and returns it. */
    public Slice getSized(Slice view) {
        int length = getVarintAsInt();
        return view.wrap(array, take(length), length);
    }

    public byte[] getSizedBytes() {
        return getSized(new Slice()).toBytes();
    }

    public String getSizedText() {
        return getSized(new Slice()).toString();
    }

    /** Points {@code view} at all that is left, and returns it. */
    public Slice getRest(Slice view) {
        int length = end - position;
        return view.wrap(array, take(length), length);
    }

    private int take(int count) {
        int at = Objects.checkFromIndexSize(position, count, end);
        position = at + count;
        return at;
    }
}
