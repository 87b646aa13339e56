package io.millrace.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.sim.Seeds;
import io.millrace.sim.SimServer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class CompactionTest {
    /** Each of the two state files may hold 32 KiB of increments. */
    private static final long CONSTANT_BYTES = 72 * 1024;

    @Test
    void aBucketOverwrittenAHundredTimesSettlesUnderTwiceItsLiveBytes() {
        Seeds.forEach(2, seed -> {
            StoreScenario store = started(seed);
            store.addStream("S", Map.of("max_msgs_per_subject", 1));
            int keys = 100;
            for (int round = 0; round < 100; round++) {
                List<CompletableFuture<?>> acks = new ArrayList<>();
                for (int put = 0; put < keys; put++) {
                    // Keys that are written once, in between, keep every segment from dying whole.
                    String key = put == 0 ? "once" + round : "k" + store.random.nextInt(keys);
                    acks.add(store.beginPublish("S", key, store.newPayload(1).repeat(20)));
                }
                acks.forEach(store.simulation::await);
            }
            assertSettles(store);
        });
    }

    @Test
    void aWorkQueueWithAJobStuckAtItsHeadSettlesUnderTwiceItsLiveBytes() {
        Seeds.forEach(2, seed -> {
            StoreScenario store = started(seed);
            store.addStream("S", Map.of("retention", "workqueue"));
            store.addConsumer("S", "C", "S.*");
            store.publish("S", "stuck.job", "nobody takes this");
            for (int round = 0; round < 40; round++) {
                store.fill("S", 100);
                NavigableMap<Long, String> jobs = store.pull("S", "C", 100);
                store.acknowledge(jobs.values());
            }
            assertSettles(store);
            assertThat(store.served("S")).containsExactly(1L);
        });
    }

    private static StoreScenario started(long seed) {
        StoreScenario store = new StoreScenario(seed);
        store.server.withSizes(SimServer.sizes(64 * 1024, 64 * 1024, 64 * 1024)).start();
        return store;
    }

    private static void assertSettles(StoreScenario store) {
        store.idle();
        long liveBytes = store.state("S").get("bytes").asLong();
        assertThat(store.segmentsOf("S").stream().mapToLong(store.disk::size).sum())
                .isLessThan(2 * liveBytes + 1024);
        assertThat(store.files("streams/.*").stream()
                        .mapToLong(store.disk::size)
                        .sum())
                .isLessThan(2 * liveBytes + CONSTANT_BYTES);
        assertThat(store.files("journal/.*")).hasSize(1);
        store.restartAnyhow();
        store.assertFiguresOf("S", store.served("S"));
    }
}
