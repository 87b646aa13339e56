package io.millrace.migrate;

import io.millrace.client.Api;
import io.millrace.client.ClientException;
import io.millrace.jetstream.model.ConsumerInfo;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.StreamInfo;
import io.millrace.jetstream.model.Timestamp;
import io.nats.client.impl.Headers;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import tools.jackson.databind.node.ObjectNode;

/**
 * The stream that is being moved away. All that is ever done to it is here, and all of it can be undone: its consumers
 * are paused, and it is parked, which means that it takes no more messages.
 */
final class Origin {
    /** No user picks this time, so it tells the command's pauses from theirs. */
    private static final Timestamp PAUSED_UNTIL = Timestamp.of(Instant.parse("2222-02-22T22:22:22Z"));

    private static final Duration POLL = Duration.ofMillis(10);
    private static final Duration REPLICAS_SETTLE = Duration.ofMillis(250);
    private static final int BARRIER_ATTEMPTS = 3;

    private final Api api;
    private final String name;
    private final boolean canPause;

    Origin(Servers servers, String name) {
        this.api = servers.origin();
        this.name = name;
        this.canPause = servers.canPause();
    }

    private record RawInfo(ObjectNode config) {}

    StreamInfo info() {
        return api.stream(name);
    }

    /** As the origin wrote it, since one of another version would refuse or lose members that Millrace's model has. */
    ObjectNode rawConfig() {
        return api.ask("STREAM.INFO." + name).read(RawInfo.class).config();
    }

    static boolean isParked(StreamConfig config) {
        return config.subjects().equals(List.of(parkingSubject(config.name())));
    }

    /** A stream without subjects would be given its name as one. */
    private static String parkingSubject(String stream) {
        return "_MIGRATED." + stream;
    }

    /** On return, every message that the origin has acknowledged, or ever will, is in it. */
    void park(ObjectNode config) {
        ObjectNode parked = config.deepCopy();
        parked.putArray("subjects").add(parkingSubject(name));
        parked.remove("sources");
        StreamInfo info = update(parked);
        if (info.config().noAck()) {
            Api.sleep(REPLICAS_SETTLE);
        } else {
            awaitQueuedMessages();
        }
        // A publish that was routed before the update may yet come, and must be refused.
        info = update(parked.put("max_msg_size", 1));
        for (long seen = -1;
                info.config().numReplicas() > 1 && seen != info.state().lastSeq();
                info = info()) {
            seen = info.state().lastSeq();
            Api.sleep(REPLICAS_SETTLE);
        }
    }

    /** A message that is sure to be refused gets its answer after those that were queued before it. */
    private void awaitQueuedMessages() {
        Headers otherStream = new Headers().put("Nats-Expected-Stream", "no.such.stream");
        for (int attempt = 1; ; attempt++) {
            try {
                api.send(parkingSubject(name), otherStream, new byte[0]).await();
                return;
            } catch (ClientException e) {
                if (e.is(ErrorCode.STREAM_NOT_MATCH)
                        || e.is(ErrorCode.STREAM_SEALED)
                        || e.is(ErrorCode.STREAM_MESSAGE_EXCEEDS_MAXIMUM)) {
                    return;
                }
                if (attempt == BARRIER_ATTEMPTS) {
                    throw e;
                }
                Api.sleep(POLL.multipliedBy(attempt));
            }
        }
    }

    void unpark(ObjectNode config) {
        update(config);
    }

    private StreamInfo update(ObjectNode config) {
        return api.ask("STREAM.UPDATE." + name, config).read(StreamInfo.class);
    }

    /** Those that belong to applications, as they were before the command paused them. */
    List<ConsumerInfo> consumersToCarry() {
        return consumers().stream()
                .filter(each -> !each.config().direct() && !each.config().sourcing())
                .map(each -> !isPausedByCommand(each)
                        ? each
                        : new ConsumerInfo(
                                name,
                                each.name(),
                                each.created(),
                                each.config().with(c -> c.pauseUntil = null),
                                each.delivered(),
                                each.ackFloor(),
                                each.numAckPending(),
                                each.numRedelivered(),
                                each.numWaiting(),
                                each.numPending(),
                                each.pushBound(),
                                false,
                                0,
                                each.ts(),
                                List.of()))
                .toList();
    }

    private List<ConsumerInfo> consumers() {
        List<Api.Call> calls = api.names("CONSUMER.NAMES." + name).stream()
                .map(consumer -> api.ask("CONSUMER.INFO." + name + "." + consumer))
                .toList();
        return calls.stream()
                .map(call -> call.readUnless(ErrorCode.CONSUMER_NOT_FOUND, ConsumerInfo.class))
                .filter(Objects::nonNull)
                .toList();
    }

    /** Stops deliveries, and gives the workers that long to acknowledge what they have. */
    void pauseConsumers(Duration drain) {
        if (!canPause) {
            return;
        }
        setPause(
                consumers().stream()
                        .filter(each -> !each.paused()
                                && !each.config().direct()
                                && !each.config().sourcing())
                        .toList(),
                Map.of("pause_until", PAUSED_UNTIL));
        long deadline = System.nanoTime() + drain.toNanos();
        while (System.nanoTime() - deadline < 0
                && consumersToCarry().stream().anyMatch(each -> each.numAckPending() > 0)) {
            Api.sleep(POLL);
        }
    }

    void resumeConsumers() {
        setPause(consumers().stream().filter(Origin::isPausedByCommand).toList(), Map.of());
    }

    private void setPause(List<ConsumerInfo> consumers, Map<String, Timestamp> request) {
        consumers.stream()
                .map(each -> api.ask("CONSUMER.PAUSE." + name + "." + each.name(), request))
                .toList()
                .forEach(call -> call.readUnless(ErrorCode.CONSUMER_NOT_FOUND, ObjectNode.class));
    }

    private static boolean isPausedByCommand(ConsumerInfo consumer) {
        Timestamp until = consumer.config().pauseUntil();
        return until != null && until.epochNanos() == PAUSED_UNTIL.epochNanos();
    }
}
