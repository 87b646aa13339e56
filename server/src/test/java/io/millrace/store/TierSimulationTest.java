package io.millrace.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.sim.Seeds;
import io.millrace.sim.SimBucket;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class TierSimulationTest {
    @Test
    void noFaultOfTheBucketAndNoCrashLosesAMessageOrLeavesAnOrphan() {
        Set<String> seen = new TreeSet<>();

        Seeds.forEach(20, seed -> seen.addAll(new TierOrdeal(seed).run(120)));

        assertThat(seen)
                .containsAll(Stream.concat(TierOrdeal.FAULTS.stream(), Stream.of(SimBucket.Mishap.values()))
                        .map(Enum::name)
                        .toList())
                .contains("missing object", "truncated object", "damaged object", "a consumer waited")
                .contains("a get was refused")
                .contains("before PUT", "after PUT", "before GET", "after GET", "before DELETE", "after DELETE")
                .contains("before LIST", "before a disk write");
    }

    @Test
    void aPowerCutAtEveryChangeToTheBucketLosesNothingAndLeavesNoOrphan() {
        Seeds.forEach(
                1,
                seed -> assertThat(new PowerCuts(seed).tiered().run(20))
                        .containsKeys("PUT", "GET", "DELETE", "cut in recovery"));
    }
}
