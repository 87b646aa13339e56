package io.millrace.monitor;

import io.millrace.cluster.leaf.LeafNodes;
import io.millrace.cluster.leaf.LeafStats;
import io.millrace.cluster.route.Mesh;
import io.millrace.cluster.route.RouteStats;
import io.millrace.net.ClientStats;

/** What all connections of one kind, or of several, have come to since the start. */
record Throughput(Flow in, Flow out, long slowConsumers, long staleConnections) {
    private static final Throughput NONE = new Throughput(new Flow(0, 0), new Flow(0, 0), 0, 0);

    static Throughput ofClients(MonitoredServer server) {
        ClientStats stats = server.clients().stats();
        return new Throughput(
                new Flow(stats.inMessages(), stats.inBytes()),
                new Flow(stats.outMessages(), stats.outBytes()),
                stats.slowConsumers(),
                stats.staleConnections());
    }

    static Throughput ofRoutes(MonitoredServer server) {
        Mesh mesh = server.mesh();
        if (mesh == null) {
            return NONE;
        }
        RouteStats stats = mesh.stats();
        return new Throughput(
                new Flow(stats.inMessages(), stats.inBytes()),
                new Flow(stats.outMessages(), stats.outBytes()),
                stats.slowConsumers(),
                stats.staleConnections());
    }

    static Throughput ofLeaves(MonitoredServer server) {
        LeafNodes leaves = server.leaves().get();
        if (leaves == null) {
            return NONE;
        }
        LeafStats stats = leaves.stats();
        return new Throughput(
                new Flow(stats.inMessages.sum(), stats.inBytes.sum()),
                new Flow(stats.outMessages.sum(), stats.outBytes.sum()),
                stats.slowConsumers.sum(),
                stats.staleConnections.sum());
    }

    Throughput plus(Throughput other) {
        return new Throughput(
                in.plus(other.in),
                out.plus(other.out),
                slowConsumers + other.slowConsumers,
                staleConnections + other.staleConnections);
    }
}
