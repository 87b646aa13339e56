package io.millrace.jetstream.backup;

import io.millrace.io.ByteSink;
import io.millrace.io.Bytes;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.compression.Snappy;

/** The framing of an S2 stream: a type, a three-byte length, and a body. It writes Snappy blocks, which are valid S2. */
final class S2Frames {
    static final int COMPRESSED = 0;
    static final int STORED = 1;
    static final int FIRST_SKIPPABLE = 0x80;
    static final int IDENTIFIER = 0xff;
    static final String S2_NAME = "S2sTwO";
    static final String SNAPPY_NAME = "sNaPpY";

    /** The most that Netty's encoder takes at once. */
    private static final int BLOCK_BYTES = Short.MAX_VALUE;

    private final Snappy snappy = new Snappy();
    private final ByteBuf packed = Unpooled.buffer(BLOCK_BYTES);

    static ByteSink begin(ByteSink out) {
        return out.putInt(IDENTIFIER | S2_NAME.length() << 8).put(S2_NAME);
    }

    static int checksum(byte[] plain, int from, int length) {
        return Integer.rotateRight(Bytes.crc32c(plain, from, length), 15) + 0xa282ead8;
    }

    void write(ByteSink plain, ByteSink out) {
        for (int at = 0; at < plain.size(); at += BLOCK_BYTES) {
            int length = Math.min(BLOCK_BYTES, plain.size() - at);
            snappy.encode(Unpooled.wrappedBuffer(plain.array(), at, length), packed.clear(), length);
            boolean shrank = packed.readableBytes() < length;
            int stored = shrank ? packed.readableBytes() : length;
            out.putInt((shrank ? COMPRESSED : STORED) | (Integer.BYTES + stored) << 8);
            out.putInt(checksum(plain.array(), at, length));
            out.put(shrank ? packed.array() : plain.array(), shrank ? packed.arrayOffset() : at, stored);
        }
    }
}
