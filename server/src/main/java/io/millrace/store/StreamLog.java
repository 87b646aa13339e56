package io.millrace.store;

import io.millrace.io.ByteSink;
import io.millrace.store.segment.SegmentBuilder;
import it.unimi.dsi.fastutil.longs.LongArrayFIFOQueue;
import org.jspecify.annotations.Nullable;

/**
 * Where one stream's changes are written, and how far they are committed. They go to the journal, numbered from 1, or
 * while the stream leads its replicas, to their log. While it is replayed or follows, and for a lone stream in memory,
 * what is written goes nowhere and everything counts as committed.
 */
public final class StreamLog {
    /** The replicas' log, as their leader writes to it. */
    public interface Replication {
        JournalLane lane();

        /** Whether a majority has answered so lately that no other leader can have been elected. */
        boolean isUnchallenged();

        /** Whether no other leader can have begun to serve, not even one whose election nobody waited for. */
        boolean isUnrivalled();

        /** Whether so much is uncommitted that senders should wait. Any thread may ask. */
        boolean isCongested();
    }

    final long streamId;
    final int salt;

    private final StreamStorage storage;
    private final JournalLane journal;
    private final ByteSink nowhere;
    /** The first message of each batch that is not yet committed. */
    private final LongArrayFIFOQueue uncommitted = new LongArrayFIFOQueue(0);

    private final Runnable onMessagesCommitted = this::onMessagesCommitted;

    private JournalLane lane;
    private volatile @Nullable Replication replication;
    private long index;
    private long lastBatch;
    private long lastBatchWithMessages;
    private boolean journaling;
    private boolean writing;
    private boolean asynchronous;

    StreamLog(StreamStorage storage) {
        this.storage = storage;
        this.streamId = storage.id();
        this.salt = storage.salt;
        this.journal = storage.home.lane();
        this.lane = journal;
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
        count();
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
        return asynchronous && replication == null;
    }

    /** Whose batches {@link #awaitedBatch} counts. */
    public JournalLane lane() {
        return lane;
    }

    /**
     * The batch of the lane that must commit before this stream's present state may be shown, or 0. A leader always
     * waits for one, since only a majority's answer proves that it still leads and that its state is the latest.
     */
    public long awaitedBatch() {
        return replication != null ? lane.openBatch() : uncommittedBatch();
    }

    /** As {@link #awaitedBatch}, for a reader who accepts a state that is out of date. */
    public long uncommittedBatch() {
        return lastBatch > lane.committedBatch() ? lastBatch : 0;
    }

    /** Runs the task once all that this stream has logged is durable. A leader that is deposed first never does. */
    public void afterCommit(Runnable task) {
        long batch = awaitedBatch();
        if (batch == 0) {
            task.run();
        } else {
            lane.afterCommit(batch, task);
        }
    }

    /** Messages from this sequence on must not be delivered yet. */
    public long firstUncommitted() {
        return uncommitted.isEmpty() ? Long.MAX_VALUE : uncommitted.firstLong();
    }

    boolean isLeading() {
        return replication != null;
    }

    /** False for a leader that may have been replaced, and so may not know of the latest acks. */
    public boolean mayDeliver() {
        Replication leading = replication;
        return leading == null || leading.isUnchallenged();
    }

    /** As {@link #mayDeliver}, but it holds however links have closed, and is seldom true of an idle leader. */
    public boolean isUnrivalled() {
        Replication leading = replication;
        return leading == null || leading.isUnrivalled();
    }

    /** Sends a replica's changes to its group from now on or, given null, nowhere. */
    public void replicateTo(@Nullable Replication next) {
        replication = next;
        lane = next == null ? journal : next.lane();
        lastBatch = lastBatchWithMessages = 0;
        uncommitted.clear();
        chooseTarget();
    }

    boolean isCongested() {
        Replication leading = replication;
        return leading != null && leading.isCongested();
    }

    /** Logs the record that has just been written there in the builder's open block. */
    void message(long sequence, SegmentBuilder tail, int at, int length) {
        if (!writing) {
            return;
        }
        count();
        ByteSink frame = lane.nextRecord(this);
        if (replication == null) {
            storage.home.bypass.offer(storage, tail.segment(), tail.segment().dataLength() + at, frame.size(), length);
        }
        frame.put(tail.records(), at, length);
        if (lastBatchWithMessages != lastBatch) {
            lastBatchWithMessages = lastBatch;
            if (replication == null) {
                storage.holdsMessages();
            }
            if (!isAsynchronous()) {
                uncommitted.enqueue(sequence);
                lane.afterCommit(lastBatch, onMessagesCommitted);
            }
        }
    }

    private void count() {
        index += lane == journal ? 1 : 0;
        lastBatch = lane.openBatch();
    }

    private void onMessagesCommitted() {
        // The stream may have become a replica since.
        if (!uncommitted.isEmpty()) {
            uncommitted.dequeueLong();
            storage.machine().committed();
        }
    }

    /** Begins a command that concerns only this server's copy, and so goes to the journal whoever leads. */
    ByteSink local(int type) {
        if (!journaling) {
            return nowhere.clear();
        }
        index++;
        return journal.beginCommand(this, type, null);
    }

    /** The journal's batch that holds the {@link #local} command just written, or 0 if none does. */
    long localBatch() {
        return journaling ? journal.openBatch() : 0;
    }

    /** The number of the last record in the journal. */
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

    void setJournaling(boolean journaling) {
        this.journaling = journaling;
        chooseTarget();
    }

    void chooseTarget() {
        writing = replication != null || (journaling && !storage.isReplicated());
    }
}
