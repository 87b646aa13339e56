package io.millrace.sim.cluster;

import io.millrace.account.Account;
import io.millrace.account.SharedInterest;
import io.millrace.cluster.peer.Links;
import io.millrace.io.Shard;
import io.millrace.sim.SimProcess;
import java.util.List;

/** What the network needs of one process of a server. */
record Run(SimProcess process, List<Shard> shards, Account account, SharedInterest interest, Links links) {
    String name() {
        return links.self();
    }

    Shard firstShard() {
        return shards.get(0);
    }
}
