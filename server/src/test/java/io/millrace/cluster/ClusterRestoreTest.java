package io.millrace.cluster;

import static io.millrace.testing.Await.untilAsserted;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testing.AccountClient;
import io.millrace.testing.BackupClient;
import io.millrace.testing.TestCluster;
import java.io.ByteArrayOutputStream;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class ClusterRestoreTest extends WithJetStreamCluster {
    @Test
    void aBackupIsRestoredThroughAnyServerOntoTheServersThatItsConfigAsksFor() {
        start(3);
        BackupClient user = user(0);
        createFilled(user, "S", "'num_replicas':3");
        done(user, "CONSUMER.CREATE.S.c", "{'stream_name':'S','config':{'durable_name':'c'}}");
        byte[] archive = user(1).backup("S");
        assertThat(refusal(user, "STREAM.RESTORE.S", "{'config':{'name':'S'}}")).isEqualTo(10130);
        assertThat(refusal(user, "STREAM.RESTORE.T", "{'config':{'name':'T','subjects':['S']}}"))
                .isEqualTo(10065);
        assertThat(refusal(user, "STREAM.RESTORE.T", "{'config':{'name':'T','num_replicas':5}}"))
                .isEqualTo(10005);

        done(user, "STREAM.DELETE.S", "");
        JsonNode pinned = user(1).restore("S", "{\"name\":\"S\",\"placement\":{\"tags\":[\"t2\"]}}", archive);
        assertThat(members(pinned)).containsExactly("n2");
        assertThat(publish(user, "S")).isEqualTo(4);

        done(user, "STREAM.DELETE.S", "");
        JsonNode replicated = user(2).restore("S", "{\"name\":\"S\",\"num_replicas\":3}", archive);
        assertThat(replicated.at("/cluster/replicas").findValuesAsString("current"))
                .contains("true");
        settled(user, "S", 3);
        cluster.stop(2);
        untilAsserted(() -> assertThat(user.sequences("S")).containsExactly(1L, 2L, 3L));
        assertThat(done(user, "CONSUMER.INFO.S.c", "").path("num_pending").asInt())
                .isEqualTo(3);
    }

    @Test
    void aSnapshotWaitsForAClientThatSubscribesAfterTheReplyBesideAWildcard() {
        start(3);
        createFilled(user(0), "S", "'num_replicas':3");

        for (int node = 0; node < 3; node++) {
            BackupClient client = user(node);
            client.wire().sub("inbox" + node + ".*");
            done(client, "STREAM.SNAPSHOT.S", "{'deliver_subject':'inbox" + node + ".chunks'}");
            publish(client, "S");
            ByteArrayOutputStream archive = new ByteArrayOutputStream();

            client.collect(client.wire().sub("inbox" + node + ".chunks"), archive);

            assertThat(archive.size()).isPositive();
        }
    }

    @Test
    void whicheverServerLoadsAnArchiveHoldsItsConsumersToTheUsersRules() {
        cluster = TestCluster.start(3, 1, node -> """
                http: "127.0.0.1:-1"
                server_tags: [t%d]
                jetstream { store_dir: "%s" }
                authorization { users: [
                  {user: listed, password: pw, permissions: {publish: ["$JS.>", secret]}}
                  {user: admin, password: pw}
                  {user: denied, password: pw, permissions: {publish: {deny: secret}, subscribe: {deny: secret}}}
                ] }
                """.formatted(node, stores.resolve("n" + node)));
        IntStream.range(0, 3).forEach(this::awaitHealthy);
        BackupClient admin = new BackupClient(cluster.wire(0, AccountClient.login("admin")));
        createFilled(admin, "S", "'num_replicas':3");
        done(
                admin,
                "CONSUMER.CREATE.S.c",
                "{'stream_name':'S','config':{'durable_name':'c','deliver_subject':'secret'}}");
        byte[] archive = admin.backup("S");
        done(admin, "STREAM.DELETE.S", "");
        BackupClient denied = new BackupClient(cluster.wire(0, AccountClient.login("denied")));

        for (String tag : List.of("t0", "t2")) {
            String config = "{\"name\":\"S\",\"placement\":{\"tags\":[\"" + tag + "\"]}}";

            assertThat(denied.restore("S", config, archive).path("error").toString())
                    .contains("10062", "permissions violation");
        }
        BackupClient listed = new BackupClient(cluster.wire(0, AccountClient.login("listed")));
        assertThat(members(listed.restore("S", "{\"name\":\"S\",\"placement\":{\"tags\":[\"t2\"]}}", archive)))
                .containsExactly("n2");
    }

    @Test
    void aRestoreThatAStopCutsShortLeavesNothing() {
        start(3);
        user(2).beginRestore("S", "{\"name\":\"S\",\"num_replicas\":3}");

        cluster.stop(2);
        cluster.start(2);

        awaitHealthy(2);
        assertThat(cluster.log().complaints()).anyMatch(line -> line.contains("Removing stream 'S'"));
        assertThat(get(2, "/jsz").json().path("streams").asInt()).isZero();
    }
}
