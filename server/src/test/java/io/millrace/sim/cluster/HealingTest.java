package io.millrace.sim.cluster;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.sim.SimServer;
import io.millrace.store.StoreCharges;
import io.millrace.store.record.RecordView;
import io.millrace.store.record.Records;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class HealingTest extends WithCluster {
    @BeforeEach
    void start() {
        cluster.start();
    }

    @Test
    void aDeposedLeaderTakesBackWhatItCouldNotCommit() {
        cluster.create("S", Map.of());
        publish("S", "before", 1);
        SimMember deposed = cluster.leaderOf("S");
        cluster.network.isolate(deposed.name);
        deposed.client().publish("S.a", "", "uncommitted");
        simulation.runFor(Duration.ofMillis(100));
        assertThat(cluster.payloadsOf("S")).containsValue("uncommitted");

        publish("S", "after", 1);
        cluster.network.heal();

        assertThat(agreedPayloads("S")).containsExactly("before0", "after0");
        assertThat(simulation.log()).noneMatch(line -> line.startsWith("ERROR"));
    }

    @Test
    void aReplicaWhoseJournalIsCutOffBehindAFlawElectsNoStaleServer() {
        cluster.create("S", Map.of());
        cluster.awaitHealth();
        SimMember leader = cluster.leaderOf("S");
        SimMember stale = cluster.followersOf("S").get(0);
        SimMember damaged = cluster.followersOf("S").get(1);
        cluster.stop(stale);
        cluster.stop(damaged);
        damaged.start();
        cluster.publish("S.a", "a-secret");
        leader.kill();
        damaged.kill();
        damaged.disk().edit(filesWithSecret(damaged).get(0), HealingTest::flawAndCutOff);

        damaged.start();
        stale.start();
        runFor(10);

        assertThat(cluster.leaderOf("S")).isNull();
        cluster.start();
        assertThat(agreedPayloads("S")).containsExactly("a-secret");
    }

    @Test
    void aLeaderNoticesAFlawedEntryThoughItsOwnRecordsInsideItAreIntact() {
        cluster.create("S", Map.of());
        cluster.awaitHealth();
        SimMember damaged = cluster.leaderOf("S");
        cluster.publish("S.a", "a-secret");
        damaged.kill();
        damaged.disk().edit(filesWithSecret(damaged).get(0), journal -> {
            int message = new String(journal, ISO_8859_1).lastIndexOf("S.a") - RecordView.HEADER_BYTES;
            int streamRecord = message - Records.HEADER_BYTES - 3 * Long.BYTES;
            journal[streamRecord - 1] ^= 1;
            return journal;
        });

        cluster.start();

        assertThat(simulation.log()).anyMatch(line -> line.contains("'S': its replica will join its group anew"));
        assertThat(agreedPayloads("S")).containsExactly("a-secret");
    }

    /** Keeps the frame with the secret, and less than a header of the next. */
    private static byte[] flawAndCutOff(byte[] journal) {
        int at = new String(journal, ISO_8859_1).lastIndexOf("a-secret");
        journal[at] ^= 1;
        return Arrays.copyOf(journal, at + "a-secret".length() + 20);
    }

    @Test
    void aWipedServerIsFilledWhilePublishingGoesOn() {
        cluster.create("S", Map.of());
        List<String> payloads = new ArrayList<>(publish("S", "old", 300));
        SimMember wiped = cluster.followersOf("S").get(0);
        wiped.kill();
        wiped.wipe();
        cluster.members.forEach(member -> cluster.network.way(member.name, wiped.name).mostDelayNanos = 20_000_000);

        wiped.start();
        int whileHollow = 0;
        for (int round = 0; cluster.ailment() != null; round++) {
            assertThat(round).isLessThan(2000);
            payloads.addAll(publish("S", "new" + round + "-", 1));
            simulation.runFor(Duration.ofMillis(10));
            whileHollow += wiped.isUp()
                            && wiped.copyOf("S") != null
                            && wiped.copyOf("S").storage().isHollow()
                    ? 1
                    : 0;
        }

        assertThat(whileHollow).isGreaterThan(3);
        assertThat(agreedPayloads("S")).isEqualTo(payloads);
    }

    @Test
    void aStreamInMemoryOutlivesEachOfItsServersInTurn() {
        cluster.create("S", Map.of("storage", "memory"));
        List<String> payloads = new ArrayList<>();
        for (SimMember member : cluster.members) {
            payloads.addAll(publish("S", member.name + "-", 5));
            member.kill();
            cluster.start();
        }
        assertThat(agreedPayloads("S")).isEqualTo(payloads);
        assertThat(errors()).isEmpty();
    }

    @Test
    void aStreamInMemoryGoesOnFromItsSurvivorOnceTheOthersAreBack() {
        cluster.create("S", Map.of("storage", "memory"));
        List<String> payloads = publish("S", "m", 5);
        cluster.awaitAgreement();

        s1.kill();
        s2.kill();
        runFor(10);
        assertThat(request(s3, "S.a", "without a majority").isDefinite()).isFalse();
        cluster.start();

        assertThat(agreedPayloads("S")).isEqualTo(payloads);
        assertThat(errors()).singleElement().asString().contains("'S' has lost most of its replicas");
    }

    @Test
    void aStreamInMemoryBeginsEmptyAfterAllItsServersHaveEnded() {
        cluster.create("S", Map.of("storage", "memory"));
        publish("S", "old", 5);

        cluster.members.forEach(SimMember::cutPower);
        cluster.start();

        assertThat(publish("S", "new", 1)).isEqualTo(agreedPayloads("S"));
    }

    @Test
    void logEntriesKeptForAFollowerThatIsGoneStayWithinTheirBudget() {
        cluster.create("S", Map.of());
        cluster.followersOf("S").get(0).kill();

        List<String> payloads = publish("S", "m", 600);

        for (SimMember member : cluster.holdersOf("S")) {
            assertThat(StoreCharges.logTailBytes(member.store()))
                    .isLessThan(StoreCharges.logTailBudget(SimServer.TINY) + 4096);
        }
        cluster.start();
        assertThat(agreedPayloads("S")).isEqualTo(payloads);
    }

    @Test
    void aLeaderWhoseDiskIsFullHandsOver() {
        cluster.create("S", Map.of());
        SimMember full = cluster.leaderOf("S");
        full.disk().setCapacity(1);

        List<String> payloads = publish("S", "m", 100);

        assertThat(cluster.leaderOf("S")).isNotEqualTo(full);
        full.disk().setCapacity(Long.MAX_VALUE);
        assertThat(agreedPayloads("S")).isEqualTo(payloads);
    }

    @Test
    void anErasureReachesTheFilesOfEveryReplica() {
        erase(() -> {}, 0);
    }

    @Test
    void anErasureReachesAReplicaThatWasDown() {
        erase(() -> cluster.stop(cluster.followersOf("S").get(0)), 0);
    }

    @Test
    void anErasureReachesAReplicaThatWasDownForSoLongThatItIsFilled() {
        erase(() -> cluster.stop(cluster.followersOf("S").get(0)), 300);
    }

    private void erase(Runnable before, int publishesAfter) {
        cluster.create("S", Map.of());
        publish("S", "early", 5);
        long sequence = cluster.publish("S.a", "a-secret");
        publish("S", "late", 60);
        cluster.awaitAgreement();
        assertThat(cluster.members).allMatch(member -> !filesWithSecret(member).isEmpty());
        before.run();

        cluster.call("STREAM.MSG.DELETE.S", Map.of("seq", sequence));
        publish("S", "after", publishesAfter);
        cluster.start();
        runFor(3);

        cluster.members.forEach(
                member -> assertThat(filesWithSecret(member)).as(member.name).isEmpty());
    }

    private static List<Path> filesWithSecret(SimMember member) {
        return member.disk().files(SimServer.STORE).stream()
                .filter(file -> new String(member.disk().content(file), ISO_8859_1).contains("a-secret"))
                .toList();
    }
}
