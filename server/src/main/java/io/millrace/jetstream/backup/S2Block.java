package io.millrace.jetstream.backup;

import io.millrace.io.ByteSink;
import java.io.IOException;

/** Decodes one S2 block: Snappy, plus a copy that repeats the last offset. No Java library reads that. */
final class S2Block {
    static final int MAX_BYTES = 4 << 20;

    private static final int LITERAL = 0;
    private static final int SHORT_COPY = 1;
    private static final int LONGEST_INLINE_LITERAL = 59;
    private static final int[] LONG_REPEAT_BASES = {8, 260, 65_540};

    private final byte[] in;
    private final int end;
    private int at;

    private S2Block(byte[] in, int from, int end) {
        this.in = in;
        this.at = from;
        this.end = end;
    }

    /** Replaces the content of {@code out}. */
    static void decode(byte[] in, int from, int end, ByteSink out) throws IOException {
        new S2Block(in, from, end).decodeInto(out.clear());
    }

    private void decodeInto(ByteSink sink) throws IOException {
        int size = plainSize();
        byte[] out = sink.reserve(size);
        int filled = 0;
        long offset = 0;
        while (at < end) {
            int tag = (int) number(1);
            int kind = tag & 3;
            long length = (long) tag >>> 2;
            if (kind == LITERAL) {
                length = 1 + (length > LONGEST_INLINE_LITERAL ? number((int) length - LONGEST_INLINE_LITERAL) : length);
                require(length <= end - at && length <= size - filled);
                System.arraycopy(in, at, out, filled, (int) length);
                at += (int) length;
            } else {
                if (kind == SHORT_COPY) {
                    long given = (long) (tag >>> 5) << 8 | number(1);
                    int code = (int) length & 7;
                    length = given == 0 && code > 4 ? number(code - 4) + LONG_REPEAT_BASES[code - 5] : code + 4L;
                    offset = given == 0 ? offset : given;
                } else {
                    offset = number(kind == 2 ? 2 : 4);
                    length++;
                }
                require(offset > 0 && offset <= filled && length <= size - filled);
                copy(out, filled - (int) offset, filled, filled + (int) length);
            }
            filled += (int) length;
        }
        require(filled == size);
        sink.resize(size);
    }

    /** The ranges may overlap, which repeats the pattern; each round doubles what there is of it. */
    private static void copy(byte[] out, int from, int to, int limit) {
        for (int next = to; next < limit; ) {
            int count = Math.min(next - from, limit - next);
            System.arraycopy(out, from, out, next, count);
            next += count;
        }
    }

    private int plainSize() throws IOException {
        long size = 0;
        for (int shift = 0; ; shift += 7) {
            long next = number(1);
            size |= (next & 0x7f) << shift;
            require(size <= MAX_BYTES && shift <= 28);
            if (next < 0x80) {
                return (int) size;
            }
        }
    }

    private long number(int bytes) throws IOException {
        require(bytes <= end - at);
        long value = 0;
        for (int i = 0; i < bytes; i++) {
            value |= (in[at++] & 0xffL) << (8 * i);
        }
        return value;
    }

    private static void require(boolean condition) throws IOException {
        if (!condition) {
            throw new IOException("a compressed block is corrupt");
        }
    }
}
