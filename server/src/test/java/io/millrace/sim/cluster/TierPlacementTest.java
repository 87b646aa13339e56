package io.millrace.sim.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.cluster.meta.Formats;
import io.millrace.sim.SimBucket;
import io.millrace.sim.SimClient;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

class TierPlacementTest extends WithCluster {
    private static final Map<String, String> TIERED = Map.of("millrace.local_bytes", "8KB");

    private void startWithBucketOn(SimMember... members) {
        SimBucket bucket = new SimBucket();
        List.of(members).forEach(member -> member.server.withBucket(bucket));
        cluster.start();
    }

    private String refusalOf(String verb, Map<String, ?> settings) {
        Map<String, Object> config = new TreeMap<>(settings);
        config.put("name", "S");
        return request(s1, "$JS.API.STREAM." + verb + ".S", SimClient.json(config))
                .json()
                .at("/error/description")
                .asString("");
    }

    @Test
    void aTieredStreamGoesOnlyToServersWithAnObjectStoreEvenOnceItsOptionsAreGone() {
        startWithBucketOn(s2, s3);

        assertThat(refusalOf("CREATE", Map.of("num_replicas", 3, "metadata", TIERED)))
                .contains("no object_store");
        assertThat(refusalOf("CREATE", Map.of("num_replicas", 2, "metadata", TIERED)))
                .isEmpty();
        cluster.awaitHealth();
        assertThat(cluster.holdersOf("S")).containsExactly(s2, s3);

        assertThat(refusalOf("UPDATE", Map.of("num_replicas", 2))).isEmpty();
        assertThat(refusalOf("UPDATE", Map.of("num_replicas", 3))).contains("no object_store");
    }

    @Test
    void aStreamIsNotTieredWhileOneOfItsServersHasNoObjectStore() {
        startWithBucketOn(s2, s3);
        assertThat(refusalOf("CREATE", Map.of("num_replicas", 3))).isEmpty();

        assertThat(refusalOf("UPDATE", Map.of("num_replicas", 3, "metadata", TIERED)))
                .endsWith("needs jetstream.object_store in the config of s1");
    }

    @Test
    void noStreamIsTieredBeforeEveryServerIsUpgraded() {
        s1.formats = new Formats(1, Formats.ACCOUNTS);
        startWithBucketOn(s1, s2, s3);

        assertThat(refusalOf("CREATE", Map.of("metadata", TIERED))).contains("every server", "upgraded");
    }

    @Test
    void aTieredStreamMayBeLargerThanAnyServer() {
        startWithBucketOn(s1, s2, s3);

        assertThat(refusalOf("CREATE", Map.of("max_bytes", Long.MAX_VALUE - 1))).contains("insufficient storage");
        assertThat(refusalOf("CREATE", Map.of("max_bytes", Long.MAX_VALUE - 1, "metadata", TIERED)))
                .isEmpty();
        assertThat(refusalOf("UPDATE", Map.of("max_bytes", Long.MAX_VALUE - 1))).contains("insufficient storage");
    }
}
