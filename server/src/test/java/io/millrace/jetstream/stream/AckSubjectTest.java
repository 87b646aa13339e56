package io.millrace.jetstream.stream;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.Slice;
import java.util.Random;
import org.junit.jupiter.api.Test;

class AckSubjectTest {
    @Test
    void itSpellsEachDeliverysNumbersHoweverTheyDifferFromTheLast() {
        AckSubject subject = new AckSubject("$JS.ACK.S.C.");
        Random random = new Random(1);
        Slice view = new Slice();
        long[] n = new long[5];
        for (int i = 0; i < 20_000; i++) {
            int changed = random.nextInt(n.length);
            n[changed] = random.nextInt(10) == 0
                    ? random.nextLong() >>> random.nextInt(changed == 0 ? 34 : 2, 64)
                    : Math.max(0, n[changed] + random.nextInt(-12, 13));

            subject.render((int) n[0], n[1], n[2], n[3], n[4], view);

            assertThat(view).hasToString("$JS.ACK.S.C.%d.%d.%d.%d.%d".formatted(n[0], n[1], n[2], n[3], n[4]));
        }
    }
}
