package io.millrace.store;

import io.millrace.io.Disk;
import io.millrace.io.DiskFile;
import io.millrace.io.Worker;
import java.io.IOException;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a full disk from wedging the store. New messages are refused while a margin is still free, which is left for
 * acks, deletes, checkpoints and compaction. If another program takes the margin, a reserve file is given up.
 *
 * <p>Any thread may call it; its state belongs to the worker that watches the disk.
 */
final class SpaceGuard {
    private static final Logger LOG = LoggerFactory.getLogger(SpaceGuard.class);
    private static final String FULL = "the disk of the store is full";
    private static final long MAX_MARGIN_BYTES = 96 << 20;
    private static final long MAX_RESERVE_BYTES = 24 << 20;
    private static final long MAX_BYTES_BETWEEN_LOOKS = 1 << 20;
    private static final long WATCH_NANOS = Duration.ofMillis(250).toNanos();

    private final StoreLayout layout;
    private final Disk disk;
    private final Worker watcher;
    private final Worker syncer;
    private final long marginBytes;
    private final long reserveBytes;
    private final LongSupplier unwrittenBytes;
    private final AtomicLong bytesSinceLook = new AtomicLong();
    /** How much may be logged before the next look, so that half the margin stays. */
    private volatile long allowance;

    private volatile boolean overdrawn;
    private volatile Runnable onFull = () -> {};
    private volatile boolean full;
    private volatile boolean watching;
    private volatile boolean closed;
    private volatile @Nullable String journalTrouble;
    private volatile @Nullable String fatalTrouble;
    private boolean reserveHeld;
    private String lastTrouble = "";

    /** {@code unwrittenBytes} says how much is on its way to the disk. */
    SpaceGuard(StoreLayout layout, Worker watcher, Worker syncer, LongSupplier unwrittenBytes) {
        this.unwrittenBytes = unwrittenBytes;
        this.layout = layout;
        this.disk = layout.disk();
        this.watcher = watcher;
        this.syncer = syncer;
        long total = disk.totalBytes(layout.root());
        this.marginBytes = marginOf(total);
        this.reserveBytes = Math.min(MAX_RESERVE_BYTES, total / 16);
        long free = disk.freeBytes(layout.root());
        this.full = free < marginBytes;
        this.allowance = allowanceFor(free);
    }

    /** With less free space than this, a volume of that size counts as full. */
    static long marginOf(long totalBytes) {
        return Math.min(MAX_MARGIN_BYTES, totalBytes / 4);
    }

    /** Begins to watch, if the disk is full already; the task runs each time it becomes full. */
    void start(Runnable onFull) {
        this.onFull = onFull;
        if (full) {
            LOG.warn("The disk of {} is full: publishes are refused until there is room", layout.root());
            watcher.execute(this::look);
        }
    }

    void close() {
        closed = true;
    }

    /** Compaction and erasure copy a segment, which has to fit into the margin of a small volume. */
    int largestSegmentBytes() {
        return (int) (marginBytes / 4);
    }

    boolean hasAmpleRoomFor(long bytes) {
        return bytes <= allowance;
    }

    long marginBytes() {
        return marginBytes;
    }

    boolean isFull() {
        return full;
    }

    /** Why no new message can be stored, if none can. */
    @Nullable
    String refusal() {
        String fatal = fatalTrouble;
        return fatal != null ? fatal : full || overdrawn ? FULL : journalTrouble;
    }

    /** Why nothing will be committed any more, if a sync has failed. */
    @Nullable
    String fatalTrouble() {
        return fatalTrouble;
    }

    void willWrite(int bytes) {
        long logged = bytesSinceLook.addAndGet(bytes);
        long interval = Math.min(MAX_BYTES_BETWEEN_LOOKS, marginBytes / 16);
        // The watcher may be slow, and publishers must not outrun it.
        if (logged > allowance) {
            overdrawn = true;
        }
        if (logged >= interval && logged - bytes < interval) {
            watcher.execute(this::look);
        }
        watch();
    }

    void journalWorks() {
        if (journalTrouble != null) {
            journalTrouble = null;
        }
    }

    void journalFailed(IOException cause) {
        journalTrouble = "cannot write to the store: " + Blocking.describe(cause);
        failed(cause);
    }

    void failed(Throwable cause) {
        String trouble = Blocking.describe(cause);
        if (cause instanceof DiskFile.SyncFailedException && fatalTrouble == null) {
            fatalTrouble = "the store has stopped: " + trouble;
            LOG.error("The store takes no more writes, since a sync failed: {}. Check the disk and restart.", trouble);
        }
        watcher.execute(() -> {
            look();
            if (!trouble.equals(lastTrouble) && !full) {
                LOG.error("Cannot write to the store in {}, and will keep trying: {}", layout.root(), trouble);
            }
            lastTrouble = trouble;
        });
    }

    private void watch() {
        if (!watching) {
            watching = true;
            watcher.executeAfter(WATCH_NANOS, () -> {
                watching = false;
                look();
            });
        }
    }

    private void look() {
        if (closed) {
            return;
        }
        bytesSinceLook.set(0);
        long promised = unwrittenBytes.getAsLong();
        long free = disk.freeBytes(layout.root());
        boolean wasFull = full;
        // Resuming needs more room than stopping leaves, so that it does not flap.
        full = free - promised < (wasFull ? marginBytes + marginBytes / 8 : marginBytes);
        allowance = allowanceFor(free - promised);
        overdrawn = false;
        if (full && !wasFull) {
            LOG.warn("The disk of {} is full: publishes are refused until there is room", layout.root());
            onFull.run();
        } else if (wasFull && !full) {
            LOG.info("The disk of {} has room again", layout.root());
        }
        if (full) {
            watch();
        }
        if (free < reserveBytes / 2) {
            reserveHeld = false;
            syncer.execute(this::releaseReserve);
        } else if (!reserveHeld && !disk.isScratch() && free > marginBytes + 2 * reserveBytes) {
            reserveHeld = true;
            syncer.execute(this::holdReserve);
        }
    }

    private long allowanceFor(long freeBytes) {
        // A logged byte is written to the journal and to a segment, and brings zeros, an index and checkpoints with it.
        return (freeBytes - marginBytes / 2) / 4;
    }

    private void holdReserve() {
        try (DiskFile file = disk.write(layout.reserve())) {
            // Not zeros, which some file systems would not store.
            byte[] filler = new byte[(int) Math.min(reserveBytes, 256 * 1024)];
            new SplittableRandom(0).nextBytes(filler);
            for (long size = file.size(); size < reserveBytes && !closed; size += filler.length) {
                file.write(size, filler, 0, filler.length);
            }
        } catch (IOException e) {
            LOG.debug("Cannot write {}: {}", layout.reserve(), Blocking.describe(e));
        }
    }

    void releaseReserve() {
        try {
            disk.delete(layout.reserve());
        } catch (IOException e) {
            LOG.debug("Cannot delete {}: {}", layout.reserve(), Blocking.describe(e));
        }
    }
}
