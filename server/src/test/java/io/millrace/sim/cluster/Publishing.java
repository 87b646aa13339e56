package io.millrace.sim.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.sim.SimClient;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;

/** Publishes with ids and retries, in batches and with TTLs, and erases and purges. Nothing acked is lost or doubled. */
final class Publishing extends Workload {
    private static final int BATCH_SIZE = 3;

    private final String stream;
    private final String storage;
    private final BooleanSupplier mayHaveLost;
    private final NavigableMap<Long, String> acked = new TreeMap<>();
    private final Set<Long> maybeDeleted = new HashSet<>();
    private final Set<Long> deleted = new HashSet<>();
    private final List<String> batches = new ArrayList<>();
    private final List<Long> junk = new ArrayList<>();

    Publishing(SimCluster cluster, String stream, String storage, BooleanSupplier mayHaveLost) {
        super(cluster);
        this.stream = stream;
        this.storage = storage;
        this.mayHaveLost = mayHaveLost;
    }

    @Override
    void begin() {
        cluster.create(stream, Map.of("storage", storage, "allow_atomic", true, "allow_msg_ttl", true));
        repeat(500, this::publish);
        repeat(1200, done -> {
            switch (random.nextInt(7)) {
                case 0, 1 -> publishBatch(done);
                case 2 -> publishFleeting(done);
                case 3, 4 -> publishJunk(done);
                case 5 -> purgeJunk(done);
                default -> delete(done);
            }
        });
    }

    private void publish(Runnable done) {
        String id = "m" + tick();
        clients.insist(stream + ".kept", clients.withId(id), padded(id), reply -> {
            assertThat(reply.error()).as("the answer to %s", id).isZero();
            noteAck(reply.json().get("seq").asLong(), id);
            done.run();
        });
    }

    private void noteAck(long sequence, String payload) {
        String earlier = acked.put(sequence, payload);
        if (!mayHaveLost.getAsBoolean()) {
            assertThat(earlier)
                    .as("what else was acked as %s %d", stream, sequence)
                    .isNull();
        }
    }

    private void publishBatch(Runnable done) {
        String id = "b" + tick();
        batches.add(id);
        SimClient client = clients.any();
        for (int number = 1; number < BATCH_SIZE; number++) {
            client.publish(stream + ".batch", batchHeaders(id, number), padded(id + "-" + number));
        }
        clients.request(client, stream + ".batch", batchHeaders(id, BATCH_SIZE), id + "-" + BATCH_SIZE, reply -> {
            for (int number = 1; number <= BATCH_SIZE && reply.isSuccess(); number++) {
                noteAck(reply.json().get("seq").asLong() - BATCH_SIZE + number, id + "-" + number);
            }
            done.run();
        });
    }

    private static String batchHeaders(String id, int number) {
        Map<String, String> fields = new TreeMap<>(Map.of("Nats-Batch-Id", id, "Nats-Batch-Sequence", "" + number));
        if (number == BATCH_SIZE) {
            fields.put("Nats-Batch-Commit", "1");
        }
        return SimClient.headers(fields);
    }

    private void publishFleeting(Runnable done) {
        String headers = SimClient.headers(Map.of("Nats-TTL", random.nextInt(1, 4) + "s"));
        clients.request(stream + ".fleeting", headers, padded("f" + tick()), reply -> done.run());
    }

    private void publishJunk(Runnable done) {
        clients.request(stream + ".junk", "", padded("j" + tick()), reply -> {
            if (reply.isSuccess()) {
                junk.add(reply.json().get("seq").asLong());
            }
            done.run();
        });
    }

    private void purgeJunk(Runnable done) {
        clients.api("STREAM.PURGE." + stream, Map.of("filter", stream + ".junk"), reply -> {
            if (reply.isSuccess()) {
                deleted.addAll(junk);
            }
            done.run();
        });
    }

    private void delete(Runnable done) {
        Map.Entry<Long, String> victim = acked.ceilingEntry(random.nextLong(acked.size() + 1));
        if (victim == null || !victim.getValue().startsWith("m")) {
            done.run();
            return;
        }
        long sequence = victim.getKey();
        maybeDeleted.add(sequence);
        clients.api("STREAM.MSG.DELETE." + stream, Map.of("seq", sequence, "no_erase", random.nextBoolean()), reply -> {
            if (reply.isSuccess()) {
                deleted.add(sequence);
            }
            done.run();
        });
    }

    @Override
    void check() {
        noteAck(cluster.publish(stream + ".kept", "last"), "last");
        NavigableMap<Long, String> stored = cluster.payloadsOf(stream);
        if (mayHaveLost.getAsBoolean()) {
            assertThat(stored).containsValue("last");
            return;
        }
        assertThat(List.copyOf(stored.values())).as(stream).doesNotHaveDuplicates();
        acked.forEach((sequence, payload) -> {
            if (!maybeDeleted.contains(sequence)) {
                assertThat(stored.get(sequence))
                        .as("acked message %d of %s", sequence, stream)
                        .isEqualTo(payload);
            }
        });
        assertThat(deleted).as("deleted from " + stream).noneMatch(stored::containsKey);
        for (String batch : batches) {
            assertThat(stored.values().stream()
                            .filter(payload -> payload.startsWith(batch + "-"))
                            .count())
                    .as("messages of batch %s in %s", batch, stream)
                    .isIn(0L, (long) BATCH_SIZE);
        }
    }
}
