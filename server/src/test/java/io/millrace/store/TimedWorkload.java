package io.millrace.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.sim.SimClient;
import io.millrace.sim.SimServer;
import io.millrace.sim.model.Msg;
import io.millrace.sim.model.Snapshot;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.Consumer;

/**
 * TTLs and schedules that fall due before, during and after a crash. In ONCE each expiry leaves one marker and each
 * schedule one message, so the last sequence shows anything done twice. AGAIN holds a repeating schedule.
 */
final class TimedWorkload implements SideWorkload {
    private static final String MARKER = "";
    private static final String SCHEDULE = "Nats-Schedule";
    private static final String TARGET = "Nats-Schedule-Target";
    private static final String NEXT = "Nats-Schedule-Next";

    private final SplittableRandom random;
    /** What ONCE comes to in the end, after each publish to it. */
    private final List<Outcome> outcomes = new ArrayList<>(List.of(new Outcome(Map.of(), 0)));

    private int confirmed = -1;

    private record Outcome(Map<String, String> payloads, long lastSequence) {}

    TimedWorkload(long seed) {
        random = new SplittableRandom(seed);
    }

    @Override
    public void act(SimServer server) {
        if (confirmed < 0) {
            create(server, "ONCE", 1);
            create(server, "AGAIN", -1);
            publish(server, "AGAIN.plan", Map.of(SCHEDULE, "@every 4s", TARGET, "AGAIN.out"));
            confirmed = 0;
        }
        String key = "ONCE.key" + outcomes.size();
        String target = key + ".out";
        // Some fall due while the server runs, and some while it is down.
        int seconds = random.nextInt(4) == 0 ? 1800 : random.nextInt(1, 5);
        switch (random.nextInt(5)) {
            case 0 ->
                expect(
                        server,
                        key,
                        Map.of("Nats-TTL", random.nextBoolean() ? "never" : "24h"),
                        1,
                        then -> then.put(key, key));
            case 1, 2 -> expect(server, key, Map.of("Nats-TTL", "" + seconds), 2, then -> then.put(key, MARKER));
            default -> {
                Instant due = Instant.ofEpochSecond(seconds, server.simulation().epochNanos());
                expect(server, key, Map.of(SCHEDULE, "@at " + due, TARGET, target), 2, then -> then.put(target, key));
                if (seconds > 60 && random.nextBoolean()) {
                    // This takes the sequence that the fired message would have taken.
                    expect(
                            server,
                            target,
                            Map.of("Nats-Scheduler", key, NEXT, "purge"),
                            0,
                            then -> then.put(target, target));
                }
            }
        }
    }

    @Override
    public Consumer<SimServer> promise() {
        if (confirmed < 0) {
            return recovered -> {};
        }
        List<Outcome> possible = List.copyOf(outcomes.subList(confirmed, outcomes.size()));
        return recovered -> {
            long startedAt = recovered.simulation().epochNanos();
            recovered.simulation().runFor(Duration.ofSeconds(1));
            Map<String, String> payloads = new TreeMap<>();
            Snapshot.readAll(recovered, "ONCE").forEach(each -> payloads.put(each.subject(), each.payload()));
            long last = recovered
                    .call("STREAM.INFO.ONCE", Map.of())
                    .at("/state/last_seq")
                    .asLong();
            assertThat(new Outcome(payloads, last)).isIn(possible);
            verifyRepeats(Snapshot.readAll(recovered, "AGAIN"), startedAt);
        };
    }

    private static void verifyRepeats(List<Msg> messages, long startedAt) {
        long announced = 0;
        for (Msg fired : messages.subList(1, messages.size())) {
            assertThat(fired.timeNanos()).as("the time of %s", fired).isGreaterThanOrEqualTo(announced);
            announced = Duration.between(Instant.EPOCH, Instant.parse(fired.header(NEXT)))
                    .toNanos();
        }
        assertThat(announced).as("the firing that is next").isGreaterThan(startedAt);
    }

    private void expect(
            SimServer server,
            String subject,
            Map<String, String> headers,
            int sequences,
            Consumer<Map<String, String>> change) {
        Outcome before = outcomes.get(confirmed);
        Map<String, String> payloads = new TreeMap<>(before.payloads);
        change.accept(payloads);
        outcomes.add(new Outcome(payloads, before.lastSequence + sequences));
        publish(server, subject, headers);
        confirmed++;
    }

    private static void create(SimServer server, String name, int perSubject) {
        Map<String, Object> config = new TreeMap<>(Map.of("name", name, "subjects", List.of(name + ".>")));
        config.putAll(Map.of("allow_direct", true, "allow_msg_schedules", true, "max_msgs_per_subject", perSubject));
        config.put("subject_delete_marker_ttl", Duration.ofDays(1).toNanos());
        server.call("STREAM.CREATE." + name, config);
    }

    private static void publish(SimServer server, String subject, Map<String, String> headers) {
        var ack = server.client().request(subject, SimClient.headers(new TreeMap<>(headers)), subject);
        assertThat(server.simulation().await(ack).json().get("error")).isNull();
    }
}
