package io.millrace.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.config.JetStreamOptions;
import io.millrace.io.Bytes;
import io.millrace.sim.Seeds;
import io.millrace.sim.SimServer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.SortedSet;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The journal matters only after a kill: a clean stop leaves nothing in it. */
class JournalDamageTest {
    private static final List<String> STREAMS = List.of("S", "T");
    private static final int BODY_LENGTH_AT = 8;
    private static final int EPOCH_AT = 24;
    private static final int HEADER_BYTES = 40;

    @ParameterizedTest
    @EnumSource
    void whatADamagedJournalFileHeldIsThereOrReportedAndNoSequenceComesTwice(Harm harm) {
        Seeds.forEach(8, seed -> {
            StoreScenario store = withCheckpointedStreams(seed);
            for (int i = 0; i < 6; i++) {
                store.fill(store.oneOf(STREAMS), 8);
            }
            NavigableMap<Long, String> pulled = store.pull("S", "C", 6);
            store.acknowledge(pulled.headMap(3L).values());
            store.fill("T", 3);
            store.pull("S", "C", 6);
            store.fill("S", 3);
            kill(store);
            Path file = store.oneOf(store.files("journal/.*"));
            harm.inflict(store.disk, file, store.random, endOfFrames(store, file));

            var unused = store.server.beginStart();
            if (seed % 3 == 0) {
                // The first attempt to account for the damage does not last.
                store.simulation.runFor(Duration.ofMillis(store.random.nextInt(600)));
            } else {
                store.simulation.runFor(Duration.ofSeconds(3));
            }
            store.server.cutPower();
            store.server.start();
            for (int run = 0; run < 2; run++) {
                for (String stream : STREAMS) {
                    assertAccountedFor(store, stream, harm == Harm.BIT_FLIPPED ? 1 : Integer.MAX_VALUE);
                    store.fill(stream, 1);
                }
                store.restartAnyhow();
            }
            store.idle();
            SortedSet<Long> unacknowledged = store.served("S").tailSet(3L);
            assertThat(store.pull("S", "C", 1000).keySet()).containsAll(unacknowledged);
        });
    }

    private static void assertAccountedFor(StoreScenario store, String stream, int mostMissing) {
        SortedSet<Long> served = store.served(stream);
        SortedSet<Long> missing = new TreeSet<>(store.acked(stream).keySet());
        missing.removeAll(served);
        assertThat(missing.size()).as("missing: %s", missing).isLessThanOrEqualTo(mostMissing);
        store.assertFiguresOf(stream, served);
        assertThat(missing).containsAll(store.lost(stream));
        missing.removeAll(store.lost(stream));
        if (!missing.isEmpty()) {
            // Nothing says how many messages a lost end of the journal held, only how many could have fitted.
            assertThat(store.state(stream).at("/lost/bytes").asLong(0))
                    .as("lost bytes, for %s", missing)
                    .isPositive();
            assertThat(store.state(stream).get("last_seq").asLong()).isGreaterThanOrEqualTo(missing.last());
        }
    }

    @Test
    void aBusyJournalThatIsWipedFromSomePointOnIsNotTakenForATornOne() {
        for (Harm harm : List.of(Harm.TRUNCATED, Harm.ZEROED)) {
            StoreScenario store = new StoreScenario(1);
            store.server.withSizes(SimServer.sizes(4 << 20, 4 << 20, 1 << 20)).start();
            store.addStream("S", Map.of());
            store.idle();
            for (int i = 0; i < 12; i++) {
                store.publish("S", "k0", store.newPayload(1).repeat(4000));
            }
            store.server.kill();
            Path file = store.files("journal/.*").get(0);
            store.disk.edit(
                    file,
                    content -> Arrays.copyOf(
                            Arrays.copyOf(content, 500_000), harm == Harm.ZEROED ? content.length : 500_000));
            store.server.start();
            assertAccountedFor(store, "S", 7);
            store.fill("S", 1);
        }
    }

    @Test
    void aQuietJournalIsNotTakenForATornOneHoweverLittleOfItsEndIsWiped() {
        StoreScenario store = withCheckpointedStreams(1);
        store.fill("S", 3);
        kill(store);
        String payload = store.acked("S").lastEntry().getValue().payload();
        Path file = store.filesHolding(payload).get(0);
        int at = store.textOf(file).indexOf(payload);
        store.disk.edit(file, content -> Arrays.copyOf(Arrays.copyOf(content, at), content.length));
        store.server.start();
        assertAccountedFor(store, "S", 1);
        store.fill("S", 1);
    }

    @Test
    void aTruncationBetweenTwoFramesIsStillSeenIfThePowerFailsBeforeItIsRecorded() {
        StoreScenario store = withCheckpointedStreams(1);
        store.fill("S", 3);
        kill(store);
        store.disk.edit(store.files("journal/.*").get(0), content -> Arrays.copyOf(content, 2 * HEADER_BYTES));
        var unused = store.server.beginStart();
        String manifest = store.textOf(SimServer.STORE.resolve("manifest-a"));
        store.simulation.runUntil(
                () -> !store.textOf(SimServer.STORE.resolve("manifest-a")).equals(manifest), Duration.ofSeconds(10));
        store.server.cutPower();
        store.server.start();
        assertAccountedFor(store, "S", 3);
        store.fill("S", 1);
    }

