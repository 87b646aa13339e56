package io.millrace.cluster.raft;

import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import io.millrace.io.Slice;
import io.millrace.store.LogTail;
import java.util.ArrayList;
import java.util.List;

/**
 * A leader's entries or heartbeat.
 *
 * @param everyoneHas no replica needs the entries up to here
 * @param oldestNeeded if not 0, a replica that has committed less has to be filled: the leader's log begins there
 */
record Append(
        int term,
        long previousIndex,
        int previousTerm,
        long committed,
        long everyoneHas,
        long oldestNeeded,
        Echo echo,
        List<LogTail.Entry> entries) {

    /** What the answer repeats: the library's two counters, and when the leader sent it. */
    record Echo(long query, long flow, long sentNanos) {
        void writeTo(ByteSink out) {
            out.putVarint(query).putVarint(flow).putLong(sentNanos);
        }

        static Echo read(ByteSource in) {
            return new Echo(in.getVarint(), in.getVarint(), in.getLong());
        }
    }

    /** The order is part of the cluster's format. */
    enum Outcome {
        TAKEN,
        /** The entries do not follow from the replica's log. */
        MISMATCH,
        NO_ROOM,
        HOLLOW
    }

    /**
     * A replica's answer.
     *
     * @param matched its log is the leader's up to here, and synced
     * @param leaving whether it had better not lead: it is about to stop, or its disk is full
     */
    record Answer(int term, Outcome outcome, long matched, long lastIndex, boolean leaving, Echo echo) {
        private static final Outcome[] OUTCOMES = Outcome.values();

        ByteSink writeTo(ByteSink out) {
            out.putVarint(term).putCode(outcome).putVarint(matched).putVarint(lastIndex);
            echo.writeTo(out.putByte(leaving ? 1 : 0));
            return out;
        }

        static Answer read(ByteSource in) {
            return new Answer(
                    in.getVarintAsInt(),
                    in.getCode(OUTCOMES),
                    in.getVarint(),
                    in.getVarint(),
                    in.getByte() != 0,
                    Echo.read(in));
        }
    }

    long bytes() {
        long bytes = 0;
        for (LogTail.Entry entry : entries) {
            bytes += entry.body().length();
        }
        return bytes;
    }

    void send(Post post, Member to) {
        ByteSink head = post.begin(GroupFrame.Kind.APPEND, to);
        head.putVarint(term).putVarint(previousIndex).putVarint(previousTerm).putVarint(committed);
        echo.writeTo(head.putVarint(everyoneHas).putVarint(oldestNeeded));
        List<Slice> rest = new ArrayList<>(2 * entries.size());
        for (LogTail.Entry entry : entries) {
            rest.add(entry.writeHead(new ByteSink(32)).viewIn(new Slice()));
            rest.add(entry.body());
        }
        post.send(to, head, rest);
    }

    static Append read(ByteSource in) {
        Append append = new Append(
                in.getVarintAsInt(),
                in.getVarint(),
                in.getVarintAsInt(),
                in.getVarint(),
                in.getVarint(),
                in.getVarint(),
                Echo.read(in),
                new ArrayList<>());
        while (in.hasMore()) {
            append.entries.add(LogTail.Entry.read(in));
        }
        return append;
    }
}
