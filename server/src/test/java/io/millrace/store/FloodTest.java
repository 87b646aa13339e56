package io.millrace.store;

import static io.millrace.sim.SimDisk.Operation.CREATE;
import static io.millrace.sim.SimDisk.Operation.SYNC;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.sim.Seeds;
import io.millrace.sim.SimServer;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class FloodTest {
    private static final int FLOOD_BYTES = 4096;

    private StoreScenario store = new StoreScenario(1);

    private void start(Map<String, ?> settings) {
        store.server
                .withSizes(SimServer.sizes(32 * 1024, 32 * 1024, FLOOD_BYTES, 1 << 20))
                .start();
        store.addStream("S", settings);
        store.publish("S", "first", "small");
        store.idle();
    }

    private String newLargePayload() {
        return store.newPayload(FLOOD_BYTES / 24 + 1);
    }

    /** Each payload is a flood by itself. */
    private List<String> flood(int count) {
        List<String> payloads =
                Stream.generate(this::newLargePayload).limit(count).toList();
        payloads.stream()
                .map(payload -> store.beginPublish("S", "large", payload))
                .toList()
                .forEach(store.simulation::await);
        return payloads;
    }

    private List<String> kindsOfFilesHolding(String payload) {
        return store.filesHolding(payload).stream()
                .map(file -> file.toString().replaceAll(".*\\.", ""))
                .toList();
    }

    @Test
    void aFloodIsWrittenOnceAndSurvivesAPowerCut() {
        Seeds.forEach(8, seed -> {
            store = new StoreScenario(seed);
            start(Map.of());
            flood(12)
                    .forEach(payload -> assertThat(kindsOfFilesHolding(payload)).containsExactly("seg"));

            for (int cuts = 0; cuts < 3; cuts++) {
                store.server.cutPower();
                store.server.start();
                store.assertWhole("S");
            }
            store.idle();
            store.acked("S").values().stream()
                    .skip(1)
                    .forEach(message ->
                            assertThat(kindsOfFilesHolding(message.payload())).containsExactly("seg"));
        });
    }

    @Test
    void aLoneMessageBelowAFloodCostsOneSync() {
        start(Map.of());
        String payload = store.newPayload(FLOOD_BYTES / 48);
        store.publish("S", "k", payload);

        assertThat(kindsOfFilesHolding(payload)).containsExactly("wal");
    }

    @Test
    void aFloodGoesThroughTheJournalIfItsStreamIsCompressed() {
        start(Map.of("compression", "s2"));

        assertThat(kindsOfFilesHolding(flood(1).get(0))).contains("wal");
    }

    @Test
    void aFloodGoesThroughTheJournalIfAStartMightLackTheRoomToCopyIt() {
        store.disk.setCapacity(130 * 1024);
        start(Map.of());

        assertThat(kindsOfFilesHolding(flood(1).get(0))).contains("wal");
    }

    @Test
    void aFloodGoesThroughTheJournalWhileItsSegmentCannotBeWritten() {
        start(Map.of());
        store.server.stop();
        store.server.start();
        store.disk.observe((operation, path) -> {
            if (operation == CREATE && path.toString().endsWith(".seg")) {
                throw new IOException("no file for you");
            }
        });

        assertThat(kindsOfFilesHolding(flood(1).get(0))).containsExactly("wal");
        store.disk.observe((operation, path) -> {});
        store.server.cutPower();
        store.server.start();
        store.assertWhole("S");
        assertThat(store.acked("S")).hasSize(2);
    }

    @Test
    void aFloodWhoseSyncFailsIsNeverAcknowledged() {
        start(Map.of());
        store.disk.observe((operation, path) -> {
            if (operation == SYNC && path.toString().endsWith(".seg")) {
                throw new IOException("the disk has gone");
            }
        });
        var unused = store.beginPublish("S", "large", newLargePayload());
        store.simulation.runFor(Duration.ofSeconds(2));

        assertThat(store.acked("S")).hasSize(1);
        assertThat(store.simulation.log()).anyMatch(line -> line.contains("a sync failed"));
    }

    @Test
    void damageToAMessageThatBypassedTheJournalCostsOnlyThatMessage() {
        start(Map.of());
        String victim = flood(5).get(2);
        store.server.kill();
        Path segment = store.filesHolding(victim).get(0);
        int at = store.textOf(segment).indexOf(victim);
        store.disk.edit(segment, content -> {
            content[at] ^= 1;
            return content;
        });
        store.server.start();

        assertThat(store.served("S")).containsExactly(1L, 2L, 3L, 5L, 6L);
        assertThat(store.lost("S")).containsExactly(4L);
        assertThat(store.publish("S", "next", "").get("seq").asLong()).isEqualTo(7);
    }

    @Test
    void whateverHappensToAFileAfterAFloodEachMessageIsServedOrReportedAndNoSequenceComesAgain() {
        Seeds.forEach(30, seed -> {
            store = new StoreScenario(seed);
            start(Map.of());
            flood(12);
            store.simulation.runFor(Duration.ofMillis(300));
            store.server.kill();
            Path file = store.oneOf(store.files(".*\\.(wal|seg)"));
            int used = store.textOf(file).replaceAll("\0+$", "").length();
            store.oneOf(List.of(Harm.values())).inflict(store.disk, file, store.random, used);
            store.server.start();

            SortedSet<Long> accounted = new TreeSet<>(store.served("S"));
            accounted.addAll(store.lost("S"));
            assertThat(accounted).containsAll(store.acked("S").keySet());
            assertThat(store.publish("S", "next", "").get("seq").asLong()).isGreaterThan(13);
        });
    }

    @Test
    void theOldCopyOfARecoveredFloodGoesEvenIfTheFirstCheckpointFails() {
        start(Map.of());
        String secret = flood(5).get(2);
        store.server.kill();
        store.disk.observe((operation, path) -> {
            if (operation == CREATE && path.toString().endsWith(".seg")) {
                throw new IOException("no file for you");
            }
        });
        store.server.start();
        store.simulation.runFor(Duration.ofSeconds(1));
        store.disk.observe((operation, path) -> {});
        store.idle();

        store.server.call("STREAM.MSG.DELETE.S", Map.of("seq", 4));

        assertThat(store.filesHolding(secret)).isEmpty();
    }

    @Test
    void aFloodedSegmentThatIsPutBackIsSyncedBeforeItsMessagesCountAgain() {
        start(Map.of());
        String victim = flood(5).get(2);
        store.idle();
        Path segment = store.filesHolding(victim).get(0);
        byte[] backup = store.disk.content(segment).clone();
        int at = store.textOf(segment).indexOf(victim);
        store.disk.edit(segment, content -> {
            content[at] ^= 1;
            return content;
        });
        store.simulation.runFor(Duration.ofMinutes(5));
        assertThat(store.lost("S")).containsExactly(4L);
        Set<Path> synced = new TreeSet<>();
        store.disk.observe((operation, path) -> {
            if (operation == SYNC) {
                synced.add(path);
            }
        });

        store.disk.edit(segment, content -> backup);
        store.simulation.runFor(Duration.ofMinutes(20));

        store.assertWhole("S");
        assertThat(synced).contains(segment);
    }

    @Test
    void aLongFloodBringsCheckpointsThoughTheJournalHardlyGrows() {
        start(Map.of());
        Set<Path> synced = new TreeSet<>();
        store.disk.observe((operation, path) -> synced.add(path.getFileName()));
        flood(80);
        store.simulation.runFor(Duration.ofSeconds(2));

        assertThat(synced).contains(Path.of("state-a"));
    }
}
