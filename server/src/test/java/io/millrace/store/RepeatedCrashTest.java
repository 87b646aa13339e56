package io.millrace.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.sim.Seeds;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Each start begins a journal file, and puts the first round of checkpoints off for a moment. */
class RepeatedCrashTest {
    @Test
    void aServerThatKeepsCrashingRightAfterItsStartStillFreesItsJournal() {
        Seeds.forEach(2, seed -> {
            StoreScenario store = new StoreScenario(seed);
            store.server.start();
            store.addStream("S", Map.of());
            store.fill("S", 5);

            for (int crash = 0; crash < 60; crash++) {
                store.server.cutPower();
                store.server.start();
                store.simulation.runFor(Duration.ofMillis(150));
            }

            assertThat(store.files("journal/.*")).hasSizeLessThan(30);
            store.assertWhole("S");
        });
    }
}
