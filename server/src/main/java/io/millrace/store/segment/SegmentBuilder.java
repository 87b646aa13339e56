package io.millrace.store.segment;

import io.millrace.io.ByteSink;
import io.millrace.store.record.RecordSize;
import io.millrace.store.record.Records;
import org.jspecify.annotations.Nullable;

/** Fills one segment, block by block and page by page, for new messages and for compaction alike. */
public final class SegmentBuilder {
    private static final int PAGE_ENTRIES = 256;
    private static final int PAGE_BYTES = 1 << 20;
    private static final int MAX_PAGES = 1024;
    private static final int MAX_BLOCK_BYTES = 256 * 1024;
    private static final byte[] NO_BLOCK = new byte[0];

    private final SegmentIo io;
    private final Segment segment;
    /** Null for a stream in memory, whose blocks and pages simply stay loaded. */
    private final @Nullable SegmentWriter writer;

    private final int salt;
    private @Nullable IndexPage page;
    private @Nullable Block block;
    private byte[] records = NO_BLOCK;
    private int filled;
    /** A busy stream starts its next block and page at the size of the last; a quiet one holds little. */
    private int lastBlockBytes;

    private int lastPageEntries;

    SegmentBuilder(SegmentIo io, Segment segment, @Nullable SegmentWriter writer, int salt) {
        this.io = io;
        this.segment = segment;
        this.writer = writer;
        this.salt = salt;
    }

    public Segment segment() {
        return segment;
    }

    boolean isFull(int segmentBytes) {
        return segment.recordBytes >= segmentBytes || (page == null && segment.pageCount() >= MAX_PAGES);
    }

    /** Indexes a record, and returns the position in {@link #records()} where the caller must now write it. */
    public int add(long sequence, long timeNanos, int size, int subject, int backLink) {
        int length = RecordSize.length(size);
        IndexPage target = page;
        if (target == null || length > records.length - filled || !target.canHold(sequence)) {
            target = makeRoom(sequence, length);
        }
        target.add(sequence, timeNanos, size, subject, backLink);
        segment.lastSequence = sequence;
        segment.recordBytes += length;
        int at = filled;
        filled += length;
        return at;
    }

    /** For a bare segment: indexes a record that is in the bucket. */
    public void addEntry(long sequence, long timeNanos, int size, int subject, int backLink) {
        if (page != null
                && (page.count() >= PAGE_ENTRIES || page.isLargerThan(PAGE_BYTES) || !page.canHold(sequence))) {
            closePage();
        }
        IndexPage target = page != null ? page : openPage(sequence);
        target.addBare(sequence, timeNanos, size, subject, backLink);
        segment.lastSequence = sequence;
        segment.recordBytes += RecordSize.length(size);
    }

    public byte[] records() {
        return records;
    }

    private IndexPage makeRoom(long sequence, int length) {
        int blockLimit = (int) Math.max(Block.TARGET_BYTES, Math.min(MAX_BLOCK_BYTES, Long.highestOneBit(length) * 8));
        if (page != null && !page.canHold(sequence)) {
            closePage();
        } else if (page != null && (block == null || filled + length > blockLimit)) {
            closeBlock();
            int pageBytes = segment.dataLength - segment.pageDataPosition(page.number);
            if (page.count() >= PAGE_ENTRIES || pageBytes >= PAGE_BYTES) {
                closePage();
            }
        }
        IndexPage target = page != null ? page : openPage(sequence);
        if (block == null) {
            block = new Block(io.pool, segment.dataLength);
            target.blocks.add(block);
            records = io.pool.take(Math.max(length, Math.min(lastBlockBytes, blockLimit)));
        } else {
            records = io.pool.exchange(records, filled, filled + length);
        }
        block.records = records;
        return target;
    }

    private IndexPage openPage(long sequence) {
        int number = segment.addPage(sequence, segment.dataLength, segment.indexLength);
        IndexPage opened = new IndexPage(io.pool, segment, number, lastPageEntries);
        segment.attach(opened);
        segment.keepWarm(number, Integer.MAX_VALUE);
        page = opened;
        return opened;
    }

    void closeBlock() {
        Block closed = block;
        if (closed == null) {
            return;
        }
        if (filled < records.length / 2) {
            records = closed.records = io.pool.exchange(records, filled, filled);
        }
        byte[] stored = segment.packed ? PackedBlocks.pack(io.pool, records, filled, salt) : records;
        closed.storedLength = segment.packed ? Records.length(stored, 0) : filled;
        segment.dataLength += closed.storedLength;
        if (writer != null) {
            writer.write(segment, closed, stored);
        }
        lastBlockBytes = filled;
        block = null;
        records = NO_BLOCK;
        filled = 0;
    }

    /** Ends the open page, so that everything added so far is on its way to the files. */
    public void closePage() {
        closeBlock();
        IndexPage closed = page;
        if (closed == null) {
            return;
        }
        if (writer != null) {
            ByteSink encoded = new ByteSink(closed.count() * 12 + 64);
            int at = Records.open(encoded);
            closed.encode(encoded);
            Records.seal(encoded, at, Records.INDEX_PAGE, SegmentFolder.pageSalt(segment, closed.number));
            writer.write(closed, encoded);
            segment.indexLength += encoded.size();
        }
        lastPageEntries = closed.count();
        page = null;
    }
}
