package io.millrace.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testing.AccountClient;
import io.millrace.testing.Await;
import io.millrace.testing.TestCluster;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ClusterDeadLettersTest {
    private static final String ACCOUNTS = """
            accounts {
              A { jetstream: enabled, users: [{user: a, password: pw}], exports: [{stream: ">"}] }
              B { jetstream: enabled, users: [{user: b, password: pw}], imports: [{stream: {account: A, subject: "dead"}}] }
            }""";

    @Test
    void lettersCrossRoutesToTheirOwnAccountsStreamAndToNoOther(@TempDir Path store) {
        try (TestCluster cluster = TestCluster.start(
                3, 2, node -> "jetstream { store_dir: '" + store.resolve("n" + node) + "' }\n" + ACCOUNTS)) {
            AccountClient own = new AccountClient(cluster.wire(0, AccountClient.login("a")));
            AccountClient other = new AccountClient(cluster.wire(1, AccountClient.login("b")));
            Await.untilAsserted(() ->
                    assertThat(other.create("DEAD", "'subjects':['dead']")).isZero());
            // Placement spreads these over the servers.
            List<String> queues = List.of("Q1", "Q2", "Q3");
            for (String queue : queues) {
                assertThat(own.create(queue, "'retention':'workqueue'")).isZero();
                Await.untilAsserted(
                        () -> assertThat(own.addConsumer(queue, "W", "'metadata':{'millrace.dead_letter':'dead'}"))
                                .isZero());
                assertThat(own.publish(queue, "job")).isZero();
                own.wire().request(own.fetch(queue, "W").reply(), "+TERM");
                assertThat(own.messages(queue)).isEqualTo(1);
            }

            assertThat(own.create("DEAD", "'subjects':['dead'],'num_replicas':3"))
                    .isZero();

            queues.forEach(queue ->
                    Await.untilAsserted(() -> assertThat(own.messages(queue)).isZero()));
            assertThat(own.messages("DEAD")).isEqualTo(3);
            assertThat(other.messages("DEAD")).isZero();
        }
    }
}
