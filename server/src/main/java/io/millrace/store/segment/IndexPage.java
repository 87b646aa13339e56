package io.millrace.store.segment;

import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import io.millrace.io.Bytes;
import io.millrace.store.record.RecordSize;
import java.util.ArrayList;
import java.util.List;

/**
 * The index of a few hundred consecutive records: for each its sequence, time, size, subject and place, and the way
 * back to the previous message of its subject. It also lists removed messages; only the live set says what exists.
 */
public final class IndexPage extends Cache.Entry {
    /** A back link that promises nothing. */
    public static final int UNKNOWN_BACK_LINK = 1;

    private static final int SEQUENCE_AT = 0;
    private static final int SUBJECT_AT = 4;
    private static final int BACK_LINK_AT = 8;
    private static final int SIZE_AT = 12;
    private static final int OFFSET_AT = 16;
    private static final int BLOCK_AT = 20;
    private static final int TIME_AT = 24;
    private static final int ENTRY_SHIFT = 5;
    private static final int PROBED_BYTES = 192;
    private static final byte[] UNLOADED = new byte[0];

    final Segment segment;
    final int number;
    final List<Block> blocks = new ArrayList<>(2);

    private final ArrayPool pool;
    private final long firstSequence;
    private byte[] entries;
    private int count;

    /** Of the last entry; 0 while there is none. */
    private long lastSequence;

    IndexPage(ArrayPool pool, Segment segment, int number, int expectedEntries) {
        this.pool = pool;
        this.segment = segment;
        this.number = number;
        this.firstSequence = segment.pageFirstSequence(number);
        this.entries = pool.take(expectedEntries << ENTRY_SHIFT);
    }

    public Segment segment() {
        return segment;
    }

    public int count() {
        return count;
    }

    public long sequence(int entry) {
        return firstSequence + field(entry, SEQUENCE_AT);
    }

    public int subject(int entry) {
        return field(entry, SUBJECT_AT);
    }

    /** No message of the entry's subject lies less than this far before it; 0 if none lies before it at all. */
    public int backLink(int entry) {
        return field(entry, BACK_LINK_AT);
    }

    /** The {@link RecordSize}. */
    public int size(int entry) {
        return field(entry, SIZE_AT);
    }

    public long timeNanos(int entry) {
        return Bytes.getLong(entries, (entry << ENTRY_SHIFT) + TIME_AT);
    }

    /** The first entry whose sequence is at least that, or {@link #count}. */
    public int ceiling(long sequence) {
        long offset = Math.max(0, sequence - firstSequence);
        if (offset < count && field((int) offset, SEQUENCE_AT) == offset) {
            return (int) offset;
        }
        int low = 0;
        int high = (int) Math.min(count, offset);
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (field(middle, SEQUENCE_AT) < offset) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }

    /** The entry of that sequence, or -1. */
    public int entryOf(long sequence) {
        if (spans(sequence) && lastSequence - firstSequence == count - 1) {
            return (int) (sequence - firstSequence);
        }
        int entry = ceiling(sequence);
        return entry < count && sequence(entry) == sequence ? entry : -1;
    }

    /** The next page begins at this sequence or later. */
    public long sequenceLimit() {
        return segment.pageSequenceLimit(number);
    }

    public long firstSequence() {
        return firstSequence;
    }

    boolean spans(long sequence) {
        return sequence >= firstSequence && sequence <= lastSequence;
    }

    boolean canHold(long sequence) {
        return sequence - firstSequence <= Integer.MAX_VALUE;
    }

    /** Where the record lies in the data file of a segment that is not compressed. */
    public int position(int entry) {
        return block(entry).position + offsetInBlock(entry);
    }

    Block block(int entry) {
        return blocks.get(field(entry, BLOCK_AT));
    }

    int offsetInBlock(int entry) {
        return field(entry, OFFSET_AT);
    }

