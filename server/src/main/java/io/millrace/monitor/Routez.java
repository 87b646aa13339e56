package io.millrace.monitor;

import io.millrace.account.Subscription;
import io.millrace.cluster.route.Mesh;
import io.millrace.cluster.route.RouteReport;
import io.millrace.io.GoDuration;
import io.millrace.jetstream.model.Timestamp;
import io.netty.util.NetUtil;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** The routes to other servers. The links that carry consensus are not among them. */
final class Routez {
    private Routez() {}

    static CompletableFuture<Report> report(MonitoredServer server, Query query) {
        boolean detail = query.text("subs").equalsIgnoreCase("detail");
        boolean names = !detail && query.flag("subs");
        Mesh mesh = server.mesh();
        CompletableFuture<List<RouteReport>> reports =
                mesh == null ? CompletableFuture.completedFuture(List.of()) : mesh.report(names || detail);
        return reports.thenApply(routes -> {
            Timestamp now = server.now();
            Map<String, Object> fields = new LinkedHashMap<>();
            fields.put("server_id", server.info().id());
            fields.put("server_name", server.info().name());
            fields.put("now", now);
            fields.put("num_routes", routes.size());
            fields.put(
                    "routes",
                    routes.stream()
                            .map(route -> describe(route, now, names, detail))
                            .toList());
            return Report.ok(fields);
        });
    }

    private static Map<String, Object> describe(RouteReport route, Timestamp now, boolean names, boolean detail) {
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("rid", route.id());
        fields.put("remote_id", route.remoteId());
        fields.put("remote_name", route.remoteName());
        fields.put("did_solicit", route.dialled());
        fields.put("is_configured", route.toSeed());
        fields.put("ip", NetUtil.toAddressString(route.remote().getAddress()));
        fields.put("port", route.remote().getPort());
        fields.put("start", Timestamp.of(route.startEpochNanos()));
        fields.put("last_activity", Timestamp.of(route.lastActivityEpochNanos()));
        fields.put("rtt", GoDuration.format(route.roundTripNanos() - route.roundTripNanos() % 1000));
        fields.put("uptime", since(route.startEpochNanos(), now));
        fields.put("idle", since(route.lastActivityEpochNanos(), now));
        fields.put("pending_size", route.unsentBytes());
        fields.put("in_msgs", route.inMessages());
        fields.put("out_msgs", route.outMessages());
        fields.put("in_bytes", route.inBytes());
        fields.put("out_bytes", route.outBytes());
        fields.put("subscriptions", route.subscriptionCount());
        // These are laid out with the page, off the route's shard.
        if (names) {
            fields.put(
                    "subscriptions_list",
                    lazily(route, subscription -> subscription.filter().toString()));
        } else if (detail) {
            fields.put("subscriptions_list_detail", lazily(route, subscription -> describe(subscription, route.id())));
        }
        return fields;
    }

    private static Map<String, Object> describe(Subscription subscription, long routeId) {
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("account", subscription.account().name());
        fields.put("subject", subscription.filter().toString());
        if (subscription.queue() != null) {
            fields.put("qgroup", subscription.queue());
        }
        fields.put("cid", routeId);
        return fields;
    }

    private static Iterable<Object> lazily(RouteReport route, Function<Subscription, Object> describe) {
        return () -> route.subscriptions().stream().map(describe).iterator();
    }

    private static String since(long epochNanos, Timestamp now) {
        return Varz.uptime(Duration.ofNanos(Math.max(0, now.epochNanos() - epochNanos)));
    }
}
