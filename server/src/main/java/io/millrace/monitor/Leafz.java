package io.millrace.monitor;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.cluster.leaf.LeafNodes;
import io.millrace.cluster.leaf.LeafReport;
import io.millrace.jetstream.model.OmitEmpty;
import io.millrace.jetstream.model.Timestamp;
import io.netty.util.NetUtil;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The leaf node connections, accepted and dialled. */
record Leafz(String serverId, Timestamp now, int leafnodes, List<Leaf> leafs) {
    record Leaf(
            long id,
            String name,
            boolean isSpoke,
            @OmitEmpty boolean isIsolated,
            String account,
            String ip,
            int port,
            @OmitEmpty String rtt,
            long inMsgs,
            long outMsgs,
            long inBytes,
            long outBytes,
            int subscriptions,
            @OmitEmpty List<String> subscriptionsList,
            String compression) {}

    static CompletableFuture<Report> report(MonitoredServer server, Query query) {
        boolean withSubscriptions = query.flag("subs");
        String account = query.text("acc");
        LeafNodes leaves = server.leaves().get();
        CompletableFuture<List<LeafReport>> reports =
                leaves == null ? completedFuture(List.of()) : leaves.report(withSubscriptions);
        return reports.thenApplyAsync(
                all -> {
                    List<Leaf> shown = all.stream()
                            .filter(leaf -> account.isEmpty() || account.equals(leaf.account()))
                            .map(Leafz::describe)
                            .toList();
                    return Report.ok(new Leafz(server.info().id(), server.now(), shown.size(), shown));
                },
                server.worker());
    }

    private static Leaf describe(LeafReport leaf) {
        return new Leaf(
                leaf.id(),
                leaf.name(),
                leaf.isSpoke(),
                leaf.isIsolated(),
                leaf.account(),
                NetUtil.toAddressString(leaf.remote().getAddress()),
                leaf.remote().getPort(),
                Connz.roundTrip(leaf.roundTripNanos()),
                leaf.inMessages(),
                leaf.outMessages(),
                leaf.inBytes(),
                leaf.outBytes(),
                leaf.subscriptions(),
                leaf.filters(),
                "off");
    }
}
