package io.millrace.store;

import io.millrace.io.ByteSink;
import it.unimi.dsi.fastutil.longs.LongArrayFIFOQueue;
import org.jspecify.annotations.Nullable;

/**
 * One stream's records in the journal, numbered from 1, and how far they are committed. While the stream is replayed,
 * and for a stream in memory, what is written goes nowhere and everything counts as committed.
 */
public final class StreamLog {
    final long streamId;
    final int salt;

    private final StreamStorage storage;
    private final JournalLane lane;
    private final ByteSink nowhere;
    /** The first message of each batch that is not yet committed. */
    private final LongArrayFIFOQueue uncommitted = new LongArrayFIFOQueue(0);

    private final Runnable onMessagesCommitted = this::onMessagesCommitted;
    private long index;
    private long lastBatch;
    private long lastBatchWithMessages;
    private boolean writing;
    private boolean asynchronous;

    StreamLog(StreamStorage storage) {
        this.storage = storage;
        this.streamId = storage.id();
        this.salt = storage.salt;
        this.lane = storage.home.lane();
        this.nowhere = storage.home.nowhere;
    }

    /** Begins a command. Its body is whatever is appended to the result before anything else is logged. */
    public ByteSink command(int type) {
        return command(type, null);
    }

    /** Begins a command that its author may {@link #continued continue}. */
    public ByteSink command(int type, @Nullable Object author) {
        if (!writing) {
            return nowhere.clear();
        }
        index++;
        lastBatch = lane.openBatch();
        return lane.beginCommand(this, type, author);
    }

    /** The body of the author's last command of that type, if nothing has been logged since. */
    public @Nullable ByteSink continued(int type, Object author) {
        return writing ? lane.continueCommand(type, author) : null;
    }

    /** Whether replies and deliveries go out without waiting for messages to be durable. */
    public void setAsynchronous(boolean asynchronous) {
        this.asynchronous = asynchronous;
    }

    public boolean isAsynchronous() {
        return asynchronous;
    }

    /** The batch of the lane that must commit before this stream's present state may be shown, or 0. */
    public long awaitedBatch() {
        return lastBatch > lane.committedBatch() ? lastBatch : 0;
    }

    /** Runs the task once all that this stream has logged is durable. */
    public void afterCommit(Runnable task) {
        if (awaitedBatch() == 0) {
            task.run();
        } else {
            lane.afterCommit(lastBatch, task);
        }
    }

    /** Messages from this sequence on must not be delivered yet. */
    public long firstUncommitted() {
        return uncommitted.isEmpty() ? Long.MAX_VALUE : uncommitted.firstLong();
    }

    void message(long sequence, byte[] record, int at, int length) {
        if (!writing) {
            return;
        }
        index++;
        lane.nextRecord(this).put(record, at, length);
        lastBatch = lane.openBatch();
        if (lastBatchWithMessages != lastBatch) {
            lastBatchWithMessages = lastBatch;
            storage.holdsMessages();
            if (!asynchronous) {
                uncommitted.enqueue(sequence);
                lane.afterCommit(lastBatch, onMessagesCommitted);
            }
        }
    }

    private void onMessagesCommitted() {
        uncommitted.dequeueLong();
        storage.machine().committed();
    }

    /** The number of the last record. */
    long index() {
        return index;
    }

    /** The stream's last sequence before the record that is being logged. */
    long lastSequence() {
        return storage.messages().lastSequence();
    }

    void resumeAfter(long lastIndex) {
        index = lastIndex;
    }

    void setWriting(boolean writing) {
        this.writing = writing;
    }
}
