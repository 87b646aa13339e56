package io.millrace.cluster.raft;

import io.millrace.io.Slice;
import io.millrace.store.LogTail.Position;
import io.millrace.store.ReplicaLog;
import io.millrace.store.ReplicaLog.Condition;
import io.millrace.store.StreamStorage;
import java.util.List;

/** The ways in which a stream's storage enters or leaves a group. No {@link Replica} may be running on it. */
public final class Formation {
    private Formation() {}

    /** For blank storage: one of the first members, who all begin with the same empty content. */
    public static void found(StreamStorage storage, long group, long generation, List<Member> founders, Member self) {
        Position start = new Position(1, 0, 1, Members.votingOnly(founders).encode());
        storage.replica().begin(group, generation, Condition.WHOLE, start, voteOf(self.incarnation()));
    }

    /** It will be filled by the group's leader, and then ask to be taken in. */
    public static void join(StreamStorage storage, long group, long generation) {
        storage.replica().begin(group, generation, Condition.HOLLOW, Position.NONE, voteOf(newIncarnation(storage)));
    }

    /** Makes it the only member of a group whose content is all that it has, committed or not. */
    public static void seed(StreamStorage storage, long group, long generation, String server) {
        ReplicaLog log = storage.replica();
        Member self = new Member(server, newIncarnation(storage));
        log.begin(group, generation, Condition.WHOLE, afterAll(storage, List.of(self)), voteOf(self.incarnation()));
    }

    /** As {@link #seed}, for a stream that is to have no replicas. */
    public static void standAlone(StreamStorage storage, long group, long generation) {
        storage.replica().begin(group, generation, Condition.ALONE, afterAll(storage, List.of()), new Slice());
    }

    /** A place in the log that no replica of earlier days can mistake for its own. */
    private static Position afterAll(StreamStorage storage, List<Member> members) {
        ReplicaLog log = storage.replica();
        if (storage.isReplicated()) {
            log.applyAll();
        }
        long index = log.tail().lastIndex();
        int term = Math.max(
                log.tail().termAt(index),
                log.vote().isEmpty() ? 0 : Vote.decode(log.vote()).term());
        return new Position(
                index + 1, term + 1, index + 1, Members.votingOnly(members).encode());
    }

    static long newIncarnation(StreamStorage storage) {
        return storage.secret() | 1;
    }

    static Slice voteOf(long incarnation) {
        return new Vote(incarnation, 0, null).encode();
    }
}
