package io.millrace.cluster.raft;

import io.millrace.cluster.peer.Links;
import io.millrace.io.ByteSink;
import io.millrace.io.Shard;
import io.millrace.io.Slice;
import java.util.ArrayList;
import java.util.List;

/** Sends one incarnation's frames. Any of them may be lost. */
record Post(Groups groups, Shard shard, long group, long generation, Member self) {
    Links links() {
        return groups.links;
    }

    ByteSink begin(GroupFrame.Kind kind, Member to) {
        return GroupFrame.begin(groups.format(), group, generation, kind, self.incarnation(), to.incarnation());
    }

    void send(GroupFrame.Kind kind, Member to) {
        send(to, begin(kind, to));
    }

    void send(Member to, ByteSink frame) {
        send(to, frame, List.of());
    }

    /** The rest is bulk, which is not queued for a server that does not read. */
    void send(Member to, ByteSink head, List<Slice> rest) {
        if (!rest.isEmpty() && links().isCrowded(to.server())) {
            return;
        }
        List<Slice> parts = new ArrayList<>(rest.size() + 1);
        parts.add(head.viewIn(new Slice()));
        parts.addAll(rest);
        links().send(shard, to.server(), parts);
    }

    long nowNanos() {
        return shard.clock().monotonicNanos();
    }
}