    /** Adds a record that follows the others in the last block. */
    void add(long sequence, long timeNanos, int size, int subject, int backLink) {
        int at = count << ENTRY_SHIFT;
        if (at == entries.length) {
            entries = pool.exchange(entries, at, at * 2);
        }
        Block block = blocks.get(blocks.size() - 1);
        byte[] target = entries;
        Bytes.putInt(target, at + SEQUENCE_AT, (int) (sequence - firstSequence));
        Bytes.putInt(target, at + SUBJECT_AT, subject);
        Bytes.putInt(target, at + BACK_LINK_AT, backLink);
        Bytes.putInt(target, at + SIZE_AT, size);
        Bytes.putInt(target, at + OFFSET_AT, block.length);
        Bytes.putInt(target, at + BLOCK_AT, blocks.size() - 1);
        Bytes.putLong(target, at + TIME_AT, timeNanos);
        block.length += RecordSize.length(size);
        lastSequence = sequence;
        count++;
    }

    /** Adds a record that is in the bucket. All of them count as one block, which takes no room. */
    void addBare(long sequence, long timeNanos, int size, int subject, int backLink) {
        if (blocks.isEmpty()) {
            blocks.add(new Block(pool, 0));
        }
        add(sequence, timeNanos, size, subject, backLink);
    }

    /** For a page of a bare segment. */
    boolean isLargerThan(int recordBytes) {
        return count > 0 && blocks.get(0).length > recordBytes;
    }

    /** Whether the message's record is in memory. */
    boolean hasRecord(long sequence) {
        int entry = entryOf(sequence);
        return entry >= 0 && block(entry).records != null;
    }

    /** For a stream in memory, whose pages and blocks are in no cache that would give their arrays back. */
    void recycle() {
        blocks.forEach(Block::unload);
        unload();
    }

    /** Reads a byte of the message's entry, to bring it into the processor's cache. */
    int probeEntry(long sequence) {
        int entry = entryOf(sequence);
        return entry < 0 ? 0 : size(entry);
    }

    /** The same for the start of its record, if that is in memory. */
    int probeRecord(long sequence) {
        int entry = entryOf(sequence);
        byte[] records = entry < 0 ? null : block(entry).records;
        if (records == null) {
            return 0;
        }
        int at = offsetInBlock(entry);
        int last = at + Math.min(RecordSize.length(size(entry)), PROBED_BYTES) - 1;
        return records[at] + records[Math.min(at + 64, last)] + records[Math.min(at + 128, last)] + records[last];
    }

    int heldBytes() {
        return entries.length;
    }

    void encode(ByteSink out) {
        out.putVarint(count);
        long sequence = firstSequence;
        long timeNanos = 0;
        int entry = 0;
        for (Block block : blocks) {
            out.putVarint(block.storedLength).putVarint(block.length);
            for (int left = block.length; left > 0; left -= RecordSize.length(size(entry++))) {
                out.putVarint(sequence(entry) - sequence).putVarint(timeNanos(entry) - timeNanos);
                out.putVarint(size(entry)).putVarint(subject(entry)).putVarint(backLink(entry));
                sequence = sequence(entry);
                timeNanos = timeNanos(entry);
            }
        }
    }

    static IndexPage decode(ArrayPool pool, Segment segment, int number, ByteSource in) {
        IndexPage page = new IndexPage(pool, segment, number, in.getVarintAsInt());
        long sequence = page.firstSequence;
        long timeNanos = 0;
        for (int position = segment.pageDataPosition(number); in.hasMore(); ) {
            Block block = new Block(pool, position);
            page.blocks.add(block);
            block.storedLength = in.getVarintAsInt();
            position += block.storedLength;
            for (int length = in.getVarintAsInt(); block.length < length; ) {
                sequence += in.getVarint();
                timeNanos += in.getVarint();
                page.add(sequence, timeNanos, in.getVarintAsInt(), in.getVarintAsInt(), in.getVarintAsInt());
            }
        }
        return page;
    }

    @Override
    void unload() {
        blocks.forEach(Block::evict);
        segment.detach(this);
        pool.give(entries);
        entries = UNLOADED;
        lastSequence = 0;
        count = 0;
    }

    private int field(int entry, int at) {
        return Bytes.getInt(entries, (entry << ENTRY_SHIFT) + at);
    }
}
