package io.millrace.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.BucketException.Fault;
import io.millrace.sim.Seeds;
import io.millrace.sim.SimBucket;
import io.millrace.sim.SimBucket.Call;
import io.millrace.sim.SimBucket.Mishap;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Trouble with one object, one file or one setting of a lone server. */
class TierDamageTest {
    private static final Map<String, ?> TIERED = Map.of("metadata", Map.of("millrace.local_bytes", "4096"));

    private StoreScenario store;
    private SimBucket bucket;

    private void startWith(long seed, int messages) {
        store = new StoreScenario(seed);
        bucket = new SimBucket(store.simulation);
        store.server.withBucket(bucket).start();
        store.addStream("S", TIERED);
        store.fill("S", messages);
        runFor(5);
    }

    private void runFor(int seconds) {
        store.simulation.runFor(Duration.ofSeconds(seconds));
    }

    private void assertSettles() {
        store.simulation.runFor(TierAudit.UNTIL_SETTLED);
        TierAudit.assertSettled(bucket, store.server.store());
    }

    private static Harm harmFor(long seed) {
        return List.of(Harm.values()).get((int) (seed % Harm.values().length));
    }

    private void purgeBelow(long sequence) {
        store.server.call("STREAM.PURGE.S", Map.of("seq", sequence));
        store.acked("S").headMap(sequence).clear();
    }

    @ParameterizedTest
    @ValueSource(strings = {".*\\.idx", ".*/state-[ab]", "manifest-[ab]"})
    void damageToAFileThatHoldsNoMessageCostsNone(String files) {
        Seeds.forEach(Harm.values().length, seed -> {
            startWith(seed, 200);
            store.server.stop();
            Path file = store.oneOf(store.files(files));
            harmFor(seed).inflict(store.disk, file, store.random);

            store.server.start();

            assertThat(store.served("S")).isEqualTo(store.acked("S").keySet());
            store.fill("S", 50);
            assertSettles();
            assertThat(store.served("S")).isEqualTo(store.acked("S").keySet());
        });
    }

    @Test
    void damageToTheJournalCostsNoMessageThatACheckpointHad() {
        Seeds.forEach(20, seed -> {
            startWith(seed, 150);
            store.idle();
            SortedSet<Long> safe = new TreeSet<>(store.acked("S").keySet());
            for (String subject : List.of("S.k0", "S.k1", "S.k2")) {
                store.server.call("STREAM.PURGE.S", Map.of("filter", subject));
                safe.removeIf(
                        sequence -> store.acked("S").get(sequence).subject().equals(subject));
            }
            store.simulation.runFor(Duration.ofMillis(store.random.nextInt(5000)));
            store.fill("S", store.random.nextInt(1, 60));
            // The loss of the journal's very last frames cannot be seen.
            store.simulation.runFor(Duration.ofMillis(500));
            store.server.kill();
            for (Path file : store.files(".*\\.wal")) {
                if (store.random.nextBoolean() && !store.textOf(file).matches("\0*")) {
                    store.oneOf(List.of(Harm.values())).inflict(store.disk, file, store.random);
                }
            }

            store.server.start();
            store.fill("S", 60);
            store.idle();

            assertThat(store.served("S"))
                    .containsAll(safe)
                    .contains(store.acked("S").lastKey());
            store.idle();
            TierAudit.assertTidy(store.server.store());
        });
    }

    @Test
    void damageToASegmentThatIsYetToBeUploadedCostsOnlyItsOwnMessagesAndHoldsUpNoUpload() {
        Seeds.forEach(Harm.values().length, seed -> {
            startWith(seed, 100);
            bucket.fail(Fault.OUTAGE);
            store.fill("S", 100);
            runFor(2);
            Path file = store.segmentsOf("S").get(1);
            String before = store.textOf(file);
            harmFor(seed).inflict(store.disk, file, store.random);

            bucket.mend();
            store.fill("S", 100);
            assertSettles();

            SortedSet<Long> lost = store.lost("S");
            assertThat(lost)
                    .isNotEmpty()
                    .allMatch(sequence ->
                            before.contains(store.acked("S").get(sequence).payload()));
            store.acked("S").keySet().removeAll(lost);
            assertThat(store.served("S")).isEqualTo(store.acked("S").keySet());
            assertThat(store.segmentsOf("S")).hasSizeLessThanOrEqualTo(3);
        });
    }

    @Test
    void damageToASegmentThatTheBucketHasTooCostsNothing() {
        Seeds.forEach(Harm.values().length, seed -> {
            startWith(seed, 0);
            bucket.fail(Fault.OUTAGE);
            store.fill("S", 100);
            runFor(2);
            bucket.mend();
            StreamStorage stream = TierAudit.streamOf(store.server.store(), "S");
            store.simulation.runUntil(() -> stream.messages().parcels.through() > 0, Duration.ofSeconds(9));
            assertThat(stream.messages().isTiered(1)).isFalse();

            Path file = store.segmentsOf("S").get(0);
            harmFor(seed).inflict(store.disk, file, store.random);
            stream.home.shard().execute(() -> stream.damage.examine(1));
            runFor(1);

            assertThat(store.simulation.log()).anyMatch(line -> line.endsWith("the bucket serves"));
            store.assertWhole("S");
            assertSettles();
        });
    }

