package io.millrace.sim.model;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.sim.SimClient;
import io.millrace.sim.SimClient.Received;
import io.millrace.sim.SimServer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import tools.jackson.databind.JsonNode;

/**
 * All of a stream that must survive a crash. A delivery need not, so a consumer is the messages that it has yet to
 * settle, whether it has been sent them or not.
 */
public record Snapshot(String config, long lastSequence, List<Msg> messages, Map<String, List<Long>> unsettled) {
    public static final Snapshot ABSENT = new Snapshot("", 0, List.of(), Map.of());

    private static final int STREAM_NOT_FOUND = 10059;

    static Snapshot of(String name, StreamModel model) {
        Map<String, List<Long>> unsettled = new TreeMap<>();
        model.consumers.forEach((consumerName, consumer) -> unsettled.put(
                consumerName + consumer.filters,
                model.messages.values().stream()
                        .filter(consumer::needs)
                        .map(Msg::sequence)
                        .toList()));
        return new Snapshot(
                SimClient.json(model.rules.toConfig(name)),
                model.lastSequence,
                List.copyOf(model.messages.values()),
                unsettled);
    }

    /** Asks the server, where every ack wait must have run out. It pulls from the consumers, and acknowledges nothing. */
    public static Snapshot take(SimServer server, String name) {
        JsonNode info = server.ask("STREAM.INFO." + name, Map.of());
        if (info.at("/error/err_code").asInt(0) == STREAM_NOT_FOUND) {
            return ABSENT;
        }
        assertThat(info.get("error")).isNull();
        List<Msg> messages = readAll(server, name);
        Map<String, List<Long>> unsettled = new TreeMap<>();
        for (JsonNode consumer : server.call("CONSUMER.LIST." + name, Map.of()).path("consumers")) {
            List<String> filters = new ArrayList<>();
            consumer.at("/config/filter_subjects").forEach(filter -> filters.add(filter.asString()));
            unsettled.put(consumer.get("name").asString() + filters, drain(server, name, consumer));
        }
        JsonNode state = server.call("STREAM.INFO." + name, Map.of()).get("state");
        assertThat(state.get("messages").asInt()).as("messages").isEqualTo(messages.size());
        assertThat(state.get("bytes").asLong())
                .as("bytes")
                .isEqualTo(messages.stream()
                        .mapToLong(each -> each.accountedBytes(false))
                        .sum());
        assertThat(state.path("num_subjects").asLong(0))
                .as("subjects")
                .isEqualTo(messages.stream().map(Msg::subject).distinct().count());
        Map<String, Object> config = new StreamRules().toConfig(name);
        config.put("discard_new_per_subject", true);
        config.put("allow_msg_counter", true);
        config.keySet().removeIf(key -> !info.get("config").has(key));
        config.replaceAll((key, usual) -> info.get("config").get(key));
        return new Snapshot(SimClient.json(config), state.get("last_seq").asLong(), messages, unsettled);
    }

    /** Every message that the stream serves. */
    public static List<Msg> readAll(SimServer server, String name) {
        List<Msg> messages = new ArrayList<>();
        for (int before = -1; messages.size() > before; ) {
            before = messages.size();
            long from = before == 0 ? 1 : messages.get(before - 1).sequence() + 1;
            String request = SimClient.json(Map.of("seq", from, "batch", 1000, "next_by_subj", ">"));
            server
                    .simulation()
                    .await(server.client().collect("$JS.API.DIRECT.GET." + name, "", request, Snapshot::endInStatus))
                    .stream()
                    .filter(reply -> reply.status() == 0)
                    .forEach(reply -> messages.add(storedMessageOf(reply)));
        }
        return messages;
    }

    private static Msg storedMessageOf(Received reply) {
        Instant time = Instant.parse(reply.header("Nats-Time-Stamp"));
        String own = reply.headers().substring(0, reply.headers().indexOf("Nats-Stream: "));
        return new Msg(
                Long.parseLong(reply.header("Nats-Sequence")),
                time.getEpochSecond() * 1_000_000_000L + time.getNano(),
                reply.header("Nats-Subject"),
                own.equals("NATS/1.0\r\n") ? "" : own + "\r\n",
                reply.payload());
    }

    private static List<Long> drain(SimServer server, String stream, JsonNode consumer) {
        int expected = consumer.get("num_pending").asInt()
                + consumer.get("num_ack_pending").asInt();
        String subject = "$JS.API.CONSUMER.MSG.NEXT." + stream + "."
                + consumer.get("name").asString();
        String request = SimClient.json(Map.of("batch", expected + 1, "no_wait", true));
        List<Long> sequences =
                server.simulation().await(server.client().collect(subject, "", request, Snapshot::endInStatus)).stream()
                        .filter(reply -> reply.status() == 0)
                        .map(Received::streamSequence)
                        .sorted()
                        .toList();
        assertThat(sequences).as("what num_pending and num_ack_pending count").hasSize(expected);
        return sequences;
    }

    static boolean endInStatus(List<Received> replies) {
        return replies.get(replies.size() - 1).status() != 0;
    }
}
