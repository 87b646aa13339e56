package io.millrace.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.config.JetStreamOptions;
import io.millrace.io.Bytes;
import io.millrace.sim.Seeds;
import io.millrace.sim.SimDisk;
import io.millrace.sim.SimServer;
import io.millrace.sim.Simulation;
import io.millrace.sim.model.Snapshot;
import io.millrace.store.record.Records;
import java.nio.file.AccessDeniedException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class MetadataDamageTest {
    private static final int OFFLINE = 10194;
    private static final int NOT_FOUND = 10059;
    private static final String METADATA = "(key|manifest|streams/.*/state)-[ab]";

    @ParameterizedTest
    @EnumSource
    void damageToAnyOneMetadataFileLosesNothingAndIsMended(Harm harm) {
        Seeds.forEach(2, seed -> {
            StoreScenario store = new StoreScenario(seed);
            store.server.withKey(new JetStreamOptions.Encryption("key", null, JetStreamOptions.Cipher.AES));
            twoStreams(store);
            store.idle();
            store.fill("S", 10);
            store.acknowledge(store.pull("S", "C", 7).values());
            (seed % 2 == 0 ? (Runnable) store.server::kill : (Runnable) store.server::stop).run();
            Snapshot expected = Snapshot.take(twin(store, store.disk.copy()).start(), "S");

            assertThat(store.files(METADATA)).hasSize(8);
            for (Path file : store.files(METADATA)) {
                SimDisk disk = store.disk.copy();
                harm.inflict(disk, file, store.random);
                SimServer server = twin(store, disk).start();
                server.simulation().runFor(Duration.ofSeconds(9));
                server.kill();
                // Only a mended file can stand in for its twin.
                String name = file.getFileName().toString();
                disk.remove(
                        file.resolveSibling(name.substring(0, name.length() - 1) + (name.endsWith("a") ? "b" : "a")));
                assertThat(Snapshot.take(server.start(), "S")).as("%s", file).isEqualTo(expected);
                assertThat(server.simulation().log()).as("%s", file).noneMatch(line -> line.startsWith("ERROR"));
            }
        });
    }

    @Test
    void aMetadataFileThatCannotBeReadCountsAsDamaged() {
        StoreScenario store = twoStreams(new StoreScenario(1));
        store.server.stop();
        for (Path file : store.files(METADATA)) {
            store.disk.failReads(file);
            store.server.start();
            store.assertWhole("S");
            store.server.stop();
        }
    }

    @Test
    void withBothManifestsGoneEveryStreamIsStillFound() {
        Seeds.forEach(4, seed -> {
            StoreScenario store = twoStreams(new StoreScenario(seed));
            store.oneOf(List.<Runnable>of(store.server::stop, store.server::kill))
                    .run();
            store.files("manifest-.").forEach(store.disk::remove);
            store.server.start();
            store.assertWhole("S");
            store.assertWhole("T");
        });
    }

    @ParameterizedTest
    @EnumSource
    void aStreamThatCannotBeOpenedIsOfflineAndKeepsWhatItAcknowledgedUntilItCan(Harm harm) {
        Seeds.forEach(2, seed -> {
            StoreScenario store = twoStreams(new StoreScenario(seed));
            store.idle();
            store.fill("S", 15);
            store.acknowledge(store.pull("S", "C", 5).values());
            store.server.kill();
            Map<Path, byte[]> backup = new HashMap<>();
            for (Path copy : store.files("streams/S-.*/state-[ab]")) {
                backup.put(copy, store.disk.content(copy));
                harm.inflict(store.disk, copy, store.random, 50);
            }
            store.server.start();
            for (int run = 0; run < 3; run++) {
                assertThat(store.errorCodeOf("STREAM.INFO.S")).isEqualTo(OFFLINE);
                assertThat(store.errorCodeOf("CONSUMER.INFO.S.C")).isEqualTo(OFFLINE);
                store.fill("T", 200);
                store.idle();
                store.assertWhole("T");
                assertThat(store.files("journal/.*")).hasSize(1);
                store.restartAnyhow();
            }

            store.server.stop();
            backup.forEach(store.disk::put);
            store.server.start();
            store.assertWhole("S");
            assertThat(store.pull("S", "C", 1).keySet()).containsExactly(6L);
            store.idle();
            assertThat(store.files("parked/.*")).isEmpty();
        });
    }

    @Test
    void aFolderThatMayNotBeReadMakesOnlyItsStreamOffline() {
        StoreScenario store = twoStreams(new StoreScenario(1));
        store.server.stop();
        store.disk.observe((operation, path) -> {
            if (path.toString().contains("/S-")) {
                throw new AccessDeniedException(path.toString());
            }
        });
        store.server.start();
        assertThat(store.errorCodeOf("STREAM.INFO.S")).isEqualTo(OFFLINE);
        store.fill("T", 5);
        store.server.stop();
        store.disk.observe((operation, path) -> {});
        store.server.start();
        store.assertWhole("S");
    }

    @Test
    void anOfflineStreamCanBeDeletedAndCreatedAgain() {
        Seeds.forEach(3, seed -> {
            StoreScenario store = twoStreams(new StoreScenario(seed));
            store.idle();
            store.fill("S", 5);
            store.server.kill();
            store.disk.remove(store.segmentsOf("S").get(0).getParent());
            store.server.start();
            store.simulation.runFor(Duration.ofSeconds(store.random.nextInt(20)));
            assertThat(store.errorCodeOf("STREAM.INFO.S")).isEqualTo(OFFLINE);

            store.server.call("STREAM.DELETE.S", Map.of());
            assertThat(store.errorCodeOf("STREAM.INFO.S")).isEqualTo(NOT_FOUND);
            store.addStream("S", Map.of());
            store.fill("S", 5);
            store.restartAnyhow();
            store.assertWhole("S");
            assertThat(store.server.call("STREAM.NAMES", Map.of()).get("streams"))
                    .hasSize(2);
        });
    }

    @Test
    void aDeletedStreamDoesNotComeBackFromItsParkedRecords() {
        StoreScenario store = new StoreScenario(1);
        store.disk.observe((operation, path) -> {
            if (path.toString().endsWith("state-draft")) {
                throw new AccessDeniedException(path.toString());
            }
        });
        store.server.start();
        store.addStream("S", Map.of());
        store.idle();
        Map<Path, byte[]> parked = new HashMap<>();
        store.files("parked/.*").forEach(file -> parked.put(file, store.disk.content(file)));
        assertThat(parked).isNotEmpty();
        store.server.call("STREAM.DELETE.S", Map.of());
        store.server.stop();
        // As after a power cut between the writing of the manifest and their deletion.
        parked.forEach(store.disk::put);
        store.server.start();
        assertThat(store.errorCodeOf("STREAM.INFO.S")).isEqualTo(NOT_FOUND);
    }

    @Test
    void aStoreOfANewerFormatIsRefusedUntouched() {
        StoreScenario store = twoStreams(new StoreScenario(1));
        store.server.kill();
        store.disk.edit(SimServer.STORE.resolve("manifest-b"), content -> {
            Bytes.putInt(content, Records.HEADER_BYTES, Manifest.FORMAT + 1);
            Records.seal(content, 0, content.length, Records.MANIFEST, 0);
            return content;
        });
        Map<Path, String> before = store.contents();
        assertThatThrownBy(store.server::start)
                .isInstanceOf(StoreException.class)
                .hasMessageContaining("has format " + (Manifest.FORMAT + 1));
        assertThat(store.contents()).isEqualTo(before);
    }

    private static StoreScenario twoStreams(StoreScenario store) {
        store.server.start();
        for (String stream : List.of("S", "T")) {
            store.addStream(stream, Map.of("max_msgs", 12_345));
            store.fill(stream, 40);
        }
        store.addConsumer("S", "C", "S.>");
        return store;
    }

    private static SimServer twin(StoreScenario store, SimDisk disk) {
        return store.server.twin(new Simulation(store.random.nextLong(), Duration.ofHours(1)), disk);
    }
}
