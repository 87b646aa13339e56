package io.millrace.sim.model;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;

/** The actions that only ask. */
public final class ReadActions {
    public static final List<Action> ALL = List.of(
            new Action("state", 16, ReadActions::state),
            new Action("get by sequence", 10, ReadActions::bySequence),
            new Action("get last", 12, ReadActions::last),
            new Action("get next", 12, ReadActions::next),
            new Action("get by time", 8, ReadActions::byTime));

    private static final int NO_MESSAGE_FOUND = 10037;

    private ReadActions() {}

    static CompletableFuture<?> state(StreamDriver on) {
        StreamModel model = on.model;
        String filter = on.filter();
        Map<String, Long> subjects = new TreeMap<>();
        model.matching(filter).forEach(message -> subjects.merge(message.subject(), 1L, Long::sum));
        Map<String, Long> figures = new TreeMap<>(Map.of(
                "messages",
                (long) model.messages.size(),
                "bytes",
                model.bytes,
                "first_seq",
                model.lastSequence == 0 ? 0 : model.firstSequence(),
                "last_seq",
                model.lastSequence,
                "num_subjects",
                (long) model.subjectCount(),
                "consumer_count",
                (long) model.consumers.size()));
        return on.call("STREAM.INFO." + on.name, Map.of("subjects_filter", filter), answer -> {
            JsonNode state = answer.get("state");
            Map<String, Long> reported = new TreeMap<>();
            figures.keySet().forEach(key -> reported.put(key, state.path(key).asLong(0)));
            assertThat(reported).isEqualTo(figures);
            reported.clear();
            state.path("subjects")
                    .properties()
                    .forEach(each -> reported.put(each.getKey(), each.getValue().asLong()));
            assertThat(reported).as(filter).isEqualTo(subjects);
        });
    }

    private static CompletableFuture<?> bySequence(StreamDriver on) {
        long sequence = on.sequence();
        return get(on, Map.of("seq", sequence), on.model.messages.get(sequence));
    }

    private static CompletableFuture<?> last(StreamDriver on) {
        String filter = on.filter();
        List<Msg> matches = on.model.matching(filter);
        return get(on, Map.of("last_by_subj", filter), matches.isEmpty() ? null : matches.get(matches.size() - 1));
    }

    private static CompletableFuture<?> next(StreamDriver on) {
        String filter = on.filter();
        long from = on.sequence();
        return get(on, Map.of("next_by_subj", filter, "seq", from), first(on, filter, each -> each.sequence() >= from));
    }

    private static CompletableFuture<?> byTime(StreamDriver on) {
        String filter = on.filter();
        long time = on.time();
        return get(
                on,
                Map.of("next_by_subj", filter, "start_time", timestamp(time)),
                first(on, filter, each -> each.timeNanos() >= time));
    }

    private static Msg first(StreamDriver on, String filter, Predicate<Msg> isLateEnough) {
        return on.model.matching(filter).stream()
                .filter(isLateEnough)
                .findFirst()
                .orElse(null);
    }

    private static CompletableFuture<?> get(StreamDriver on, Map<String, ?> request, Msg expected) {
        return on.expect(on.client().api("STREAM.MSG.GET." + on.name, request), answer -> {
            if (expected == null) {
                assertThat(answer.at("/error/err_code").asInt(0))
                        .as("%s gave %s", request, answer)
                        .isEqualTo(NO_MESSAGE_FOUND);
                return;
            }
            assertThat(answer.get("error")).as("%s", request).isNull();
            JsonNode message = answer.get("message");
            Instant time = Instant.parse(message.get("time").asString());
            assertThat(new Msg(
                            message.get("seq").asLong(),
                            time.getEpochSecond() * 1_000_000_000L + time.getNano(),
                            message.get("subject").asString(),
                            decode(message.path("hdrs")),
                            decode(message.path("data"))))
                    .as("%s", request)
                    .isEqualTo(expected);
        });
    }

    private static String decode(JsonNode base64) {
        return new String(Base64.getDecoder().decode(base64.asString("")), UTF_8);
    }

    static String timestamp(long nanos) {
        return Instant.ofEpochSecond(0, nanos).toString();
    }
}
