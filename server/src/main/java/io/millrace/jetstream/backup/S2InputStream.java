package io.millrace.jetstream.backup;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.millrace.io.ByteSink;
import io.millrace.io.Bytes;
import java.io.IOException;
import java.io.InputStream;

/** Decompresses an S2 stream, one frame at a time, and checks each frame's checksum. */
final class S2InputStream extends InputStream {
    private final InputStream in;
    private final ByteSink plain = new ByteSink(0);
    private int position;
    private boolean identified;

    S2InputStream(InputStream in) {
        this.in = in;
    }

    @Override
    public int read() throws IOException {
        return fill() ? plain.array()[position++] & 0xff : -1;
    }

    @Override
    public int read(byte[] into, int offset, int length) throws IOException {
        if (length == 0 || !fill()) {
            return length == 0 ? 0 : -1;
        }
        int count = Math.min(length, plain.size() - position);
        System.arraycopy(plain.array(), position, into, offset, count);
        position += count;
        return count;
    }

    private boolean fill() throws IOException {
        while (position == plain.size()) {
            int type = in.read();
            if (type < 0) {
                return false;
            }
            if (!identified && type != S2Frames.IDENTIFIER) {
                throw notS2();
            }
            byte[] length = Input.exactly(in, 3);
            readFrame(type, Bytes.getUnsignedShort(length, 0) | (length[2] & 0xff) << 16);
        }
        return true;
    }

    private void readFrame(int type, int length) throws IOException {
        if (type == S2Frames.IDENTIFIER) {
            String name = length == S2Frames.S2_NAME.length() ? new String(Input.exactly(in, length), US_ASCII) : "";
            identified = name.equals(S2Frames.S2_NAME) || name.equals(S2Frames.SNAPPY_NAME);
            if (!identified) {
                throw notS2();
            }
        } else if (type >= S2Frames.FIRST_SKIPPABLE) {
            in.skipNBytes(length);
        } else if (type > S2Frames.STORED || length < Integer.BYTES || length > 2 * S2Block.MAX_BYTES) {
            throw new IOException("a compressed frame is corrupt");
        } else {
            readData(type, Input.exactly(in, length));
        }
    }

    private void readData(int type, byte[] body) throws IOException {
        position = 0;
        if (type == S2Frames.COMPRESSED) {
            S2Block.decode(body, Integer.BYTES, body.length, plain);
        } else {
            plain.clear().put(body, Integer.BYTES, body.length - Integer.BYTES);
        }
        if (Bytes.getInt(body, 0) != S2Frames.checksum(plain.array(), 0, plain.size())) {
            throw new IOException("a compressed frame has the wrong checksum");
        }
    }

    private static IOException notS2() {
        return new IOException("the data is not S2-compressed, as every backup is");
    }
}
