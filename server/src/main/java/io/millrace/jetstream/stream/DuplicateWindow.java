package io.millrace.jetstream.stream;

import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import io.millrace.io.Bytes;
import io.millrace.io.Sha256;
import io.millrace.io.Slice;
import io.millrace.store.CheckpointWriter;
import io.millrace.store.StreamStorage;
import io.millrace.store.index.HashSlots;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * The message ids of the last while, whether or not their messages are still stored. They lie oldest first in chunks
 * that are only appended to, so there is no object per id and a checkpoint writes only the new ones.
 */
final class DuplicateWindow {
    private static final int TIME_AT = 8;
    private static final int LENGTH_AT = 16;
    private static final int ID_AT = 18;
    private static final int ALIGNMENT = 4;
    private static final int CHUNK_BYTES = ALIGNMENT << 16;
    /** The hash table's share of the heap, per id. */
    private static final int SLOT_BYTES = 16;

    /** A zero byte, then a SHA-256. */
    private static final int DIGEST_ID_BYTES = 33;
    /** The sequence of an entry whose id has been wiped. */
    private static final long BLANK = 0;

    private final StreamStorage storage;
    private final long seed;
    private final List<Chunk> chunks = new ArrayList<>(0);
    private final Slice scratch = new Slice();
    private HashSlots slots = new HashSlots(0);
    private long windowNanos;
    private int firstChunkNumber;
    /** Where the oldest id lies in the first chunk. */
    private int head;

    private long bytes;
    private long chargedBytes;
    private boolean hasDigests;

    private static final class Chunk {
        byte[] array;
        int filled;
        int saved;

        Chunk(int capacity) {
            array = new byte[capacity];
        }
    }

    DuplicateWindow(StreamStorage storage) {
        this.storage = storage;
        this.seed = storage.secret();
    }

    void setWindow(long nanos) {
        windowNanos = nanos;
    }

    /** The sequence stored under that id within the window, or 0. */
    long find(Slice id, long nowNanos) {
        long sequence = findExactly(id, nowNanos);
        return sequence == 0 && hasDigests ? findExactly(digestOf(id), nowNanos) : sequence;
    }

    private long findExactly(Slice id, long nowNanos) {
        int hash = hash(id);
        for (int slot = slots.first(hash); slot >= 0; slot = slots.next(slot, hash)) {
            int reference = slots.reference(slot);
            byte[] array = chunkOf(reference).array;
            int at = offsetOf(reference);
            if (id.contentEquals(idAt(array, at)) && nowNanos - Bytes.getLong(array, at + TIME_AT) < windowNanos) {
                return Bytes.getLong(array, at);
            }
        }
        return 0;
    }

    /** Keeps only a digest of an erased message's id, which still tells a retry of it. */
    void conceal(Slice id, long sequence) {
        int hash = hash(id);
        for (int slot = slots.first(hash); slot >= 0; slot = slots.next(slot, hash)) {
            int reference = slots.reference(slot);
            Chunk chunk = chunkOf(reference);
            int at = offsetOf(reference);
            if (Bytes.getLong(chunk.array, at) == sequence) {
                slots.remove(hash, reference);
                // A checkpoint may be reading the array.
                chunk.array = chunk.array.clone();
                Bytes.putLong(chunk.array, at, BLANK);
                Arrays.fill(chunk.array, at + ID_AT, at + ID_AT + id.length(), (byte) 0);
                add(digestOf(id), sequence, Bytes.getLong(chunk.array, at + TIME_AT));
                return;
            }
        }
    }

    /** The same for a message whose record is not at hand. It searches the whole window. */
    void conceal(long sequence) {
        for (int i = 0; i < chunks.size(); i++) {
            Chunk chunk = chunks.get(i);
            for (int at = i == 0 ? head : 0; at < chunk.filled; at += entryLength(scratch.length())) {
                Slice id = idAt(chunk.array, at);
                if (Bytes.getLong(chunk.array, at) == sequence) {
                    conceal(id.copy(), sequence);
                    return;
                }
            }
        }
    }

    void add(Slice id, long sequence, long timeNanos) {
        if (windowNanos <= 0 || sequence == BLANK) {
            return;
        }
        expire(timeNanos, 2);
        hasDigests |= id.length() == DIGEST_ID_BYTES && id.at(0) == 0;
        int length = entryLength(id.length());
        Chunk chunk = chunkWithRoom(length);
        int at = chunk.filled;
        Bytes.putLong(chunk.array, at, sequence);
        Bytes.putLong(chunk.array, at + TIME_AT, timeNanos);
        Bytes.putShort(chunk.array, at + LENGTH_AT, id.length());
        System.arraycopy(id.array(), id.offset(), chunk.array, at + ID_AT, id.length());
        chunk.filled += length;
        slots.add(hash(id), reference(chunks.size() - 1, at));
        account(length, 1);
    }

