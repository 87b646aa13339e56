package io.millrace.cluster;

import static io.millrace.testing.Await.untilAsserted;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.jetstream.model.PeerInfo;
import io.millrace.testing.BackupClient;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RemovingServersTest extends WithJetStreamCluster {
    @Test
    void aRemovedServerHandsOverItsStreamsAndTakesPartAgainAfterARestart() {
        start(3);
        String removed = get(0, "/jsz").json().at("/meta_cluster/leader").asString();
        int gone = numberOf(removed);
        int other = (gone + 1) % 3;
        BackupClient user = user(other);
        BackupClient admin = admin(other);
        String pinned = "'placement':{'tags':['t" + gone + "']}";
        createFilled(user, "ALL", "'num_replicas':3");
        createFilled(user, "PINNED", pinned);
        createFilled(user, "FREE", pinned);
        done(user, "STREAM.UPDATE.FREE", "{'name':'FREE'}");
        int advisories = admin.wire().sub("$JS.EVENT.ADVISORY.SERVER.REMOVED");

        done(admin, "SERVER.REMOVE", "{'peer':'" + removed + "'}");

        assertThat(BackupClient.json(admin.wire().next(advisories))
                        .path("server")
                        .asString())
                .isEqualTo(removed);
        assertThat(get(gone, "/healthz?js-enabled-only=true").text()).contains("JetStream not enabled (10076)");
        assertThat(get(gone, "/healthz?js-server-only=true").status()).isEqualTo(200);
        assertThat(get(gone, "/jsz").json().path("disabled").asBoolean()).isTrue();
        assertThat(get(other, "/jsz").json().at("/meta_cluster/cluster_size").asInt())
                .isEqualTo(2);
        assertThat(members(settled(user, "ALL", 2))).doesNotContain(removed);
        assertThat(messages(settled(user(gone), "FREE", 1))).isEqualTo(3);
        untilAsserted(() -> assertThat(refusal(user, "STREAM.INFO.PINNED", "")).isEqualTo(10118));

        cluster.stop(gone);
        cluster.start(gone);

        assertThat(messages(settled(user, "ALL", 3))).isEqualTo(3);
        assertThat(messages(settled(user, "PINNED", 1))).isEqualTo(3);
    }

    @Test
    void aStreamWhoseServersWereAllRemovedComesBackWithAnyOfThem() {
        start(5);
        List<String> holders = members(createFilled(user(0), "S", "'num_replicas':2"));
        int other = IntStream.range(0, 5)
                .filter(node -> !holders.contains("n" + node))
                .findFirst()
                .orElseThrow();
        BackupClient user = user(other);
        holders.forEach(server -> cluster.stop(numberOf(server)));
        untilAsserted(() -> assertThat(refusal(user, "STREAM.NAMES", "")).isZero());
        holders.forEach(server -> done(admin(other), "SERVER.REMOVE", "{'peer':'" + server + "'}"));

        cluster.start(numberOf(holders.get(0)));
        untilAsserted(() -> done(user, "STREAM.PEER.REMOVE.S", "{'peer':'" + holders.get(1) + "'}"));

        assertThat(messages(settled(user, "S", 2))).isEqualTo(3);
    }

    @Test
    void anEvacuatedServerGetsItsReplicasBackOnceItHasRestarted() {
        start(3);
        BackupClient user = user(0);
        createFilled(user, "ALL", "'num_replicas':3");

        done(admin(0), "SERVER.EVACUATE", "{'peer_id':'" + PeerInfo.idOf("n2") + "'}");
        assertThat(members(settled(user, "ALL", 2))).doesNotContain("n2");
        untilAsserted(
                () -> assertThat(get(2, "/jsz").json().path("streams").asInt()).isZero());
        cluster.stop(2);
        cluster.start(2);

        assertThat(messages(settled(user, "ALL", 3))).isEqualTo(3);
    }

    @Test
    void theLastServerGoesOnAfterARescueAndTheRemovalOfTheOthers() {
        start(3);
        BackupClient user = user(0);
        BackupClient admin = admin(0);
        createFilled(user, "ALL", "'num_replicas':3");
        untilAsserted(
                () -> assertThat(get(0, "/jsz").json().path("messages").asInt()).isEqualTo(3));
        cluster.stop(1);
        cluster.stop(2);

        untilAsserted(
                () -> assertThat(get(0, "/healthz?js-meta-only=true").status()).isEqualTo(503));
        assertThat(get(0, "/healthz?js-enabled-only=true").status()).isEqualTo(200);
        assertThat(refusal(admin, "META.RESCUE", "{'quorum_needed':3}")).isEqualTo(10224);
        assertThat(done(admin, "META.RESCUE", "{'quorum_needed':1}")
                        .path("prev_quorum")
                        .asInt())
                .isEqualTo(2);
        assertThat(get(0, "/jsz").json().at("/meta_cluster/rescue").asBoolean()).isTrue();
        done(admin, "SERVER.REMOVE", "{'peer':'n1'}");
        done(admin, "SERVER.REMOVE", "{'peer':'n2'}");

        assertThat(messages(settled(user, "ALL", 1))).isEqualTo(3);
        assertThat(publish(user, "ALL")).isEqualTo(4);
        assertThat(get(0, "/jsz").json().path("meta_cluster").has("rescue")).isFalse();
        assertThat(refusal(admin, "SERVER.REMOVE", "{'peer':'n0'}")).isEqualTo(10041);

        cluster.start(1);
        cluster.start(2);

        assertThat(messages(settled(user, "ALL", 3))).isEqualTo(4);
        untilAsserted(
                () -> assertThat(get(2, "/jsz").json().path("messages").asInt()).isEqualTo(4));
    }
}
