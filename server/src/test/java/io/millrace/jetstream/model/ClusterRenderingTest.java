package io.millrace.jetstream.model;

import static io.millrace.jetstream.model.Configs.text;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class ClusterRenderingTest {
    private static final Timestamp NOW = Timestamp.of(1_600_000_000_000_000_000L);
    private static final PeerInfo CURRENT = PeerInfo.of("n1", true, false, 7, 0);
    private static final PeerInfo DOWN = PeerInfo.of("n2", false, true, 0, 4);
    private static final ClusterInfo ALONE = ClusterInfo.unreplicated("C", "n1");

    /** With each server's name in place of its id. */
    private static String readable(String json) {
        return json.replace(PeerInfo.idOf("n1"), "<n1>").replace(PeerInfo.idOf("n2"), "<n2>");
    }

    private static String announced(Advisory advisory) {
        return advisory.subject().replace("$JS.EVENT.ADVISORY.", "") + " "
                + advisory.type().replace("io.nats.jetstream.advisory.v1.", "") + " "
                + readable(text(advisory.body()));
    }

    @Test
    void aPeerIdIsTheStartOfTheSha256OfTheName() {
        assertThat(PeerInfo.idOf("abc")).isEqualTo("ba7816bf");
    }

    @Test
    void aReplicatedGroupListsItsOtherMembersByName() {
        var group = ClusterInfo.replicated("C", "S-1", "n3", NOW, List.of(DOWN.asPending(), CURRENT));
        assertThat(readable(text(group))).isEqualTo("""
                {"name":"C","raft_group":"S-1","leader":"n3","leader_since":"2020-09-13T12:26:40Z","system_account":true,\
                "traffic_account":"$SYS","replicas":[{"name":"n1","current":true,"active":7,"peer":"<n1>"},\
                {"name":"n2","current":false,"offline":true,"active":0,"lag":4,"peer":"<n2>","pending":true}]}""");
    }

    @Test
    void aMoveShowsWhereItLeadsAndWhereItBegan() {
        var desired = new ClusterInfo.Desired(
                NOW,
                "C",
                List.of(ClusterInfo.Member.of("n2", false)),
                ClusterInfo.Origin.of(StreamConfig.EMPTY.with(c -> c.numReplicas = 1)),
                ClusterInfo.Status.CATCHING_UP);
        assertThat(readable(text(ALONE.withDesired(desired)))).isEqualTo("""
                {"name":"C","leader":"n1","desired":{"created":"2020-09-13T12:26:40Z","name":"C",\
                "replicas":[{"name":"n2","peer":"<n2>"}],"origin":{"replicas":1},\
                "status":{"description":"waiting for desired peers to catch up","type":"catchup"}}}""");
    }

    @Test
    void infosShowAClusterOnlyWhenGivenOne() {
        var start = new ConsumerInfo.Position(0, 0, null);
        var consumer = new ConsumerInfo(
                "A", "C", NOW, ConsumerConfig.EMPTY, start, start, 0, 0, 0, 9, false, false, 0, NOW, List.of());
        assertThat(text(consumer)).contains("\"num_pending\":9,\"ts\"");
        assertThat(text(consumer.withCluster(ALONE))).contains("""
                "num_pending":9,"cluster":{"name":"C","leader":"n1"},"ts\"""");
        var stream = new StreamInfo(StreamConfig.EMPTY, NOW, StreamState.EMPTY, "", null, null, List.of(), NOW);
        var mirrors = List.of(new StreamInfo.Alternate("M", "", "C"));
        assertThat(text(stream.withAlternates(mirrors).withCluster(ALONE))).contains("""
                "cluster":{"name":"C","leader":"n1"},"alternates":[{"name":"M","cluster":"C"}],"ts\"""");
    }

    @Test
    void theMetadataGroupShowsItsLeaderAndItsQuorum() {
        assertThat(readable(text(MetaClusterInfo.of("C", "n1", List.of(CURRENT), 4, 2))))
                .isEqualTo("""
                {"name":"C","leader":"n1","peer":"<n1>","replicas":[{"name":"n1","current":true,"active":7,"peer":"<n1>"}],\
                "cluster_size":4,"quorum_needed":3,"pending":2,"pending_requests":2,"pending_infos":0}""");
        assertThat(text(MetaClusterInfo.of("C", "", List.of(), 3, 0).rescuedTo(1)))
                .startsWith("""
                {"name":"C","cluster_size":3,"quorum_needed":1,"rescue":true,""");
    }

    @Test
    void aRefusedRescueNamesTheServer() {
        byte[] reply = ResponseType.META_RESCUE.renderError(
                ErrorCode.BAD_REQUEST.error(), new Replies.Rescue("n1", "ID", 0, 0));
        assertThat(new String(reply, UTF_8))
                .isEqualTo("""
                {"type":"io.nats.jetstream.api.v1.meta_rescue_response",\
                "error":{"code":400,"err_code":10003,"description":"bad request"},"hint":"%s",\
                "server":"n1","server_id":"ID"}""".formatted(ErrorCode.BAD_REQUEST.error().fix()));
    }

    @Test
    void eventsOfAGroupNameTheAccountOnlyWhenGivenOne() {
        assertThat(announced(Advisory.streamLeaderElected("", "A", "n1", List.of(CURRENT))))
                .isEqualTo("""
                STREAM.LEADER_ELECTED.A stream_leader_elected \
                {"stream":"A","leader":"n1","replicas":[{"name":"n1","current":true,"active":7,"peer":"<n1>"}]}""");
        assertThat(announced(Advisory.streamQuorumLost("$G", "A", List.of()))).isEqualTo("""
                STREAM.QUORUM_LOST.A stream_quorum_lost {"account":"$G","stream":"A","replicas":[]}""");
        assertThat(announced(Advisory.consumerLeaderElected("$G", "A", "c", "n1", List.of())))
                .isEqualTo("""
                CONSUMER.LEADER_ELECTED.A.c consumer_leader_elected \
                {"account":"$G","stream":"A","consumer":"c","leader":"n1","replicas":[]}""");
        assertThat(announced(Advisory.consumerQuorumLost("", "A", "c", List.of())))
                .isEqualTo("""
                CONSUMER.QUORUM_LOST.A.c consumer_quorum_lost {"stream":"A","consumer":"c","replicas":[]}""");
    }

    @Test
    void eventsOfTheMetadataNameTheCluster() {
        assertThat(announced(Advisory.domainLeaderElected("n1", List.of(), "C")))
                .isEqualTo("""
                DOMAIN.LEADER_ELECTED domain_leader_elected {"leader":"<n1>","replicas":[],"cluster":"C"}""");
        assertThat(announced(Advisory.serverRemoved("n1", "ID", "C"))).isEqualTo("""
                SERVER.REMOVED server_removed {"server":"n1","server_id":"ID","cluster":"C"}""");
        assertThat(announced(Advisory.metaRescue(new Replies.Rescue("n1", "ID", 2, 1), "C")))
                .isEqualTo("""
                SERVER.META_RESCUE meta_rescue \
                {"server":"n1","server_id":"ID","prev_quorum":2,"new_quorum":1,"cluster":"C"}""");
    }
}
