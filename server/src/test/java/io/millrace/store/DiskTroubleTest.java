package io.millrace.store;

import static io.millrace.sim.SimDisk.Operation.OPEN;
import static io.millrace.sim.SimDisk.Operation.SYNC;
import static io.millrace.sim.SimDisk.Operation.SYNC_FOLDER;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.sim.Seeds;
import io.millrace.sim.SimClient;
import io.millrace.sim.SimClient.Received;
import io.millrace.sim.SimDisk;
import io.millrace.sim.SimServer;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class DiskTroubleTest {
    private static final long CAPACITY = 4 << 20;
    private static final Path BALLAST = Path.of("/data/ballast");

    @Test
    void aFullDiskRefusesPublishesServesAllElseAndResumesWhenCompactionMakesRoom() {
        Seeds.forEach(2, seed -> {
            StoreScenario store = onSmallDisk(seed);
            store.addStream("OTHER", Map.of());
            store.fill("OTHER", 10);
            store.addConsumer("S", "C", "S.>");
            var advisories = store.server.client().subscribe("$JS.EVENT.ADVISORY.SERVER.OUT_OF_STORAGE");
            JsonNode refusal = publishUntilRefused(store);
            assertThat(refusal.at("/error/description").asString()).contains("disk", "full");

            store.assertWhole("S");
            assertThat(advisories).isNotEmpty();
            store.acknowledge(store.pull("S", "C", 20).values());
            store.server.call("STREAM.MSG.DELETE.OTHER", Map.of("seq", 1));
            store.server.call("STREAM.PURGE.OTHER", Map.of());
            store.restartAnyhow();
            store.assertWhole("S");
            assertThat(store.pull("S", "C", 1).keySet()).containsExactly(21L);

            // Every segment keeps some messages, so only copying them frees anything.
            store.server.call("STREAM.PURGE.S", Map.of("filter", "S.bulk"));
            store.acked("S").values().removeIf(message -> message.subject().equals("S.bulk"));
            store.idle();
            store.fill("S", 500);
            store.restartAnyhow();
            store.assertWhole("S");
        });
    }

    @Test
    void anAtomicBatchThatAnUnreadableIndexCutsShortLeavesNothingBehind() {
        StoreScenario store = new StoreScenario(1);
        store.server.start();
        store.addStream("S", Map.of("allow_atomic", true, "max_msgs", 3));
        store.fill("S", 2);
        store.server.stop();
        store.server.start();
        store.server.disk().observe((operation, path) -> {
            if (operation == SimDisk.Operation.OPEN && path.toString().endsWith(".idx")) {
                throw new IOException("too many open files");
            }
        });

        for (int number = 1; number <= 3; number++) {
            Map<String, String> headers =
                    new HashMap<>(Map.of("Nats-Batch-Id", "b", "Nats-Batch-Sequence", "" + number));
            if (number == 3) {
                headers.put("Nats-Batch-Commit", "1");
            }
            store.server.client().publish("S.batch", SimClient.headers(headers), "part");
        }
        store.simulation.runFor(Duration.ofSeconds(1));
        assertThat(store.errorCodeOf("STREAM.INFO.S")).isEqualTo(10194);

        store.server.disk().observe((operation, path) -> {});
        store.server.stop();
        store.server.start();
        assertThat(store.served("S")).containsExactly(1L, 2L);
    }

    @Test
    void publishersThatNeverWaitCannotOutrunTheWatchOnFreeSpace() {
        Seeds.forEach(3, seed -> {
            StoreScenario store = onSmallDisk(seed);
            String payload = store.newPayload(1).repeat(1000);
            List<CompletableFuture<Received>> answers = new ArrayList<>();
            for (long sent = 0; sent < CAPACITY; sent += payload.length()) {
                answers.add(store.beginPublish("S", "bulk", payload));
                store.simulation.runFor(Duration.ZERO);
            }
            answers.forEach(store.simulation::await);
            store.assertWhole("S");
            store.server.call("STREAM.PURGE.S", Map.of());
            store.idle();
            store.fill("S", 10);
        });
    }

    @Test
    void whenAnotherProgramTakesEveryByteNothingIsLostAndTheStoreResumesByItself() {
        Seeds.forEach(6, seed -> {
            StoreScenario store = onSmallDisk(seed);
            store.fill("S", store.random.nextInt(1, 400));
            store.simulation.runFor(Duration.ofSeconds(store.random.nextInt(1, 12)));
            takeAllSpace(store);
            assertThat(publishUntilRefused(store).at("/error/err_code").asInt()).isEqualTo(10077);
            store.assertWhole("S");

            for (int restarts = store.random.nextInt(3); restarts > 0; restarts--) {
                store.oneOf(List.<Runnable>of(store.server::stop, store.server::kill, store.server::cutPower))
                        .run();
                takeAllSpace(store);
                store.server.start();
                store.simulation.runFor(Duration.ofSeconds(store.random.nextInt(20)));
                store.assertWhole("S");
            }

            store.disk.remove(BALLAST);
            store.simulation.runFor(Duration.ofSeconds(2));
            store.fill("S", 100);
            store.restartAnyhow();
            store.assertWhole("S");
        });
    }

    @Test
    void writesThatFailNowAndThenLoseNothing() {
        Seeds.forEach(6, seed -> {
            StoreScenario store = new StoreScenario(seed);
            store.server.start();
            store.addStream("S", Map.of());
            store.disk.observe((operation, path) -> {
                if (!List.of(OPEN, SYNC, SYNC_FOLDER).contains(operation) && store.random.nextInt(12) == 0) {
                    throw new IOException("Input/output error");
                }
            });
            for (int i = 0; i < 300; i++) {
                if (store.publish("S", "k" + i % 3, store.newPayload(5)).has("error") || i % 50 == 0) {
                    store.simulation.runFor(Duration.ofSeconds(store.random.nextInt(12)));
                }
                if (i % 40 == 39 && !store.acked("S").isEmpty()) {
                    long sequence = store.acked("S").pollFirstEntry().getKey() + 1;
                    store.server.call("STREAM.PURGE.S", Map.of("seq", sequence));
                }
            }
            store.disk.observe((operation, path) -> {});
            store.restartAnyhow();
            store.assertWhole("S");
            assertThat(store.acked("S").size()).isGreaterThan(100);
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {".*\\.wal", ".*\\.seg", "state-.*", "manifest-.*", "journal", "S-.*"})
    void afterAFailedSyncNothingMoreIsAcknowledgedAndNothingAcknowledgedIsLost(String names) {
        Seeds.forEach(3, seed -> {
            StoreScenario store = new StoreScenario(seed);
            store.server.start();
            store.addStream("S", Map.of());
            store.fill("S", 30);
            List<Path> failed = new ArrayList<>();
            store.disk.observe((operation, path) -> {
                boolean isSync = operation == SYNC || operation == SYNC_FOLDER;
                if (isSync && failed.isEmpty() && path.getFileName().toString().matches(names)) {
                    failed.add(path);
                    throw new IOException("Input/output error");
                }
            });
            while (failed.isEmpty()) {
                CompletableFuture<Received> ack = store.beginPublish("S", "k0", store.newPayload(5));
                store.simulation.runUntil(ack::isDone, Duration.ofSeconds(1));
            }
            store.simulation.runFor(Duration.ofSeconds(5));

            assertThat(store.publish("S", "k0", "late").at("/error/description").asString())
                    .contains("the store has stopped", failed.get(0).toString());
            store.idle();
            assertThat(store.publish("S", "k0", "later").has("error")).isTrue();
            store.oneOf(List.<Runnable>of(store.server::stop, store.server::cutPower))
                    .run();
            store.disk.cutPower();
            store.server.start();
            for (long sequence : store.acked("S").keySet()) {
                store.server.call("STREAM.MSG.GET.S", Map.of("seq", sequence));
            }
            assertThat(store.state("S").get("lost")).isNull();
        });
    }

    @Test
    void withASyncIntervalAPowerCutCostsOnlyTheLatestChangesAndDamagesNothing() {
        Seeds.forEach(10, seed -> {
            StoreScenario store = new StoreScenario(seed);
            store.server.withSyncInterval(Duration.ofSeconds(2)).start();
            store.addStream("S", Map.of());
            store.addStream("DOOMED", Map.of());
            store.fill("S", 30);
            store.idle();
            store.fill("S", 10);
            store.server.call("STREAM.DELETE.DOOMED", Map.of());
            store.simulation.runFor(Duration.ofMillis(store.random.nextInt(1500)));
            store.server.cutPower();
            store.server.start();
            int kept = store.served("S").size();
            assertThat(store.state("S").get("last_seq").asInt()).isEqualTo(kept).isGreaterThanOrEqualTo(30);
            assertThat(store.simulation.log()).noneMatch(line -> line.startsWith("ERROR"));
        });
    }

    @Test
    void onASmallVolumeASegmentCanBeCopiedWhileTheDiskIsFull() {
        StoreScenario store = new StoreScenario(1);
        store.disk.setCapacity(CAPACITY);
        store.server.withSizes(SimServer.sizes(16 << 20, 16 * 1024, 64 * 1024)).start();
        store.addStream("S", Map.of());
        publishUntilRefused(store);
        store.idle();
        assertThat(store.segmentsOf("S"))
                .isNotEmpty()
                .allMatch(segment -> store.disk.size(segment) < store.disk.freeBytes(segment));
    }

    private static StoreScenario onSmallDisk(long seed) {
        StoreScenario store = new StoreScenario(seed);
        store.disk.setCapacity(CAPACITY);
        store.server.withSizes(SimServer.sizes(64 * 1024, 16 * 1024, 64 * 1024)).start();
        store.addStream("S", Map.of());
        return store;
    }

    private static void takeAllSpace(StoreScenario store) {
        long held = Math.max(0, store.disk.size(BALLAST));
        store.disk.put(BALLAST, new byte[(int) (held + store.disk.freeBytes(BALLAST))]);
    }

    private static JsonNode publishUntilRefused(StoreScenario store) {
        for (int i = 0; i < CAPACITY / 2000; i++) {
            JsonNode ack = store.publish(
                    "S", i % 4 == 0 ? "kept" : "bulk", store.newPayload(1).repeat(150));
            if (ack.has("error")) {
                // A refusal may only mean that the publisher has run ahead of the watch on free space.
                store.simulation.runFor(Duration.ofSeconds(1));
                if (store.server.jetStream().refusal() != null) {
                    return ack;
                }
            }
        }
        throw new AssertionError("more was acknowledged than the disk can hold");
    }
}
