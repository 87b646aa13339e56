package io.millrace.sim.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.sim.SimClient;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class LostMajorityTest extends WithCluster {
    @Test
    void aLostQuorumIsAnnouncedOnceAndAnElectionIsNotOne() {
        cluster.start().create("S", Map.of());
        cluster.awaitHealth();
        SimMember first = cluster.leaderOf("S");
        SimMember survivor = cluster.followersOf("S").get(0);
        SimMember second = cluster.followersOf("S").get(1);
        List<SimClient.Received> lost = survivor.client().subscribe("$JS.EVENT.ADVISORY.STREAM.QUORUM_LOST.S");

        first.kill();
        runFor(30);
        assertThat(lost).isEmpty();

        second.kill();
        runFor(60);
        assertThat(lost)
                .singleElement()
                .satisfies(
                        advisory -> assertThat(advisory.json().path("replicas")).hasSize(3));
    }

    @Test
    void aSurvivorWithAnOlderCopyOfTheMetadataLeavesTheRescueToTheOther() {
        SimCluster five = new SimCluster(simulation, 5).start();
        SimMember behind = five.member("s5");
        SimMember ahead = five.member("s1");
        behind.kill();
        five.create("S", Map.of());
        runFor(2);
        five.members.subList(1, 4).forEach(SimMember::kill);
        runFor(10);
        behind.start();
        runFor(10);

        assertThat(rescue(behind, 2).at("/error/description").asString()).contains("server s1 has a later copy");
        assertThat(rescue(ahead, 2).path("new_quorum").asInt()).isEqualTo(2);
        runFor(5);

        assertThat(request(behind, "$JS.API.STREAM.NAMES", "")
                        .json()
                        .path("streams")
                        .toString())
                .isEqualTo("[\"S\"]");
    }

    @Test
    void twoServersThatWereRescuedApartBecomeOneClusterAgain() {
        cluster.start().create("S", Map.of());
        List<String> payloads = publish("S", "before", 3);
        cluster.members.forEach(member -> cluster.network.isolate(member.name));
        runFor(10);

        assertThat(List.of(rescue(s1, 1), rescue(s2, 1))).noneMatch(reply -> reply.has("error"));
        runFor(5);
        assertThat(List.of(s1, s2)).allMatch(member -> member.meta().asLeader().isServing());
        cluster.network.heal();

        assertThat(agreedPayloads("S")).isEqualTo(payloads);
        assertThat(cluster.members)
                .filteredOn(member -> member.meta().asLeader().isServing())
                .hasSize(1);
    }

    private JsonNode rescue(SimMember member, int quorum) {
        return simulation.await(member.operator().api("META.RESCUE", Map.of("quorum_needed", quorum)));
    }
}
