package io.millrace.store;

import static io.millrace.sim.SimDisk.Operation.SYNC;
import static io.millrace.sim.SimDisk.Operation.SYNC_FOLDER;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.sim.Seeds;
import io.millrace.sim.SimDisk;
import io.millrace.sim.SimDisk.Operation;
import io.millrace.sim.SimServer;
import io.millrace.sim.Simulation;
import io.millrace.sim.model.BatchActions;
import io.millrace.sim.model.Snapshot;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiPredicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PowerCutTest {
    @Test
    void everythingAcknowledgedSurvivesAPowerCutAtEveryWriteAndSync() {
        Map<String, Integer> seen = new TreeMap<>();
        Seeds.forEach(
                2,
                seed -> new PowerCuts(seed).run(50).forEach((event, times) -> seen.merge(event, times, Integer::sum)));
        assertThat(seen).containsKeys(PowerCuts.EVENTS);
    }

    @Test
    void noPowerCutLosesOrRepeatsAnExpiryAMarkerOrAFiring() {
        Seeds.forEach(
                1,
                seed -> assertThat(new PowerCuts(seed)
                                .with(new TimedWorkload(seed))
                                .run(16))
                        .containsKeys("whole checkpoint", "incremental checkpoint", "cut in recovery"));
    }

    @Test
    void noPowerCutLeavesHalfABatchOrLosesAnAcknowledgedCount() {
        Seeds.forEach(
                1,
                seed -> assertThat(new PowerCuts(seed).with(BatchActions.ALL).run(24))
                        .containsKeys("counting", "cut in recovery"));
    }

    @Test
    void aStartDeletesNoSegmentOnTheWordOfACheckpointThatAKillLeftUnsynced() {
        StoreScenario store = new StoreScenario(1);
        store.server.start();
        store.addStream("S", Map.of());
        store.fill("S", 100);
        store.idle();
        List<SimDisk> killed = new ArrayList<>();
        store.disk.observe((operation, path) -> {
            if (operation == SYNC && path.endsWith("state-a")) {
                killed.add(store.disk.copy());
            }
        });
        store.server.call("STREAM.PURGE.S", Map.of("filter", "S.k0"));
        store.server.call("STREAM.PURGE.S", Map.of("filter", "S.k1"));
        store.idle();
        int left = store.served("S").size();

        List<SimDisk> cuts = new ArrayList<>();
        for (SimDisk disk : killed) {
            disk.observe((operation, path) -> cuts.add(disk.copy()));
            store.server.twin(new Simulation(1), disk).start().stop();
        }
        assertThat(cuts).isNotEmpty();
        for (SimDisk disk : cuts) {
            disk.cutPower();
            SimServer server = store.server.twin(new Simulation(1), disk).start();
            assertThat(Snapshot.readAll(server, "S").size()).isGreaterThanOrEqualTo(left);
            assertThat(server.simulation().log()).noneMatch(line -> line.startsWith("ERROR"));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {".*\\.wal", ".*\\.seg", "state-.*", "manifest-.*"})
    void theCheckFailsIfTheSyncsOfTheseFilesAreDropped(String names) {
        assertCheckFails((operation, path) ->
                operation == SYNC && path.getFileName().toString().matches(names));
    }

    @ParameterizedTest
    @ValueSource(strings = {"store", "journal", "streams", "[ABC]-.*"})
    void theCheckFailsIfTheSyncsOfTheseFoldersAreDropped(String names) {
        assertCheckFails((operation, path) ->
                operation == SYNC_FOLDER && String.valueOf(path.getFileName()).matches(names));
    }

    private static void assertCheckFails(BiPredicate<Operation, Path> dropped) {
        PowerCuts cuts = new PowerCuts(1);
        cuts.disk().ignoreSyncs(dropped);
        assertThatThrownBy(() -> cuts.run(50)).hasMessageContaining("after a power cut before");
    }
}