    @Test
    void aLostIndexThatIsNeededWhileTheBucketIsDownCostsNoMessageAndNoStart() {
        startWith(1, 200);
        store.idle();
        purgeBelow(10);
        store.server.kill();
        store.disk.remove(store.files(".*\\.idx").get(0));
        bucket.fail(Fault.OUTAGE);

        store.server.start();
        runFor(30);

        assertThat(store.server.ask("STREAM.INFO.S", Map.of()).toString()).contains("OUTAGE");
        assertThat(store.server.store().fileQuota().used()).isLessThan(3 * 4096);
        bucket.mend();
        store.restartAnyhow();
        assertSettles();
        store.assertWhole("S");
    }

    @Test
    void aFlippedBitInAnObjectCostsOneMessage() {
        startWith(1, 200);
        String object = new String(bucket.objects().firstEntry().getValue(), StandardCharsets.ISO_8859_1);
        bucket.flipBit(
                bucket.objects().firstKey(),
                object.indexOf(store.acked("S").remove(9L).payload()));

        assertThat(store.served("S")).isEqualTo(store.acked("S").keySet());
        assertThat(store.lost("S")).containsExactly(9L);
        assertThat(store.simulation.log()).anyMatch(line -> line.matches("ERROR.*lost 1 message.* is damaged"));
    }

    @Test
    void aRequestThatLandsAfterItsObjectWasStoredAgainAndDeletedLeavesNoOrphan() {
        Seeds.forEach(3, seed -> {
            startWith(seed, 0);
            runFor(700);
            for (int times = 0; times < 4; times++) {
                bucket.once(Mishap.PUT_FAILS_AND_LANDS_LATE);
            }
            store.fill("S", 100);
            runFor(10);

            purgeBelow(101);

            assertSettles();
            assertThat(bucket.objects()).isEmpty();
        });
    }

    @Test
    void anObjectThatHasBeenStoredForLongIsDeletedWithOneRequest() {
        startWith(1, 200);
        int objects = bucket.objects().size();
        assertSettles();

        purgeBelow(201);

        assertSettles();
        assertThat(bucket.requests(Call.DELETE)).isEqualTo(objects);
    }

    @Test
    void inAnotherPlaceNothingIsDeclaredLostAndNewMessagesStillLeaveTheDisk() {
        startWith(1, 200);
        store.addConsumer("S", "all", "S.>");
        store.server.stop();
        SimBucket other = new SimBucket().at("another bucket");
        store.server.withBucket(other).start();

        store.server.client().publish("$JS.API.CONSUMER.MSG.NEXT.S.all", "inbox", "", "");
        assertThat(store.server.ask("STREAM.MSG.DELETE.S", Map.of("seq", 5)).toString())
                .contains("yet to be erased: the object store refuses")
                .doesNotContain("another bucket");
        String erased = store.acked("S").remove(5L).payload();
        store.fill("S", 200);
        runFor(30);

        assertThat(store.lost("S")).isEmpty();
        assertThat(store.segmentsOf("S")).hasSizeLessThanOrEqualTo(2);
        store.server.stop();
        bucket.objects().putAll(other.objects());
        store.server.withBucket(bucket).start();
        assertSettles();
        store.assertWhole("S");
        assertThat(bucket.holds(erased)).isFalse();
    }

    @Test
    void aStreamDeletedWhileTheServerHasNoBucketIsSweptOnceItHasOneAgain() {
        startWith(1, 200);
        store.server.stop();
        store.server.withBucket(null).start();
        store.server.call("STREAM.DELETE.S", Map.of());
        runFor(1);
        store.server.cutPower();

        store.server.withBucket(bucket).start();

        assertSettles();
        assertThat(bucket.objects()).isEmpty();
    }

    @Test
    void aStreamThatWillNotOpenKeepsItsObjectsUntilItIsDeleted() {
        startWith(1, 200);
        Set<String> keys = Set.copyOf(bucket.objects().keySet());
        store.server.stop();
        store.files(".*/state-[ab]").forEach(store.disk::remove);
        store.server.start();
        store.simulation.runFor(TierAudit.UNTIL_SETTLED);
        assertThat(bucket.objects().keySet()).isEqualTo(keys);

        store.server.call("STREAM.DELETE.S", Map.of());

        assertSettles();
        assertThat(bucket.objects()).isEmpty();
    }

    @Test
    void twoServersWithOneBucketAndOneStreamNameLeaveEachOthersObjectsAlone() {
        startWith(1, 200);
        StoreScenario other = new StoreScenario(2);
        other.server.withBucket(bucket).start();
        other.addStream("S", TIERED);
        other.fill("S", 200);
        other.idle();
        TierAudit.assertSettled(bucket, store.server.store(), other.server.store());

        other.server.call("STREAM.MSG.DELETE.S", Map.of("seq", 5));
        other.server.call("STREAM.PURGE.S", Map.of("seq", 100));
        other.idle();
        other.server.call("STREAM.DELETE.S", Map.of());
        other.simulation.runFor(TierAudit.UNTIL_SETTLED);

        assertSettles();
        store.assertWhole("S");
    }
}
