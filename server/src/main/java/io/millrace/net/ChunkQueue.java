package io.millrace.net;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** Bytes that wait for a socket, in pooled direct chunks. Chunks start small, and none is held while it is empty. */
public final class ChunkQueue {
    private static final int SMALLEST_CHUNK = 1 << 10;
    private static final int LARGEST_CHUNK = 64 << 10;
    private static final int GROWTH = 8;
    private static final ByteBuffer NO_ROOM = ByteBuffer.allocateDirect(0);

    private final ByteBufAllocator allocator;
    private final ArrayDeque<ByteBuf> sealed = new ArrayDeque<>(0);
    private @Nullable ByteBuf open;

    /** The open chunk's memory, which costs less to write to than the chunk does. */
    private ByteBuffer room = NO_ROOM;

    private long sealedBytes;
    private int nextChunkSize = SMALLEST_CHUNK;

    public ChunkQueue(ByteBufAllocator allocator) {
        this.allocator = allocator;
    }

    public boolean isEmpty() {
        return open == null && sealed.isEmpty();
    }

    public long size() {
        return sealedBytes + room.position();
    }

    public int room() {
        return room.remaining();
    }

    /** The length must be above 0, and within the {@link #room}. */
    public void put(byte[] array, int from, int length) {
        room.put(array, from, length);
    }

    /** Opens another chunk and returns its capacity. */
    public int grow() {
        seal();
        ByteBuf chunk = allocator.directBuffer(nextChunkSize, nextChunkSize);
        open = chunk;
        room = chunk.nioBuffer(0, chunk.capacity());
        nextChunkSize = Math.min(nextChunkSize * GROWTH, LARGEST_CHUNK);
        return chunk.capacity();
    }

    public void startSmallAgain() {
        nextChunkSize = SMALLEST_CHUNK;
    }

    /** Takes the oldest chunk, which the caller must release or pass on. */
    public ByteBuf remove() {
        if (sealed.isEmpty()) {
            seal();
        }
        ByteBuf chunk = sealed.remove();
        sealedBytes -= chunk.readableBytes();
        return chunk;
    }

    private void seal() {
        if (open != null) {
            sealed.add(open.writerIndex(room.position()));
            sealedBytes += room.position();
            open = null;
            room = NO_ROOM;
        }
    }
}
