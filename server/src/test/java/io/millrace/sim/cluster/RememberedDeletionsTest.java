package io.millrace.sim.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.cluster.meta.Ledgers;
import io.millrace.jetstream.model.StreamName;
import java.util.Map;
import org.junit.jupiter.api.Test;

class RememberedDeletionsTest extends WithCluster {
    private void createAndDelete(String stream) {
        cluster.create(stream, Map.of("num_replicas", 1, "storage", "memory"));
        cluster.call("STREAM.DELETE." + stream, Map.of());
    }

    @Test
    void theMetadataKeepsOneDeletionOfANameAndAWipedServerLearnsThem() {
        cluster.start();
        createAndDelete("ONCE");
        for (int i = 0; i < 40; i++) {
            createAndDelete("OFTEN");
        }
        var often = s2.meta().directory().deletionOf(StreamName.global("OFTEN"));
        s1.kill();
        s1.wipe();
        s1.start();
        cluster.awaitHealth();
        runFor(5);

        assertThat(cluster.members).allSatisfy(member -> {
            assertThat(member.meta().directory().deletionOf(StreamName.global("ONCE")))
                    .isNotNull();
            assertThat(member.meta().directory().deletionOf(StreamName.global("OFTEN")))
                    .isNotNull()
                    .isEqualTo(often);
            // The one that was displaced last goes with the next deletion.
            assertThat(Ledgers.of(member.meta()).epitaphs()).hasSize(3);
        });
    }
}
