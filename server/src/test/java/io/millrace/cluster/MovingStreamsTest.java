package io.millrace.cluster;

import static io.millrace.testing.Await.untilAsserted;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.jetstream.model.PeerInfo;
import io.millrace.testing.BackupClient;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class MovingStreamsTest extends WithJetStreamCluster {
    @Test
    void aStreamKeepsItsMessagesWhicheverWayItIsTakenOffALiveServer() {
        start(3);
        BackupClient user = user(0);
        String first = members(createFilled(user, "ONE", "'num_replicas':1")).get(0);

        done(user, "STREAM.PEER.REMOVE.ONE", "{'peer':'" + first + "'}");
        String second = members(settled(user, "ONE", 1)).get(0);
        done(user, "STREAM.PEER.EVACUATE.ONE", "{'peer':'" + PeerInfo.idOf(second) + "'}");
        String third = members(settled(user, "ONE", 1)).get(0);
        done(admin(1), "ACCOUNT.STREAM.MOVE.$G.ONE", "{'tags':['t" + numberOf(second) + "']}");

        assertThat(second).isNotIn(first, third);
        assertThat(members(settled(user, "ONE", 1))).containsExactly(second);
        assertThat(user.sequences("ONE")).containsExactly(1L, 2L, 3L);
        assertThat(cluster.log().complaints()).isEmpty();
    }

    @Test
    void requestsThatCannotBeMetAreRefusedInNatsServersOrder() {
        start(3, node -> "max_memory_store: " + (node == 2 ? "1MB" : "0"));
        BackupClient user = user(0);
        BackupClient admin = admin(1);
        createFilled(user, "ALL", "'num_replicas':3");
        done(user, "CONSUMER.CREATE.ALL.c", "{'stream_name':'ALL','config':{'durable_name':'c'}}");

        assertThat(refusal(user, "STREAM.PEER.REMOVE.NONE", "")).isEqualTo(10003);
        assertThat(refusal(user, "STREAM.PEER.REMOVE.NONE", "{'peer':'n1'}")).isEqualTo(10059);
        assertThat(refusal(user, "STREAM.PEER.REMOVE.ALL", "{'peer':'zz'}")).isEqualTo(10040);
        assertThat(refusal(user, "STREAM.PEER.REMOVE.ALL", "{'peer':'n1'}")).isEqualTo(10075);
        assertThat(refusal(user, "CONSUMER.PEER.REMOVE.ALL.d", "{'peer':'n1'}")).isEqualTo(10014);
        assertThat(refusal(user, "CONSUMER.PEER.EVACUATE.ALL.c", "{'peer':'n1'}"))
                .isEqualTo(10075);
        assertThat(refusal(user, "STREAM.CANCEL_MOVE.ALL", "")).isEqualTo(10129);
        assertThat(refusal(user, "STREAM.LEADER.STEPDOWN.NONE", "{")).isEqualTo(10059);
        assertThat(refusal(user, "STREAM.MSG.GET.NONE", "{")).isEqualTo(10025);
        assertThat(refusal(user, "ACCOUNT.STREAM.MOVE.$G.ALL", "")).isEqualTo(10005);
        assertThat(refusal(admin, "ACCOUNT.STREAM.MOVE.OTHER.ALL", "")).isEqualTo(10035);
        assertThat(refusal(admin, "ACCOUNT.STREAM.MOVE.$G.ALL", "{'server':'zz'}"))
                .isEqualTo(10044);
        assertThat(refusal(admin, "SERVER.REMOVE", "{'peer':'zz'}")).isEqualTo(10044);
        assertThat(refusal(admin, "STREAM.INFO.ALL", "")).isEqualTo(10039);
        assertThat(ask(admin, "META.RESCUE", "{'quorum_needed':1}").toString())
                .contains("leader is known", "server_id");
        assertThat(refusal(user, "STREAM.CREATE.M", "{'name':'M','storage':'memory','num_replicas':2}"))
                .isEqualTo(10005);
        assertThat(members(createFilled(user, "M", "'storage':'memory'"))).containsExactly("n2");
        assertThat(members(settled(user, "ALL", 3))).containsExactlyInAnyOrder("n0", "n1", "n2");
    }

    @Test
    void onlyTheSystemAccountPurgesAnAccount() {
        start(3);
        BackupClient user = user(0);
        createFilled(user, "S", "'num_replicas':3");

        user.wire().pubWithReply("$JS.API.ACCOUNT.PURGE.$G", "inbox", "");
        done(admin(1), "ACCOUNT.PURGE.OTHER", "");
        assertThat(messages(done(user, "STREAM.INFO.S", ""))).isEqualTo(3);

        assertThat(done(admin(1), "ACCOUNT.PURGE.$G", "").path("initiated").asBoolean())
                .isTrue();
        assertThat(refusal(user, "STREAM.INFO.S", "")).isEqualTo(10059);
    }

    @Test
    void aStreamThatHasLostItsMajorityWaitsUntilTheDeadPeerIsRemoved() {
        start(3);
        JsonNode created = createFilled(user(0), "TWO", "'num_replicas':2");
        int survivor = leaderOf(created);
        String dead = members(created).get(0);
        BackupClient user = user(survivor);
        createFilled(user, "ONLY", "'placement':{'tags':['t" + numberOf(dead) + "']}");
        cluster.stop(numberOf(dead));

        untilAsserted(() -> assertThat(
                        done(user, "STREAM.INFO.TWO", "").path("cluster").has("leader"))
                .isFalse());
        assertThat(messages(done(user, "STREAM.INFO.TWO", ""))).isEqualTo(3);
        assertThat(get(survivor, "/healthz").status()).isEqualTo(200);
        assertThat(get(survivor, "/healthz?details=true").text()).contains("TWO", "it has no leader");
        assertThat(refusal(user, "STREAM.PEER.REMOVE.ONLY", "{'peer':'" + dead + "'}"))
                .isEqualTo(10075);

        done(user, "STREAM.UPDATE.TWO", "{'name':'TWO','num_replicas':1}");
        assertThat(done(user, "STREAM.CANCEL_MOVE.TWO", "")
                        .at("/config/num_replicas")
                        .asInt())
                .isEqualTo(2);
        done(user, "STREAM.PEER.REMOVE.TWO", "{'peer':'" + dead + "'}");

        assertThat(members(settled(user, "TWO", 2))).doesNotContain(dead);
        assertThat(publish(user, "TWO")).isEqualTo(4);
    }
}
