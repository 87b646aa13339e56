package io.millrace.cluster;

import static io.millrace.testing.Await.untilAsserted;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testing.AccountClient;
import io.millrace.testing.BackupClient;
import io.millrace.testing.TestCluster;
import io.millrace.testing.WireClient;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ClusterAccountsTest extends WithJetStreamCluster {
    private final String[] jetStreamOfA = new String[3];

    private void startWith(String limits) {
        Arrays.fill(jetStreamOfA, limits);
        cluster = TestCluster.start(3, 1, this::config);
        IntStream.range(0, 3).forEach(this::awaitHealthy);
    }

    private String config(int node) {
        return """
                http: "127.0.0.1:-1"
                server_tags: [t%d]
                jetstream { store_dir: "%s" }
                accounts {
                  A { jetstream: %s, users: [{user: a, password: pw}] }
                  B { jetstream: on, users: [{user: b, password: pw}] }
                  $SYS { users: [{user: sys, password: pw}] }
                }""".formatted(node, stores.resolve("n" + node), jetStreamOfA[node]);
    }

    private void change(int node, String limits) {
        jetStreamOfA[node] = limits;
        cluster.reload(node);
    }

    private AccountClient as(String user, int node) {
        return new AccountClient(cluster.wire(node, AccountClient.login(user)));
    }

    @Test
    void eachAccountHasItsOwnStreamsOnEveryServerAndTheSystemAccountMovesAndPurgesAny() {
        startWith("on");
        AccountClient a = as("a", 0);
        AccountClient b = as("b", 1);
        WireClient listener = as("b", 2).wire();
        int advisories = listener.sub("$JS.EVENT.>");
        listener.flush();
        cluster.awaitInterest();

        assertThat(a.create("S", "'num_replicas':3")).isZero();
        assertThat(a.create("ONE", "")).isZero();
        assertThat(as("a", 2).publish("S", "of a")).isZero();
        assertThat(listener.drain(advisories)).isEmpty();
        assertThat(b.outcome("STREAM.INFO.S", "")).isEqualTo(10059);
        assertThat(b.outcome("ACCOUNT.STREAM.MOVE.A.ONE", "")).isEqualTo(10035);
        assertThat(b.create("S", "'num_replicas':3")).isZero();
        assertThat(List.of(as("a", 1).messages("S"), b.messages("S"))).containsExactly(1L, 0L);
        assertThat(b.done("INFO", "").path("storage").asLong()).isZero();
        assertThat(get(0, "/jsz?acc=B&streams=true")
                        .json()
                        .at("/account_details/0/stream_detail")
                        .size())
                .isOne();
        assertThat(get(0, "/healthz?account=A&stream=S").status()).isEqualTo(200);

        byte[] archive = new BackupClient(a.wire()).backup("S");
        b.done("STREAM.DELETE.S", "");
        new BackupClient(b.wire()).restore("S", a.done("STREAM.INFO.S", "").path("config"), archive);
        assertThat(b.messages("S")).isOne();

        int before = leaderOf(a.done("STREAM.INFO.ONE", ""));
        as("sys", 2).done("ACCOUNT.STREAM.MOVE.A.ONE", "");
        assertThat(leaderOf(settled(new BackupClient(a.wire()), "ONE", 1))).isNotEqualTo(before);

        as("sys", 2).done("ACCOUNT.PURGE.A", "");
        assertThat(a.streams()).isEmpty();
        assertThat(b.streams()).containsExactly("S");
    }

    @Test
    void limitsCountEveryReplicaAndTheStreamsOfOtherServers() {
        startWith("{max_file: 3000, max_streams: 3}");
        AccountClient a = as("a", 0);
        assertThat(a.create("R", "'num_replicas':3,'max_bytes':1001")).isEqualTo(10047);
        a.create("R", "'num_replicas':3");
        a.create("ON1", "'placement':{'tags':['t1']}");
        a.create("ON2", "'placement':{'tags':['t2']}");
        assertThat(as("a", 2).create("MORE", "")).isEqualTo(10027);
        assertThat(a.publish("R", "x".repeat(1000))).isEqualTo(10002);

        assertThat(a.publish("ON1", "x".repeat(2000))).isZero();

        untilAsserted(() -> {
            a.done("STREAM.PURGE.ON2", "");
            assertThat(a.publish("ON2", "x".repeat(2000))).isEqualTo(10002);
        });
        a.done("STREAM.DELETE.ON1", "");
        untilAsserted(() -> assertThat(a.publish("ON2", "x".repeat(2000))).isZero());
    }

    @Test
    void streamsAreLedWhereTheirAccountHasJetStreamAndKeptWhereverItHasNone() {
        startWith("on");
        AccountClient first = as("a", 0);
        int leader = leaderOf(createFilled(new BackupClient(first.wire()), "S", "'num_replicas':3"));
        createFilled(new BackupClient(first.wire()), "ONE", "'storage':'memory'");
        AccountClient other = as("a", (leader + 1) % 3);

        change(leader, "off");

        untilAsserted(() -> assertThat(
                        other.ask("STREAM.INFO.S", "").at("/cluster/leader").asString(""))
                .isNotIn("", "n" + leader));
        assertThat(other.publish("S", "x")).isZero();

        IntStream.range(0, 3).forEach(node -> change(node, "off"));
        assertThat(other.outcome("STREAM.INFO.S", "")).isEqualTo(10039);
        untilAsserted(() -> assertThat(cluster.log().complaints().stream()
                        .filter(line -> line.endsWith("kept but not served: ONE, S")))
                .hasSize(3));
        assertThat(other.publish("S", "x")).isEqualTo(503);

        IntStream.range(0, 3).forEach(node -> change(node, "on"));
        untilAsserted(() ->
                assertThat(List.of(other.messages("S"), other.messages("ONE"))).containsExactly(4L, 3L));
    }
}
