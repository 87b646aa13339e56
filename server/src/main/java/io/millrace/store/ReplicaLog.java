package io.millrace.store;

import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import io.millrace.io.Slice;
import io.millrace.store.LogTail.Entry;
import io.millrace.store.LogTail.Position;
import io.millrace.store.record.RecordView;
import io.millrace.store.record.Records;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * What a stream in a cluster keeps beside its content: which of the cluster's streams it is and, for a replica, its
 * vote and its group's log. An entry holds the records that the leader logged, and is applied by replaying them. The
 * leader's content is ahead of the commit; a checkpoint is written only once it no longer is.
 */
public final class ReplicaLog {
    private static final long RETRY_NANOS = 1_000_000_000;

    /** How the content stands to the log. The order is part of the storage format. */
    public enum Condition {
        /** It has no replicas, and logs to the journal like a stream outside a cluster. */
        ALONE,
        /** It is what the entries up to the applied one lead to. */
        WHOLE,
        /** It is damaged or incomplete, and has to be brought in line with another replica. */
        HOLLOW
    }

    /** Whoever runs the replica. It may be called in the middle of a change to the stream. */
    public interface Listener {
        /** All that has been logged must become entries now. */
        void flush();

        void becameHollow();

        void fenced();
    }

    private final LogTail tail;
    private final RecordView record = new RecordView();

    private final StreamStorage storage;
    private @Nullable Listener listener;
    private long group;
    private long generation;
    private Condition condition = Condition.ALONE;
    private Slice vote = new Slice();
    private long committed;
    private long applied;
    private int appliedTerm;
    /** In hollow content, the messages up to here are known to be the group's. */
    private long trustedThrough;

    /** How many messages have been erased. One that has missed an erasure cannot tell which message it was. */
    private long erasures;

    private long lastBatch;
    private long voteBatch;
    private boolean hasGap;
    private boolean awaitsCheckpoint;
    private long awaitedIndex;
    private @Nullable CompletableFuture<Void> awaitedCommit;

    ReplicaLog(StreamStorage storage) {
        this.storage = storage;
        this.tail = new LogTail(storage.home.tails);
    }

    /** The stream's id in the cluster. */
    public long group() {
        return group;
    }

    /** How many times the group has been formed anew. */
    public long generation() {
        return generation;
    }

    public Condition condition() {
        return condition;
    }

    /** What consensus has promised. It is empty if that has been lost. */
    public Slice vote() {
        return vote;
    }

    public LogTail tail() {
        return tail;
    }

    public long committed() {
        return committed;
    }

    public long applied() {
        return applied;
    }

    public void setListener(@Nullable Listener next) {
        listener = next;
    }

    /**
     * Sets all of it anew, with the content as it is standing for that position. That is durable with the journal if
     * the content is new or stays alone, and otherwise with the next checkpoint.
     */
    public void begin(long nextGroup, long nextGeneration, Condition next, Position position, Slice nextVote) {
        boolean isLoggable = condition == Condition.ALONE && (next == Condition.ALONE || storage.isBlank());
        group = nextGroup;
        generation = nextGeneration;
        condition = next;
        vote = nextVote;
        tail.restartAt(position);
        committed = applied = position.index();
        appliedTerm = position.term();
        trustedThrough = 0;
        storage.log().chooseTarget();
        storage.changed();
        awaitsCheckpoint = !isLoggable;
        if (isLoggable) {
            writeHead(storage.log().local(StoreCommand.REPLICA), position);
            voteBatch = lastBatch = storage.log().localBatch();
        }
    }

    /** Whether it has changed in a way that the journal cannot tell. Nothing may be logged until it is {@link #saved}. */
    public boolean awaitsCheckpoint() {
        return awaitsCheckpoint;
    }

    /** Completes, on the shard, once it awaits no checkpoint or its storage has stopped. */
    public CompletableFuture<Void> saved() {
        CompletableFuture<Void> done = new CompletableFuture<>();
        saveUntilDone(done);
        return done;
    }

    private void saveUntilDone(CompletableFuture<Void> done) {
        if (!awaitsCheckpoint || storage.isStopped()) {
            done.complete(null);
            return;
        }
        var unused = storage.checkpoint().whenComplete((saved, failure) -> {
            awaitsCheckpoint = failure != null;
            storage.home.shard().newTimer(() -> saveUntilDone(done)).restart(failure == null ? 0 : RETRY_NANOS);
        });
    }

