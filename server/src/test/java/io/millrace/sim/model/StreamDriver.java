package io.millrace.sim.model;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.sim.SimClient;
import io.millrace.sim.SimServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * Keeps one stream and its model in step, one {@link Action} at a time. Subjects are {@code <name>.<group>.<key>}.
 *
 * <p>Every duration in a config ends in half an hour, and tests move the clock by whole hours, so no timer falls due
 * in the middle of an action.
 */
public final class StreamDriver {
    /** Every action there is. */
    public static final List<Action> ACTIONS = Stream.of(StreamActions.ALL, ReadActions.ALL, ConsumerActions.ALL)
            .flatMap(List::stream)
            .toList();

    static final int GROUPS = 3;

    public final String name;

    final SimServer server;
    final SplittableRandom random;
    final Shape shape;

    /** Null while the stream does not exist. */
    StreamModel model;

    private final List<Snapshot> history = new ArrayList<>(List.of(Snapshot.ABSENT));
    private int confirmed;

    /**
     * The size of the traffic.
     *
     * @param crashProof keeps a history for {@link #statesACrashMayLeave}, and leaves out what it cannot foretell:
     *     streams in memory, expiry, and consumers for which a delivery changes what is left to settle
     */
    public record Shape(int keysPerGroup, int mostInBurst, int mostPayloadBytes, boolean crashProof) {}

    public StreamDriver(SimServer server, String name, Shape shape) {
        this.server = server;
        this.name = name;
        this.shape = shape;
        this.random = server.simulation().newRandom();
    }

    public StreamModel model() {
        return model;
    }

    /** Begins one of the actions; if there is no stream, its creation. */
    public CompletableFuture<?> begin(List<Action> actions) {
        if (model == null) {
            return create(StreamActions.randomRules(this));
        }
        model.advanceTo(now());
        Action action = Action.pick(actions, random);
        return action.begin().apply(this).exceptionally(failure -> {
            throw new AssertionError("'" + action.name() + "' on " + name + ": " + failure.getMessage(), failure);
        });
    }

    public CompletableFuture<?> create(StreamRules rules) {
        if (shape.crashProof) {
            rules.duplicateWindow = Duration.ofDays(30);
        }
        model = new StreamModel(rules);
        return call("STREAM.CREATE." + name, config(), answer -> {});
    }

    /** Completes when the stream's figures have proved right, by which time all that was done to it is durable. */
    public CompletableFuture<?> checkState() {
        if (model == null) {
            return CompletableFuture.completedFuture(null);
        }
        model.advanceTo(now());
        return ReadActions.state(this);
    }

    /** Hours have passed, in which the server may have made messages of its own. */
    public void catchUp() {
        if (model != null && model.rules.allowsTtl) {
            model.advanceTo(now());
            model.timed.learnTimes(Snapshot.readAll(server, name));
        }
    }

    /** The server has started again. */
    public void restarted() {
        if (model != null && model.rules.isInMemory()) {
            model = null;
        } else if (model != null) {
            // The server finds them when it is first asked about the consumer.
            server.call("CONSUMER.LIST." + name, Map.of());
            model.consumers.values().forEach(ConsumerModel::findLasts);
        }
    }

    /** The last state that was confirmed, and each since. */
    public List<Snapshot> statesACrashMayLeave() {
        return List.copyOf(history.subList(confirmed, history.size()));
    }

    /** The newest messages that have ids, stored or not. */
    public List<Msg> newestWithIds(int most) {
        List<Msg> all = model == null ? List.of() : List.copyOf(model.byId.values());
        return all.subList(Math.max(0, all.size() - most), all.size());
    }

    /** Notes the model's present state as the one that this answer confirms, and checks the answer. */
    <T> CompletableFuture<Void> expect(CompletableFuture<T> answer, Consumer<T> check) {
        if (shape.crashProof) {
            history.add(model == null ? Snapshot.ABSENT : Snapshot.of(name, model));
        }
        int state = history.size() - 1;
        return answer.thenAccept(value -> {
            confirmed = Math.max(confirmed, state);
            check.accept(value);
        });
    }

    /** As {@link #expect}, for a request to the API that must succeed. */
    CompletableFuture<Void> call(String subject, Map<String, ?> body, Consumer<JsonNode> check) {
        return expect(client().api(subject, body), answer -> {
            assertThat(answer.get("error")).as("%s %s", subject, body).isNull();
            check.accept(answer);
        });
    }

    /** Where the server has a bucket, it says anew each time how much stays local, which no client can tell. */
    Map<String, Object> config() {
        Map<String, Object> config = model.rules.toConfig(name);
        if (server.settings().tiering() != null && !model.rules.isInMemory() && !model.rules.counts && !oneIn(8)) {
            config.put("metadata", oneIn(2) ? Map.of("millrace.local_age", "0s") : Map.of("millrace.local_bytes", "0"));
        }
        return config;
    }

    SimClient client() {
        return server.client();
    }

    long now() {
        return server.simulation().epochNanos();
    }

    boolean oneIn(int odds) {
        return random.nextInt(odds) == 0;
    }

    <T> T oneOf(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    String subject() {
        // Some keys are hot, so that even among thousands there are subjects with a long history.
        int keys = oneIn(4) ? Math.min(2, shape.keysPerGroup) : shape.keysPerGroup;
        return name + ".group" + random.nextInt(GROUPS) + ".key" + random.nextInt(keys);
    }

    String filter() {
        Msg stored = message();
        String[] tokens = (stored == null || oneIn(4) ? subject() : stored.subject()).split("\\.", -1);
        return oneOf(List.of(
                String.join(".", tokens),
                String.join(".", tokens),
                name + "." + tokens[1] + ".*",
                name + "." + tokens[1] + ".>",
                name + ".*." + tokens[2],
                name + ".>"));
    }

    /** One in or just around the stream, with a message or without. */
    long sequence() {
        return random.nextLong(Math.max(1, model.firstSequence() - 2), model.lastSequence + 3);
    }

    /** A stored message, or null. */
    Msg message() {
        Map.Entry<Long, Msg> entry = model.messages.ceilingEntry(sequence());
        return entry == null ? null : entry.getValue();
    }

    /** That of a message, or just beside it. */
    long time() {
        Msg message = message();
        return (message == null ? now() : message.timeNanos()) + random.nextInt(-1, 2);
    }
}
