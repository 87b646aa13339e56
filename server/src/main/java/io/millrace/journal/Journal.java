package io.millrace.journal;

import io.millrace.io.ByteSink;
import io.millrace.io.DiskFile;
import io.millrace.io.Encryption;
import io.millrace.io.Worker;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Group commit: one sync covers every frame that arrived during the last one, and no timer delays a lone write. Any
 * thread may call it; its state belongs to its worker, on which it also calls back.
 */
public final class Journal {
    /** Bytes to leave free at the start of an {@link Entry}'s buffer. */
    public static final int HEADER_BYTES = Frame.HEADER_BYTES;

    /** No file outgrows this: it rolls far earlier, and one frame holds one turn's reads or one atomic batch. */
    static final long MAX_FILE_BYTES = 1 << 30;

    private static final long VOUCH_DELAY_NANOS = Duration.ofMillis(20).toNanos();
    private static final long RETRY_DELAY_NANOS = Duration.ofMillis(200).toNanos();

    /** One frame to write. The journal owns the buffer until it calls {@link #committed}. */
    public interface Entry {
        ByteSink frame();

        void committed();

        /** Whether it waits for a sync whatever the sync interval. */
        default boolean insistsOnSync() {
            return false;
        }
    }

    /** What the owner of the journal must hear of. */
    public interface Listener {
        void epochBegan(long epoch);

        /** These two bracket each sync that succeeds, for timing it. */
        default void syncBegan() {}

        default void syncEnded() {}

        /** The write will be tried again. */
        void writeFailed(IOException cause);

        /** No failed write is waiting any more, so the next one may as well be tried. */
        void writeFailureIsOver();

        /** Nothing will be committed from now on. */
        void syncFailed(IOException cause);
    }

    /**
     * How to write.
     *
     * @param syncInterval zero to sync before every commit; otherwise how long a committed frame may stay unsynced
     */
    public record Settings(int fileBytes, Duration syncInterval, Encryption encryption, LongSupplier random) {}

    private final JournalFolder folder;
    private final Settings settings;
    private final Worker worker;
    private final Listener listener;
    private final Queue<Entry> queue = new ConcurrentLinkedQueue<>();
    private final AtomicBoolean drainScheduled = new AtomicBoolean();
    private final AtomicLong queuedBytes = new AtomicLong();
    private final Runnable drain = this::drain;
    private final List<Entry> written = new ArrayList<>();
    private @Nullable JournalFile file;
    private long lastEpoch;
    private int lastEnd;
    private long commits;
    private boolean settleScheduled;
    private boolean stopped;

    /** Continues after {@code lastEpoch}, whose frames ended at {@code lastEnd}. */
    public Journal(
            JournalFolder folder, long lastEpoch, int lastEnd, Settings settings, Worker worker, Listener listener) {
        this.folder = folder;
        this.lastEpoch = lastEpoch;
        this.lastEnd = lastEnd;
        this.settings = settings;
        this.worker = worker;
        this.listener = listener;
    }

    public void submit(Entry entry) {
        queuedBytes.addAndGet(entry.frame().size());
        queue.add(entry);
        if (drainScheduled.compareAndSet(false, true)) {
            worker.execute(drain);
        }
    }

    public long queuedBytes() {
        return queuedBytes.get();
    }

    /**
     * Writes what was submitted, then begins an epoch and gives its number.
     *
     * @param inNewFile whether the file must hold no remains of earlier epochs
     */
    public CompletableFuture<Long> roll(boolean inNewFile) {
        return onWorker(() -> {
            writeQueued();
            commit();
            return begin(inNewFile).epoch();
        });
    }

    /** Makes what has been committed durable, whatever the sync interval. Gives the last epoch. */
    public CompletableFuture<Long> sync() {
        return onWorker(() -> {
            if (file != null && !stopped) {
                sync(file);
            }
            return lastEpoch;
        });
    }

    /** Frees the files of earlier epochs, and keeps at most {@code spares} of them for reuse. */
    public CompletableFuture<Long> release(long firstNeededEpoch, int spares) {
        return onWorker(() -> {
            folder.release(firstNeededEpoch, spares);
            return firstNeededEpoch;
        });
    }

    /** Reads an epoch that is not yet released, as far as it has been written. */
    public CompletableFuture<Epoch> read(long epoch) {
        return onWorker(() -> Epoch.read(folder, epoch, settings.encryption()));
    }

    /** Commits and syncs what was submitted, then takes no more. Gives the last epoch. */
    public CompletableFuture<Long> close() {
        return onWorker(() -> {
            try {
                writeQueued();
                commit();
                if (!stopped) {
                    settle();
                }
            } finally {
                stopped = true;
                // Writing may have begun another file.
                if (file != null) {
                    file.close();
                }
            }
            return lastEpoch;
        });
    }

