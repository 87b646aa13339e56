package io.millrace.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testing.BackupClient;
import io.millrace.testing.TestCluster;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ClusterHintsTest extends WithJetStreamCluster {
    private static final String CONFIG = """
            http: "127.0.0.1:-1"
            no_auth_user: shop
            accounts { SHOP { jetstream: enabled, users: [
              {user: shop, password: pw}
              {user: clerk, password: pw, permissions: {publish: ["$JS.API.*.INFO.>"]}}
            ] } }
            jetstream { store_dir: "%s" }
            """;

    private static String hint(BackupClient client, String operation) {
        return ask(client, operation, "").required("hint").asString();
    }

    private static void addConsumer(BackupClient client, String name) {
        done(
                client,
                "CONSUMER.CREATE.ORDERS." + name,
                "{'stream_name':'ORDERS','config':{'durable_name':'" + name + "'}}");
    }

    @Test
    void everyServerGivesTheSameHintsAndKeepsThemThroughFailoverAndRestart() {
        cluster = TestCluster.start(3, 1, node -> CONFIG.formatted(stores.resolve("n" + node)));
        IntStream.range(0, 3).forEach(this::awaitHealthy);
        assertThat(hint(user(0), "STREAM.INFO.NOPE")).contains("new at this start");
        createFilled(user(0), "ORDERS", "'num_replicas':3");
        createFilled(user(0), "OLD", "'num_replicas':1");
        addConsumer(user(0), "billing");
        addConsumer(user(0), "audit");
        done(user(0), "CONSUMER.DELETE.ORDERS.audit", "");
        done(user(0), "STREAM.DELETE.OLD", "");
        String ofStream = hint(user(0), "STREAM.INFO.OLD");
        String ofConsumer = hint(user(0), "CONSUMER.INFO.ORDERS.audit");

        for (int node = 0; node < 3; node++) {
            BackupClient clerk = new BackupClient(cluster.wire(node, "\"user\":\"clerk\"", "\"pass\":\"pw\""));
            assertThat(hint(user(node), "STREAM.INFO.orders")).contains("\"ORDERS\"");
            assertThat(hint(user(node), "CONSUMER.INFO.ORDERS.biling")).contains("\"billing\"");
            assertThat(hint(user(node), "CONSUMER.LEADER.STEPDOWN.ORDERS.audit"))
                    .isEqualTo(ofConsumer);
            assertThat(hint(clerk, "STREAM.INFO.orders")).doesNotContain("ORDERS");
            assertThat(hint(clerk, "CONSUMER.INFO.ORDERS.biling")).doesNotContain("billing");
        }

        int leader = leaderOf(settled(user(0), "ORDERS", 3));
        cluster.stop(leader);
        BackupClient survivor = user((leader + 1) % 3);
        assertThat(hint(survivor, "CONSUMER.INFO.ORDERS.audit"))
                .isEqualTo(ofConsumer)
                .contains("deleted at");

        IntStream.range(0, 3).filter(node -> node != leader).forEach(cluster::stop);
        IntStream.range(0, 3).forEach(cluster::start);
        IntStream.range(0, 3).forEach(this::awaitHealthy);
        for (int node = 0; node < 3; node++) {
            assertThat(hint(user(node), "STREAM.INFO.OLD")).isEqualTo(ofStream).contains("deleted at");
            assertThat(hint(user(node), "CONSUMER.INFO.ORDERS.audit")).isEqualTo(ofConsumer);
            assertThat(hint(user(node), "STREAM.INFO.NOPE")).doesNotContain("new at this start");
        }
    }
}
