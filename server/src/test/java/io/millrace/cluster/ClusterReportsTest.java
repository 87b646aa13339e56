package io.millrace.cluster;

import static io.millrace.testing.Await.untilAsserted;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testing.BackupClient;
import java.util.List;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class ClusterReportsTest extends WithJetStreamCluster {
    private static final String ADVISORY = "$JS.EVENT.ADVISORY.";

    @Test
    void aFollowerReportsItsOwnCopies() {
        start(3);
        BackupClient user = user(0);
        int leader = leaderOf(createFilled(user, "S", "'num_replicas':3,'max_bytes':5000"));
        int follower = (leader + 1) % 3;
        done(user, "CONSUMER.CREATE.S.c", "{'stream_name':'S','config':{'durable_name':'c'}}");
        untilAsserted(() -> assertThat(
                        get(follower, "/healthz?account=$G&stream=S&consumer=c").status())
                .isEqualTo(200));

        JsonNode jsz = get(follower, "/jsz?consumers=true&raft=true").json();
        JsonNode stream = jsz.at("/account_details/0/stream_detail/0");
        assertThat(List.of("streams", "consumers", "messages", "ha_assets", "reserved_storage"))
                .map(name -> jsz.path(name).asInt())
                .containsExactly(1, 1, 3, 2, 5000);
        assertThat(leaderOf(stream)).isEqualTo(leader);
        assertThat(stream.at("/consumer_detail/0/num_pending").asInt()).isEqualTo(3);
        assertThat(stream.at("/consumer_raft_groups/0/raft_group")).isEqualTo(stream.required("stream_raft_group"));
        assertThat(get(follower, "/jsz?streams=true&stream-leader-only=true").text())
                .doesNotContain("stream_detail");
        assertThat(get(follower, "/healthz?account=$G&stream=S&consumer=d").status())
                .isEqualTo(404);
        assertThat(get(follower, "/varz")
                        .json()
                        .at("/jetstream/meta/cluster_size")
                        .asInt())
                .isEqualTo(3);
        assertThat(List.of(0, 1, 2))
                .map(node -> get(node, "/jsz?leader-only=true").status())
                .containsExactlyInAnyOrder(200, 400, 400);

        done(user, "STREAM.CREATE.M", "{'name':'M','mirror':{'name':'S'}}");
        untilAsserted(() -> assertThat(
                        done(user, "STREAM.INFO.S", "").path("alternates").findValuesAsString("name"))
                .containsExactly("S", "M"));
    }

    @Test
    void electionsAreAnnouncedInTheStreamsAccountAndInTheSystemAccount() {
        start(3);
        BackupClient user = user(0);
        BackupClient admin = admin(1);
        int own = user.wire().sub(ADVISORY + "*.LEADER_ELECTED.>");
        int audits = user.wire().sub(ADVISORY + "API");
        int copies = admin.wire().sub(ADVISORY + "*.LEADER_ELECTED.>");
        int domain = admin.wire().sub(ADVISORY + "DOMAIN.LEADER_ELECTED");
        user.wire().flush();
        admin.wire().flush();
        cluster.awaitInterest();

        int leader = leaderOf(createFilled(user, "S", "'num_replicas':3"));
        JsonNode elected = BackupClient.json(user.wire().next(own));
        JsonNode copy = BackupClient.json(admin.wire().next(copies));
        done(user, "CONSUMER.CREATE.S.c", "{'stream_name':'S','config':{'durable_name':'c'}}");
        done(admin, "META.LEADER.STEPDOWN", "");

        assertThat(elected.path("leader").asString()).isEqualTo("n" + leader);
        assertThat(elected.path("replicas")).hasSize(3);
        assertThat(copy.required("id")).isEqualTo(elected.path("id"));
        assertThat(copy.path("account").asString()).isEqualTo("$G");
        assertThat(user.wire().next(own).subject()).isEqualTo(ADVISORY + "CONSUMER.LEADER_ELECTED.S.c");
        assertThat(BackupClient.json(admin.wire().next(domain)).path("cluster").asString())
                .isEqualTo("C");
        assertThat(BackupClient.json(user.wire().next(audits)).path("client").toString())
                .contains("\"server\":\"n0\",\"cluster\":\"C\"");
    }
}
