package io.millrace.sim.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;

class ListingTest extends WithCluster {
    @Test
    void aListCountsEveryAcknowledgedMessageBeforeAndAfterItsLeaderIsCutOff() {
        cluster.start().create("S", Map.of());
        cluster.awaitHealth();

        for (int published = 1; published <= 20; published++) {
            if (published == 10) {
                cluster.network.isolate(cluster.leaderOf("S").name);
            }
            cluster.publish("S.a", "message-" + published);

            assertThat(cluster.call("STREAM.LIST", Map.of())
                            .at("/streams/0/state/messages")
                            .asInt())
                    .isEqualTo(published);
        }
    }
}
