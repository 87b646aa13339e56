package io.millrace.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.sim.Seeds;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;

class StreamDeletionTest {
    @Test
    void aStreamThatIsDeletedWhileCheckpointsQueueUpGoesWithAllItsFiles() {
        Seeds.forEach(40, seed -> {
            StoreScenario store = new StoreScenario(seed);
            store.server.start();
            store.addStream("S", Map.of());
            store.fill("S", 60);
            for (int sequence = 1; sequence < 60; sequence += 15) {
                var unused = store.server.client().api("STREAM.MSG.DELETE.S", Map.of("seq", sequence));
            }
            store.simulation.runFor(Duration.ofMillis(store.random.nextInt(100)));
            store.server.call("STREAM.DELETE.S", Map.of());
            assertThat(store.server.call("INFO", Map.of()).get("storage").asLong())
                    .isZero();
            store.idle();
            assertThat(store.files("streams/.*")).isEmpty();
            store.server.stop();
        });
    }
}
