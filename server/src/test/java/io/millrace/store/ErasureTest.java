package io.millrace.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.millrace.io.Encryption;
import io.millrace.sim.Seeds;
import io.millrace.sim.SimDisk;
import io.millrace.sim.SimServer;
import io.millrace.sim.Simulation;
import io.millrace.store.segment.Segment;
import io.millrace.store.segment.SegmentFolder;
import io.millrace.store.segment.SegmentScan;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class ErasureTest {
    private static final int MESSAGES = 40;

    @Test
    void onceTheJournalIsRidOfAMessageItsErasureWritesOnlyItsRecordAndItsRemoval() {
        StoreScenario store = storeOfSecrets(1, Duration.ZERO);
        erase(store, 1);
        List<Path> files = store.files(".*");
        List<String> written = new ArrayList<>();
        store.disk.observe((operation, path) -> {
            if (operation == SimDisk.Operation.WRITE) {
                written.add(path.toString());
            }
        });

        erase(store, 2);

        assertThat(store.files(".*")).isEqualTo(files);
        assertThat(written).allMatch(file -> file.matches(".*(\\.wal|\\.seg|state-[ab])"));
        assertThat(written).filteredOn(file -> file.endsWith(".seg")).hasSize(1);
        assertThat(store.filesHolding(secret(2))).isEmpty();
    }

    @Test
    void aSubjectThatGoesWithALaterErasureLeavesTheCheckpoints() {
        StoreScenario store = storeOfSecrets(1, Duration.ZERO);
        store.publish("S", "lone-subject", "x");
        erase(store, 1);
        assertThat(store.filesHolding("lone-subject").toString()).contains("state-a");

        erase(store, MESSAGES + 1);

        assertThat(store.filesHolding("lone-subject")).isEmpty();
    }

    @Test
    void erasuresAmidCompactionsAndEachOtherLeaveNoCopyAndHarmNoNeighbour() {
        Seeds.forEach(10, seed -> {
            StoreScenario store = storeOfSecrets(seed, Duration.ZERO);
            for (long first = 1; first < MESSAGES - 5; first += 3) {
                store.fill("S", store.random.nextInt(20));
                store.server.call("STREAM.MSG.DELETE.S", Map.of("seq", first + 2, "no_erase", true));
                store.acked("S").remove(first + 2);
                store.simulation.runFor(Duration.ofMillis(store.random.nextInt(2500)));
                store.simulation.await(CompletableFuture.allOf(LongStream.of(first, first + 1)
                        .mapToObj(sequence -> store.server
                                .client()
                                .api("STREAM.MSG.DELETE.S", Map.of("seq", sequence))
                                .thenRun(() -> assertThat(store.filesHolding(secret(sequence)))
                                        .isEmpty()))
                        .toArray(CompletableFuture<?>[]::new)));
                store.acked("S").keySet().removeAll(List.of(first, first + 1));
            }
            store.assertWhole("S");
            store.server.cutPower();
            store.files(".*\\.idx").forEach(store.disk::remove);
            store.server.start();
            store.assertWhole("S");
        });
    }

    @Test
    void aPowerCutDuringAnErasureLeavesTheMessageWholeOrGoneAndNothingLost() {
        Seeds.forEach(8, seed -> {
            StoreScenario store = storeOfSecrets(seed, seed % 2 == 0 ? Duration.ZERO : Duration.ofMinutes(2));
            erase(store, 1);
            List<SimDisk> moments = new ArrayList<>();
            store.disk.observe((operation, path) -> moments.add(store.disk.copy()));
            erase(store, MESSAGES - 1);
            moments.add(store.disk.copy());

            for (SimDisk disk : moments) {
                disk.cutPower();
                SimServer twin = store.server.twin(new Simulation(seed), disk).start();
                JsonNode got = twin.ask("STREAM.MSG.GET.S", Map.of("seq", MESSAGES - 1));
                JsonNode state = twin.call("STREAM.INFO.S", Map.of()).get("state");
                assertThat(state.get("lost")).isNull();
                assertThat(state.get("messages").asInt()).isEqualTo(MESSAGES - (got.has("message") ? 1 : 2));
            }
        });
    }

    @Test
    void anErasedMessageIsNotTakenForLostWhenACrashAlsoCostsTheIndex() {
        StoreScenario store = storeOfSecrets(1, Duration.ZERO);
        erase(store, 1);
        erase(store, 20);
        store.acked("S").keySet().removeAll(List.of(1L, 20L));
        store.server.cutPower();
        store.files(".*\\.idx").forEach(store.disk::remove);
        store.server.start();

        store.assertWhole("S");
    }

    @Test
    void anErasureDoesNotSucceedWhileItsMessageIsParked() {
        Seeds.forEach(8, seed -> {
            StoreScenario store = new StoreScenario(seed);
            store.server.start();
            store.addStream("S", Map.of());
            store.publish("S", "shared", secret(1));
            store.publish("S", "shared", secret(2));
            store.simulation.runFor(Duration.ofSeconds(1));
            AtomicBoolean saved = new AtomicBoolean();
            store.disk.observe((operation, path) -> {
                if (operation == SimDisk.Operation.WRITE && path.toString().contains("state-") && saved.get()) {
                    throw new IOException("no checkpoint for you");
                }
                if (operation == SimDisk.Operation.SYNC && path.endsWith("state-b") && !saved.getAndSet(true)) {
                    var unused = store.beginPublish("S", "shared", "needs another checkpoint");
                }
            });

            JsonNode reply = store.server.ask("STREAM.MSG.DELETE.S", Map.of("seq", 1));

            assertThat(reply.has("error"))
                    .isEqualTo(!store.filesHolding(secret(1)).isEmpty());
        });
    }

    @Test
    void onceAnErasuresSyncHasFailedNoLaterSyncVouchesForTheSegment() {
        StoreScenario store = storeOfSecrets(1, Duration.ZERO);
        store.server.stop();
        Path file = store.segmentsOf("S").get(0);
        long id = HexFormat.fromHexDigitsToLong(
                file.getParent().getFileName().toString().substring("S-".length()));
        SegmentFolder folder = new SegmentFolder(file.getParent(), id, Encryption.NONE);
        Segment segment = SegmentScan.survey(file.getFileName().toString(), store.disk.content(file), folder.salt());
        SegmentSyncer syncer = new SegmentSyncer(new StoreLayout(store.disk, SimServer.STORE), folder);
        store.disk.observe((operation, path) -> {
            if (operation == SimDisk.Operation.SYNC) {
                throw new IOException("a write was lost");
            }
        });
        assertThatIOException().isThrownBy(() -> syncer.writeZeros(segment, 0, 1));
        store.disk.observe((operation, path) -> {});

        assertThatIOException().isThrownBy(() -> syncer.sync(List.of(segment), false, false));
    }

    private static StoreScenario storeOfSecrets(long seed, Duration syncInterval) {
        StoreScenario store = new StoreScenario(seed);
        store.server.withSyncInterval(syncInterval).start();
        store.addStream("S", Map.of());
        for (long sequence = 1; sequence <= MESSAGES; sequence++) {
            store.publish("S", "shared", secret(sequence) + "x".repeat(200));
        }
        return store;
    }

    private static String secret(long sequence) {
        return "secret-" + sequence + ".";
    }

    private static void erase(StoreScenario store, long sequence) {
        store.server.call("STREAM.MSG.DELETE.S", Map.of("seq", sequence));
    }
}
