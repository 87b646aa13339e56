package io.millrace.sim.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.sim.SimClient;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Puts, compare-and-sets, direct gets and API gets on a few keys, whose histories have to be linearizable. */
final class KeyValues extends Workload {
    private static final int KEYS = 2;
    private static final int WRONG_LAST_SEQUENCE = 10071;

    private final List<KeyHistory> histories =
            Stream.generate(KeyHistory::new).limit(KEYS).toList();
    private final long[] lastSeen = new long[KEYS];

    KeyValues(SimCluster cluster) {
        super(cluster);
    }

    @Override
    void begin() {
        cluster.create("KV", Map.of("max_msgs_per_subject", random.nextInt(1, 4), "allow_direct", true));
        for (int client = 0; client < 3; client++) {
            repeat(600, done -> {
                int key = random.nextInt(KEYS);
                switch (random.nextInt(5)) {
                    case 0 -> write(key, KeyHistory.ANY, done);
                    case 1 -> write(key, lastSeen[key], done);
                    case 2 -> get(key, done);
                    default -> getDirectly(clients.any(), key, done);
                }
            });
        }
    }

    private void write(int key, long expected, Runnable done) {
        String value = "v" + tick();
        KeyHistory history = histories.get(key);
        history.writeBegan(value, expected, tick());
        String headers = expected == KeyHistory.ANY
                ? ""
                : SimClient.headers(Map.of("Nats-Expected-Last-Subject-Sequence", "" + expected));
        clients.request("KV." + key, headers, padded(value), reply -> {
            if (reply.isSuccess()) {
                lastSeen[key] = reply.json().get("seq").asLong();
                history.written(value, lastSeen[key], tick());
                // A deposed leader is most likely to show itself right now.
                cluster.members.stream()
                        .filter(member -> member.isUp()
                                && member.copyOf("KV") != null
                                && member.copyOf("KV").serves(0))
                        .forEach(leader -> getDirectly(leader.client(), key, () -> {}));
            } else if (reply.isDefinite()) {
                assertThat(reply.error()).as("the answer to %s", value).isEqualTo(WRONG_LAST_SEQUENCE);
                String text = reply.json().get("error").get("description").asString();
                history.refused(value, Long.parseLong(text.substring(text.lastIndexOf(' ') + 1)), tick());
            }
            done.run();
        });
    }

    private void get(int key, Runnable done) {
        long began = tick();
        clients.api("STREAM.MSG.GET.KV", Map.of("last_by_subj", "KV." + key), reply -> {
            if (reply.isSuccess()) {
                noteRead(key, reply.json(), began);
            } else if (reply.isDefinite()) {
                assertThat(reply.error()).as("the answer to a get").isEqualTo(Reply.NO_MESSAGE);
                noteRead(key, "", 0, began);
            }
            done.run();
        });
    }

    private void getDirectly(SimClient client, int key, Runnable done) {
        long began = tick();
        clients.request(client, "$JS.API.DIRECT.GET.KV.KV." + key, "", "", reply -> {
            if (reply.isSuccess()) {
                noteRead(
                        key,
                        reply.first().payload(),
                        Long.parseLong(reply.first().header("Nats-Sequence")),
                        began);
            } else if (reply.isDefinite() && reply.first().status() == 404) {
                noteRead(key, "", 0, began);
            }
            done.run();
        });
    }

    private void noteRead(int key, JsonNode answer, long began) {
        JsonNode message = answer.get("message");
        String value = new String(Base64.getDecoder().decode(message.get("data").asString()), UTF_8);
        noteRead(key, value, message.get("seq").asLong(), began);
    }

    private void noteRead(int key, String value, long revision, long began) {
        lastSeen[key] = revision;
        histories.get(key).read(value.strip(), revision, began, tick());
    }

    @Override
    void check() {
        for (int key = 0; key < KEYS; key++) {
            long began = tick();
            JsonNode answer =
                    cluster.ask("$JS.API.STREAM.MSG.GET.KV", "", SimClient.json(Map.of("last_by_subj", "KV." + key)));
            if (answer.has("message")) {
                noteRead(key, answer, began);
            } else {
                noteRead(key, "", 0, began);
            }
            assertThat(histories.get(key).violations())
                    .as("what is not linearizable of key " + key)
                    .isEmpty();
        }
        cluster.publish("KV.last", "last");
    }
}
