package io.millrace.store;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.sim.Seeds;
import io.millrace.sim.SimClient;
import io.millrace.store.record.RecordView;
import io.millrace.store.segment.Segment;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class SegmentDamageTest {
    private static final int COUNT = 150;

    @ParameterizedTest
    @EnumSource
    void aDamagedSegmentCostsOnlyTheRecordsThatWereHit(Harm harm) {
        Seeds.forEach(3, seed -> damageSegment(seed, harm, false));
    }

    @ParameterizedTest
    @EnumSource
    void thatHoldsWhenItsIndexIsDamagedToo(Harm harm) {
        Seeds.forEach(3, seed -> damageSegment(seed, harm, true));
    }

    private static void damageSegment(long seed, Harm harm, boolean indexToo) {
        StoreScenario store = filled(seed, Map.of());
        store.addConsumer("S", "C", "S.k1");
        Set<Long> awaitingAck = store.pull("S", "C", 10).navigableKeySet();
        store.server.stop();
        Path segment = store.oneOf(store.segmentsOf("S"));
        SortedSet<Long> hit = inflict(store, harm, segment);
        if (indexToo) {
            store.oneOf(List.of(Harm.values())).inflict(store.disk, indexOf(segment), store.random);
        }
        NavigableSet<Long> left = new TreeSet<>(store.acked("S").keySet());
        left.removeAll(hit);

        store.server.start();
        for (int run = 0; run < 3; run++) {
            assertThat(store.served("S")).isEqualTo(left);
            assertThat(store.lost("S")).isEqualTo(hit);
            store.assertFiguresOf("S", left);
            List<Long> wanted = left.stream()
                    .filter(sequence -> store.acked("S").get(sequence).subject().equals("S.k1"))
                    .toList();
            long pending = wanted.stream().filter(awaitingAck::contains).count();
            assertThat(store.server.call("CONSUMER.INFO.S.C", Map.of()).toString())
                    .contains("\"num_ack_pending\":" + pending + ",")
                    .contains("\"num_pending\":" + (wanted.size() - pending) + ",");
            if (run == 2) {
                store.simulation.runFor(Duration.ofMinutes(1));
                assertThat(store.pull("S", "C", COUNT).keySet()).containsExactlyElementsOf(wanted);
            } else {
                store.simulation.runFor(Duration.ofSeconds(store.random.nextInt(15)));
                store.restartAnyhow();
            }
        }
        assertThat(store.publish("S", "k0", "more").get("seq").asInt()).isEqualTo(COUNT + 1);
        if (!hit.isEmpty()) {
            assertThat(store.simulation.log())
                    .anyMatch(line -> line.contains("'S'")
                            && line.contains(segment.toString())
                            && line.contains("sequences " + hit.first()));
        }
    }

    @ParameterizedTest
    @EnumSource
    void aDamagedIndexCostsNothingAndIsMadeAnew(Harm harm) {
        Seeds.forEach(2, seed -> {
            StoreScenario store = filled(seed, Map.of("compression", seed % 2 == 0 ? "s2" : "none"));
            store.server.stop();
            harm.inflict(store.disk, indexOf(store.oneOf(store.segmentsOf("S"))), store.random);
            store.server.start();
            store.assertWhole("S");
            store.assertFiguresOf("S", store.acked("S").navigableKeySet());
            store.idle();
            store.server.stop();
            store.simulation.log().clear();
            store.server.start();
            store.assertWhole("S");
            assertThat(store.simulation.log()).isEmpty();
        });
    }

    @ParameterizedTest
    @EnumSource
    void aSegmentThatIsPutBackIsTakenInAgain(Harm harm) {
        Seeds.forEach(4, seed -> {
            StoreScenario store = filled(seed, Map.of("compression", seed % 4 == 0 ? "s2" : "none"));
            store.server.stop();
            Path segment = store.oneOf(store.segmentsOf("S"));
            byte[] backup = store.disk.content(segment);
            harm.inflict(store.disk, segment, store.random);
            store.server.start();
            store.idle();
            assertThat(store.lost("S")).isNotEmpty();
            store.fill("S", 20);

            if (seed % 2 == 0) {
                store.server.stop();
                store.disk.put(segment, backup);
                store.server.start();
            } else {
                store.disk.put(segment, backup);
                store.simulation.runFor(Duration.ofMinutes(61));
            }
            for (int run = 0; run < 2; run++) {
                store.assertWhole("S");
                store.assertFiguresOf("S", store.acked("S").navigableKeySet());
                store.restartAnyhow();
                store.idle();
            }
        });
    }

    @ParameterizedTest
    @EnumSource
    void theScrubFindsDamageBeforeAnyoneAsks(Harm harm) {
        Seeds.forEach(2, seed -> {
            StoreScenario store = filled(seed, Map.of());
            store.idle();
            List<Path> segments = store.segmentsOf("S");
            Path segment = seed % 2 == 0 ? segments.get(segments.size() - 1) : store.oneOf(segments);
            byte[] backup = store.disk.content(segment);
            SortedSet<Long> hit = inflict(store, harm, segment);
            store.simulation.runFor(Duration.ofMinutes(61));
            assertThat(store.simulation.log()).anyMatch(line -> line.contains(segment + " is damaged"));
            assertThat(store.lost("S")).isEqualTo(hit);

            store.fill("S", 20);
            store.idle();
            store.disk.put(segment, backup);
            store.simulation.runFor(Duration.ofMinutes(61));
            store.assertWhole("S");
        });
    }

    @Test
    void soonAfterAStartTheScrubComesRoundOften() {
        StoreScenario store = filled(1, Map.of());
        store.restartAnyhow();
        store.simulation.runFor(Duration.ofSeconds(30));
        SortedSet<Long> hit =
                inflict(store, Harm.BIT_FLIPPED, store.segmentsOf("S").get(0));
        store.simulation.runFor(Duration.ofMinutes(2));
        assertThat(store.lost("S")).isNotEmpty().isEqualTo(hit);
    }

    @Test
    void aDamagedSegmentIsSetAsideAndNeverDeleted() {
        StoreScenario store = filled(1, Map.of());
        store.server.stop();
        Path segment = store.segmentsOf("S").get(1);
        Harm.BIT_FLIPPED.inflict(store.disk, segment, store.random);
        String damaged = store.textOf(segment);
        store.server.start();
        store.idle();
        store.server.call("STREAM.PURGE.S", Map.of());
        store.idle();
        store.server.cutPower();
        assertThat(store.segmentsOf("S")).isEmpty();
        assertThat(store.files("damaged/.*")).map(store::textOf).containsExactly(damaged);
    }

    @Test
    void damageThatNobodyHasNoticedYetDoesNotExpireYoungMessages() {
        StoreScenario store = filled(1, Map.of("max_age", Duration.ofDays(1).toNanos()));
        List<Long> hit = zeroSegmentAndIndexOf(store, COUNT / 2);
        assertThat(store.served("S")).hasSize(COUNT - hit.size());
    }

    @Test
    void damageThatNobodyHasNoticedYetDoesNotHaveARollupRemoveItself() {
        StoreScenario store = filled(1, Map.of("allow_rollup_hdrs", true));
        zeroSegmentAndIndexOf(store, COUNT / 2);
        String headers = SimClient.headers(Map.of("Nats-Rollup", "sub"));
        store.simulation.await(store.server.client().request("S.k1", headers, "the sum"));
        assertThat(store.state("S").at("/subjects/S.k1").asInt(0)).isEqualTo(1);
        assertThat(store.server
                        .call("STREAM.MSG.GET.S", Map.of("last_by_subj", "S.k1"))
                        .at("/message/seq")
                        .asInt())
                .isEqualTo(COUNT + 1);
    }

    @Test
    void damageThatNobodyHasNoticedYetDoesNotHaveAByteLimitRemoveTooMuch() {
        StoreScenario store = filled(1, Map.of());
        long bytes = store.state("S").get("bytes").asLong();
        List<Long> hit = zeroSegmentAndIndexOf(store, 1);
        store.server.call(
                "STREAM.UPDATE.S",
                Map.of("name", "S", "subjects", List.of("S.>"), "allow_direct", true, "max_bytes", bytes - 2000));
        assertThat(store.served("S")).hasSize(COUNT - hit.size());
    }

    /** Leaves both files their lengths, so that a start sees nothing wrong. */
    private static List<Long> zeroSegmentAndIndexOf(StoreScenario store, long sequence) {
        store.server.stop();
        Path segment =
                store.filesHolding(store.acked("S").get(sequence).payload()).get(0);
        Harm.ZEROED.inflict(store.disk, indexOf(segment), store.random);
        List<Long> hit = List.copyOf(inflict(store, Harm.ZEROED, segment));
        store.server.start();
        return hit;
    }

    private static StoreScenario filled(long seed, Map<String, ?> config) {
        StoreScenario store = new StoreScenario(seed);
        store.server.start();
        store.addStream("S", config);
        store.fill("S", COUNT);
        return store;
    }

    /** Returns the sequences of the records whose bytes are no longer all there. */
    private static SortedSet<Long> inflict(StoreScenario store, Harm harm, Path segment) {
        String before = store.textOf(segment);
        harm.inflict(store.disk, segment, store.random);
        String after = harm == Harm.MISSING ? "" : store.textOf(segment);
        SortedSet<Long> hit = new TreeSet<>();
        RecordView record = new RecordView();
        byte[] content = before.getBytes(ISO_8859_1);
        for (int at = 0; at < content.length; at = record.bytes().end()) {
            if (!after.regionMatches(
                    at, before, at, record.wrap(content, at).bytes().length())) {
                hit.add(record.sequence());
            }
        }
        return hit;
    }

    private static Path indexOf(Path segment) {
        return Path.of(segment.toString().replace(Segment.DATA_SUFFIX, Segment.INDEX_SUFFIX));
    }
}
