package io.millrace.net;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.zip.DataFormatException;
import java.util.zip.Deflater;
import java.util.zip.Inflater;
import org.jspecify.annotations.Nullable;

/** One connection's permessage-deflate. No message refers to an earlier one, so a shard needs only one deflater. */
final class Deflation {
    private static final int LARGEST_PIECE = 64 << 10;
    private static final int SMALLEST_WORTH_IT = 128;

    /** How a flush ends, which is left off on the wire. */
    private static final byte[] TAIL = {0, 0, -1, -1};

    private final Deflater deflater;
    private final Inflater inflater = new Inflater(true);
    private boolean inflating;
    private boolean tailDue;
    private boolean ending;

    Deflation(Deflater ofTheShard) {
        this.deflater = ofTheShard;
    }

    static Deflater newDeflater() {
        return new Deflater(Deflater.BEST_SPEED, true);
    }

    /** Null if that would not make it smaller. */
    @Nullable
    ByteBuf deflate(ByteBuf message, ByteBufAllocator allocator) {
        int size = message.readableBytes();
        if (size < SMALLEST_WORTH_IT) {
            return null;
        }
        ByteBuf out = allocator.directBuffer(size);
        deflater.setInput(message.nioBuffer());
        int length = deflater.deflate(out.nioBuffer(0, size), Deflater.SYNC_FLUSH);
        deflater.reset();
        if (length == size) {
            out.release();
            return null;
        }
        return out.writerIndex(length - TAIL.length);
    }

    /** The bytes must stay as they are while it {@link #isInflating}. */
    void take(ByteBuffer deflated, boolean endOfMessage) {
        inflater.setInput(deflated);
        inflating = true;
        tailDue = ending = endOfMessage;
    }

    boolean isInflating() {
        return inflating;
    }

    /** The next piece of what was taken, which may be empty. */
    ByteBuf inflate(ByteBufAllocator allocator) throws ProtocolException {
        ByteBuf out = allocator.directBuffer(LARGEST_PIECE);
        ByteBuffer room = out.nioBuffer(0, LARGEST_PIECE);
        try {
            while (inflating && room.hasRemaining()) {
                if (inflater.finished() || inflater.inflate(room) == 0) {
                    ranDry();
                }
            }
        } catch (DataFormatException e) {
            out.release();
            throw new ProtocolException("malformed compressed data");
        }
        return out.writerIndex(room.position());
    }

    void end() {
        inflating = false;
        inflater.end();
    }

    private void ranDry() {
        if (tailDue) {
            tailDue = false;
            inflater.setInput(TAIL);
            return;
        }
        inflating = false;
        if (ending) {
            inflater.reset();
        }
    }
}
