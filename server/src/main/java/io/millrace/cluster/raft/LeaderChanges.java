package io.millrace.cluster.raft;

import io.millrace.io.Clock;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** When one replica has seen its group pass from one server to another. Its shard writes it; any thread may count. */
final class LeaderChanges {
    private static final int MOST_KEPT = 64;
    private static final long[] NONE = {};

    private volatile long[] changedNanos = NONE;
    private @Nullable String leader;

    void saw(@Nullable String server, Clock clock) {
        if (server == null || server.equals(leader)) {
            return;
        }
        if (leader != null) {
            long[] before = changedNanos;
            long[] after = Arrays.copyOfRange(before, before.length < MOST_KEPT ? 0 : 1, before.length + 1);
            after[after.length - 1] = clock.monotonicNanos();
            changedNanos = after;
        }
        leader = server;
    }

    int since(long fromNanos) {
        long[] all = changedNanos;
        int count = 0;
        while (count < all.length && all[all.length - 1 - count] - fromNanos >= 0) {
            count++;
        }
        return count;
    }
}
