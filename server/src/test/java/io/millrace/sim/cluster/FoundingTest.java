package io.millrace.sim.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.cluster.meta.Formats;
import io.millrace.config.AccountOptions;
import io.millrace.config.AccountOptions.JetStreamLimits;
import io.millrace.sim.Seeds;
import io.millrace.sim.SimClient;
import io.millrace.sim.SimServer;
import io.millrace.sim.Simulation;
import io.millrace.store.StoreException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class FoundingTest extends WithCluster {
    @Test
    void emptyServersThatStartTogetherFoundOneCluster() {
        Seeds.forEach(20, seed -> {
            SimCluster fresh = new SimCluster(new Simulation(seed), seed % 2 == 0 ? 3 : 5).start();

            assertThat(fresh.members.stream().map(FoundingTest::clusterOf).distinct())
                    .hasSize(1);
            // Each split vote costs a second.
            assertThat(fresh.simulation.elapsed()).isLessThan(Duration.ofSeconds(6));
            assertThat(fresh.simulation.log()).isEmpty();
        });
    }

    @Test
    void aWipedServerFoundsNothingWhileItIsAlone() {
        cluster.start();
        long original = clusterOf(s2);
        s1.kill();
        s1.wipe();
        cluster.network.isolate("s1");

        s1.start();
        runFor(60);
        assertThat(clusterOf(s1)).isZero();

        cluster.network.heal();
        cluster.awaitHealth();
        assertThat(clusterOf(s1)).isEqualTo(original);
    }

    @Test
    void twoWipedServersThatSeeTheThirdTakeEverythingFromIt() {
        cluster.start();
        cluster.create("S", Map.of());
        List<String> payloads = publish("S", "m", 30);
        cluster.awaitAgreement();
        long original = clusterOf(s3);

        for (SimMember member : List.of(s1, s2)) {
            member.kill();
            member.wipe();
        }
        cluster.start();

        assertThat(cluster.members).allMatch(member -> clusterOf(member) == original);
        assertThat(agreedPayloads("S")).isEqualTo(payloads);
        assertThat(errors()).anyMatch(line -> line.contains("'S' has lost most of its replicas"));
    }

    @Test
    void aStandaloneStoreBringsItsStreamsAndConsumersIntoTheCluster() {
        SimServer alone = s2.server.start();
        alone.call("STREAM.CREATE.S", Map.of("name", "S", "subjects", List.of("S.>")));
        alone.call(
                "CONSUMER.CREATE.S.c",
                Map.of("stream_name", "S", "config", Map.of("durable_name", "c", "ack_policy", "explicit")));
        List.of("one", "two", "three").forEach(payload -> alone.publish("S.a", payload));
        String ack = simulation
                .await(alone.client().request("$JS.API.CONSUMER.MSG.NEXT.S.c", "", "1"))
                .reply();
        simulation.await(alone.client().request(ack, "", "+ACK"));
        alone.stop();

        cluster.start();
        cluster.await(() -> cluster.leaderOf("S") == null ? "S is not adopted" : null);
        cluster.call("STREAM.UPDATE.S", Map.of("name", "S", "subjects", List.of("S.>"), "num_replicas", 3));

        assertThat(agreedPayloads("S")).containsExactly("one", "two", "three");
        s2.kill();
        cluster.call("CONSUMER.INFO.S.c", Map.of());
        assertThat(request(s1, "$JS.API.CONSUMER.MSG.NEXT.S.c", "1").first().payload())
                .isEqualTo("two");
    }

    @Test
    void aStandaloneServerRefusesTheStoreOfACluster() {
        cluster.start();
        cluster.create("S", Map.of());
        List<String> payloads = publish("S", "m", 3);
        cluster.stop(s1);

        assertThatThrownBy(s1.server::start)
                .isInstanceOf(StoreException.class)
                .hasMessageContaining("belongs to a cluster");

        cluster.start();
        assertThat(agreedPayloads("S")).isEqualTo(payloads);
    }

    @Test
    void aNewerFormatIsUsedOnlyOnceEveryServerHasIt() {
        cluster.members.forEach(member -> member.formats = new Formats(1, 2));
        cluster.start();
        for (SimMember member : cluster.members) {
            assertThat(s1.meta().directory().registry().format()).isEqualTo(2);
            cluster.stop(member);
            member.formats = new Formats(1, 3);
            cluster.start();
            runFor(2);
        }
        assertThat(s1.meta().directory().registry().format()).isEqualTo(3);
    }

    @Test
    void otherAccountsHaveStreamsOnlyOnceEveryServerKnowsAccounts() {
        cluster.members.forEach(member -> member.server.withAccounts(AccountOptions.plain("A", JetStreamLimits.NONE)));
        s3.formats = new Formats(1, 1);
        cluster.start();
        runFor(2);
        SimClient user = s1.server.newClient(s1.server.accounts().find("A"), "_INBOX.");

        assertThat(simulation
                        .await(user.api("STREAM.CREATE.S", Map.of("name", "S")))
                        .at("/error/description")
                        .asString())
                .contains("upgraded");

        cluster.stop(s3);
        s3.formats = Formats.OF_THIS_RELEASE;
        cluster.start();
        runFor(2);
        assertThat(simulation
                        .await(user.api("STREAM.CREATE.S", Map.of("name", "S")))
                        .has("error"))
                .isFalse();
    }

    @Test
    void aConsumerKeepsOrderByKeyOnlyOnceEveryServerCanFollowIt() {
        s3.formats = new Formats(1, Formats.ACCOUNTS);
        cluster.start();
        cluster.create("S", Map.of());
        SimClient user = s1.server.newClient(s1.server.accounts().find("$G"), "_INBOX.");
        Map<String, ?> request = Map.of(
                "stream_name",
                "S",
                "config",
                Map.of(
                        "durable_name",
                        "C",
                        "ack_policy",
                        "explicit",
                        "metadata",
                        Map.of("millrace.order_by", "subject")));

        assertThat(simulation
                        .await(user.api("CONSUMER.CREATE.S.C", request))
                        .at("/error/description")
                        .asString())
                .contains("upgraded");

        cluster.stop(s3);
        s3.formats = Formats.OF_THIS_RELEASE;
        cluster.start();
        runFor(2);
        assertThat(simulation.await(user.api("CONSUMER.CREATE.S.C", request)).has("error"))
                .isFalse();
    }

    @Test
    void aServerWithoutTheClustersFormatTakesNoPart() {
        cluster.members.forEach(member -> member.formats = new Formats(1, 2));
        cluster.start();
        cluster.create("S", Map.of());
        cluster.stop(s3);
        s3.formats = new Formats(1, 1);

        s3.start();
        runFor(3);
        List<String> payloads = publish("S", "m", 3);
        runFor(3);

        assertThat(s3.copyOf("S").storage().messages().count()).isZero();
        assertThat(errors()).anyMatch(line -> line.contains("s3") && line.contains("format 2"));
        cluster.stop(s3);
        s3.formats = new Formats(1, 2);
        cluster.start();
        assertThat(agreedPayloads("S")).isEqualTo(payloads);
    }

    private static long clusterOf(SimMember member) {
        return member.meta().roster().of(member.name).cluster();
    }
}
