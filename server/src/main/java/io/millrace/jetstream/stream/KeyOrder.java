package io.millrace.jetstream.stream;

import static java.util.Objects.requireNonNull;

import io.millrace.jetstream.model.OrderBy;
import io.millrace.store.StreamLog;
import io.millrace.store.index.SequenceSet;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the first deliveries of a consumer with order by key. None of this is saved: it is worked out from the pending
 * and the held messages, a slice per turn, and made anew when those change wholesale.
 *
 * <p>A key has a line for as long as it has a message pending or held. The line goes round: outstanding, freed,
 * searching (if it lists nothing), behind a barrier, ready. The backlog is only taken up while few lines are free, so
 * their number follows that of the pending acks, and not that of the messages.
 */
final class KeyOrder {
    /** Enough to keep workers busy while some wait for a commit. */
    private static final int FREE_LINES_WANTED = 512;

    private static final int MOST_BYTES_PER_LINE = 4096;
    private static final int BYTES_FOR_ALL_LINES = 4 << 20;

    private final ConsumerState state;
    private final SequenceSet held;
    private final Backlog backlog;
    private final Stream stream;
    private final KeyReader keys;
    private final Runnable wake;
    private final Long2ObjectMap<KeyLine> byKey = new Long2ObjectOpenHashMap<>();
    private final Long2ObjectMap<KeyLine> byPendingSequence = new Long2ObjectOpenHashMap<>();
    private final ArrayDeque<KeyLine> freed = new ArrayDeque<>();
    private final ArrayDeque<KeyLine> searching = new ArrayDeque<>();
    private final PriorityQueue<KeyLine> ready = new PriorityQueue<>(Comparator.comparingLong(line -> line.chosen));
    private @Nullable Barrier barrier;
    private int behindBarriers;
    /** Whether a message has been settled or removed since the last barrier was set. */
    private boolean changed = true;
    /** Pending messages from this sequence on have no line yet; 0 once all have. */
    private long unfiledPending = 1;
    /** Held messages after this sequence have no line yet. */
    private long filedThrough;

    /**
     * Keeps messages back until what made them the oldest of their keys is committed. A crash could otherwise undo that
     * ack or removal, and bring back an earlier message after a later one.
     */
    private final class Barrier implements Runnable {
        final long batch;
        final List<KeyLine> lines = new ArrayList<>();

        Barrier(long batch) {
            this.batch = batch;
        }

        @Override
        public void run() {
            barrier = equals(barrier) ? null : barrier;
            behindBarriers -= lines.size();
            if (ready.addAll(lines)) {
                wake.run();
            }
        }
    }

    private KeyOrder(
            Stream stream, ConsumerState state, HeldMessages held, OrderBy orderBy, Backlog backlog, Runnable wake) {
        this.stream = stream;
        this.state = state;
        this.held = held.sequences;
        this.backlog = backlog;
        this.wake = wake;
        this.keys = new KeyReader(stream, state, orderBy, backlog.newLookahead(), wake);
    }

    /** For a consumer that has the option. */
    static KeyOrder of(Stream stream, ConsumerState state, Backlog backlog, Runnable wake) {
        return new KeyOrder(
                stream, state, requireNonNull(state.held), requireNonNull(state.options.orderBy()), backlog, wake);
    }

    long heldCount() {
        return held.size();
    }

    /** Whether messages are held, and none of them can go out before a pending one is settled. */
    boolean isBlocked() {
        return !held.isEmpty() && mostAvailable() == 0;
    }

    /** The message whose key it needs from the bucket before anything can go out, or 0. */
    long lackingFromBucket() {
        return ready.isEmpty() ? keys.lackingFromBucket() : 0;
    }

    /** The message that is likely to go out next, or 0 if none can. It changes nothing. */
    long upcoming() {
        if (mostAvailable() == 0) {
            return 0;
        }
        return !ready.isEmpty() ? ready.element().chosen : held.isEmpty() ? backlog.peek() : held.next(1);
    }

    /** The oldest pending messages that have others of their key behind them. */
    long[] blockers(int most) {
        LongArrayList found = new LongArrayList();
        PendingAcks pending = state.pending;
        for (int slot = pending.first(); slot >= 0 && found.size() < most; slot = pending.next(slot)) {
            KeyLine line = byPendingSequence.get(pending.sequence(slot));
            if (line != null && (line.listsAny() || line.search() != null)) {
                found.add(pending.sequence(slot));
            }
        }
        return found.toLongArray();
    }

    /** At most how many messages can go out without another ack. It is 0 only if none can. */
    long mostAvailable() {
        return hasUnfiled() ? held.size() + backlog.count() : Math.min(held.size(), freeLines());
    }

    /** A message is no longer pending. */
    void settled(long sequence) {
        changed = true;
        KeyLine line = byPendingSequence.remove(sequence);
        if (line != null && --line.outstanding == 0) {
            freed.add(line);
        }
    }

    /** A message that was never delivered is gone. */
    void removed() {
        changed = true;
    }

    /** Does a turn's share of the work. While nobody waits, it is enough to know whether anything could be sent. */
    void prepare(boolean isAwaited) {
        if (changed) {
            setBarrier();
        }
        keys.beginTurn();
        if (unfiledPending != 0 && !filePending()) {
            return;
        }
        freeEmptied();
        while (!freed.isEmpty()) {
            moveOn(freed.remove());
        }
        searchInTurn();
        if (!keys.metDamage()) {
            keys.beginSlice();
            fileNew(isAwaited);
        }
    }

