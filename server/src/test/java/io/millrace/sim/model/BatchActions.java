package io.millrace.sim.model;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.sim.SimClient;
import io.millrace.sim.SimClient.Received;
import io.millrace.sim.model.StreamModel.Outcome;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** The actions that publish in batches, or turn a stream into one of counters. */
public final class BatchActions {
    public static final List<Action> ALL = List.of(
            new Action("atomic batch", 90, BatchActions::atomic),
            new Action("fast batch", 50, BatchActions::fast),
            new Action("start counting", 40, BatchActions::startCounting));

    private BatchActions() {}

    /** The history has no state between those before and after the batch, so a crash must leave one of the two. */
    private static CompletableFuture<?> atomic(StreamDriver on) {
        String id = "batch-" + on.random.nextInt(1 << 30);
        // Under discard: new, only a subject's first message is credited with the room that it makes.
        List<String> subjects =
                on.model.rules.discardNew ? subjects(on).stream().distinct().toList() : subjects(on);
        List<Msg> batch = new ArrayList<>();
        for (String subject : subjects) {
            Map<String, String> headers = StreamActions.headers(on);
            headers.remove(StreamModel.ROLLUP);
            headers.put("Nats-Batch-Id", id);
            headers.put("Nats-Batch-Sequence", String.valueOf(batch.size() + 1));
            if (batch.size() + 1 == subjects.size()) {
                headers.put("Nats-Batch-Commit", "1");
            }
            batch.add(new Msg(subject, SimClient.headers(headers), StreamActions.payload(on)));
        }
        long expected = on.model.publishAll(batch, on.now());
        Msg last = batch.remove(batch.size() - 1);
        batch.forEach(message -> on.client().publish(message.subject(), message.headers(), message.payload()));
        return on.expect(
                on.client().request(last.subject(), last.headers(), last.payload()),
                reply -> assertThat(reply.json().path("seq").asLong(0))
                        .as(reply.payload())
                        .isEqualTo(expected));
    }

    /** Each flow ack confirms the state after its message, which a crash must then keep. */
    private static CompletableFuture<?> fast(StreamDriver on) {
        String prefix = "fast." + on.name + on.random.nextInt(1 << 30) + ".1.ok.";
        List<CompletableFuture<?>> answers = new ArrayList<>();
        int number = 0;
        long lastStored = 0;
        for (String subject : subjects(on)) {
            Msg message = new Msg(subject, SimClient.headers(StreamActions.headers(on)), StreamActions.payload(on));
            if (on.model.isTooLarge(message)) {
                continue;
            }
            Outcome expected = on.model.publish(message, on.now());
            lastStored = expected.sequence() == 0 || expected.duplicate() ? lastStored : expected.sequence();
            int own = ++number;
            String reply = prefix + own + (own == 1 ? ".0" : ".1") + ".$FI";
            answers.add(on.expect(
                    on.client().collect(subject, reply, message.headers(), message.payload(), all -> seqOf(all) == own),
                    all -> assertThat(lastOf(all).get("type").asString())
                            .isEqualTo(expected.sequence() == 0 ? "err" : "ack")));
        }
        if (number > 0) {
            long sequence = lastStored;
            String reply = prefix + (number + 1) + ".3.$FI";
            answers.add(on.expect(
                    on.client().collect(on.subject(), reply, "", "", all -> true),
                    all -> assertThat(seqOf(all)).isEqualTo(sequence)));
        }
        return CompletableFuture.allOf(answers.toArray(CompletableFuture<?>[]::new));
    }

    private static JsonNode lastOf(List<Received> replies) {
        return replies.get(replies.size() - 1).json();
    }

    private static long seqOf(List<Received> replies) {
        return lastOf(replies).get("seq").asLong();
    }

    private static List<String> subjects(StreamDriver on) {
        return Stream.generate(on::subject)
                .limit(on.random.nextInt(1, on.shape.mostInBurst() + 1))
                .toList();
    }

    private static CompletableFuture<?> startCounting(StreamDriver on) {
        StreamRules rules = StreamActions.randomRules(on);
        rules.counts = true;
        rules.dropConflicts();
        return StreamActions.DELETE_STREAM.begin().apply(on).thenCompose(deleted -> on.create(rules));
    }
}
