package io.millrace.store.segment;

import com.github.luben.zstd.Zstd;
import io.millrace.io.Bytes;
import io.millrace.store.record.Records;

/** A compressed block: one record holding the plain length and a Zstandard frame. */
public final class PackedBlocks {
    private static final int LEVEL = 1;
    private static final int FRAME_AT = Records.HEADER_BYTES + Integer.BYTES;

    private PackedBlocks() {}

    /** The packed record, at the start of an array from the pool. */
    static byte[] pack(ArrayPool pool, byte[] records, int length, int salt) {
        return pack(records, 0, length, salt, pool.take(mostBytesFor(length)));
    }

    public static int mostBytesFor(int length) {
        return FRAME_AT + (int) Zstd.compressBound(length);
    }

    public static byte[] pack(byte[] records, int from, int length, int salt, byte[] packed) {
        long frame = Zstd.compressByteArray(packed, FRAME_AT, packed.length - FRAME_AT, records, from, length, LEVEL);
        Bytes.putInt(packed, Records.HEADER_BYTES, length);
        Records.seal(packed, 0, FRAME_AT + (int) frame, Records.PACKED, salt);
        return packed;
    }

    public static int plainLength(byte[] packed, int at) {
        return Bytes.getInt(packed, at + Records.HEADER_BYTES);
    }

    /** Unpacks an intact record to the start of {@code into}. */
    public static byte[] unpack(byte[] packed, int at, byte[] into) {
        int frameLength = Records.length(packed, at) - FRAME_AT;
        Zstd.decompressByteArray(into, 0, plainLength(packed, at), packed, at + FRAME_AT, frameLength);
        return into;
    }
}
