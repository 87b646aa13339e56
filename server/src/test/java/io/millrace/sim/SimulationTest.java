package io.millrace.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.DiskFile;
import io.millrace.sim.model.StreamDriver;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class SimulationTest {
    @Test
    void theSeedDecidesEveryOperationOnTheDisk() {
        assertThat(traceOf(7)).hasSizeGreaterThan(100).isEqualTo(traceOf(7)).isNotEqualTo(traceOf(8));
    }

    @Test
    void aPowerCutCanKeepALaterSectorWithoutAnEarlierOneAndCanForgetANameThatWasNotSynced() throws IOException {
        SimDisk disk = new SimDisk(new SplittableRandom(1));
        Path path = Path.of("/file");
        byte[] ones = new byte[3 * SimFile.SECTOR_BYTES];
        Arrays.fill(ones, (byte) 1);
        try (DiskFile file = disk.write(path)) {
            file.write(0, ones, 0, SimFile.SECTOR_BYTES);
            file.sync();
            file.write(0, ones, 0, ones.length);
        }
        Set<String> outcomes = new HashSet<>();
        for (int cut = 0; cut < 300; cut++) {
            SimDisk copy = disk.copy();
            copy.cutPower();
            String sectors = copy.size(path) < 0 ? "missing" : "";
            for (int at = 0; at < copy.size(path); at += SimFile.SECTOR_BYTES) {
                sectors += copy.content(path)[at];
            }
            outcomes.add(sectors);
        }
        assertThat(outcomes).containsExactlyInAnyOrder("missing", "1", "10", "11", "100", "101", "110", "111");
    }

    private static List<String> traceOf(long seed) {
        Simulation simulation = new Simulation(seed);
        SimServer server = new SimServer(simulation);
        List<String> trace = new ArrayList<>();
        server.disk().observe((operation, path) -> trace.add(simulation.elapsed() + " " + operation + " " + path));
        StreamDriver stream = new StreamDriver(server.start(), "S", new StreamDriver.Shape(3, 10, 200, true));
        for (int i = 0; i < 80; i++) {
            simulation.await(stream.begin(StreamDriver.ACTIONS));
        }
        server.stop();
        return trace;
    }
}
