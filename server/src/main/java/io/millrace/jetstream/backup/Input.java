package io.millrace.jetstream.backup;

import io.millrace.jetstream.model.ApiException;
import io.millrace.jetstream.model.Json;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;

/** Reads sizes and contents that someone else wrote, without believing a size before its bytes have come. */
final class Input {
    /** The most that one message, index or consumer may take, since each is held in memory whole. */
    static final int MAX_ITEM_BYTES =
            (int) Math.min(128 << 20, Runtime.getRuntime().maxMemory() / 8);

    private Input() {}

    static EOFException truncated() {
        return new EOFException("the data ends too soon");
    }

    static byte[] exactly(InputStream in, long length) throws IOException {
        byte[] bytes = in.readNBytes(checkedSize(length));
        if (bytes.length < length) {
            throw truncated();
        }
        return bytes;
    }

    static int checkedSize(long length) throws IOException {
        if (length < 0 || length > MAX_ITEM_BYTES) {
            throw new IOException(
                    "an entry claims " + Long.toUnsignedString(length) + " bytes, and the limit is " + MAX_ITEM_BYTES);
        }
        return (int) length;
    }

    static long varint(InputStream in) throws IOException {
        long value = 0;
        for (int shift = 0; shift < Long.SIZE; shift += 7) {
            int next = in.read();
            if (next < 0) {
                throw truncated();
            }
            value |= (next & 0x7fL) << shift;
            if (next < 0x80) {
                return value;
            }
        }
        throw new IOException("a number is too long");
    }

    static <T> T json(byte[] bytes, Class<T> type) throws IOException {
        try {
            return Json.read(bytes, type, false);
        } catch (ApiException e) {
            throw new IOException(e.getMessage(), e);
        }
    }
}
