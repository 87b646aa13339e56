package io.millrace.monitor;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.jetstream.model.Timestamp;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The leaf node connections. */
record Leafz(String serverId, Timestamp now, int leafnodes, List<Object> leafs) {
    static CompletableFuture<Report> report(MonitoredServer server, Query query) {
        return completedFuture(Report.ok(new Leafz(server.info().id(), server.now(), 0, List.of())));
    }
}