    public void setVote(Slice next) {
        vote = next;
        storage.log().local(StoreCommand.VOTE).put(next);
        voteBatch = lastBatch = storage.log().localBatch();
    }

    /** Adds an entry, in place of any at or after its index. */
    public void append(Entry entry, long knownCommitted) {
        entry.writeTo(storage.log().local(StoreCommand.ENTRY).putVarint(knownCommitted));
        lastBatch = storage.log().localBatch();
        tail.put(entry, lastBatch);
        // Objects are deleted on the word of such an entry, so forgetting it would cost messages of any age.
        if (lastBatch != 0 && !storage.home.settings.options().syncInterval().isZero() && changesParcels(entry)) {
            storage.home.lane().insistOnSync();
        }
    }

    private static boolean changesParcels(Entry entry) {
        Slice records = entry.body();
        byte[] array = records.array();
        for (int at = records.offset(); !entry.changesMembers() && at < records.end(); ) {
            if (Records.kind(array, at) == Records.COMMAND && Records.commandType(array, at) == StoreCommand.PARCELS) {
                return true;
            }
            at += Records.length(array, at);
        }
        return false;
    }

    /** Has the journal sync what has been written without waiting for company. */
    public void hurry() {
        storage.home.lane().hurry();
    }

    /** Runs the task once everything written so far is on this server's disk. */
    public void afterSync(Runnable task) {
        after(lastBatch, task);
    }

    public void afterVoteIsSynced(Runnable task) {
        after(voteBatch, task);
    }

    public void afterEntryIsSynced(long index, Runnable task) {
        after(tail.batchOf(index), task);
    }

    private void after(long batch, Runnable task) {
        JournalLane journal = storage.home.lane();
        if (batch <= journal.committedBatch()) {
            task.run();
        } else {
            journal.afterCommit(batch, task);
        }
    }

    /** The leader's content already shows the effect of every entry. */
    public void appliedThroughLast() {
        applied = tail.lastIndex();
        appliedTerm = tail.termAt(applied);
    }

    /** Whether the content shows entries that may yet be replaced. */
    public boolean isAhead() {
        return condition == Condition.WHOLE && applied > committed;
    }

    /** Applies the entries up to that one, unless the content is hollow. */
    public void commit(long index) {
        for (; committed < Math.min(index, tail.lastIndex()); committed++) {
            int term = tail.termAt(committed + 1);
            if (committed < applied && (term > appliedTerm || (committed + 1 == applied && term != appliedTerm))) {
                makeHollow(0);
            }
        }
        applyCommitted();
        CompletableFuture<Void> awaited = awaitedCommit;
        if (awaited != null && committed >= awaitedIndex) {
            awaitedCommit = null;
            awaited.complete(null);
        }
    }

    private void applyCommitted() {
        while (applied < committed && condition == Condition.WHOLE && !storage.isStopped()) {
            Entry entry = tail.get(++applied);
            appliedTerm = entry.term();
            storage.changed();
            if (!entry.changesMembers()) {
                storage.guard(() -> replay(entry.body()));
            }
        }
    }

    private void replay(Slice records) {
        byte[] array = records.array();
        for (int at = records.offset(); at < records.end(); at += Records.length(array, at)) {
            int kind = Records.kind(array, at);
            // Only content that was half filled when it had to stand for its group has a message already.
            if (kind == Records.MESSAGE
                    && RecordView.sequenceAt(array, at) > storage.messages().lastSequence()) {
                storage.machine().replayMessage(record.wrap(array, at));
            } else if (kind == Records.COMMAND) {
                storage.replayCommand(Records.commandType(array, at), Records.commandBody(array, at));
            }
        }
    }

    /** Lets go of committed entries. Those after {@code everyoneHas} stay while there is room. */
    public void trim(long everyoneHas) {
        tail.trim(committed, everyoneHas);
    }

    /** Gives up on the content, but for its messages up to that sequence. */
    public void makeHollow(long trustedSequence) {
        boolean wasHollow = condition == Condition.HOLLOW;
        trustedThrough = wasHollow ? Math.min(trustedThrough, trustedSequence) : trustedSequence;
        condition = Condition.HOLLOW;
        storage.changed();
        giveUpWaiting();
        if (!wasHollow && listener != null) {
            listener.becameHollow();
        }
    }

