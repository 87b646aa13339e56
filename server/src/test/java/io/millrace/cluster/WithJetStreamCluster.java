package io.millrace.cluster;

import static io.millrace.testing.Await.untilAsserted;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testing.BackupClient;
import io.millrace.testing.TestCluster;
import io.millrace.testing.WireMessage;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A cluster with JetStream and a system user, and what its tests ask of it. Server {@code i} has the tag "t" + i. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
abstract class WithJetStreamCluster {
    @TempDir
    Path stores;

    TestCluster cluster;
    private final HttpClient http = HttpClient.newHttpClient();

    record Page(int status, String text) {
        JsonNode json() {
            return JsonMapper.shared().readTree(text);
        }
    }

    @AfterEach
    void stop() {
        cluster.close();
    }

    void start(int size) {
        start(size, node -> "");
    }

    void start(int size, IntFunction<String> jetStreamKeys) {
        cluster = TestCluster.start(
                size, 1, node -> """
        http: "127.0.0.1:-1"
        server_tags: [t%d]
        accounts { $SYS { users: [{user: sys, password: secret}] } }
        jetstream { store_dir: "%s", %s }
        """.formatted(node, stores.resolve("n" + node), jetStreamKeys.apply(node)));
        IntStream.range(0, size).forEach(this::awaitHealthy);
    }

    void awaitHealthy(int node) {
        untilAsserted(() -> assertThat(
                        get(node, "/healthz?details=true").json().path("status").asString())
                .isEqualTo("ok"));
    }

    BackupClient user(int node) {
        return new BackupClient(cluster.wire(node));
    }

    BackupClient admin(int node) {
        return new BackupClient(cluster.wire(node, "\"user\":\"sys\"", "\"pass\":\"secret\""));
    }

    Page get(int node, String path) {
        URI page = URI.create("http://127.0.0.1:" + cluster.node(node).monitorPort() + path);
        return http.sendAsync(HttpRequest.newBuilder(page).build(), HttpResponse.BodyHandlers.ofString())
                .thenApply(response -> new Page(response.statusCode(), response.body()))
                .join();
    }

    /** Single quotes in the body stand for double ones. */
    static JsonNode ask(BackupClient client, String operation, String body) {
        return client.api(operation, body.replace('\'', '"'));
    }

    static JsonNode done(BackupClient client, String operation, String body) {
        JsonNode reply = ask(client, operation, body);
        assertThat(reply.path("error").toString()).as(operation).isEmpty();
        return reply;
    }

    static int refusal(BackupClient client, String operation, String body) {
        return ask(client, operation, body).at("/error/err_code").asInt(0);
    }

    /** The stream captures its own name, and is given three messages. */
    static JsonNode createFilled(BackupClient client, String stream, String settings) {
        JsonNode info = done(client, "STREAM.CREATE." + stream, "{'name':'" + stream + "'," + settings + "}");
        for (int i = 0; i < 3; i++) {
            publish(client, stream);
        }
        return info;
    }

    static long publish(BackupClient client, String subject) {
        WireMessage ack = client.wire().request(subject, "x");
        assertThat(ack.text()).contains("\"seq\"").doesNotContain("error");
        return BackupClient.json(ack).path("seq").asLong();
    }

    static List<String> members(JsonNode info) {
        List<String> names = new ArrayList<>(info.at("/cluster/replicas").findValuesAsString("name"));
        names.addAll(info.path("cluster").findValuesAsString("leader"));
        return names;
    }

    static int leaderOf(JsonNode info) {
        return numberOf(info.at("/cluster/leader").asString());
    }

    static int numberOf(String server) {
        return Integer.parseInt(server.substring(1));
    }

    /** Waits until the stream is led, is on just that many servers, and each of them is current. */
    static JsonNode settled(BackupClient client, String stream, int servers) {
        JsonNode[] info = new JsonNode[1];
        untilAsserted(() -> {
            info[0] = done(client, "STREAM.INFO." + stream, "");
            assertThat(info[0].path("cluster").toString())
                    .contains("\"leader\"")
                    .doesNotContain("desired", "\"current\":false");
            assertThat(members(info[0])).hasSize(servers);
        });
        return info[0];
    }

    static long messages(JsonNode info) {
        return info.at("/state/messages").asLong();
    }
}
