package io.millrace.sim.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.sim.SimClient;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicInteger;

/** Workers pull jobs and have their acks confirmed. Every job comes, and none comes again after its confirmation. */
final class Consuming extends Workload {
    private final String stream;
    private final String retention;
    private final Set<String> published = new TreeSet<>();
    private final Set<String> acknowledged = new HashSet<>();
    private final Map<String, Long> confirmedAt = new HashMap<>();
    private boolean draining;

    Consuming(SimCluster cluster, String stream, String retention) {
        super(cluster);
        this.stream = stream;
        this.retention = retention;
    }

    @Override
    void begin() {
        cluster.create(stream, Map.of("retention", retention));
        Map<String, ?> config = Map.of("durable_name", "workers", "ack_policy", "explicit", "ack_wait", 500_000_000);
        cluster.call("CONSUMER.CREATE." + stream + ".workers", Map.of("stream_name", stream, "config", config));
        repeat(900, done -> {
            String job = "job" + tick();
            clients.insist(stream + ".job", clients.withId(job), padded(job), reply -> {
                assertThat(reply.error()).as("the answer to %s", job).isZero();
                published.add(job);
                done.run();
            });
        });
        repeat(700, done -> pull(clients.any(), done));
        repeat(700, done -> pull(clients.any(), done));
    }

    private void pull(SimClient client, Runnable done) {
        long began = tick();
        String subject = "$JS.API.CONSUMER.MSG.NEXT." + stream + ".workers";
        clients.request(client, subject, "", "{\"batch\":1,\"expires\":300000000}", reply -> {
            if (!reply.isSuccess()) {
                cluster.simulation.after(1_000_000, done);
                return;
            }
            String job = reply.first().payload().strip();
            assertThat(confirmedAt.getOrDefault(job, Long.MAX_VALUE))
                    .as("when the ack was confirmed of %s in %s, which came again", job, stream)
                    .isGreaterThan(began);
            if (!draining && random.nextInt(5) == 0) {
                done.run();
            } else {
                acknowledge(job, reply.first().reply(), done);
            }
        });
    }

    private void acknowledge(String job, String subject, Runnable done) {
        acknowledged.add(job);
        clients.request(subject, "", "+ACK", reply -> {
            if (reply.isSuccess()) {
                confirmedAt.putIfAbsent(job, tick());
                List<SimMember> leaders = cluster.holdersOf(stream).stream()
                        .filter(member -> member.copyOf(stream).serves(0))
                        .toList();
                if (leaders.size() > 1) {
                    // One of them is deposed, and knows nothing of this ack.
                    leaders.forEach(leader -> pull(leader.client(), () -> {}));
                }
            }
            done.run();
        });
    }

    @Override
    void check() {
        draining = true;
        cluster.publish(stream + ".job", "last");
        published.add("last");
        AtomicInteger pulling = new AtomicInteger();
        cluster.await(() -> {
            while (pulling.get() < 4 && !acknowledged.containsAll(published)) {
                pulling.incrementAndGet();
                pull(clients.any(), pulling::decrementAndGet);
            }
            return pulling.get() == 0
                    ? null
                    : stream + " has not delivered "
                            + published.stream()
                                    .filter(job -> !acknowledged.contains(job))
                                    .toList();
        });
        Collection<String> stored = cluster.payloadsOf(stream).values();
        if (retention.equals("limits")) {
            assertThat(stored).as(stream).containsExactlyInAnyOrderElementsOf(published);
        } else {
            assertThat(stored).as("jobs left in " + stream).noneMatch(confirmedAt::containsKey);
        }
    }
}
