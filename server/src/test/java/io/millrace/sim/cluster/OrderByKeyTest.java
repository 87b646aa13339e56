package io.millrace.sim.cluster;

import io.millrace.sim.Seeds;
import java.util.Map;
import org.junit.jupiter.api.Test;

class OrderByKeyTest {
    @Test
    void eachKeyKeepsItsOrderWithOneOutstandingWhateverBefallsTheCluster() {
        Seeds.forEach(
                25, seed -> new Ordeal(seed, cluster -> Map.of("ORDERED", new Ordering(cluster, "ORDERED"))).run());
    }
}
