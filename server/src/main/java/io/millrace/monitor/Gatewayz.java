package io.millrace.monitor;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.jetstream.model.Timestamp;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Millrace has no gateways, but tools ask every server for them. */
record Gatewayz(
        String serverId, Timestamp now, Map<String, Object> outboundGateways, Map<String, Object> inboundGateways) {
    static CompletableFuture<Report> report(MonitoredServer server) {
        return completedFuture(Report.ok(new Gatewayz(server.info().id(), server.now(), Map.of(), Map.of())));
    }
}
