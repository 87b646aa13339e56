package io.millrace.sim.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Workers fail every job, by a term, by naks or by silence. Each must end in the target once, though the target has
 * next to no duplicate window, and is too full or too small for some until the end.
 */
final class DeadLettering extends Workload {
    static final String ORIGIN = "FAILING";
    static final String TARGET = "DEAD";

    private final Set<String> published = new TreeSet<>();

    DeadLettering(SimCluster cluster) {
        super(cluster);
    }

    @Override
    void begin() {
        cluster.create(ORIGIN, Map.of("retention", "workqueue"));
        cluster.create(
                TARGET,
                Map.of(
                        "duplicate_window",
                        100_000_000,
                        "discard",
                        "new",
                        "max_msgs",
                        random.nextInt(4) == 0 ? 10 : -1,
                        "max_msg_size",
                        random.nextBoolean() ? 800 : -1));
        Map<String, ?> config = Map.of(
                "durable_name",
                "workers",
                "ack_policy",
                "explicit",
                "ack_wait",
                300_000_000,
                "max_deliver",
                2,
                "metadata",
                Map.of("millrace.dead_letter", TARGET + ".job"));
        cluster.call("CONSUMER.CREATE." + ORIGIN + ".workers", Map.of("stream_name", ORIGIN, "config", config));
        repeat(200, done -> {
            String job = "failing" + tick();
            clients.insist(ORIGIN + ".job", clients.withId(job), padded(job), reply -> {
                assertThat(reply.error()).as("the answer to %s", job).isZero();
                published.add(job);
                done.run();
            });
        });
        repeat(100, this::fail);
        repeat(100, this::fail);
    }

    private void fail(Runnable done) {
        String subject = "$JS.API.CONSUMER.MSG.NEXT." + ORIGIN + ".workers";
        clients.request(subject, "", "{\"batch\":1,\"expires\":300000000}", reply -> {
            if (!reply.isSuccess() || random.nextInt(5) == 0) {
                cluster.simulation.after(1_000_000, done);
            } else {
                clients.request(reply.first().reply(), "", random.nextBoolean() ? "+TERM" : "-NAK", ack -> done.run());
            }
        });
    }

    @Override
    void check() {
        Map<String, Object> roomy = new TreeMap<>();
        cluster.call("STREAM.INFO." + TARGET, Map.of())
                .get("config")
                .properties()
                .forEach(each -> roomy.put(each.getKey(), each.getValue()));
        roomy.putAll(Map.of("max_msgs", -1, "max_msg_size", -1));
        cluster.call("STREAM.UPDATE." + TARGET, roomy);
        int[] failing = {0};
        cluster.await(() -> {
            if (cluster.leaderOf(ORIGIN) != null && held() == 0) {
                return failing[0] == 0 ? null : "a worker still has no answer";
            }
            while (failing[0] < 4) {
                failing[0]++;
                fail(() -> failing[0]--);
            }
            return ORIGIN + " still holds jobs";
        });
        cluster.awaitAgreement();
        Collection<String> moved = cluster.payloadsOf(TARGET).values();
        assertThat(moved).as(TARGET).doesNotHaveDuplicates().containsExactlyInAnyOrderElementsOf(published);
    }

    private long held() {
        return cluster.leaderOf(ORIGIN).copyOf(ORIGIN).storage().messages().count();
    }
}
