package io.millrace.jetstream.stream;

import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import io.millrace.store.CheckpointWriter;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.TreeSet;
import java.util.function.LongConsumer;
import java.util.function.LongPredicate;

/**
 * A time for each of some sequences. They lie in sequence order, in chunks that span 1,024 sequences, and only the
 * chunks are ordered by time. So an entry is no object and can be removed at once, those that fall due together are
 * neighbours in the store, and a checkpoint writes only the chunks that changed.
 */
final class Deadlines {
    /** In place of a time: there is no entry. */
    static final long NONE = 0;

    static final long NEVER = Long.MAX_VALUE;

    private static final int CHUNK_SHIFT = 10;
    private static final int OFFSET_MASK = (1 << CHUNK_SHIFT) - 1;
    private static final int ENTRY_BYTES = Short.BYTES + Long.BYTES;
    /** A chunk's objects, and its places in the map and the tree. */
    private static final int CHUNK_BYTES = 160;

    private static final int SAVED_ENTRY_BYTES = 6;
    private static final int SECTION_BYTES = 1 << 20;
    private static final Comparator<Chunk> EARLIEST_FIRST =
            (a, b) -> a.earliest != b.earliest ? Long.compare(a.earliest, b.earliest) : Long.compare(a.key, b.key);

    private final LongConsumer heap;
    private final Long2ObjectOpenHashMap<Chunk> chunks = new Long2ObjectOpenHashMap<>(0);
    private final TreeSet<Chunk> byTime = new TreeSet<>(EARLIEST_FIRST);
    /** The keys of chunks that a checkpoint holds and that have gone since. */
    private final LongArrayList dropped = new LongArrayList(0);

    private long size;

    private static final class Chunk {
        final long key;
        short[] offsets = {};
        /** {@link #NONE} where an entry has been removed. */
        long[] times = {};

        int filled;
        int count;
        /** None of the times is earlier; unless {@link #exact}, all may be later. */
        long earliest = NEVER;

        boolean exact = true;
        boolean changed;
        boolean saved;

        Chunk(long key) {
            this.key = key;
        }

        /** As {@link Arrays#binarySearch(short[], short)}, with short cuts for appending and for unbroken runs. */
        int indexOf(long sequence) {
            short offset = (short) (sequence & OFFSET_MASK);
            int guess = filled == 0 ? 0 : filled - 1 - (offsets[filled - 1] - offset);
            if (guess >= filled) {
                return -filled - 1;
            }
            return guess >= 0 && offsets[guess] == offset ? guess : Arrays.binarySearch(offsets, 0, filled, offset);
        }

        long sequenceAt(int index) {
            return (key << CHUNK_SHIFT) + offsets[index];
        }
    }

    /** {@code heap} is told of each change in the bytes held. */
    Deadlines(LongConsumer heap) {
        this.heap = heap;
    }

    /** The time that is so long after another, or {@link #NEVER} if that is past the end of the clock. */
    static long after(long timeNanos, long durationNanos) {
        long sum = timeNanos + durationNanos;
        return sum < timeNanos || durationNanos == NEVER ? NEVER : Math.max(1, sum);
    }

    boolean isEmpty() {
        return size == 0;
    }

    long get(long sequence) {
        Chunk chunk = chunks.get(sequence >>> CHUNK_SHIFT);
        int index = chunk == null ? -1 : chunk.indexOf(sequence);
        return index < 0 ? NONE : chunk.times[index];
    }

    /** Sets or changes a time, which must be positive. */
    void put(long sequence, long timeNanos) {
        Chunk chunk = chunkFor(sequence >>> CHUNK_SHIFT);
        int index = chunk.indexOf(sequence);
        index = index >= 0 ? index : insert(chunk, -index - 1, sequence);
        if (chunk.times[index] == NONE) {
            chunk.count++;
            size++;
        } else {
            chunk.exact = false;
        }
        chunk.times[index] = timeNanos;
        chunk.changed = true;
        if (timeNanos < chunk.earliest) {
            reorder(chunk, timeNanos);
        }
    }

    void remove(long sequence) {
        Chunk chunk = size == 0 ? null : chunks.get(sequence >>> CHUNK_SHIFT);
        int index = chunk == null ? -1 : chunk.indexOf(sequence);
        if (chunk == null || index < 0 || chunk.times[index] == NONE) {
            return;
        }
        chunk.times[index] = NONE;
        chunk.exact = false;
        chunk.changed = true;
        size--;
        if (--chunk.count == 0) {
            drop(chunk);
        } else if (chunk.count * 8 < chunk.times.length) {
            shrink(chunk);
        }
    }

    void keepOnly(LongPredicate wanted) {
        LongArrayList all = new LongArrayList();
        for (Chunk chunk : List.copyOf(byTime)) {
            all.clear();
            collect(chunk, NEVER, Integer.MAX_VALUE, all);
            all.longStream().filter(wanted.negate()).forEach(this::remove);
        }
    }

    void clear() {
        List.copyOf(byTime).forEach(this::drop);
    }

    /** The earliest time, or {@link #NEVER}. */
    long earliest() {
        while (size > 0 && !byTime.first().exact) {
            Chunk chunk = byTime.first();
            long earliest = NEVER;
            for (int i = 0; i < chunk.filled; i++) {
                earliest = chunk.times[i] == NONE ? earliest : Math.min(earliest, chunk.times[i]);
            }
            chunk.exact = true;
            reorder(chunk, earliest);
        }
        return noneBefore();
    }

