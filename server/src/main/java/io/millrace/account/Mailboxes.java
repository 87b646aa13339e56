package io.millrace.account;

import io.millrace.io.Shard;
import java.util.List;

/** A server's mailboxes, one for each shard, which all its accounts share. */
public final class Mailboxes {
    private final Mailbox[] byShardIndex;

    /** The shards' indexes must run from 0 without a gap. */
    public Mailboxes(List<? extends Shard> shards) {
        byShardIndex = new Mailbox[shards.size()];
        for (Shard shard : shards) {
            byShardIndex[shard.index()] = new Mailbox(shard, byShardIndex);
        }
    }

    /** Whether some shard is far behind with what the others sent it. Called from any thread. */
    public boolean isAnyCongested() {
        for (Mailbox mailbox : byShardIndex) {
            if (mailbox.isCongested()) {
                return true;
            }
        }
        return false;
    }

    int count() {
        return byShardIndex.length;
    }

    /** For what needs a shard in name only. */
    Shard anyShard() {
        return byShardIndex[0].shard();
    }

    public Mailbox of(Shard shard) {
        return byShardIndex[shard.index()];
    }
}
