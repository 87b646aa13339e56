package io.millrace.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.ByteSink;
import io.millrace.sim.SimDisk;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class TwinFilesTest {
    @Test
    void aVersionThatHasBeenReadIsNeverFollowedByAnOlderOneWhereverThePowerIsCut() throws IOException {
        SimDisk disk = new SimDisk(new SplittableRandom(1));
        filesOn(disk).write(version(1));
        for (SimDisk once : cutsWhileWriting(disk, 2)) {
            int relied = versionOn(once);
            for (SimDisk twice : cutsWhileWriting(once, 3)) {
                assertThat(versionOn(twice)).isGreaterThanOrEqualTo(relied);
            }
        }
    }

    private static List<SimDisk> cutsWhileWriting(SimDisk disk, int number) throws IOException {
        List<SimDisk> cuts = new ArrayList<>();
        disk.observe((operation, path) -> cuts.addAll(List.of(disk.copy(), disk.copy(), disk.copy())));
        filesOn(disk).write(version(number));
        cuts.forEach(SimDisk::cutPower);
        return cuts;
    }

    private static ByteSink version(int number) {
        byte[] sectors = new byte[2000];
        Arrays.fill(sectors, (byte) number);
        return new ByteSink(0).put(sectors);
    }

    private static int versionOn(SimDisk disk) throws IOException {
        return filesOn(disk).read().get(0).at(0);
    }

    private static TwinFiles filesOn(SimDisk disk) {
        return new TwinFiles(disk, Path.of("/"), "twin");
    }
}
