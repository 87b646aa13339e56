package io.millrace.store.segment;

import io.millrace.io.ByteSink;
import io.millrace.io.DiskFile;
import io.millrace.io.Encryption;
import io.millrace.io.Slice;
import io.millrace.io.Timer;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Writes one stream's closed blocks and pages behind the journal, without syncing. Until written they stay in memory
 * and are served from there, so a full disk loses nothing: the write is tried again.
 */
public final class SegmentWriter {
    private static final long RETRY_DELAY_NANOS = Duration.ofMillis(500).toNanos();
    /** With this much waiting on the shard, streams stop gathering blocks into larger writes. */
    private static final long CROWDED_BYTES = 4 << 20;

    /** This much gathers only when the writer falls behind, and finding cache pages for it is what slows it down. */
    private static final long BULK_BYTES = 1 << 20;

    private final SegmentIo io;
    private final SegmentFolder folder;
    private final Timer retry;
    private List<Write> queued = new ArrayList<>();
    private long queuedBytes;
    private boolean flooded;
    private @Nullable CompletableFuture<Void> whenQueuedAreWritten;
    private @Nullable CompletableFuture<Void> inFlight;
    private @Nullable IOException failure;

    private record Write(
            Segment segment,
            boolean isIndex,
            int position,
            Slice bytes,
            @Nullable Block block,
            @Nullable IndexPage page) {}

    public SegmentWriter(SegmentIo io, SegmentFolder folder) {
        this.io = io;
        this.folder = folder;
        this.retry = io.shard.newTimer(this::start);
    }

    void write(Segment segment, Block block, byte[] stored) {
        enqueue(new Write(
                segment, false, block.position, new Slice().wrap(stored, 0, block.storedLength), block, null));
    }

    void write(IndexPage page, ByteSink encoded) {
        Slice bytes = encoded.viewIn(new Slice());
        enqueue(new Write(page.segment, true, page.segment.indexLength, bytes, null, page));
    }

    /** Completes, on the shard, when everything closed so far is in its file, or one attempt has failed. */
    public CompletableFuture<Void> flush() {
        if (queued.isEmpty()) {
            return inFlight != null ? inFlight : CompletableFuture.completedFuture(null);
        }
        if (whenQueuedAreWritten == null) {
            whenQueuedAreWritten = new CompletableFuture<>();
        }
        CompletableFuture<Void> result = whenQueuedAreWritten;
        start();
        return result;
    }

    /** During a flood, blocks wait for the next {@link #flush}, which is never far off, and bypass the cache. */
    public void setFlooded(boolean flooded) {
        this.flooded = flooded;
        if (isDue()) {
            start();
        }
    }

    /** Drops what is queued for discarded segments, which no checkpoint under way may still name. */
    public void dropDiscarded() {
        for (Write write : queued) {
            if (write.segment.isDiscarded()) {
                account(-write.bytes.length());
                queuedBytes -= write.bytes.length();
            }
        }
        queued.removeIf(write -> write.segment.isDiscarded());
    }

    /** Why the last write failed, unless one has succeeded since. */
    public @Nullable IOException failure() {
        return queued.isEmpty() && inFlight == null ? null : failure;
    }

    /** Whether so much waits that optional work, such as compaction, should let the disk catch up. */
    public boolean isBehind() {
        return retry.isRunning() || queuedBytes > CROWDED_BYTES;
    }

    private void enqueue(Write write) {
        queued.add(write);
        account(write.bytes.length());
        queuedBytes += write.bytes.length();
        if (isDue()) {
            start();
        }
    }

    private boolean isDue() {
        return !retry.isRunning()
                && ((!flooded && queuedBytes >= io.maxUnwrittenPerStream)
                        || io.unwrittenBytes > CROWDED_BYTES
                        || whenQueuedAreWritten != null);
    }

