package io.millrace.store.index;

import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import java.util.Arrays;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A set of sequences, as bitmaps of 1,024 each. A full chunk has no bitmap and an empty one is dropped, so neither a
 * long unbroken stream nor a long gap costs much. Sequences are positive, and 0 means "none".
 */
public final class SequenceSet {
    private static final int CHUNK_SHIFT = 10;
    private static final int CHUNK_SIZE = 1 << CHUNK_SHIFT;
    private static final int WORDS = CHUNK_SIZE / Long.SIZE;
    private static final int FULL_RUN = 0;
    private static final int UNCHANGED_RUN = 1;
    private static final int BITMAP = 2;

    private long[] keys = new long[2];
    private Chunk[] chunks = new Chunk[2];
    /** Chunks before this are empty. Others may be too, until they are swept. */
    private int head;

    private int end;
    private int emptyChunks;
    private int recent;
    private long size;

    private static final class Chunk {
        /** Null when the chunk is full or empty. */
        long @Nullable [] bits;

        int count;
        boolean changed = true;

        long word(int index) {
            return bits != null ? bits[index] : count == 0 ? 0 : -1L;
        }

        long[] editBits() {
            if (bits == null) {
                bits = new long[WORDS];
                Arrays.fill(bits, count == 0 ? 0 : -1L);
            }
            changed = true;
            return bits;
        }
    }

    public long size() {
        return size;
    }

    public boolean isEmpty() {
        return size == 0;
    }

    public boolean contains(long sequence) {
        int index = indexOf(sequence >>> CHUNK_SHIFT);
        return index >= 0 && (chunks[index].word(wordOf(sequence)) & (1L << sequence)) != 0;
    }

    public void add(long sequence) {
        Chunk chunk = chunkFor(sequence >>> CHUNK_SHIFT);
        if ((chunk.word(wordOf(sequence)) & (1L << sequence)) != 0) {
            return;
        }
        chunk.editBits()[wordOf(sequence)] |= 1L << sequence;
        size++;
        if (++chunk.count == CHUNK_SIZE) {
            chunk.bits = null;
        } else if (chunk.count == 1) {
            emptyChunks--;
        }
    }

    public boolean remove(long sequence) {
        int index = indexOf(sequence >>> CHUNK_SHIFT);
        if (index < 0 || (chunks[index].word(wordOf(sequence)) & (1L << sequence)) == 0) {
            return false;
        }
        Chunk chunk = chunks[index];
        chunk.editBits()[wordOf(sequence)] &= ~(1L << sequence);
        size--;
        if (--chunk.count == 0) {
            chunk.bits = null;
            emptyChunks++;
            dropEmptyChunks();
        }
        return true;
    }

    public void clear() {
        keys = new long[2];
        chunks = new Chunk[2];
        head = end = emptyChunks = recent = 0;
        size = 0;
    }

    /** The least member that is at least {@code from}. */
    public long next(long from) {
        long key = from >>> CHUNK_SHIFT;
        int found = indexOf(key);
        for (int index = found >= 0 ? found : -found - 1; index < end; index++) {
            Chunk chunk = chunks[index];
            long start = keys[index] == key ? from : 0;
            long mask = -1L << start;
            for (int word = wordOf(start); word < WORDS && chunk.count > 0; word++, mask = -1L) {
                long bits = chunk.word(word) & mask;
                if (bits != 0) {
                    return sequenceAt(index, word, Long.numberOfTrailingZeros(bits));
                }
            }
        }
        return 0;
    }

    /** The greatest member that is at most {@code upTo}. */
    public long previous(long upTo) {
        if (upTo <= 0) {
            return 0;
        }
        long key = upTo >>> CHUNK_SHIFT;
        int found = indexOf(key);
        for (int index = found >= 0 ? found : -found - 2; index >= head; index--) {
            Chunk chunk = chunks[index];
            long start = keys[index] == key ? upTo : CHUNK_SIZE - 1;
            long mask = -1L >>> ~start;
            for (int word = wordOf(start); word >= 0 && chunk.count > 0; word--, mask = -1L) {
                long bits = chunk.word(word) & mask;
                if (bits != 0) {
                    return sequenceAt(index, word, Long.SIZE - 1 - Long.numberOfLeadingZeros(bits));
                }
            }
        }
        return 0;
    }

    /** How many members are at least {@code from}. */
    public long countFrom(long from) {
        long key = from >>> CHUNK_SHIFT;
        long count = 0;
        int index = end - 1;
        for (; index >= head && keys[index] > key; index--) {
            count += chunks[index].count;
        }
        if (index >= head && keys[index] == key) {
            long mask = -1L << from;
            for (int word = wordOf(from); word < WORDS; word++, mask = -1L) {
                count += Long.bitCount(chunks[index].word(word) & mask);
            }
        }
        return count;
    }

    /** Visits the members in order. The action may change the set. */
    public void forEach(LongConsumer action) {
        for (long sequence = next(1); sequence != 0; sequence = next(sequence + 1)) {
            action.accept(sequence);
        }
    }

    /** A copy of the members from one sequence through another. */
    public SequenceSet between(long first, long last) {
        SequenceSet part = new SequenceSet();
        int found = indexOf(first >>> CHUNK_SHIFT);
        for (int index = found >= 0 ? found : -found - 1; index < end && keys[index] <= last >>> CHUNK_SHIFT; index++) {
            part.addCopyOf(keys[index], chunks[index]);
        }
        for (long outside = part.next(1); outside != 0 && outside < first; outside = part.next(outside + 1)) {
            part.remove(outside);
        }
        for (long outside = part.next(last + 1); outside != 0; outside = part.next(outside + 1)) {
            part.remove(outside);
        }
        return part;
    }

