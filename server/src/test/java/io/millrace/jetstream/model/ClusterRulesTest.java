package io.millrace.jetstream.model;

import static io.millrace.jetstream.model.Configs.consumer;
import static io.millrace.jetstream.model.Configs.outcome;
import static io.millrace.jetstream.model.Topology.CLUSTERED;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.config.JetStreamOptions.Limits;
import io.millrace.io.Slice;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ClusterRulesTest {
    private static final List<String> SERVERS = List.of("n1", "n2");

    private static StreamConfig stream(String members) {
        StreamConfig requested = Configs.streamRequest(members).config();
        return StreamConfigRules.forCreate(requested, false, Limits.DEFAULT, name -> null, CLUSTERED);
    }

    private static <T> T read(String json, Class<T> type) {
        return Json.read(Slice.of(json), type, true);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {"num_replicas":2}                        | ok
            {"num_replicas":5}                        | ok
            {"num_replicas":6}                        | 10052 maximum replicas is 5
            {"num_replicas":3,"persist_mode":"async"} | 10052 async persist mode is not supported on replicated streams
            {"placement":{"preferred":"n1"}}          | 10052 preferred server not permitted in placement
            {"metadata":{"millrace.reads":"Any"}}     | 10052 stream metadata millrace.reads must be "leader" or "any", not "Any"
            """)
    void aClusterChecksANewStream(String members, String expected) {
        assertThat(outcome(() -> stream(members))).isEqualTo(expected);
    }

    @Test
    void onlyAClusterRestoresAReplicatedStream() {
        StreamConfig saved = stream("{\"num_replicas\":3}");
        assertThat(StreamConfigRules.forRestore(saved, Limits.DEFAULT, name -> null, CLUSTERED))
                .isEqualTo(saved);
        assertThat(outcome(() -> StreamConfigRules.forRestore(saved, Limits.DEFAULT, name -> null)))
                .startsWith("10074");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {"num_replicas":3,"placement":{"tags":["a"]}}               | ok
            {"num_replicas":3}                                          | ok
            {"placement":{"tags":["b"]}}                                | ok
            {"num_replicas":3,"placement":{"tags":["b"]}}               | 10123 can not move and scale a stream in a single update
            {"num_replicas":3,"placement":{"tags":["a"],"cluster":"C"}} | 10123 can not move and scale a stream in a single update
            """)
    void anUpdateMayMoveOrScaleButNotBoth(String members, String expected) {
        StreamConfig current = stream("{\"placement\":{\"tags\":[\"a\"]}}");
        assertThat(outcome(() -> StreamConfigRules.forUpdate(current, stream(members), CLUSTERED)))
                .isEqualTo(expected);
    }

    @Test
    void onlyTheLeaderAnswersReadsUnlessTheStreamOptsOut() {
        StreamConfig relaxed = stream("{\"metadata\":{\"millrace.reads\":\"any\"}}");
        assertThat(relaxed.readsFromAnyReplica()).isTrue();
        assertThat(Configs.text(relaxed)).containsOnlyOnce("reads");
        assertThat(stream("{\"metadata\":{\"millrace.reads\":\"leader\"}}").readsFromAnyReplica())
                .isFalse();
        assertThat(stream("{}").readsFromAnyReplica()).isFalse();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            limits    | 0 | ok
            limits    | 2 | ok
            limits    | 4 | 10126 consumer config replica count exceeds parent stream
            interest  | 0 | ok
            interest  | 3 | ok
            interest  | 4 | 10126 consumer config replica count exceeds parent stream
            interest  | 1 | 10134 consumer config replicas must match interest retention stream's replicas
            workqueue | 1 | 10134 consumer config replicas must match interest retention stream's replicas
            """)
    void aConsumersReplicasMustSuitItsStreamOfThree(String retention, int replicas, String expected) {
        StreamConfig stream = stream("{\"num_replicas\":3,\"retention\":\"" + retention + "\"}");
        var request = new Requests.ConsumerCreate(
                "A", consumer("{\"num_replicas\":" + replicas + "}"), ConsumerAction.CREATE, false);
        ConsumerConfig addressed = new ConsumerAddress("A", "C", "", false).check(request, CLUSTERED);
        assertThat(outcome(() -> ConsumerConfigRules.normalize(addressed, stream, Limits.DEFAULT, false)))
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {"num_replicas":1}                        | 3 | 1
            {"num_replicas":3}                        | 1 | 1
            {"num_replicas":3,"retention":"interest"} | 1 | 3
            {"num_replicas":3,"retention":"interest"} | 0 | 0
            """)
    void aConsumersReplicasFollowAChangeOfItsStream(String members, int before, int after) {
        ConsumerConfig config = consumer("{\"num_replicas\":" + before + "}");
        assertThat(ConsumerConfigRules.fittedTo(stream(members), config).numReplicas())
                .isEqualTo(after);
    }

    @Test
    void aStreamsPeerIsNamedOrGivenById() {
        assertThat(read("{\"peer\":\"n2\"}", ClusterRequests.Peer.class).among(SERVERS))
                .isEqualTo("n2");
        assertThat(new ClusterRequests.Peer(PeerInfo.idOf("n2")).among(SERVERS)).isEqualTo("n2");
        assertThat(outcome(() -> new ClusterRequests.Peer("n3").among(SERVERS))).isEqualTo("10040 peer not a member");
        assertThat(outcome(() -> read("", ClusterRequests.Peer.class))).isEqualTo("10003 bad request");
    }

    @Test
    void aServersIdCountsBeforeItsName() {
        String both = "{\"peer\":\"n1\",\"peer_id\":\"" + PeerInfo.idOf("n2") + "\"}";
        assertThat(read(both, ClusterRequests.Server.class).among(SERVERS)).isEqualTo("n2");
        assertThat(read("{\"peer\":\"n1\"}", ClusterRequests.Server.class).among(SERVERS))
                .isEqualTo("n1");
        assertThat(outcome(() -> new ClusterRequests.Server("n1", "zz").among(SERVERS)))
                .startsWith("10044");
        assertThat(outcome(() -> read("{}", ClusterRequests.Server.class))).isEqualTo("10003 bad request");
    }

    @Test
    void aStepDownOrAMoveMayBeEmpty() {
        assertThat(read("", ClusterRequests.StepDown.class).placement()).isEqualTo(StreamConfig.Placement.ANYWHERE);
        assertThat(read("", ClusterRequests.Move.class)).isEqualTo(new ClusterRequests.Move("", "", "", List.of()));
    }
}
