package io.millrace.sim.cluster;

import io.millrace.sim.SimClient;
import io.millrace.sim.Simulation;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/** Requests through any running server, cut off or paused ones included. Answers are handled outside the servers. */
final class Clients {
    private static final long TIMEOUT_NANOS = Duration.ofSeconds(2).toNanos();
    private static final long RETRY_NANOS = Duration.ofMillis(100).toNanos();

    final Set<String> messageIds = new TreeSet<>();

    private final Simulation simulation;
    private final SplittableRandom random;
    private final List<SimMember> members;
    private final ArrayDeque<Consumer<String>> ambushes = new ArrayDeque<>();

    Clients(Simulation simulation, List<SimMember> members) {
        this.simulation = simulation;
        this.random = simulation.newRandom();
        this.members = members;
    }

    /** Its server may be down, and then nothing is answered. */
    SimClient any() {
        SimMember member = members.get(random.nextInt(members.size()));
        for (int tries = 0; !member.isUp() && tries < 4 * members.size(); tries++) {
            member = members.get(random.nextInt(members.size()));
        }
        return member.client();
    }

    /** The action is given the stream's name at the very moment at which a publish or an ack is next confirmed. */
    void atNextAck(Consumer<String> action) {
        ambushes.add(action);
    }

    /** A header block. */
    String withId(String id) {
        messageIds.add(id);
        return SimClient.headers(Map.of("Nats-Msg-Id", id));
    }

    void api(String subject, Map<String, ?> body, Consumer<Reply> then) {
        request("$JS.API." + subject, "", body.isEmpty() ? "" : SimClient.json(body), then);
    }

    void request(String subject, String headers, String payload, Consumer<Reply> then) {
        request(any(), subject, headers, payload, then);
    }

    void request(SimClient client, String subject, String headers, String payload, Consumer<Reply> then) {
        AtomicBoolean over = new AtomicBoolean();
        Consumer<List<SimClient.Received>> end = messages -> {
            if (!over.getAndSet(true)) {
                simulation.note("  " + subject + " " + brief(payload) + " -> "
                        + (messages.isEmpty()
                                ? "timeout"
                                : messages.get(0).status() + " "
                                        + brief(messages.get(0).payload())));
                Reply reply = new Reply(messages);
                then.accept(reply);
                if (!subject.startsWith("$JS.API.") && reply.isSuccess() && !ambushes.isEmpty()) {
                    ambushes.remove().accept(subject.replace("$JS.ACK.", "").split("\\.", -1)[0]);
                }
            }
        };
        var unused = client.request(subject, headers, payload)
                .thenAccept(message -> simulation.after(0, () -> end.accept(List.of(message))));
        simulation.after(TIMEOUT_NANOS, () -> end.accept(List.of()));
    }

    /** Asks until the answer is definite. */
    void insist(String subject, String headers, String payload, Consumer<Reply> then) {
        request(subject, headers, payload, reply -> {
            if (reply.isDefinite()) {
                then.accept(reply);
            } else {
                simulation.after(RETRY_NANOS, () -> insist(subject, headers, payload, then));
            }
        });
    }

    private static String brief(String text) {
        return text.substring(0, Math.min(text.length(), 160)).strip();
    }
}