    /** Whether another turn would get further, though nothing else happens. */
    boolean hasWork(boolean isAwaited) {
        if (unfiledPending == 0 && !freed.isEmpty()) {
            return true;
        }
        return !keys.isWarming()
                && (unfiledPending != 0 || !searching.isEmpty() || (wantsLines(isAwaited) && hasUnfiled()));
    }

    /** The oldest message that may go out now, or 0. */
    long peek() {
        freeEmptied();
        return ready.isEmpty() ? 0 : ready.element().chosen;
    }

    /** Sees to it that the first ready line, if any, still has the message that it chose. */
    private void freeEmptied() {
        while (!ready.isEmpty() && !held.contains(ready.element().chosen)) {
            freed.add(ready.remove());
        }
    }

    /** What {@link #peek} gave has been delivered. Sending it may have removed it, or purged the stream. */
    void sent(long sequence) {
        if (ready.isEmpty() || ready.element().chosen != sequence) {
            return;
        }
        KeyLine line = ready.remove();
        if (state.pending.find(sequence) >= 0) {
            fileOutstanding(line, sequence);
        } else {
            freed.add(line);
        }
    }

    private void setBarrier() {
        changed = false;
        StreamLog log = stream.machine.log;
        long batch = log.uncommittedBatch();
        if (batch == 0) {
            barrier = null;
        } else if (barrier == null || barrier.batch != batch) {
            barrier = new Barrier(batch);
            log.lane().afterCommit(batch, barrier);
        }
    }

    /** Returns whether all of them have their lines. */
    private boolean filePending() {
        PendingAcks pending = state.pending;
        for (int slot = pending.ceiling(unfiledPending); slot >= 0; slot = pending.next(slot)) {
            long sequence = pending.sequence(slot);
            if (!keys.hasWorkLeft() || !keys.read(sequence)) {
                return false;
            }
            KeyLine line = byKey.computeIfAbsent(keys.key(), KeyLine::new);
            fileOutstanding(line, sequence);
            unfiledPending = sequence + 1;
        }
        // Lines that were freed meanwhile list nothing yet, and some have been given another pending message.
        freed.stream().filter(line -> line.outstanding == 0).forEach(line -> byKey.remove(line.key));
        freed.clear();
        unfiledPending = 0;
        return true;
    }

    private void fileOutstanding(KeyLine line, long sequence) {
        line.outstanding++;
        byPendingSequence.put(sequence, line);
    }

    private void moveOn(KeyLine line) {
        for (long next = line.take(); next != 0; next = line.take()) {
            if (held.contains(next)) {
                choose(line, next);
                return;
            }
        }
        if (line.search() != null) {
            searching.add(line);
        } else {
            byKey.remove(line.key);
        }
    }

    private void choose(KeyLine line, long sequence) {
        line.chosen = sequence;
        if (barrier == null) {
            ready.add(line);
        } else {
            barrier.lines.add(line);
            behindBarriers++;
        }
    }

    /** A line whose next message is far off goes to the back, so that it holds up no other. */
    private void searchInTurn() {
        for (int left = searching.size(); left > 0; left--) {
            KeyLine line = searching.element();
            KeyLine.Search search = line.search();
            if (search != null && !line.listsAny()) {
                if (!keys.hasWorkLeft()) {
                    return;
                }
                follow(search, line);
            }
            moveOn(searching.remove());
        }
    }

    /** Fills the line, and on the way every other that is waiting for the same stretch of messages. */
    private void follow(KeyLine.Search search, KeyLine wanting) {
        long from = search.position;
        int mostBytes = bytesPerLine();
        while (search.equals(wanting.search()) && keys.hasWorkLeft()) {
            long sequence = held.next(search.position);
            if (sequence == 0 || sequence > filedThrough) {
                search.position = filedThrough + 1;
            } else if (keys.read(sequence)) {
                KeyLine line = byKey.get(keys.key());
                if (line != null) {
                    line.found(sequence, search, from, mostBytes);
                }
                search.position = sequence + 1;
            }
        }
    }

    private void fileNew(boolean isAwaited) {
        while (wantsLines(isAwaited) && keys.hasWorkLeft()) {
            long sequence = nextUnfiled();
            if (sequence == 0 || !keys.read(sequence)) {
                return;
            }
            filedThrough = sequence;
            KeyLine line = byKey.get(keys.key());
            if (line != null) {
                line.append(sequence, bytesPerLine());
            } else {
                line = new KeyLine(keys.key());
                byKey.put(line.key, line);
                choose(line, sequence);
            }
        }
    }

    private long nextUnfiled() {
        long sequence = held.next(filedThrough + 1);
        if (sequence == 0) {
            sequence = backlog.peek();
            if (sequence == 0) {
                backlog.exhausted();
            } else {
                backlog.sent();
                state.hold(sequence, stream.now());
            }
        }
        return sequence;
    }

    private boolean hasUnfiled() {
        return backlog.count() > 0 || held.next(filedThrough + 1) != 0;
    }

    private boolean wantsLines(boolean isAwaited) {
        return freeLines() < (isAwaited ? FREE_LINES_WANTED : 1);
    }

    private int freeLines() {
        return freed.size() + searching.size() + behindBarriers + ready.size();
    }

    private int bytesPerLine() {
        return Math.max(KeyLine.LEAST_BYTES, Math.min(MOST_BYTES_PER_LINE, BYTES_FOR_ALL_LINES / byKey.size()));
    }
}