    /** For the best that is left of a group: applies every entry to whatever content there is. */
    public void applyAll() {
        condition = Condition.WHOLE;
        applied = Math.max(applied, tail.base().index());
        committed = tail.lastIndex();
        while (applied < committed && !storage.isStopped()) {
            applyCommitted();
            condition = Condition.WHOLE;
        }
    }

    /** Some of the messages cannot be read. */
    void damaged() {
        long uncommitted = storage.log().firstUncommitted();
        makeHollow(Math.min(storage.messages().lastSequence(), uncommitted - 1));
    }

    void fenced() {
        giveUpWaiting();
        if (listener != null) {
            listener.fenced();
        }
    }

    public void countErasure() {
        erasures++;
    }

    long erasures() {
        return erasures;
    }

    void caughtUpOnErasures(long count) {
        erasures = count;
    }

    long trustedThrough() {
        return trustedThrough;
    }

    void trust(long sequence) {
        trustedThrough = sequence;
    }

    int appliedTerm() {
        return appliedTerm;
    }

    /** The content has been copied from a replica that had committed {@code position} and applied that entry. */
    void filled(Position position, long appliedIndex, int term) {
        tail.continueFrom(position);
        committed = position.index();
        applied = appliedIndex;
        appliedTerm = term;
        condition = Condition.WHOLE;
        awaitsCheckpoint = true;
    }

    void flush() {
        if (listener != null) {
            listener.flush();
        }
    }

    /** Completes when a checkpoint that is captured right after this call may be written. */
    CompletableFuture<Void> prepareCheckpoint() {
        flush();
        if (!isAhead()) {
            return CompletableFuture.completedFuture(null);
        }
        CompletableFuture<Void> awaited = new CompletableFuture<>();
        awaitedIndex = applied;
        awaitedCommit = awaited;
        return awaited;
    }

    void giveUpWaiting() {
        CompletableFuture<Void> awaited = awaitedCommit;
        awaitedCommit = null;
        if (awaited != null) {
            awaited.completeExceptionally(new NeverCommitted());
        }
    }

    /** A checkpoint was captured with changes that this replica will not see committed. */
    static final class NeverCommitted extends IOException {
        NeverCommitted() {
            super("its latest changes were not committed");
        }
    }

    /** Whatever follows in the journal cannot be relied on, and nor can what this replica has told others. */
    void recordsLost() {
        hasGap = true;
        vote = new Slice();
        storage.checkpointSoon();
    }

    void save(CheckpointWriter out) {
        long index = condition == Condition.WHOLE ? applied : committed;
        writeHead(out.section(StoreCommand.REPLICA_SECTION), tail.positionAt(index));
        for (long next = index + 1; next <= tail.lastIndex(); next++) {
            tail.get(next).writeTo(out.section(StoreCommand.ENTRY_SECTION).putVarint(committed));
        }
    }

    private void writeHead(ByteSink out, Position position) {
        out.putLong(group)
                .putVarint(generation)
                .putCode(condition)
                .putVarint(trustedThrough)
                .putVarint(erasures);
        position.writeTo(out.putSized(vote));
    }

    void restoreHead(ByteSource in) {
        group = in.getLong();
        generation = in.getVarint();
        condition = in.getCode(Condition.values());
        trustedThrough = in.getVarint();
        erasures = in.getVarint();
        vote = Slice.of(in.getSizedBytes());
        tail.restartAt(Position.read(in));
        committed = applied = tail.base().index();
        appliedTerm = tail.base().term();
    }

    void restoreVote(ByteSource in) {
        vote = hasGap ? vote : in.getRest(new Slice()).copy();
    }

    /** A checkpoint's entries are only noted, since a later increment may hold their effect. */
    void restoreEntry(ByteSource in, boolean apply) {
        long known = in.getVarint();
        Entry entry = Entry.read(in).copy();
        if (hasGap || entry.index() <= committed) {
            return;
        }
        if (entry.index() > tail.lastIndex() + 1) {
            recordsLost();
            return;
        }
        tail.put(entry, 0);
        if (apply) {
            commit(known);
            trim(0);
        }
    }
}
