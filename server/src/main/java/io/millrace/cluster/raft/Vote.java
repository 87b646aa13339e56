package io.millrace.cluster.raft;

import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import io.millrace.io.Slice;
import org.jspecify.annotations.Nullable;

/** Which incarnation a replica is, the latest term that it has seen, and whom it has voted for in that. */
record Vote(long incarnation, int term, @Nullable Member candidate) {
    Slice encode() {
        ByteSink out = new ByteSink(48).putLong(incarnation).putVarint(term);
        if (candidate != null) {
            candidate.writeTo(out);
        }
        return Slice.of(out.toBytes());
    }

    static Vote decode(Slice bytes) {
        ByteSource in = new ByteSource(bytes);
        return new Vote(in.getLong(), in.getVarintAsInt(), in.hasMore() ? Member.read(in) : null);
    }
}
