package io.millrace.cluster;

import static io.millrace.testing.Await.untilAsserted;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testing.AccountClient;
import io.millrace.testing.BackupClient;
import io.millrace.testing.TestCluster;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class ClusterExplainTest extends WithJetStreamCluster {
    private static final String ACCOUNTS = """
            accounts {
              A {
                jetstream: enabled
                exports: [{service: "$JS.API.MILLRACE.EXPLAIN.>"}]
                users: [
                  {user: owner, password: x}
                  {user: watcher, password: x, permissions: {publish: ["$JS.API.MILLRACE.EXPLAIN.>"]}}
                  {user: worker, password: x, permissions: {publish: ["$JS.API.MILLRACE.EXPLAIN.>", "$JS.API.CONSUMER.MSG.NEXT.>"]}}
                ]
              }
              B {
                imports: [{service: {account: A, subject: "$JS.API.MILLRACE.EXPLAIN.>"}, to: "why.>"}]
                users: [{user: guest, password: x}]
              }
            }
            """;

    private BackupClient as(String user, int node) {
        return new BackupClient(cluster.wire(node, "\"user\":\"" + user + "\"", "\"pass\":\"x\""));
    }

    private static void holdUp(BackupClient client, int replicas) {
        createFilled(client, "S", "'subjects':['S'],'num_replicas':" + replicas);
        done(
                client,
                "CONSUMER.CREATE.S.C",
                "{'stream_name':'S','config':{'durable_name':'C','ack_policy':'explicit','max_ack_pending':1,'ack_wait':600000000000}}");
        new AccountClient(client.wire()).fetch("S", "C");
    }

    private static JsonNode explain(BackupClient client) {
        return done(client, "MILLRACE.EXPLAIN.S.C", "");
    }

    @Test
    void anyServerExplainsAndTheLastOneLeftSaysThatThereIsNoLeader() {
        start(3);
        holdUp(user(0), 3);
        for (int node = 0; node < 3; node++) {
            JsonNode reply = explain(user(node));
            assertThat(reply.path("cause").asString()).isEqualTo("max_ack_pending");
            assertThat(reply.at("/blocking/0/subject").asString()).isEqualTo("S");
            assertThat(refusal(user(node), "MILLRACE.EXPLAIN.S.D", "")).isEqualTo(10014);
            assertThat(refusal(user(node), "MILLRACE.EXPLAIN.T.C", "")).isEqualTo(10059);
        }
        cluster.stop(0);
        cluster.stop(1);
        BackupClient last = user(2);
        untilAsserted(() -> {
            JsonNode reply = explain(last);
            assertThat(reply.path("cause").asString()).isEqualTo("no_leader");
            assertThat(reply.path("detail").asString()).contains("2 of its 3", "n0", "n1");
            assertThat(reply.path("blocking").toString()).isEqualTo("[]");
        });
    }

    @Test
    void subjectsAreNamedOnlyToThoseWhoCouldLearnThemOtherwise() {
        String jetStream = "http: \"127.0.0.1:-1\"\njetstream { store_dir: \"%s\", domain: hub }";
        cluster = TestCluster.start(
                3, 1, node -> ACCOUNTS + (node == 2 ? "" : jetStream.formatted(stores.resolve("n" + node))));
        IntStream.range(0, 2).forEach(this::awaitHealthy);
        holdUp(as("owner", 0), 1);
        done(as("owner", 0), "CONSUMER.CREATE.S.F", "{'stream_name':'S','config':{'name':'F','filter_subject':'T'}}");
        for (int node = 0; node < 2; node++) {
            assertThat(explain(as("worker", node)).at("/blocking/0/subject").asString())
                    .isEqualTo("S");
            assertThat(explain(as("watcher", node)).at("/blocking/0").toString())
                    .contains("\"seq\":1,\"subject\":\"\"");
            assertThat(as("guest", node).wire().request("why.S.C", "").text()).contains("\"seq\":1,\"subject\":\"\"");
            assertThat(as("owner", node)
                            .wire()
                            .request("$JS.hub.API.MILLRACE.EXPLAIN.S.F", "")
                            .text())
                    .contains("It captures");
            assertThat(done(as("worker", node), "MILLRACE.EXPLAIN.S.F", "").toString())
                    .contains("filter_matches_nothing")
                    .doesNotContain("It captures");
        }
        assertThat(explain(as("watcher", 2)).at("/blocking/0").toString()).contains("\"seq\":1,\"subject\":\"\"");
    }
}