    private void drain() {
        try {
            try {
                writeQueued();
            } finally {
                commit();
            }
            // The next frame would vouch for these, but a kill may come first. This waits for no sync.
            if (file != null && !stopped && queue.isEmpty()) {
                file.vouchAtEnd();
            }
        } catch (IOException e) {
            report(e);
            if (!stopped) {
                worker.executeAfter(RETRY_DELAY_NANOS, drain);
            }
            return;
        }
        drainScheduled.set(false);
        if (!stopped && !queue.isEmpty() && drainScheduled.compareAndSet(false, true)) {
            worker.execute(drain);
        }
    }

    private void writeQueued() throws IOException {
        // Only what is here now, so that a steady inflow cannot put off the sync.
        for (long due = queuedBytes.get(); due > 0 && !stopped; ) {
            Entry entry = queue.peek();
            if (entry == null) {
                return;
            }
            JournalFile target = file == null || file.end() >= settings.fileBytes() ? begin(false) : file;
            int length = entry.frame().size();
            target.append(entry.frame().array(), length);
            written.add(queue.remove());
            queuedBytes.addAndGet(-length);
            due -= length;
        }
    }

    private void commit() throws DiskFile.SyncFailedException {
        if (written.isEmpty() || file == null || stopped) {
            return;
        }
        if (settings.syncInterval().isZero() || written.stream().anyMatch(Entry::insistsOnSync)) {
            sync(file);
        }
        written.forEach(Entry::committed);
        written.clear();
        commits++;
        settleWhenQuiet();
    }

    private void settleWhenQuiet() {
        if (settleScheduled) {
            return;
        }
        settleScheduled = true;
        long commitsBefore = commits;
        boolean alwaysSyncs = settings.syncInterval().isZero();
        worker.executeAfter(
                alwaysSyncs ? VOUCH_DELAY_NANOS : settings.syncInterval().toNanos(), () -> {
                    settleScheduled = false;
                    if (alwaysSyncs && commits != commitsBefore) {
                        settleWhenQuiet();
                    } else if (!stopped) {
                        try {
                            settle();
                        } catch (IOException e) {
                            report(e);
                        }
                    }
                });
    }

    private void settle() throws IOException {
        if (file != null) {
            sync(file);
            // After a failed write the next frame must be that same one: its keystream has been used.
            if (queue.isEmpty()) {
                file.vouch();
                sync(file);
            }
        }
    }

    private JournalFile begin(boolean inNewFile) throws IOException {
        if (stopped) {
            throw new IOException("the journal has stopped");
        }
        JournalFile previous = file;
        if (previous != null) {
            sync(previous);
            lastEnd = previous.end();
        }
        Path path = folder.vacantFile(inNewFile);
        long nonce = settings.random().getAsLong();
        DiskFile opened = folder.disk().write(path);
        JournalFile begun;
        try {
            begun = JournalFile.begin(opened, lastEpoch + 1, nonce, lastEnd, settings);
        } catch (IOException e) {
            opened.close();
            throw e;
        }
        file = begun;
        folder.claim(path, ++lastEpoch, nonce, lastEnd);
        listener.epochBegan(lastEpoch);
        if (previous != null) {
            try (previous) {
                previous.markSucceeded();
                sync(previous);
            }
        }
        return begun;
    }

    private void sync(JournalFile target) throws DiskFile.SyncFailedException {
        try {
            if (!target.isSynced()) {
                listener.syncBegan();
                target.sync();
                listener.syncEnded();
            }
        } catch (DiskFile.SyncFailedException e) {
            report(e);
            throw e;
        }
    }

    private void report(IOException failure) {
        if (stopped) {
            return;
        }
        if (failure instanceof DiskFile.SyncFailedException) {
            stopped = true;
            listener.syncFailed(failure);
        } else {
            listener.writeFailed(failure);
            // With nothing queued, no later success would say so.
            worker.executeAfter(2 * RETRY_DELAY_NANOS, () -> {
                if (queue.isEmpty()) {
                    listener.writeFailureIsOver();
                }
            });
        }
    }

    private interface Step<T> {
        T run() throws IOException;
    }

    private <T> CompletableFuture<T> onWorker(Step<T> step) {
        CompletableFuture<T> result = new CompletableFuture<>();
        worker.execute(() -> {
            try {
                result.complete(step.run());
            } catch (IOException e) {
                report(e);
                result.completeExceptionally(e);
            }
        });
        return result;
    }
}
