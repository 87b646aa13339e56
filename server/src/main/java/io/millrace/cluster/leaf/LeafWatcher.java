package io.millrace.cluster.leaf;

import io.millrace.account.Account;
import io.millrace.io.Shard;
import org.jspecify.annotations.Nullable;

/** Hears of leaf connections that join and leave an account, on the connection's own shard. */
public interface LeafWatcher {
    /** {@code closeReason} is null for one that has just joined. */
    void changed(Shard shard, Account account, LeafReport leaf, long joinedEpochNanos, @Nullable String closeReason);
}
