package io.millrace.jetstream.backup;

import io.airlift.compress.snappy.SnappyCompressor;
import io.millrace.io.ByteSink;
import io.millrace.io.Bytes;

/** The framing of an S2 stream: a type, a three-byte length, and a body. It writes Snappy blocks, which are valid S2. */
final class S2Frames {
    static final int COMPRESSED = 0;
    static final int STORED = 1;
    static final int FIRST_SKIPPABLE = 0x80;
    static final int IDENTIFIER = 0xff;
    static final String S2_NAME = "S2sTwO";
    static final String SNAPPY_NAME = "sNaPpY";

    /** The most that a frame may hold for a reader of plain Snappy. */
    private static final int BLOCK_BYTES = 64 * 1024;

    private final SnappyCompressor snappy = new SnappyCompressor();
    private final byte[] packed = new byte[snappy.maxCompressedLength(BLOCK_BYTES)];

    static ByteSink begin(ByteSink out) {
        return out.putInt(IDENTIFIER | S2_NAME.length() << 8).put(S2_NAME);
    }

    static int checksum(byte[] plain, int from, int length) {
        return Integer.rotateRight(Bytes.crc32c(plain, from, length), 15) + 0xa282ead8;
    }

    void write(ByteSink plain, ByteSink out) {
        for (int at = 0; at < plain.size(); at += BLOCK_BYTES) {
            int length = Math.min(BLOCK_BYTES, plain.size() - at);
            int packedLength = snappy.compress(plain.array(), at, length, packed, 0, packed.length);
            boolean shrank = packedLength < length;
            int stored = Math.min(packedLength, length);
            out.putInt((shrank ? COMPRESSED : STORED) | (Integer.BYTES + stored) << 8);
            out.putInt(checksum(plain.array(), at, length));
            out.put(shrank ? packed : plain.array(), shrank ? 0 : at, stored);
        }
    }
}
