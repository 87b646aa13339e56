package io.millrace.store.segment;

import io.millrace.io.DiskFile;
import io.millrace.io.Shard;
import java.io.IOException;
import java.nio.file.Path;

/**
 * Keeps cold reads off the shard. A page that has not been written or used for a minute is first read by a worker, so
 * that the shard's own read finds it in the operating system's cache.
 */
public final class Warmer {
    /** In ticks of about four seconds. */
    private static final int WARM_TICKS = 14;

    private static final int READ_AHEAD_BYTES = 4 << 20;

    private final SegmentIo io;
    private final SegmentFolder folder;
    private long warmedUpTo;

    public Warmer(SegmentIo io, SegmentFolder folder) {
        this.io = io;
        this.folder = folder;
    }

    static int warmUntil(Shard shard) {
        return (int) (shard.now() >>> 32) + WARM_TICKS;
    }

    /** Whether reading the page will not wait for the disk. Asking counts as a use. */
    public boolean isWarm(Segment segment, int page) {
        int until = warmUntil(io.shard);
        if (segment.warmUntil(page) < until - WARM_TICKS) {
            return false;
        }
        segment.keepWarm(page, Math.max(until, segment.warmUntil(page)));
        return true;
    }

    /** The same for one message of a loaded page, whose record may be in memory too. */
    public boolean isWarm(IndexPage page, long sequence) {
        return isWarm(page.segment, page.number) || page.hasRecord(sequence);
    }

    /** Reads the page, and those after it if the reader is going through them in order, then runs {@code then}. */
    @SuppressWarnings("NonAtomicVolatileUpdate") // only this shard writes it
    public void warm(Segment segment, int page, Runnable then) {
        int readAhead = segment.pageFirstSequence(page) == warmedUpTo ? READ_AHEAD_BYTES : 0;
        int after = page + 1;
        while (after < segment.pageCount()
                && segment.pageDataPosition(after) - segment.pageDataPosition(page) < readAhead) {
            after++;
        }
        int limit = after;
        warmedUpTo = segment.pageSequenceLimit(limit - 1);
        Extent index = new Extent(
                folder.file(segment, true), segment.pageIndexPosition(page), segment.pageIndexPosition(limit));
        Extent data = new Extent(
                folder.file(segment, false), segment.pageDataPosition(page), segment.pageDataPosition(limit));
        io.coldReads++;
        io.shared.reader.execute(() -> {
            touch(index);
            touch(data);
            io.shard.execute(() -> {
                io.coldReads--;
                for (int warmed = page; warmed < limit; warmed++) {
                    segment.keepWarm(warmed, Math.max(warmUntil(io.shard), segment.warmUntil(warmed)));
                }
                then.run();
            });
        });
    }

    private record Extent(Path file, int from, int to) {}

    private void touch(Extent extent) {
        byte[] buffer = io.shared.readerBuffer;
        try (DiskFile file = io.shared.disk.read(extent.file)) {
            for (long at = extent.from; at < extent.to; at += buffer.length) {
                file.read(at, buffer, 0, (int) Math.min(buffer.length, extent.to - at));
            }
        } catch (IOException e) {
            // The shard's own read meets the same failure, and knows what it means.
        }
    }
}
