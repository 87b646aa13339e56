package io.millrace.cluster.raft;

import io.microraft.RaftEndpoint;
import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;

/**
 * A server's replica in one group. One that has lost what it promised comes back as another incarnation, so it is
 * never mistaken for the member that made the promises.
 */
public record Member(String server, long incarnation) implements RaftEndpoint {
    @Override
    public Object getId() {
        return server;
    }

    void writeTo(ByteSink out) {
        out.putSized(server).putLong(incarnation);
    }

    static Member read(ByteSource in) {
        return new Member(in.getSizedText(), in.getLong());
    }
}
