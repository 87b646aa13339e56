package io.millrace.sim.model;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.sim.SimClient;
import io.millrace.sim.model.StreamModel.Outcome;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import tools.jackson.databind.JsonNode;

/** The actions that change a stream or its messages. */
public final class StreamActions {
    public static final Action PUBLISH = new Action("publish", 90, StreamActions::publishBurst);
    public static final Action DELETE_MESSAGE = new Action("delete message", 24, on -> deleteMessage(on, false));
    public static final Action ERASE_MESSAGE = new Action("erase message", 3, on -> deleteMessage(on, true));

    public static final Action DELETE_STREAM = new Action("delete stream", 2, StreamActions::delete);

    static final List<Action> ALL = List.of(
            PUBLISH,
            DELETE_MESSAGE,
            ERASE_MESSAGE,
            new Action("purge", 8, StreamActions::purge),
            new Action("update", 6, StreamActions::update),
            DELETE_STREAM);

    private StreamActions() {}

    static StreamRules randomRules(StreamDriver on) {
        StreamRules rules = new StreamRules();
        rules.storage = !on.shape.crashProof() && on.oneIn(4) ? "memory" : "file";
        rules.retention = on.oneOf(List.of("limits", "limits", "interest", "workqueue"));
        chooseLimits(on, rules);
        return rules;
    }

    private static void chooseLimits(StreamDriver on, StreamRules rules) {
        int many = 8 * on.shape.mostInBurst();
        rules.compression = !rules.isInMemory() && on.oneIn(3) ? "s2" : "none";
        rules.maxMsgs = on.oneIn(3) ? on.random.nextInt(1, many) : 0;
        rules.maxBytes = on.oneIn(3) ? on.random.nextInt(1, many * (on.shape.mostPayloadBytes() + 60)) : 0;
        rules.maxMsgsPerSubject = on.oneOf(List.of(0, 0, 0, 1, 1, 2, 7));
        rules.maxMsgSize = on.oneIn(6) ? on.shape.mostPayloadBytes() : 0;
        rules.discardNew = on.oneIn(4);
        rules.discardNewPerSubject = rules.discardNew && rules.maxMsgsPerSubject > 0 && on.oneIn(2);
        rules.maxAge =
                !on.shape.crashProof() && on.oneIn(3) ? Duration.ofMinutes(on.oneOf(List.of(30, 90))) : Duration.ZERO;
        rules.dropConflicts();
    }

    private static CompletableFuture<?> publishBurst(StreamDriver on) {
        CompletableFuture<?>[] acks = new CompletableFuture<?>[on.random.nextInt(1, on.shape.mostInBurst() + 1)];
        for (int i = 0; i < acks.length; i++) {
            acks[i] = publish(on, new Msg(on.subject(), SimClient.headers(headers(on)), payload(on)));
        }
        return CompletableFuture.allOf(acks);
    }

    static Map<String, String> headers(StreamDriver on) {
        Map<String, String> headers = new TreeMap<>();
        if (on.oneIn(4)) {
            headers.put(StreamModel.MSG_ID, "id-" + on.random.nextInt(20 * on.shape.mostInBurst()));
        }
        if (on.model.rules.counts) {
            long step = on.oneIn(10) ? on.random.nextLong() : on.random.nextInt(-100, 100);
            headers.put(StreamModel.INCREMENT, String.format(Locale.ROOT, "%+d", step));
        } else if (on.oneIn(40)) {
            headers.put(StreamModel.ROLLUP, on.oneIn(2 * on.shape.mostInBurst()) ? "all" : "sub");
        }
        if (on.oneIn(8)) {
            headers.put("Colour", "shade-" + on.random.nextInt(1000));
        }
        return headers;
    }

    /** Empty, or text that begins with a mark found in no other. */
    static String payload(StreamDriver on) {
        int length = on.random.nextInt(on.shape.mostPayloadBytes() * (on.oneIn(50) ? 10 : 1));
        String mark = "payload-" + Long.toHexString(on.random.nextLong()) + ";";
        return on.oneIn(20) || on.model.rules.counts ? "" : mark.repeat(1 + length / mark.length());
    }

    static CompletableFuture<?> publish(StreamDriver on, Msg message) {
        Outcome expected = on.model.publish(message, on.now());
        return on.expect(on.client().request(message.subject(), message.headers(), message.payload()), reply -> {
            JsonNode ack = reply.json();
            assertThat(new Outcome(ack.path("seq").asLong(0), ack.has("duplicate")))
                    .as(reply.payload())
                    .isEqualTo(expected);
        });
    }

    private static CompletableFuture<?> deleteMessage(StreamDriver on, boolean erase) {
        Msg stored = on.message();
        long sequence = stored == null || on.oneIn(8) ? on.sequence() : stored.sequence();
        boolean existed = on.model.remove(sequence);
        return on.expect(
                on.client().api("STREAM.MSG.DELETE." + on.name, Map.of("seq", sequence, "no_erase", !erase)),
                answer -> assertThat(answer.has("success")).as("%s", answer).isEqualTo(existed));
    }

    private static CompletableFuture<?> purge(StreamDriver on) {
        Map<String, Object> request = new TreeMap<>();
        String filter = on.oneIn(3) ? ">" : on.filter();
        long below = on.oneIn(3) ? on.sequence() : 0;
        long keep = below == 0 && on.oneIn(2) ? on.random.nextInt(1, on.model.messages.size() + 3) : 0;
        request.put("filter", filter.equals(">") ? "" : filter);
        request.put("seq", below);
        request.put("keep", keep);
        int purged = on.model.purge(filter, below, keep);
        return on.call(
                "STREAM.PURGE." + on.name,
                request,
                answer -> assertThat(answer.get("purged").asInt())
                        .as("%s", request)
                        .isEqualTo(purged));
    }

    private static CompletableFuture<?> update(StreamDriver on) {
        StreamRules rules = on.model.rules;
        chooseLimits(on, rules);
        boolean maySwitch = !rules.counts
                && !rules.retention.equals("workqueue")
                && !on.model.hasMessagesForNoConsumer()
                && on.model.consumers.values().stream().noneMatch(ConsumerModel::isLastPerSubject);
        if (maySwitch && on.oneIn(4)) {
            rules.retention = rules.retention.equals("limits") ? "interest" : "limits";
        }
        on.model.reconfigure(on.now());
        return on.call("STREAM.UPDATE." + on.name, on.config(), answer -> {});
    }

    private static CompletableFuture<?> delete(StreamDriver on) {
        on.model = null;
        return on.call("STREAM.DELETE." + on.name, Map.of(), answer -> {});
    }
}
