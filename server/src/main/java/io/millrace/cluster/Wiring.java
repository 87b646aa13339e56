package io.millrace.cluster;

import io.millrace.cluster.hosting.GroupInfos;
import io.millrace.cluster.hosting.HostedStreams;
import io.millrace.cluster.hosting.Leaders;
import io.millrace.cluster.meta.Assigner;
import io.millrace.cluster.meta.MetaGroup;
import io.millrace.cluster.meta.Reassigner;
import io.millrace.cluster.peer.Calls;
import io.millrace.io.Shard;
import io.millrace.jetstream.api.Tenants;
import io.millrace.jetstream.stream.Host;

/** The parts of one server's clustered JetStream, for the handlers. They belong to the first shard. */
record Wiring(
        Tenants tenants,
        Calls calls,
        MetaGroup meta,
        Assigner assigner,
        Reassigner reassigner,
        Leaders leaders,
        HostedStreams hosted,
        GroupInfos infos,
        StreamCalls streams) {
    Shard shard() {
        return host().shard();
    }

    /** For what is the same in every account. */
    Host host() {
        return tenants.system().hosts().get(0);
    }

    String self() {
        return infos.links().self();
    }

    String clusterName() {
        return infos.fabric().clusterName();
    }
}
