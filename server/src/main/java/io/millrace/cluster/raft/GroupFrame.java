package io.millrace.cluster.raft;

import io.millrace.cluster.peer.Links;
import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;

/** What one replica sends to another of its group. */
record GroupFrame(long group, long generation, Kind kind, Member from, long toIncarnation, ByteSource body) {
    /** For a frame to whichever replica the server has. */
    static final long ANY_INCARNATION = 0;

    private static final Kind[] KINDS = Kind.values();

    /** The order is part of the cluster's format. */
    enum Kind {
        APPEND,
        APPENDED,
        /** The answer to an append from an earlier term. */
        OUTDATED,
        PRE_VOTE,
        PRE_VOTED,
        VOTE,
        VOTED,
        TAKE_OVER,
        /** The leader no longer leads. */
        RESIGNED,
        /** A new leader asks those that are no members to knock. */
        LEADS,
        /** A replica looks for the leader, to be filled or taken in. */
        KNOCK,
        /** The leader offers to fill a hollow replica. */
        INVITE,
        /** The leader tells a replica to become another incarnation. */
        RETIRE,
        FETCH,
        PIECE
    }

    static ByteSink begin(
            int format, long group, long generation, Kind kind, long fromIncarnation, long toIncarnation) {
        return new ByteSink(128)
                .putCode(Links.Channel.GROUPS)
                .putByte(format)
                .putLong(group)
                .putVarint(generation)
                .putCode(kind)
                .putLong(fromIncarnation)
                .putLong(toIncarnation);
    }

    /** The cluster's format as the sender knows it. Only this much of a frame is the same in all formats. */
    static int formatOf(byte[] frame) {
        return frame[1] & 0xff;
    }

    static GroupFrame read(String server, byte[] frame) {
        ByteSource in = new ByteSource(frame, 2, frame.length - 2);
        return new GroupFrame(
                in.getLong(), in.getVarint(), in.getCode(KINDS), new Member(server, in.getLong()), in.getLong(), in);
    }
}
