package io.millrace.sim.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** An operator who moves leaders, scales streams and moves them. A refusal is fine, but for "not found". */
final class Operating extends Workload {
    private final List<String> streams;
    private final List<Integer> replicas;

    Operating(SimCluster cluster, List<String> streams, int fewestReplicas) {
        super(cluster);
        this.streams = streams;
        this.replicas = IntStream.of(1, 3, 5)
                .filter(count -> count >= fewestReplicas && count <= cluster.members.size())
                .boxed()
                .toList();
    }

    @Override
    void begin() {
        repeat(3000, done -> {
            String stream = streams.get(random.nextInt(streams.size()));
            SimMember member = cluster.members.get(random.nextInt(cluster.members.size()));
            Consumer<Reply> then = reply -> {
                if (reply.isDefinite()) {
                    assertThat(reply.error()).as("an answer about " + stream).isNotEqualTo(Reply.STREAM_NOT_FOUND);
                }
                done.run();
            };
            switch (random.nextInt(8)) {
                case 0 -> clients.request(member.operator(), "$JS.API.META.LEADER.STEPDOWN", "", "", then);
                case 1, 2 -> clients.api("STREAM.LEADER.STEPDOWN." + stream, Map.of(), then);
                case 3, 4 -> update(stream, config -> scale(config), then);
                case 5 -> clients.api("ACCOUNT.STREAM.MOVE.$G." + stream, Map.of("server", member.name), then);
                case 6 -> clients.api("STREAM.CANCEL_MOVE." + stream, Map.of(), then);
                default ->
                    update(
                            stream,
                            config -> config.putObject("placement")
                                    .putArray("tags")
                                    .add(SimCluster.tagAvoiding(member.name)),
                            then);
            }
        });
    }

    private void scale(ObjectNode config) {
        int count = replicas.get(random.nextInt(replicas.size()));
        // Alone, a stream in memory would not outlive its server.
        config.put("num_replicas", config.get("storage").asString().equals("memory") ? Math.max(3, count) : count);
        if (random.nextBoolean()) {
            config.remove("placement");
        }
    }

    private void update(String stream, Consumer<ObjectNode> change, Consumer<Reply> then) {
        clients.api("STREAM.INFO." + stream, Map.of(), info -> {
            if (info.isSuccess()) {
                ObjectNode config = (ObjectNode) info.json().get("config");
                change.accept(config);
                cluster.simulation.note(stream + " to " + config.get("num_replicas") + " " + config.get("placement"));
                clients.request("$JS.API.STREAM.UPDATE." + stream, "", config.toString(), then);
            } else {
                then.accept(info);
            }
        });
    }

    @Override
    void check() {
        for (String stream : streams) {
            JsonNode info = cluster.call("STREAM.INFO." + stream, Map.of());
            assertThat(cluster.holdersOf(stream))
                    .as("servers of " + stream)
                    .hasSize(info.get("config").get("num_replicas").asInt());
        }
    }
}
