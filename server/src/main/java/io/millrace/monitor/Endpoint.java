package io.millrace.monitor;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;

/**
 * One kind of report. Any thread may ask for it.
 *
 * @param indented whether people read it, so that it is worth laying out
 * @param reporter may throw {@link Query.BadOption}
 */
public record Endpoint(
        String name,
        String summary,
        boolean indented,
        BiFunction<MonitoredServer, Query, CompletableFuture<Report>> reporter) {
    public static final List<Endpoint> ALL = List.of(
            new Endpoint("healthz", "Health probe", false, Health::report),
            new Endpoint("varz", "Settings and traffic", true, (server, query) -> Varz.report(server)),
            new Endpoint("connz", "Client connections", true, Connz::report),
            new Endpoint("subsz", "Subscriptions", true, Subsz::report),
            new Endpoint("subscriptionsz", "The same as subsz", true, Subsz::report),
            new Endpoint("accountz", "Accounts", true, Accountz::report),
            new Endpoint("accstatz", "Traffic of each account", true, Accstatz::report),
            new Endpoint("leafz", "Leaf nodes", true, Leafz::report),
            new Endpoint(
                    "gatewayz", "Gateways, of which there are none", true, (server, query) -> Gatewayz.report(server)),
            new Endpoint("routez", "Routes to other servers", true, Routez::report),
            new Endpoint("jsz", "JetStream", true, Jsz::report),
            new Endpoint("raftz", "Consensus groups", true, Raftz::report),
            new Endpoint("metrics", "Figures for Prometheus", false, (server, query) -> Metrics.report(server)));

    static Endpoint named(String name) {
        return ALL.stream().filter(each -> each.name.equals(name)).findFirst().orElseThrow();
    }
}