    private void start() {
        if (inFlight != null || (queued.isEmpty() && whenQueuedAreWritten == null)) {
            return;
        }
        retry.stop();
        List<Write> batch = queued;
        CompletableFuture<Void> done = whenQueuedAreWritten != null ? whenQueuedAreWritten : new CompletableFuture<>();
        inFlight = done;
        boolean inBulk = flooded || queuedBytes >= BULK_BYTES;
        queued = new ArrayList<>();
        queuedBytes = 0;
        whenQueuedAreWritten = null;
        io.shared.writer.execute(() -> {
            try {
                writeAll(batch, false, inBulk);
                writeAll(batch, true, false);
                io.shard.execute(() -> succeeded(batch, done, inBulk));
            } catch (IOException | RuntimeException e) {
                IOException cause = e instanceof IOException known ? known : new IOException(e);
                io.shared.onWriteFailure.accept(cause);
                io.shard.execute(() -> failed(batch, done, cause));
            }
        });
    }

    private void succeeded(List<Write> batch, CompletableFuture<Void> done, boolean inBulk) {
        inFlight = null;
        failure = null;
        for (Write write : batch) {
            account(-write.bytes.length());
            if (write.block != null && write.block.records != null) {
                if (write.segment.packed) {
                    io.pool.give(write.bytes.array());
                }
                cache(io.passingBlocks, write.block, write.block.records.length, write.segment);
            } else if (write.page != null) {
                write.segment.keepWarm(write.page.number, inBulk ? 0 : Warmer.warmUntil(io.shard));
                cache(io.pages, write.page, write.page.heldBytes(), write.segment);
            }
        }
        done.complete(null);
        if (isDue()) {
            start();
        }
    }

    private static void cache(Cache cache, Cache.Entry entry, int bytes, Segment segment) {
        if (segment.isDiscarded()) {
            entry.unload();
        } else {
            cache.add(entry, bytes);
        }
    }

    private void failed(List<Write> batch, CompletableFuture<Void> done, IOException cause) {
        inFlight = null;
        failure = cause;
        batch.forEach(write -> queuedBytes += write.bytes.length());
        queued.addAll(0, batch);
        retry.restart(RETRY_DELAY_NANOS);
        CompletableFuture<Void> later = whenQueuedAreWritten;
        whenQueuedAreWritten = null;
        done.completeExceptionally(cause);
        if (later != null) {
            later.completeExceptionally(cause);
        }
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // only this shard writes it
    private void account(int bytes) {
        io.unwrittenBytes += bytes;
    }

    /** Runs on the worker. Neighbouring writes to one file are gathered into few system calls. */
    private void writeAll(List<Write> writes, boolean indexes, boolean inBulk) throws IOException {
        List<Write> run = new ArrayList<>();
        for (Write write : writes) {
            if (write.isIndex == indexes) {
                if (!run.isEmpty() && run.get(0).segment.id != write.segment.id) {
                    writeRun(run, inBulk);
                    run.clear();
                }
                run.add(write);
            }
        }
        if (!run.isEmpty()) {
            writeRun(run, inBulk);
        }
    }

    private void writeRun(List<Write> run, boolean inBulk) throws IOException {
        Write first = run.get(0);
        if (first.position == 0) {
            io.shared.disk.createFolders(folder.path());
        }
        Encryption.Keystream keystream = first.isIndex ? Encryption.PLAIN : folder.keystream(first.segment.id);
        byte[] buffer = io.shared.writerBuffer;
        long position = first.position;
        try (DiskFile file = io.shared.disk.write(folder.file(first.segment, first.isIndex));
                DiskFile.Appender out = inBulk ? file.appendUncachedAt(position) : file.appendAt(position)) {
            int filled = 0;
            for (int i = 0; i < run.size(); i++) {
                Slice bytes = run.get(i).bytes;
                for (int copied = 0; copied < bytes.length(); ) {
                    int count = Math.min(bytes.length() - copied, buffer.length - filled);
                    System.arraycopy(bytes.array(), copied, buffer, filled, count);
                    copied += count;
                    filled += count;
                    if (filled == buffer.length || (i == run.size() - 1 && copied == bytes.length())) {
                        keystream.apply(position, buffer, 0, filled);
                        out.append(buffer, 0, filled);
                        position += filled;
                        filled = 0;
                    }
                }
            }
        }
    }
}
