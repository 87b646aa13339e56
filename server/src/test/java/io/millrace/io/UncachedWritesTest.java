package io.millrace.io;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UncachedWritesTest {
    @Test
    void runsOfAnyLengthAtAnyPositionLandWhereTheyBelong(@TempDir Path folder) throws IOException {
        int[] runs = {0, 100, 3996, 4096, 1, 8190, 12_289, 9 << 20, 5000};
        byte[] content = new byte[Arrays.stream(runs).sum()];
        SplittableRandom random = new SplittableRandom(1);
        random.nextBytes(content);
        Path path = folder.resolve("bulk");

        try (DiskFile file = new LocalDisk().write(path)) {
            int at = 0;
            for (int run : runs) {
                try (DiskFile.Appender out = file.appendUncachedAt(at)) {
                    for (int end = at + run, part; at < end; at += part) {
                        part = Math.min(end - at, random.nextInt(1, 300_000));
                        out.append(content, at, part);
                    }
                }
            }
        }

        assertThat(Files.readAllBytes(path)).isEqualTo(content);
    }
}
