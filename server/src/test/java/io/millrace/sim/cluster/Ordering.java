package io.millrace.sim.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.sim.SimClient;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Workers share a consumer with order by key. No message comes before all earlier ones of its key have been
 * acknowledged, and no pull gets an earlier message than one that had come before the pull was sent.
 */
final class Ordering extends Workload {
    private static final int KEYS = 4;

    private final String stream;
    private final String kind;
    /** The keys of the messages that are known to be stored. */
    private final TreeMap<Long, String> stored = new TreeMap<>();
    /** When each message first came. */
    private final TreeMap<Long, Long> cameAt = new TreeMap<>();

    private final Map<Long, Long> acknowledgedAt = new HashMap<>();
    private final Set<String> published = new HashSet<>();
    private final Set<String> acknowledged = new HashSet<>();
    private boolean draining;

    Ordering(SimCluster cluster, String stream) {
        super(cluster);
        this.stream = stream;
        this.kind = List.of("subject", "token:2", "header:Key").get(random.nextInt(3));
    }

    @Override
    void begin() {
        cluster.create(
                stream,
                Map.of("retention", List.of("limits", "interest", "workqueue").get(random.nextInt(3))));
        Map<String, ?> config = Map.of(
                "durable_name",
                "workers",
                "ack_policy",
                "explicit",
                "ack_wait",
                500_000_000,
                "metadata",
                Map.of("millrace.order_by", kind));
        cluster.call("CONSUMER.CREATE." + stream + ".workers", Map.of("stream_name", stream, "config", config));
        repeat(200, this::publish);
        repeat(200, this::publish);
        for (int worker = 0; worker < 4; worker++) {
            repeat(300, this::pull);
        }
    }

    private void publish(Runnable done) {
        String key = "k" + random.nextInt(KEYS);
        String job = key + "-" + tick();
        clients.messageIds.add(job);
        String headers = SimClient.headers(new TreeMap<>(Map.of("Nats-Msg-Id", job, "Key", key)));
        clients.insist(stream + "." + key, headers, padded(job), reply -> {
            assertThat(reply.error()).as("the answer to %s", job).isZero();
            stored.put(reply.json().get("seq").asLong(), key);
            published.add(job);
            done.run();
        });
    }

    private void pull(Runnable done) {
        long began = tick();
        String subject = "$JS.API.CONSUMER.MSG.NEXT." + stream + ".workers";
        clients.request(subject, "", "{\"batch\":1,\"expires\":300000000}", reply -> {
            if (reply.isSuccess()) {
                came(reply.first(), began);
                work(reply.first(), done);
            } else {
                cluster.simulation.after(1_000_000, done);
            }
        });
    }

    private void came(SimClient.Received delivery, long pulledAt) {
        long sequence = delivery.streamSequence();
        String key = delivery.header("Key");
        stored.put(sequence, key);
        cameAt.tailMap(sequence, false)
                .forEach((later, at) -> assertThat(at < pulledAt && key.equals(stored.get(later)))
                        .as("%s went back from %d to %d", key, later, sequence)
                        .isFalse());
        cameAt.putIfAbsent(sequence, tick());
    }

    private void work(SimClient.Received delivery, Runnable done) {
        int choice = draining ? 0 : random.nextInt(10);
        if (choice == 9) {
            done.run();
        } else if (choice == 8) {
            clients.request(delivery.reply(), "", random.nextBoolean() ? "-NAK" : "-NAK 100ms", reply -> done.run());
        } else {
            acknowledgedAt.putIfAbsent(delivery.streamSequence(), tick());
            acknowledged.add(delivery.payload().strip());
            clients.request(delivery.reply(), "", choice == 7 ? "+TERM" : "+ACK", reply -> {});
            done.run();
        }
    }

    @Override
    void check() {
        draining = true;
        AtomicInteger pulling = new AtomicInteger();
        cluster.await(() -> {
            while (pulling.get() < KEYS && !acknowledged.containsAll(published)) {
                pulling.incrementAndGet();
                drain(pulling);
            }
            return pulling.get() == 0 ? null : stream + " has not delivered everything";
        });
        Map<String, Long> previous = new HashMap<>();
        stored.forEach((sequence, key) -> {
            Long earlier = previous.put(key, sequence);
            if (earlier != null) {
                assertThat(acknowledgedAt.get(earlier))
                        .as("when %d was acknowledged, which %d of %s had to wait for", earlier, sequence, key)
                        .isLessThan(cameAt.get(sequence));
            }
        });
    }

    private void drain(AtomicInteger pulling) {
        pull(acknowledged.containsAll(published) ? pulling::decrementAndGet : () -> drain(pulling));
    }
}
