package io.millrace.store.index;

import io.millrace.io.Slice;
import java.util.Arrays;

/** Subject names packed into large arrays, each known by one word: chunk, offset and length. */
final class NameArena {
    private static final int CHUNK_BYTES = 1 << 18;

    private byte[][] chunks = {new byte[64]};
    private int last;
    private int filled;
    private long usedBytes;
    private long freedBytes;

    long add(Slice name) {
        int length = name.length();
        if (filled + length > CHUNK_BYTES) {
            if (++last == chunks.length) {
                chunks = Arrays.copyOf(chunks, last * 2);
            }
            chunks[last] = new byte[CHUNK_BYTES];
            filled = 0;
        } else if (filled + length > chunks[last].length) {
            chunks[last] = Arrays.copyOf(chunks[last], Math.min(CHUNK_BYTES, 2 * (filled + length)));
        }
        System.arraycopy(name.array(), name.offset(), chunks[last], filled, length);
        long reference = ((long) last << 40) | ((long) filled << 16) | length;
        filled += length;
        usedBytes += length;
        return reference;
    }

    Slice view(long reference, Slice view) {
        return view.wrap(chunkOf(reference), offsetOf(reference), lengthOf(reference));
    }

    boolean holds(long reference, Slice name) {
        return name.contentEquals(chunkOf(reference), offsetOf(reference), lengthOf(reference));
    }

    void free(long reference) {
        usedBytes -= lengthOf(reference);
        freedBytes += lengthOf(reference);
    }

    long usedBytes() {
        return usedBytes;
    }

    long freedBytes() {
        return freedBytes;
    }

    private byte[] chunkOf(long reference) {
        return chunks[(int) (reference >>> 40)];
    }

    private static int offsetOf(long reference) {
        return (int) (reference >>> 16) & 0xffffff;
    }

    private static int lengthOf(long reference) {
        return (int) reference & 0xffff;
    }
}
