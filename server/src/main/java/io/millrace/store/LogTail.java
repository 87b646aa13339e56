package io.millrace.store;

import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import io.millrace.io.Slice;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The latest entries of a group's log, on the heap: those that are uncommitted, or that some replica lacks. */
public final class LogTail {
    private static final long ENTRY_OVERHEAD_BYTES = 120;

    /** The body is the leader's records, or the group's new members. */
    public record Entry(long index, int term, boolean changesMembers, Slice body) {
        public void writeTo(ByteSink out) {
            writeHead(out).put(body);
        }

        /** All but the bytes of the body. */
        public ByteSink writeHead(ByteSink out) {
            return out.putVarint(index)
                    .putVarint(term)
                    .putByte(changesMembers ? 1 : 0)
                    .putVarint(body.length());
        }

        /** The body is a view of the source. */
        public static Entry read(ByteSource in) {
            return new Entry(in.getVarint(), in.getVarintAsInt(), in.getByte() != 0, in.getSized(new Slice()));
        }

        Entry copy() {
            return new Entry(index, term, changesMembers, body.copy());
        }
    }

    /** A place in the log, and who the members are there: the body of the entry at {@code membersIndex}. */
    public record Position(long index, int term, long membersIndex, Slice members) {
        /** That of a replica which has never been part of its group. */
        public static final Position NONE = new Position(0, 0, 0, new Slice());

        void writeTo(ByteSink out) {
            out.putVarint(index).putVarint(term).putVarint(membersIndex).putSized(members);
        }

        static Position read(ByteSource in) {
            return new Position(in.getVarint(), in.getVarintAsInt(), in.getVarint(), Slice.of(in.getSizedBytes()));
        }
    }

    /** The heap that the tails of one shard share. */
    static final class Budget {
        private final long limit;
        private long used;

        Budget(long limit) {
            this.limit = limit;
        }

        long used() {
            return used;
        }
    }

    private final Budget budget;
    private final List<@Nullable Entry> entries = new ArrayList<>(0);
    /** For each entry, the journal's batch that holds it. */
    private final LongArrayList batches = new LongArrayList(0);

    private int first;
    private Position base = Position.NONE;

    LogTail(Budget budget) {
        this.budget = budget;
    }

    /** What comes just before the first entry. */
    public Position base() {
        return base;
    }

    public long lastIndex() {
        return base.index + entries.size() - first;
    }

    public Entry get(long index) {
        return Objects.requireNonNull(entries.get(slotOf(index)));
    }

    /** From the base to the last entry. */
    public int termAt(long index) {
        return index == base.index ? base.term : get(index).term;
    }

    public boolean has(long index, int term) {
        return index >= base.index && index <= lastIndex() && termAt(index) == term;
    }

    public Position positionAt(long index) {
        for (long earlier = index; earlier > base.index; earlier--) {
            Entry entry = get(earlier);
            if (entry.changesMembers) {
                return new Position(index, termAt(index), earlier, entry.body);
            }
        }
        return new Position(index, termAt(index), base.membersIndex, base.members);
    }

    long batchOf(long index) {
        return index <= base.index || index > lastIndex() ? 0 : batches.getLong(slotOf(index));
    }

    void put(Entry entry, long batch) {
        dropAfter(entry.index - 1);
        entries.add(entry);
        batches.add(batch);
        budget.used += bytesOf(entry);
    }

    void restartAt(Position position) {
        release();
        base = position;
    }

    /** Moves the base, and keeps the later entries if they follow from it. */
    void continueFrom(Position position) {
        if (has(position.index, position.term)) {
            trim(position.index, position.index);
        } else {
            restartAt(position);
        }
    }

    void release() {
        dropAfter(base.index);
    }

    /** Drops entries up to {@code wanted}, and as long as the budget is exceeded, up to {@code most}. */
    void trim(long most, long wanted) {
        while (base.index < most && (base.index < wanted || budget.used > budget.limit)) {
            Entry entry = Objects.requireNonNull(entries.set(first++, null));
            budget.used -= bytesOf(entry);
            base = entry.changesMembers
                    ? new Position(entry.index, entry.term, entry.index, entry.body.copy())
                    : new Position(entry.index, entry.term, base.membersIndex, base.members);
        }
        if (first > entries.size() / 2) {
            entries.subList(0, first).clear();
            batches.removeElements(0, first);
            first = 0;
        }
    }

    private void dropAfter(long index) {
        while (lastIndex() > index) {
            budget.used -= bytesOf(Objects.requireNonNull(entries.remove(entries.size() - 1)));
            batches.popLong();
        }
    }

    private int slotOf(long index) {
        return first + (int) Objects.checkIndex(index - base.index - 1, entries.size() - first);
    }

    static long bytesOf(Entry entry) {
        return entry.body.length() + ENTRY_OVERHEAD_BYTES;
    }
}