    public boolean hasSameMembers(SequenceSet other) {
        for (int index = head; index < end && size == other.size; index++) {
            int otherIndex = other.indexOf(keys[index]);
            for (int word = 0; word < WORDS; word++) {
                if (chunks[index].word(word) != (otherIndex < 0 ? 0 : other.chunks[otherIndex].word(word))) {
                    return false;
                }
            }
        }
        return size == other.size;
    }

    public SequenceSet copy() {
        SequenceSet copy = new SequenceSet();
        for (int index = head; index < end; index++) {
            copy.addCopyOf(keys[index], chunks[index]);
        }
        return copy;
    }

    private void addCopyOf(long key, Chunk original) {
        if (original.count > 0) {
            Chunk chunk = new Chunk();
            chunk.bits = original.bits == null ? null : original.bits.clone();
            chunk.count = original.count;
            insert(end, key, chunk);
            size += chunk.count;
        }
    }

    /** Writes the set; unless {@code whole}, in terms of what the previous call wrote. */
    public void save(ByteSink out, boolean whole) {
        for (int index = head; index < end; ) {
            Chunk chunk = chunks[index];
            if (chunk.count == 0) {
                index++;
                continue;
            }
            int form = formOf(chunk, whole);
            out.putByte(form).putVarint(keys[index]);
            int first = index++;
            if (form == BITMAP) {
                for (int word = 0; word < WORDS; word++) {
                    out.putLong(chunk.word(word));
                }
                chunk.changed = false;
                continue;
            }
            while (index < end
                    && keys[index] == keys[index - 1] + 1
                    && chunks[index].count > 0
                    && formOf(chunks[index], whole) == form) {
                index++;
            }
            out.putVarint(index - first);
        }
    }

    private static int formOf(Chunk chunk, boolean whole) {
        return chunk.count == CHUNK_SIZE ? FULL_RUN : whole || chunk.changed ? BITMAP : UNCHANGED_RUN;
    }

    public void restore(ByteSource in) {
        long[] oldKeys = keys;
        Chunk[] oldChunks = chunks;
        int oldHead = head;
        int oldEnd = end;
        clear();
        while (in.hasMore()) {
            int form = in.getByte();
            long key = in.getVarint();
            for (long limit = key + (form == BITMAP ? 1 : in.getVarint()); key < limit; key++) {
                Chunk chunk = form == UNCHANGED_RUN
                        ? oldChunks[Arrays.binarySearch(oldKeys, oldHead, oldEnd, key)]
                        : readChunk(form, in);
                insert(end, key, chunk);
                size += chunk.count;
            }
        }
    }

    private static Chunk readChunk(int form, ByteSource in) {
        Chunk chunk = new Chunk();
        if (form == FULL_RUN) {
            chunk.count = CHUNK_SIZE;
            return chunk;
        }
        long[] bits = chunk.editBits();
        for (int word = 0; word < WORDS; word++) {
            bits[word] = in.getLong();
            chunk.count += Long.bitCount(bits[word]);
        }
        chunk.changed = false;
        return chunk;
    }

    private static int wordOf(long sequence) {
        return (int) (sequence >>> 6) & (WORDS - 1);
    }

    private long sequenceAt(int index, int word, int bit) {
        return (keys[index] << CHUNK_SHIFT) + (long) word * Long.SIZE + bit;
    }

    /** As {@link Arrays#binarySearch(long[], long)}, with short cuts for runs of lookups and for unbroken tails. */
    private int indexOf(long key) {
        if (recent >= head && recent < end && keys[recent] == key) {
            return recent;
        }
        if (head == end) {
            return -end - 1;
        }
        long guess = end - 1 - (keys[end - 1] - key);
        if (guess >= head && guess < end && keys[(int) guess] == key) {
            return (int) guess;
        }
        int index = Arrays.binarySearch(keys, head, end, key);
        recent = index;
        return index;
    }

    private Chunk chunkFor(long key) {
        int index = indexOf(key);
        if (index >= 0) {
            return chunks[index];
        }
        Chunk chunk = new Chunk();
        insert(-index - 1, key, chunk);
        emptyChunks++;
        return chunk;
    }

    private void insert(int index, long key, Chunk chunk) {
        if (end == keys.length) {
            keys = Arrays.copyOf(keys, end * 2);
            chunks = Arrays.copyOf(chunks, end * 2);
        }
        System.arraycopy(keys, index, keys, index + 1, end - index);
        System.arraycopy(chunks, index, chunks, index + 1, end - index);
        keys[index] = key;
        chunks[index] = chunk;
        end++;
    }

    private void dropEmptyChunks() {
        // The last chunk stays: a queue that keeps running empty would otherwise make it anew each time.
        while (head < end - 1 && chunks[head].count == 0) {
            head++;
        }
        if (emptyChunks > 16 && emptyChunks > end / 2) {
            int kept = 0;
            for (int index = head; index < end; index++) {
                if (chunks[index].count > 0) {
                    keys[kept] = keys[index];
                    chunks[kept++] = chunks[index];
                }
            }
            keys = Arrays.copyOf(keys, kept * 2 + 2);
            chunks = Arrays.copyOf(Arrays.copyOf(chunks, kept), kept * 2 + 2);
            head = emptyChunks = 0;
            end = kept;
        }
    }
}
