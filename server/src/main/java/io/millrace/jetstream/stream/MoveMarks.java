package io.millrace.jetstream.stream;

import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import io.millrace.io.Slice;
import io.millrace.store.CheckpointWriter;
import io.millrace.store.StreamLog;
import io.millrace.store.index.SequenceSet;
import it.unimi.dsi.fastutil.longs.Long2ObjectLinkedOpenHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The part of a stream's state machine that says which dead letters it has stored. A mark outlives its message and the
 * duplicate window, so an offer that comes again is known however late it is.
 */
final class MoveMarks {
    /** Beyond this, the series that has been quiet for longest is forgotten. */
    private static final int MOST_SERIES = 65_536;

    private static final int SAVED_BYTES_PER_SERIES = 16;

    private final StreamLog log;
    private final Long2ObjectLinkedOpenHashMap<Mark> bySeries = new Long2ObjectLinkedOpenHashMap<>();
    private boolean changed;

    private static final class Mark {
        long below = 1;

        /** Those that were stored while a lower number was not. */
        @Nullable
        SequenceSet beyond;

        boolean covers(long number) {
            return number < below || (beyond != null && beyond.contains(number));
        }

        void add(long number, long settledBelow) {
            below = Math.max(below, settledBelow);
            if (number == below) {
                below++;
            } else if (number > below) {
                beyond = beyond == null ? new SequenceSet() : beyond;
                beyond.add(number);
            }
            if (beyond != null) {
                for (long next = beyond.next(1); next != 0 && next <= below; next = beyond.next(next + 1)) {
                    beyond.remove(next);
                    below = Math.max(below, next + 1);
                }
                beyond = beyond.isEmpty() ? null : beyond;
            }
        }
    }

    MoveMarks(StreamLog log) {
        this.log = log;
    }

    boolean covers(long series, long number) {
        Mark mark = bySeries.get(series);
        return mark != null && mark.covers(number);
    }

    /** Comes straight after the message, and so is in the same frame of the journal or entry of the replicas' log. */
    void add(long series, long number, long settledBelow) {
        log.command(Command.MOVE_STORED).putLong(series).putVarint(number).putVarint(settledBelow);
        Mark mark = bySeries.getAndMoveToLast(series);
        if (mark == null) {
            mark = new Mark();
            bySeries.put(series, mark);
        }
        mark.add(number, settledBelow);
        if (bySeries.size() > MOST_SERIES) {
            bySeries.removeFirst();
        }
        changed = true;
    }

    void replay(ByteSource in) {
        add(in.getLong(), in.getVarint(), in.getVarint());
    }

    void save(CheckpointWriter out) {
        if (changed || (out.isWhole() && !bySeries.isEmpty())) {
            ByteSink section = out.section(Command.MOVE_MARKS);
            ByteSink set = new ByteSink(64);
            for (var each : bySeries.long2ObjectEntrySet()) {
                Mark mark = each.getValue();
                set.clear();
                if (mark.beyond != null) {
                    mark.beyond.save(set, true);
                }
                section.putLong(each.getLongKey()).putVarint(mark.below).putSized(set.viewIn(new Slice()));
            }
            changed = false;
        }
    }

    long savedBytes() {
        return (long) bySeries.size() * SAVED_BYTES_PER_SERIES;
    }

    void restore(ByteSource section) {
        bySeries.clear();
        while (section.hasMore()) {
            Mark mark = new Mark();
            bySeries.put(section.getLong(), mark);
            mark.below = section.getVarint();
            Slice set = section.getSized(new Slice());
            if (!set.isEmpty()) {
                mark.beyond = new SequenceSet();
                mark.beyond.restore(new ByteSource(set));
            }
        }
    }
}
