package io.millrace.store.segment;

import io.millrace.io.ByteSource;
import io.millrace.io.Disk;
import io.millrace.io.DiskFile;
import io.millrace.store.index.SubjectTable;
import io.millrace.store.record.RecordSize;
import io.millrace.store.record.RecordView;
import io.millrace.store.record.Records;
import java.io.IOException;
import java.util.Arrays;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Loads one stream's pages and records from its files, and hands out nothing that fails its checksum. */
public final class SegmentReader {
    /** A block that single records keep being read from has earned a place in a full cache. */
    private static final int MISSES_TO_CACHE = 16;

    private static final int SECTOR_BYTES = 4096;

    /** The records that bare segments stand for. */
    public interface TieredRecords {
        /** Visits the intact live messages from one sequence up to another, and waits for the bucket if it must. */
        void forEach(long from, long limit, Consumer<RecordView> visitor);
    }

    private final SegmentIo io;
    private final TieredRecords tiered;
    private final SegmentFolder folder;
    private final SubjectTable subjects;
    private final Consumer<IndexPage> onRebuilt;
    private final int salt;
    private @Nullable Block lastBlock;
    private int lastEntry;
    private boolean isLastBlockSpent;

    /** {@code onRebuilt} hears of each page that had to be made from the records, and may lack some entries. */
    public SegmentReader(
            SegmentIo io,
            SegmentFolder folder,
            SubjectTable subjects,
            TieredRecords tiered,
            Consumer<IndexPage> onRebuilt) {
        this.tiered = tiered;
        this.io = io;
        this.folder = folder;
        this.subjects = subjects;
        this.onRebuilt = onRebuilt;
        this.salt = folder.salt();
    }

    IndexPage load(Segment segment, int number) {
        IndexPage stored = segment.isIndexDistrusted() ? null : readPage(segment, number);
        IndexPage page = stored != null
                ? stored
                : segment.bare ? rebuildBarePage(segment, number) : rebuildPage(segment, number);
        segment.attach(page);
        io.pages.add(page, page.heldBytes());
        if (stored == null) {
            onRebuilt.accept(page);
            segment.markForRewrite();
        }
        return page;
    }

    private @Nullable IndexPage readPage(Segment segment, int number) {
        int position = segment.pageIndexPosition(number);
        int length = segment.pageIndexPosition(number + 1) - position;
        byte[] encoded = io.pool.take(length);
        int read = read(segment, true, position, encoded, length);
        IndexPage page = null;
        if (Records.isIntact(encoded, 0, read, Records.INDEX_PAGE, SegmentFolder.pageSalt(segment, number))) {
            ByteSource body = new ByteSource(encoded, Records.HEADER_BYTES, length - Records.HEADER_BYTES);
            page = IndexPage.decode(io.pool, segment, number, body);
        }
        io.pool.give(encoded);
        return page;
    }

    /** Any thread may ask, of a segment that is sealed and written. */
    public static boolean hasIntactIndex(Disk disk, SegmentFolder folder, Segment segment) {
        try (DiskFile file = disk.read(folder.file(segment, true))) {
            byte[] index = file.readAll();
            for (int page = 0; page < segment.pageCount(); page++) {
                int salt = SegmentFolder.pageSalt(segment, page);
                if (!Records.isIntact(index, segment.pageIndexPosition(page), index.length, Records.INDEX_PAGE, salt)) {
                    return false;
                }
            }
            return true;
        } catch (IOException e) {
            return false;
        }
    }

    private IndexPage rebuildBarePage(Segment segment, int number) {
        IndexPage page = new IndexPage(io.pool, segment, number, 0);
        tiered.forEach(page.firstSequence(), page.sequenceLimit(), record -> {
            int subject = subjects.find(record.subject());
            page.addBare(record.sequence(), record.timeNanos(), record.size(), subject, IndexPage.UNKNOWN_BACK_LINK);
        });
        return page;
    }

    private IndexPage rebuildPage(Segment segment, int number) {
        int position = segment.pageDataPosition(number);
        byte[] content = new byte[segment.pageDataPosition(number + 1) - position];
        int length = read(segment, false, position, content, content.length);
        IndexPage page = new IndexPage(io.pool, segment, number, 0);
        SegmentScan.forEach(content, length, salt, (record, blockAt, storedLength) -> {
            long sequence = record.sequence();
            long least = page.count() == 0 ? page.firstSequence() : page.sequence(page.count() - 1) + 1;
            if (sequence < least || sequence >= page.sequenceLimit()) {
                return;
            }
            Block block = page.blocks.isEmpty() ? null : page.blocks.get(page.blocks.size() - 1);
            int at = position + blockAt;
            if (block != null
                    && !segment.packed
                    && block.position + block.storedLength == at
                    && block.length < Block.TARGET_BYTES) {
                block.storedLength += storedLength;
            } else if (block == null || block.position != at) {
                block = new Block(io.pool, at);
                block.storedLength = storedLength;
                page.blocks.add(block);
            }
            int subject = subjects.find(record.subject());
            page.add(sequence, record.timeNanos(), record.size(), subject, IndexPage.UNKNOWN_BACK_LINK);
        });
        return page;
    }

