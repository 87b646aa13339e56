package io.millrace.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.config.JetStreamOptions;
import io.millrace.io.Bucket;
import io.millrace.jetstream.api.StoppedStreams;
import io.millrace.sim.SimBucket;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TierRepairTest {
    private final SimBucket bucket = new SimBucket();
    private final StoreScenario store = new StoreScenario(1);

    private void tierThenLoseBothCheckpoints(String compression) {
        store.server.withBucket(bucket).start();
        store.addStream("S", Map.of("compression", compression, "metadata", Map.of("millrace.local_bytes", "8192")));
        store.fill("S", 600);
        store.simulation.runFor(Duration.ofSeconds(20));
        store.server.stop();
        store.files(".*state-.").forEach(store.disk::remove);
    }

    private List<Findings.Finding> repair(Bucket with) {
        StoppedStreams streams = store.server.openStopped(with, true);
        store.simulation.await(streams.close());
        return streams.findings();
    }

    private void repairAndStart() {
        repair(bucket);
        store.server.start();
        store.server.call("STREAM.UPDATE.S", Map.of("name", "S", "subjects", List.of("S.>"), "allow_direct", true));
    }

    @ParameterizedTest
    @CsvSource({"none, false", "s2, false", "none, true", "s2, true"})
    void aStreamWithoutCheckpointsGetsItsMessagesBackFromTheBucket(String compression, boolean encrypted) {
        if (encrypted) {
            store.server.withKey(new JetStreamOptions.Encryption("secret", null, JetStreamOptions.Cipher.CHACHA));
        }
        tierThenLoseBothCheckpoints(compression);
        Set<String> objects = Set.copyOf(bucket.objects().keySet());

        repairAndStart();
        store.simulation.runFor(Duration.ofMinutes(1));

        store.assertWhole("S");
        assertThat(bucket.objects().keySet()).isNotEmpty().isEqualTo(objects);
        store.server.call("STREAM.DELETE.S", Map.of());
        store.simulation.runFor(Duration.ofSeconds(10));
        assertThat(bucket.objects()).isEmpty();
    }

    @Test
    void aRepairWithoutTheBucketIsRefusedAndCanBeRepeatedWithIt() {
        tierThenLoseBothCheckpoints("none");

        assertThat(repair(null)).anyMatch(finding -> finding.problem().contains("a config that names that bucket"));

        repairAndStart();
        store.assertWhole("S");
    }
}
