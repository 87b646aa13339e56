package io.millrace.cluster.raft;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A group as one replica sees it.
 *
 * @param leadingSinceEpochNanos 0 unless this replica serves as the leader
 * @param others the other members; of any but the leader, a follower knows only the name
 * @param isCurrent whether this replica is a whole voter that knows a leader
 */
public record GroupView(
        @Nullable String leader, long leadingSinceEpochNanos, List<Peer> others, boolean isCurrent, int voters) {
    public static final GroupView UNKNOWN = new GroupView(null, 0, List.of(), false, 0);

    /** {@code silentNanos} is 0 if it has not been heard from, and {@code lag} counts entries. */
    public record Peer(String server, boolean isVoter, boolean isCurrent, long silentNanos, long lag) {}
}