    /** Visits the intact messages that the segment's data file holds now, whatever the index says. */
    public void scan(Segment segment, SegmentScan.Visitor visitor) {
        io.closeFiles(segment);
        byte[] content = new byte[segment.dataLength];
        SegmentScan.forEach(content, read(segment, false, 0, content, content.length), salt, visitor);
    }

    /** Points {@code view} at the entry's record, or returns false if the record is damaged or gone. */
    public boolean read(IndexPage page, int entry, RecordView view) {
        Block block = page.block(entry);
        boolean inOrder = (block.equals(lastBlock) && entry == lastEntry + 1) || page.offsetInBlock(entry) == 0;
        if (lastBlock != null && isLastBlockSpent && lastBlock.fleeting && !block.equals(lastBlock)) {
            // The next block then takes over its array, which is still in the processor's cache.
            lastBlock.evict();
        }
        int length = RecordSize.length(page.size(entry));
        lastBlock = block;
        lastEntry = entry;
        isLastBlockSpent = page.offsetInBlock(entry) + length == block.length;
        if (block.records == null && !loadIfWorthIt(page.segment, block, inOrder)) {
            byte[] record = io.recordBuffer(length);
            int read = read(page.segment, false, block.position + page.offsetInBlock(entry), record, length);
            return serveChecked(record, 0, read, page.sequence(entry), view);
        }
        byte[] records = block.records;
        if (records == null) {
            return false;
        }
        block.touch();
        int at = page.offsetInBlock(entry);
        if (block.fromDisk) {
            return serveChecked(records, at, at + length, page.sequence(entry), view);
        }
        view.wrap(records, at);
        return true;
    }

    private boolean serveChecked(byte[] array, int at, int end, long sequence, RecordView view) {
        if (!Records.isIntact(array, at, end, Records.MESSAGE, salt) || RecordView.sequenceAt(array, at) != sequence) {
            return false;
        }
        view.wrap(array, at);
        return true;
    }

    /** Returns false if the one record should be read by itself. A damaged packed block is left unloaded. */
    private boolean loadIfWorthIt(Segment segment, Block block, boolean inOrder) {
        boolean hot = !inOrder && (io.hotBlocks.hasRoom() || ++block.misses >= MISSES_TO_CACHE);
        if (!hot && !inOrder && !segment.packed) {
            return false;
        }
        byte[] stored = io.pool.take(block.storedLength);
        int read = read(segment, false, block.position, stored, block.storedLength);
        byte[] records = stored;
        if (segment.packed) {
            boolean intact = Records.isIntact(stored, 0, read, Records.PACKED, salt);
            records = intact ? PackedBlocks.unpack(stored, 0, io.pool.take(PackedBlocks.plainLength(stored, 0))) : null;
            io.pool.give(stored);
        } else {
            Arrays.fill(stored, read, block.storedLength, (byte) 0);
        }
        if (records != null) {
            block.records = records;
            block.fromDisk = true;
            block.fleeting = !hot && !segment.packed;
            (hot ? io.hotBlocks : io.passingBlocks).add(block, records.length);
        }
        return true;
    }

    private int read(Segment segment, boolean isIndex, int position, byte[] into, int length) {
        SegmentIo.OpenFile open = io.open(folder, segment, isIndex);
        if (open == null) {
            return 0;
        }
        int read = readAroundBadSectors(open.file(), position, into, length);
        open.keystream().apply(position, into, 0, read);
        return read;
    }

    /** Returns how many bytes the file had. Sectors that cannot be read come back as zeros, which fail checksums. */
    public static int readAroundBadSectors(DiskFile file, int position, byte[] into, int length) {
        try {
            return file.read(position, into, 0, length);
        } catch (IOException badSector) {
            return readBySector(file, position, into, length);
        }
    }

    private static int readBySector(DiskFile file, int position, byte[] into, int length) {
        Arrays.fill(into, 0, length, (byte) 0);
        for (int done = 0; done < length; ) {
            int count = Math.min(length - done, SECTOR_BYTES - (position + done) % SECTOR_BYTES);
            try {
                file.read(position + done, into, done, count);
            } catch (IOException badSector) {
                // The records that it held are reported as lost.
            }
            done += count;
        }
        return length;
    }
}
