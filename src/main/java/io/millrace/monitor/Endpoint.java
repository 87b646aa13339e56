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
            new Endpoint("routez", "Routes to other servers", true, Routez::report),
            new Endpoint("jsz", "JetStream", true, Jsz::report));
}
