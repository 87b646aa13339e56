package io.millrace.sim.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.jetstream.model.StreamName;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Creates, uses, updates and deletes streams and consumers. What was acknowledged is found until it is deleted. */
final class Churn extends Workload {
    private static final int NO_PEERS = 10005;

    private final List<String> deleted = new ArrayList<>();
    private final String lasting;
    private final int fewestReplicas;

    /** Consumers come and go on the {@code lasting} stream, unless that is empty. */
    Churn(SimCluster cluster, String lasting, int fewestReplicas) {
        super(cluster);
        this.lasting = lasting;
        this.fewestReplicas = fewestReplicas;
    }

    @Override
    void begin() {
        repeat(4000, this::streamLife);
        if (!lasting.isEmpty()) {
            repeat(3000, this::consumerLife);
        }
    }

    private void streamLife(Runnable done) {
        String name = "T" + tick();
        Map<String, Object> config = new TreeMap<>(Map.of(
                "name",
                name,
                "subjects",
                List.of(name + ".>"),
                "num_replicas",
                random.nextBoolean() ? 3 : fewestReplicas,
                "storage",
                random.nextInt(4) == 0 ? "memory" : "file"));
        clients.api("STREAM.CREATE." + name, config, created -> {
            if (!created.isSuccess()) {
                assertThat(created.isDefinite() ? created.error() : NO_PEERS)
                        .as("refusal of " + name)
                        .isEqualTo(NO_PEERS);
                done.run();
                return;
            }
            config.put("max_msgs", 5);
            clients.request(
                    name + ".a",
                    "",
                    padded(name),
                    published -> find(
                            "STREAM.UPDATE." + name,
                            config,
                            () -> find("STREAM.INFO." + name, Map.of(), () -> deleteStream(name, done))));
        });
    }

    private void consumerLife(Runnable done) {
        String name = "c" + tick();
        String path = lasting + "." + name;
        Map<String, ?> body =
                Map.of("stream_name", lasting, "config", Map.of("durable_name", name, "ack_policy", "explicit"));
        clients.api("CONSUMER.CREATE." + path, body, created -> {
            if (!created.isDefinite()) {
                done.run();
                return;
            }
            assertThat(created.error()).as("refusal of " + path).isZero();
            clients.request(
                    "$JS.API.CONSUMER.MSG.NEXT." + path,
                    "",
                    "{\"batch\":3,\"no_wait\":true}",
                    pulled -> find("CONSUMER.INFO." + path, Map.of(), () -> {
                        if (pulled.isSuccess()) {
                            clients.any().publish(pulled.first().reply(), "", "+ACK");
                        }
                        deleteConsumer(path, done);
                    }));
        });
    }

    private void find(String subject, Map<String, ?> body, Runnable then) {
        cluster.simulation.after(
                random.nextLong(500_000_000),
                () -> clients.api(subject, body, reply -> {
                    if (reply.isDefinite()) {
                        assertThat(reply.error()).as("the answer to " + subject).isZero();
                    }
                    then.run();
                }));
    }

    /** A server that is cut off from the metadata may go on serving it. */
    private void deleteStream(String name, Runnable done) {
        clients.insist("$JS.API.STREAM.DELETE." + name, "", "", reply -> {
            assertThat(reply.error()).as("the answer to deleting " + name).isIn(0, Reply.STREAM_NOT_FOUND);
            deleted.add(name);
            done.run();
        });
    }

    private void deleteConsumer(String path, Runnable done) {
        clients.insist("$JS.API.CONSUMER.DELETE." + path, "", "", reply -> {
            assertThat(reply.error()).as("the answer to deleting " + path).isIn(0, Reply.CONSUMER_NOT_FOUND);
            clients.api("CONSUMER.INFO." + path, Map.of(), info -> {
                if (info.isDefinite()) {
                    assertThat(info.error())
                            .as("the info of the deleted " + path)
                            .isEqualTo(Reply.CONSUMER_NOT_FOUND);
                }
                done.run();
            });
        });
    }

    @Override
    void check() {
        assertThat(deleted)
                .as("deleted streams")
                .noneMatch(name -> cluster.members.get(0).meta().directory().find(StreamName.global(name)) != null);
        cluster.create("LAST", Map.of());
        cluster.publish("LAST.a", "last");
    }
}
