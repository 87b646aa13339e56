package io.millrace.auth.operator;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.config.ResolverOptions;
import io.millrace.jwt.KeyKind;
import io.millrace.sim.SimDisk;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class JwtFolderTest {
    private static final ResolverOptions.Folder OPTIONS =
            new ResolverOptions.Folder(true, Path.of("/jwt"), true, false, 10, Duration.ZERO, Duration.ZERO);

    @Test
    void whatWasWrittenOrDeletedStaysSoAfterAPowerCut() throws IOException {
        String key = KeyKind.ACCOUNT.randomKey();
        for (int seed = 0; seed < 20; seed++) {
            SimDisk disk = new SimDisk(new SplittableRandom(seed));
            JwtFolder folder = new JwtFolder(OPTIONS, disk);
            folder.write(key, "the first, which is longer");
            folder.write(key, "the second");

            disk.cutPower();
            folder = new JwtFolder(OPTIONS, disk);
            assertThat(folder.read(key)).as("seed %d", seed).isEqualTo("the second");

            folder.delete(key);
            disk.cutPower();
            assertThat(new JwtFolder(OPTIONS, disk).keys()).as("seed %d", seed).isEmpty();
        }
    }
}
