package io.millrace.sim.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.sim.Seeds;
import org.junit.jupiter.api.Test;

class ClusterSimulationTest {
    @Test
    void aClusterLosesNothingAndHealsWhateverBefallsIt() {
        Seeds.forEach(200, seed -> new Ordeal(seed).run());
    }

    @Test
    void aSeedReplaysStepForStep() {
        for (long seed = 1; seed <= 8; seed++) {
            assertThat(new Ordeal(seed).run()).as("seed " + seed).isEqualTo(new Ordeal(seed).run());
        }
    }
}
