package io.millrace.monitor;

import io.millrace.io.GoDuration;
import io.millrace.jetstream.model.ClusterInfo;
import io.millrace.jetstream.model.MetaClusterInfo;
import io.millrace.jetstream.model.OmitEmpty;
import io.millrace.jetstream.model.PeerInfo;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;

/** The consensus groups that this server is in, by account and name: the metadata's, or those of an account's streams. */
final class Raftz {
    private static final String META_GROUP = "_meta_";

    private final String self;
    private final Map<String, Group> groups = new TreeMap<>();

    record Group(
            String id,
            String state,
            int size,
            int quorumNeeded,
            @OmitEmpty String leader,
            Map<String, Peer> peers) {}

    record Peer(String name, boolean known, @OmitEmpty String lastSeen) {}

    private Raftz(String self) {
        this.self = self;
    }

    static CompletableFuture<Report> report(MonitoredServer server, Query query) {
        String system = server.accounts().system().name();
        String account = query.text("acc").isEmpty() ? system : query.text("acc");
        String only = query.text("group");
        Query streams = new Query(Map.of()).with("acc", account).with("streams", "true");
        return Jsz.report(server, streams)
                .thenApplyAsync(
                        report -> {
                            Raftz raftz = new Raftz(server.info().name());
                            raftz.addAll((Jsz.Totals) report.body(), account.equals(system));
                            raftz.groups.keySet().removeIf(name -> !only.isEmpty() && !name.equals(only));
                            return Report.ok(raftz.groups.isEmpty() ? Map.of() : Map.of(account, raftz.groups));
                        },
                        server.worker());
    }

    private void addAll(Jsz.Totals totals, boolean withMeta) {
        MetaClusterInfo meta = totals.metaCluster();
        if (withMeta && meta != null) {
            groups.put(META_GROUP, describe(meta.leader(), meta.replicas(), meta.clusterSize(), meta.quorumNeeded()));
        }
        for (Jsz.AccountDetail account : totals.accountDetails()) {
            for (Jsz.StreamDetail stream : account.streamDetail()) {
                ClusterInfo group = stream.cluster();
                if (!group.raftGroup().isEmpty()) {
                    int size = peersOf(group.leader(), group.replicas()).size() + 1;
                    groups.put(group.raftGroup(), describe(group.leader(), group.replicas(), size, size / 2 + 1));
                }
            }
        }
    }

    private Group describe(String leader, List<PeerInfo> replicas, int size, int quorum) {
        return new Group(
                PeerInfo.idOf(self),
                leader.equals(self) ? "LEADER" : "FOLLOWER",
                size,
                quorum,
                leader.isEmpty() ? "" : PeerInfo.idOf(leader),
                peersOf(leader, replicas));
    }

    private Map<String, Peer> peersOf(String leader, List<PeerInfo> replicas) {
        Map<String, Peer> peers = new TreeMap<>();
        if (!leader.isEmpty()) {
            peers.put(PeerInfo.idOf(leader), new Peer(leader, true, ""));
        }
        for (PeerInfo each : replicas) {
            String lastSeen = each.active() == 0 ? "" : GoDuration.format(each.active());
            peers.put(PeerInfo.idOf(each.name()), new Peer(each.name(), true, lastSeen));
        }
        peers.remove(PeerInfo.idOf(self));
        return peers;
    }
}