    @Test
    void damageToTheLastMessageIsReportedThoughTheKillCameRightAfterItsAck() {
        StoreScenario store = withCheckpointedStreams(1);
        String payload = store.newPayload(2);
        long last = store.publish("S", "k0", payload).get("seq").asLong();
        store.simulation.runFor(Duration.ofMillis(5));
        store.server.kill();
        Path file = store.filesHolding(payload).get(0);
        byte[] content = store.disk.content(file);
        content[store.textOf(file).indexOf(payload)] ^= 1;
        store.disk.put(file, content);
        store.server.start();
        assertThat(store.lost("S")).containsExactly(last);
    }

    @Test
    void aFlipOfAnyBitInTheLastMessagesSequenceIsNoticed() {
        for (int bit = 0; bit < 8; bit++) {
            StoreScenario store = withCheckpointedStreams(1);
            store.fill("S", 3);
            kill(store);
            String record =
                    "S." + store.acked("S").lastEntry().getValue().subject().substring(2)
                            + store.acked("S").lastEntry().getValue().payload();
            Path file = store.filesHolding(record).get(0);
            byte[] content = store.disk.content(file);
            content[store.textOf(file).indexOf(record) - 22] ^= (byte) (1 << bit);
            store.disk.put(file, content);
            store.server.start();
            assertAccountedFor(store, "S", 1);
            store.fill("S", 1);
        }
    }

    @Test
    void messagesLostBeforeAnIntactRecordOfTheirStreamAreListedExactly() {
        StoreScenario store = withCheckpointedStreams(1);
        store.publish("S", "k0", store.newPayload(2));
        store.publish("S", "k0", store.newPayload(2));
        store.addConsumer("S", "LATER", "S.k0");
        kill(store);
        long last = store.acked("S").lastKey();
        for (long sequence = last - 1; sequence <= last; sequence++) {
            String payload = store.acked("S").get(sequence).payload();
            Path file = store.filesHolding(payload).get(0);
            int at = store.textOf(file).indexOf(payload);
            byte[] content = store.disk.content(file);
            Arrays.fill(content, at - 40, at + 10, (byte) 0);
            store.disk.put(file, content);
        }
        store.server.start();
        assertThat(store.lost("S")).containsExactly(last - 1, last);
        assertThat(store.publish("S", "k0", "next").get("seq").asLong()).isEqualTo(last + 1);
    }

    @Test
    void aStreamWhoseOnlyRecordOfCreationIsDamagedIsOfflineAndNotForgotten() {
        for (String damagedText : List.of("\1\5YOUNG", "\"name\":\"YOUNG\"")) {
            StoreScenario store = new StoreScenario(1);
            store.server.start();
            store.addStream("YOUNG", Map.of());
            store.addConsumer("YOUNG", "C", "YOUNG.k0");
            kill(store);
            Path file = store.filesHolding(damagedText).get(0);
            byte[] content = store.disk.content(file);
            content[store.textOf(file).indexOf(damagedText) + 3] ^= 1;
            store.disk.put(file, content);
            store.server.start();
            for (int run = 0; run < 2; run++) {
                assertThat(store.server.call("STREAM.LIST", Map.of()).path("offline"))
                        .hasSize(1);
                store.idle();
                store.restartAnyhow();
            }
        }
    }

    @Test
    void aDamagedJournalFileIsSetAside() {
        StoreScenario store = withCheckpointedStreams(1);
        store.fill("S", 3);
        kill(store);
        Path file = store.filesHolding(store.acked("S").lastEntry().getValue().payload())
                .get(0);
        Harm.BIT_FLIPPED.inflict(store.disk, file, store.random, endOfFrames(store, file));
        String damaged = store.textOf(file);
        store.server.start();
        store.idle();
        store.server.cutPower();
        assertThat(store.files("damaged/.*")).map(store::textOf).containsExactly(damaged);
    }

    private static StoreScenario withCheckpointedStreams(long seed) {
        StoreScenario store = new StoreScenario(seed);
        if (seed % 4 == 0) {
            store.server.withKey(new JetStreamOptions.Encryption("key", null, JetStreamOptions.Cipher.CHACHA));
        }
        store.server.start();
        for (String stream : STREAMS) {
            store.addStream(stream, Map.of());
            store.fill(stream, 20);
        }
        store.addConsumer("S", "C", "S.>");
        store.idle();
        return store;
    }

    /** Waits first for the frame that vouches for the last write, which could otherwise pass for a torn one. */
    private static void kill(StoreScenario store) {
        store.simulation.runFor(Duration.ofMillis(450));
        store.server.kill();
    }

    /** What follows is zeros, or the remains of an earlier epoch. */
    private static int endOfFrames(StoreScenario store, Path file) {
        byte[] content = store.disk.content(file);
        int at = 0;
        while (at + HEADER_BYTES <= content.length
                && Bytes.getLong(content, at + EPOCH_AT) == Bytes.getLong(content, EPOCH_AT)) {
            at += HEADER_BYTES + Bytes.getInt(content, at + BODY_LENGTH_AT);
        }
        return at;
    }
}