    /** A time that is no later than the {@link #earliest}, and costs no search. */
    long noneBefore() {
        return size == 0 ? NEVER : byTime.first().earliest;
    }

    /** Up to {@code most} of the sequences whose time has come, in order. They stay until removed or changed. */
    LongArrayList due(long nowNanos, int most) {
        LongArrayList due = new LongArrayList(0);
        for (Chunk chunk : byTime) {
            if (chunk.earliest > nowNanos || due.size() == most) {
                break;
            }
            collect(chunk, nowNanos, most, due);
        }
        due.sort(null);
        return due;
    }

    long savedBytes() {
        return size * SAVED_ENTRY_BYTES;
    }

    /** Each chunk is written whole and replaces what an earlier checkpoint said of it. */
    void save(CheckpointWriter out, int sectionType) {
        ByteSink section = null;
        if (!out.isWhole() && !dropped.isEmpty()) {
            section = out.section(sectionType);
            for (int i = 0; i < dropped.size(); i++) {
                section.putVarint(dropped.getLong(i)).putVarint(0);
            }
        }
        dropped.clear();
        dropped.trim();
        for (Chunk chunk : byTime) {
            if (chunk.changed || out.isWhole()) {
                section = section == null || section.size() > SECTION_BYTES ? out.section(sectionType) : section;
                write(chunk, section);
            }
        }
    }

    private static void write(Chunk chunk, ByteSink out) {
        out.putVarint(chunk.key).putVarint(chunk.count);
        int offset = 0;
        long time = 0;
        for (int i = 0; i < chunk.filled; i++) {
            if (chunk.times[i] != NONE) {
                out.putVarint(chunk.offsets[i] - offset).putSignedVarint(chunk.times[i] - time);
                offset = chunk.offsets[i];
                time = chunk.times[i];
            }
        }
        chunk.changed = false;
        chunk.saved = true;
    }

    void restore(ByteSource in) {
        while (in.hasMore()) {
            long key = in.getVarint();
            int count = in.getVarintAsInt();
            Chunk outdated = chunks.get(key);
            if (outdated != null) {
                outdated.saved = false;
                drop(outdated);
            }
            if (count > 0) {
                read(chunkFor(key), count, in);
            }
        }
    }

    private void read(Chunk chunk, int count, ByteSource in) {
        resize(chunk, count);
        int offset = 0;
        long time = 0;
        long earliest = NEVER;
        for (int i = 0; i < count; i++) {
            offset += in.getVarintAsInt();
            time += in.getSignedVarint();
            chunk.offsets[i] = (short) offset;
            chunk.times[i] = time;
            earliest = Math.min(earliest, time);
        }
        chunk.filled = chunk.count = count;
        chunk.saved = true;
        size += count;
        reorder(chunk, earliest);
    }

    private static void collect(Chunk chunk, long nowNanos, int most, LongArrayList out) {
        for (int i = 0; i < chunk.filled && out.size() < most; i++) {
            if (chunk.times[i] <= nowNanos && chunk.times[i] != NONE) {
                out.add(chunk.sequenceAt(i));
            }
        }
    }

    private Chunk chunkFor(long key) {
        Chunk chunk = chunks.get(key);
        if (chunk == null) {
            chunk = new Chunk(key);
            chunks.put(key, chunk);
            byTime.add(chunk);
            heap.accept(CHUNK_BYTES);
        }
        return chunk;
    }

    private int insert(Chunk chunk, int index, long sequence) {
        if (chunk.filled == chunk.times.length) {
            resize(chunk, Math.min(OFFSET_MASK + 1, Math.max(2, 2 * chunk.filled)));
        }
        if (index < chunk.filled) {
            System.arraycopy(chunk.offsets, index, chunk.offsets, index + 1, chunk.filled - index);
            System.arraycopy(chunk.times, index, chunk.times, index + 1, chunk.filled - index);
        }
        chunk.offsets[index] = (short) (sequence & OFFSET_MASK);
        chunk.times[index] = NONE;
        chunk.filled++;
        return index;
    }

    private void shrink(Chunk chunk) {
        int kept = 0;
        for (int i = 0; i < chunk.filled; i++) {
            if (chunk.times[i] != NONE) {
                chunk.offsets[kept] = chunk.offsets[i];
                chunk.times[kept++] = chunk.times[i];
            }
        }
        chunk.filled = kept;
        resize(chunk, kept);
    }

    private void resize(Chunk chunk, int capacity) {
        heap.accept((long) (capacity - chunk.times.length) * ENTRY_BYTES);
        chunk.offsets = Arrays.copyOf(chunk.offsets, capacity);
        chunk.times = Arrays.copyOf(chunk.times, capacity);
    }

    private void reorder(Chunk chunk, long earliest) {
        byTime.remove(chunk);
        chunk.earliest = earliest;
        byTime.add(chunk);
    }

    private void drop(Chunk chunk) {
        chunks.remove(chunk.key);
        byTime.remove(chunk);
        size -= chunk.count;
        heap.accept(-CHUNK_BYTES - (long) chunk.times.length * ENTRY_BYTES);
        if (chunk.saved) {
            dropped.add(chunk.key);
        }
    }
}
