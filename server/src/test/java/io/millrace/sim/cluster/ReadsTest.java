package io.millrace.sim.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ReadsTest extends WithCluster {
    private static final String GET = "$JS.API.DIRECT.GET.S.S.a";
    private static final String PULL = "$JS.API.CONSUMER.MSG.NEXT.S.c";

    @BeforeEach
    void start() {
        cluster.start();
    }

    @Test
    void aLeaderThatIsCutOffAnswersNoGet() {
        cluster.create("S", Map.of("allow_direct", true));
        cluster.publish("S.a", "old");
        SimMember leader = cluster.leaderOf("S");

        cluster.network.isolate(leader.name);

        assertThat(request(leader, GET, "").isDefinite()).isFalse();
    }

    @Test
    void aFollowerThatIsCutOffAnswersGetsIfTheStreamAllowsAnyReplicaTo() {
        cluster.create("S", Map.of("allow_direct", true, "metadata", Map.of("millrace.reads", "any")));
        cluster.publish("S.a", "old");
        cluster.awaitAgreement();
        SimMember follower = cluster.followersOf("S").get(0);

        cluster.network.isolate(follower.name);
        request(cluster.leaderOf("S"), "S.a", "new");

        assertThat(request(follower, GET, "").first().payload()).isEqualTo("old");
    }

    @Test
    void aMirrorAnswersForItsOriginOnlyIfThatAllowsAnyReplicaTo() {
        Map<String, Object> origin =
                new TreeMap<>(Map.of("name", "S", "subjects", List.of("S.>"), "allow_direct", true));
        origin.put("placement", Map.of("tags", List.of("not-s2", "not-s3")));
        cluster.call("STREAM.CREATE.S", origin);
        cluster.call(
                "STREAM.CREATE.M",
                Map.of(
                        "name",
                        "M",
                        "mirror",
                        Map.of("name", "S"),
                        "allow_direct",
                        true,
                        "mirror_direct",
                        true,
                        "placement",
                        Map.of("tags", List.of("not-s1", "not-s3"))));
        cluster.publish("S.a", "value");
        runFor(3);
        assertThat(cluster.payloadsOf("M")).containsValue("value");

        s1.kill();
        runFor(1);
        assertThat(request(s2, GET, "").isDefinite()).isFalse();

        cluster.start();
        origin.put("metadata", Map.of("millrace.reads", "any"));
        cluster.call("STREAM.UPDATE.S", origin);
        runFor(3);
        s1.kill();
        runFor(1);
        assertThat(request(s2, GET, "").first().payload()).isEqualTo("value");
    }

    @Test
    void aLeaderThatHasNotNoticedItsLinksCloseDeliversNothingThatItsSuccessorHasSettled() {
        cluster.create("S", Map.of());
        cluster.call(
                "CONSUMER.CREATE.S.c",
                Map.of("stream_name", "S", "config", Map.of("durable_name", "c", "ack_policy", "explicit")));
        cluster.publish("S.a", "job");
        cluster.awaitAgreement();
        SimMember deposed = cluster.leaderOf("S");
        List<SimMember> others = cluster.followersOf("S");
        cluster.network.isolate(deposed.name);
        others.forEach(other -> cluster.network.drop(other.name, deposed.name, Duration.ofSeconds(3)));
        cluster.await(() -> others.stream().anyMatch(other -> other.copyOf("S").serves(0)) ? null : "no successor");
        simulation.runFor(Duration.ofMillis(10));

        String ack = request(others.get(0), PULL, "1").first().reply();
        assertThat(request(others.get(0), ack, "+ACK").isSuccess()).isTrue();

        assertThat(deposed.copyOf("S").serves(0)).isTrue();
        assertThat(request(deposed, PULL, "1").isSuccess()).isFalse();
    }
}
