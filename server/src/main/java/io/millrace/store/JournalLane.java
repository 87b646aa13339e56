package io.millrace.store;

import io.millrace.io.ByteSink;
import io.millrace.io.Shard;
import io.millrace.io.Timer;
import io.millrace.journal.Journal;
import io.millrace.store.record.Records;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One shard's way into the journal, or a leader's into its group's log. The records of a turn form one frame, which a crash keeps or drops whole. A frame
 * that nobody waits for, such as one of unconfirmed acks, lingers briefly so as not to cost a sync of its own.
 */
public final class JournalLane {
    private static final long LINGER_NANOS = Duration.ofMillis(5).toNanos();
    private static final int LINGER_BYTES = 128 * 1024;
    private static final int LARGE_FRAME_BYTES = 1 << 20;
    private static final int MAX_RECYCLED_BYTES = 16 << 20;
    private static final int MAX_SPARE_BUFFERS = 32;

    private final Shard shard;
    private final Consumer<Journal.Entry> journal;
    private final Runnable onCommit;
    private final Timer linger;
    private final Runnable handOff = this::handOffUnlessPaused;
    private final ArrayDeque<Batch> inFlight = new ArrayDeque<>();
    private final ArrayDeque<ByteSink> spareBuffers;
    private Batch open;
    private long committed;
    private boolean handOffDue;
    private boolean paused;
    private boolean overdue;
    private @Nullable StreamLog writer;
    private int commandAt = -1;
    private int commandType;
    private @Nullable Object commandAuthor;

    private final class Batch implements Journal.Entry {
        final long number;
        final ByteSink frame;
        final List<Runnable> waiters = new ArrayList<>();
        boolean insistsOnSync;

        Batch(long number) {
            this.number = number;
            ByteSink spare = spareBuffers.pollLast();
            this.frame = spare != null ? spare : new ByteSink(4096);
            frame.resize(Journal.HEADER_BYTES);
        }

        @Override
        public ByteSink frame() {
            return frame;
        }

        @Override
        public boolean insistsOnSync() {
            return insistsOnSync;
        }

        @Override
        public void committed() {
            shard.execute(JournalLane.this::commitOldest);
        }
    }

    JournalLane(Shard shard, Consumer<Journal.Entry> journal, Runnable onCommit) {
        this(shard, journal, onCommit, new ArrayDeque<>());
    }

    private JournalLane(
            Shard shard, Consumer<Journal.Entry> journal, Runnable onCommit, ArrayDeque<ByteSink> spareBuffers) {
        this.spareBuffers = spareBuffers;
        this.shard = shard;
        this.journal = journal;
        this.onCommit = onCommit;
        this.linger = shard.newTimer(this::hurry);
        this.open = new Batch(1);
    }

    /** A lane on the same shard whose frames go elsewhere. The taker commits them in order, or never. */
    public JournalLane newLaneTo(Consumer<Journal.Entry> taker) {
        return new JournalLane(shard, taker, () -> {}, spareBuffers);
    }

    /** While it is paused, records gather in one frame, which leaves only if it grows large or is handed off. */
    public void setPaused(boolean paused) {
        this.paused = paused;
        if (!paused && overdue) {
            hurry();
        }
    }

    /** Whether anything has been logged that has not been handed off. */
    public boolean hasRecords() {
        return writer != null;
    }

    /** Runs the task, in the order of asking, once that uncommitted batch is durable. */
    public void afterCommit(long batch, Runnable task) {
        Batch awaited = open;
        for (var older = inFlight.descendingIterator(); awaited.number != batch; ) {
            awaited = older.next();
        }
        awaited.waiters.add(task);
        if (batch == open.number) {
            hurry();
        }
    }

    /** Marks a point where a frame may end. A turn that reads from thousands of clients is cut into several. */
    public void betweenChanges() {
        if (open.frame.size() > LARGE_FRAME_BYTES) {
            handOff();
        }
    }

    /** Runs a change of one stream. If it throws, which fences the stream, none of its records reach the journal. */
    public void allOrNothing(Runnable change) {
        closeCommand();
        StreamLog writerBefore = writer;
        int sizeBefore = open.frame.size();
        try {
            change.run();
        } catch (RuntimeException e) {
            closeCommand();
            open.frame.resize(sizeBefore);
            writer = writerBefore;
            throw e;
        }
    }

    public long openBatch() {
        return open.number;
    }

    /** The open batch commits only once it is synced, whatever the sync interval. */
    void insistOnSync() {
        open.insistsOnSync = true;
    }

    long committedBatch() {
        return committed;
    }

    /** The frame, ready for the stream's next record. */
    ByteSink nextRecord(StreamLog stream) {
        closeCommand();
        ByteSink frame = open.frame;
        if (!stream.equals(writer)) {
            if (writer == null) {
                linger.startWithin(LINGER_NANOS);
            }
            writer = stream;
            int at = Records.open(frame);
            frame.putLong(stream.streamId).putLong(stream.index()).putLong(stream.lastSequence());
            Records.seal(frame, at, Records.STREAM, stream.salt);
        }
        if (frame.size() > LINGER_BYTES) {
            hurry();
        }
        return frame;
    }

    ByteSink beginCommand(StreamLog stream, int type, @Nullable Object author) {
        ByteSink frame = nextRecord(stream);
        commandAt = Records.open(frame);
        commandType = type;
        commandAuthor = author;
        return frame.putByte(type);
    }

    /** The frame, if its last record is still that author's command of that type, and may take more. */
    @Nullable
    ByteSink continueCommand(int type, Object author) {
        boolean isOpen = commandAt >= 0 && commandType == type && author.equals(commandAuthor);
        return isOpen && open.frame.size() - commandAt < LINGER_BYTES ? open.frame : null;
    }

    void closeCommand() {
        if (commandAt >= 0 && writer != null) {
            Records.seal(open.frame, commandAt, Records.COMMAND, writer.salt);
            commandAt = -1;
            commandAuthor = null;
        }
    }

    void hurry() {
        if (!handOffDue) {
            handOffDue = true;
            shard.atEndOfTurn(Shard.Phase.HAND_OFF, handOff);
        }
    }

    private void handOffUnlessPaused() {
        handOffDue = false;
        overdue = paused;
        if (!paused) {
            handOff();
        }
    }

    public void handOff() {
        if (writer == null && open.waiters.isEmpty()) {
            return;
        }
        closeCommand();
        writer = null;
        Batch full = open;
        inFlight.add(full);
        open = new Batch(full.number + 1);
        if (inFlight.size() == 1 && !full.waiters.isEmpty()) {
            shard.awaitsSync();
        }
        journal.accept(full);
    }

    private void commitOldest() {
        Batch batch = inFlight.remove();
        committed = batch.number;
        onCommit.run();
        int rank = spareBuffers.size() + 1;
        if (rank <= MAX_SPARE_BUFFERS && batch.frame.array().length <= MAX_RECYCLED_BYTES / Math.max(rank, 4)) {
            spareBuffers.add(batch.frame);
        }
        batch.waiters.forEach(Shard::runGuarded);
    }
}