    /** Forgets up to {@code most} ids. Returns how long it is until the next falls due, or -1 if none is left. */
    long expire(long nowNanos, int most) {
        for (int left = most; !chunks.isEmpty(); left--) {
            Chunk chunk = chunks.get(0);
            long remaining = windowNanos - (nowNanos - Bytes.getLong(chunk.array, head + TIME_AT));
            if (remaining > 0 || left == 0) {
                return Math.max(0, remaining);
            }
            Slice id = idAt(chunk.array, head);
            slots.remove(hash(id), reference(0, head));
            head += entryLength(id.length());
            account(-entryLength(id.length()), -1);
            if (head == chunk.filled) {
                chunks.remove(0);
                firstChunkNumber++;
                head = 0;
            }
        }
        hasDigests = false;
        return -1;
    }

    boolean isEmpty() {
        return chunks.isEmpty();
    }

    long savedBytes() {
        return bytes;
    }

    /** Lets go of everything, for a stream that is deleted. */
    void release() {
        storage.chargeHeap(-chargedBytes);
        chargedBytes = bytes = head = 0;
        chunks.clear();
        slots = new HashSlots(0);
    }

    void save(CheckpointWriter out, int sectionType) {
        for (int i = 0; i < chunks.size(); i++) {
            Chunk chunk = chunks.get(i);
            int from = Math.max(i == 0 ? head : 0, out.isWhole() ? 0 : chunk.saved);
            if (from < chunk.filled) {
                out.sectionEndingWith(sectionType, new Slice().wrap(chunk.array, from, chunk.filled - from));
            }
            chunk.saved = chunk.filled;
        }
    }

    void restore(ByteSource section) {
        Slice entries = section.getRest(new Slice());
        Slice id = new Slice();
        byte[] array = entries.array();
        for (int at = entries.offset(); at < entries.end(); at += entryLength(id.length())) {
            add(id.wrap(idAt(array, at)), Bytes.getLong(array, at), Bytes.getLong(array, at + TIME_AT));
        }
        for (int i = chunks.size() - 1; i >= 0 && chunks.get(i).saved < chunks.get(i).filled; i--) {
            chunks.get(i).saved = chunks.get(i).filled;
        }
    }

    private Chunk chunkOf(int reference) {
        return chunks.get(((reference >>> 16) - firstChunkNumber) & 0xffff);
    }

    private static int offsetOf(int reference) {
        return (reference & 0xffff) * ALIGNMENT;
    }

    private static Slice digestOf(Slice id) {
        byte[] digest = Sha256.newDigest().digest(id.toBytes());
        return new ByteSink(DIGEST_ID_BYTES).putByte(0).put(digest).viewIn(new Slice());
    }

    private Chunk chunkWithRoom(int length) {
        Chunk last = chunks.isEmpty() ? null : chunks.get(chunks.size() - 1);
        if (last == null || last.filled + length > CHUNK_BYTES) {
            last = new Chunk(bytes > CHUNK_BYTES / 2 ? CHUNK_BYTES : length);
            chunks.add(last);
        } else if (last.filled + length > last.array.length) {
            last.array = Arrays.copyOf(last.array, Math.min(CHUNK_BYTES, 2 * (last.filled + length)));
        }
        return last;
    }

    private void account(int entryBytes, int ids) {
        bytes += entryBytes;
        chargedBytes += entryBytes + ids * SLOT_BYTES;
        storage.chargeHeap(entryBytes + ids * SLOT_BYTES);
    }

    private Slice idAt(byte[] array, int at) {
        return scratch.wrap(array, at + ID_AT, Bytes.getUnsignedShort(array, at + LENGTH_AT));
    }

    private int reference(int chunkIndex, int at) {
        return ((firstChunkNumber + chunkIndex) << 16) | (at / ALIGNMENT);
    }

    private int hash(Slice id) {
        return Bytes.hash(seed, id.array(), id.offset(), id.length());
    }

    private static int entryLength(int idLength) {
        return (ID_AT + idLength + ALIGNMENT - 1) & -ALIGNMENT;
    }
}
