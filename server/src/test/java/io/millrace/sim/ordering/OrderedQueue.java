package io.millrace.sim.ordering;

import io.millrace.sim.SimClient;
import io.millrace.sim.SimClient.Received;
import io.millrace.sim.SimServer;
import io.millrace.sim.Simulation;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import tools.jackson.databind.JsonNode;

/** A simulated server with a stream S, whose consumer C keeps order by key. A message's payload is its key. */
final class OrderedQueue {
    static final List<String> KINDS = List.of("subject", "token:2", "header:Key");
    static final Duration ACK_WAIT = Duration.ofSeconds(30);

    final Simulation simulation;
    final SimServer server;
    private final String kind;
    private int published;

    OrderedQueue(SimServer server, String kind, String retention, String storage) {
        this.simulation = server.simulation();
        this.server = server.start();
        this.kind = kind;
        server.call(
                "STREAM.CREATE.S",
                Map.of("name", "S", "subjects", List.of("s.>"), "retention", retention, "storage", storage));
        Map<String, ?> config = Map.of(
                "durable_name",
                "C",
                "ack_policy",
                "explicit",
                "ack_wait",
                ACK_WAIT.toNanos(),
                "metadata",
                Map.of("millrace.order_by", kind));
        server.call("CONSUMER.CREATE.S.C", Map.of("stream_name", "S", "config", config));
    }

    /** Only what the consumer is to look at tells the key. */
    CompletableFuture<Received> publish(String key) {
        String varying = String.valueOf(published++ % 3);
        return switch (kind) {
            case "subject" -> server.client().request("s." + key + ".0", "", key);
            case "token:2" -> server.client().request("s." + key + "." + varying, "", key);
            default -> server.client().request("s.any." + varying, SimClient.headers(Map.of("Key", key)), key);
        };
    }

    CompletableFuture<List<Received>> beginPull(int most) {
        return server.client()
                .collect(
                        "$JS.API.CONSUMER.MSG.NEXT.S.C",
                        "",
                        "{\"no_wait\":true,\"batch\":" + most + "}",
                        all -> all.size() == most || all.get(all.size() - 1).status() != 0)
                .thenApply(
                        all -> all.stream().filter(each -> each.status() == 0).toList());
    }

    List<Received> pull(int most) {
        return simulation.await(beginPull(most));
    }

    void answer(Received delivery, String verb) {
        simulation.await(server.client().request(delivery.reply(), "", verb));
    }

    void answerUnconfirmed(Received delivery, String verb) {
        server.client().publish(delivery.reply(), "", verb);
    }

    JsonNode info() {
        return server.call("CONSUMER.INFO.S.C", Map.of());
    }
}
