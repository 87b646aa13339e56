package io.millrace.monitor;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.cluster.route.Mesh;
import io.millrace.cluster.route.RouteReport;
import io.millrace.jetstream.model.OmitEmpty;
import io.millrace.jetstream.model.Timestamp;
import io.millrace.net.ClientStats;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A server's load in brief: its heartbeat, and its answer to a ping. */
record Statsz(
        Timestamp start,
        long mem,
        int cores,
        long cpu,
        int connections,
        long totalConnections,
        int activeAccounts,
        long subscriptions,
        Flow sent,
        Flow sentToClients,
        Flow received,
        Flow receivedFromClients,
        long slowConsumers,
        @OmitEmpty long staleConnections,
        @OmitEmpty long stalledClients,
        @OmitEmpty List<Route> routes,
        int activeServers,
        @OmitEmpty @Nullable JetStreamSummary jetstream,
        int gomaxprocs) {

    record Route(long rid, String name, Flow sent, Flow received, long pending) {}

    static CompletableFuture<Statsz> of(MonitoredServer server) {
        Mesh mesh = server.mesh();
        CompletableFuture<List<RouteReport>> routes = mesh == null ? completedFuture(List.of()) : mesh.report(false);
        return routes.thenCombineAsync(
                server.jetStreamSummary(), (all, summary) -> of(server, all, summary.orElse(null)), server.worker());
    }

    private static Statsz of(MonitoredServer server, List<RouteReport> routes, @Nullable JetStreamSummary summary) {
        ClientStats clients = server.clients().stats();
        Throughput ofClients = Throughput.ofClients(server);
        Throughput all = ofClients.plus(Throughput.ofRoutes(server)).plus(Throughput.ofLeaves(server));
        ProcessLoad load = server.load();
        return new Statsz(
                server.start(),
                load.residentBytes().orElse(0),
                load.cores(),
                load.cpuPercent(),
                clients.connections(),
                clients.totalConnections(),
                (int) server.accounts().defined().stream()
                        .filter(account -> clients.of(account).connections() > 0)
                        .count(),
                clients.subscriptions(),
                all.out(),
                ofClients.out(),
                all.in(),
                ofClients.in(),
                all.slowConsumers(),
                all.staleConnections(),
                clients.stalls(),
                routes.stream().map(Statsz::describe).toList(),
                1 + routes.size(),
                summary,
                load.cores());
    }

    private static Route describe(RouteReport route) {
        return new Route(
                route.id(),
                route.remoteName(),
                new Flow(route.outMessages(), route.outBytes()),
                new Flow(route.inMessages(), route.inBytes()),
                route.unsentBytes());
    }
}
