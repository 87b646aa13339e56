package io.millrace.jetstream.stream;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.sim.Seeds;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

class DeadlinesTest {
    private long heapBytes;

    @Test
    void theyAgreeWithAMap() {
        Seeds.forEach(6, seed -> {
            SplittableRandom random = new SplittableRandom(seed);
            Deadlines deadlines = new Deadlines(bytes -> heapBytes += bytes);
            TreeMap<Long, Long> model = new TreeMap<>();
            int span = 300 << (2 * (seed % 4));
            for (int step = 0; step < 20_000; step++) {
                long sequence = random.nextInt(1, span);
                if (random.nextInt(20) < (step / 5000 % 2 == 0 ? 15 : 1)) {
                    model.put(sequence, random.nextLong(1, 1_000_000));
                    deadlines.put(sequence, model.get(sequence));
                } else {
                    model.remove(sequence);
                    deadlines.remove(sequence);
                }
                if (step % 200 == 0) {
                    compare(deadlines, model, random.nextInt(1, span), random.nextLong(1_000_000));
                }
            }
            deadlines.keepOnly(sequence -> sequence % 2 == 0);
            model.keySet().removeIf(sequence -> sequence % 2 != 0);
            compare(deadlines, model, 1, Deadlines.NEVER);
            deadlines.clear();
            assertThat(heapBytes).isZero();
        });
    }

    @Test
    void aMillionTakeAboutTenBytesEachAndThoseRemovedTakeNone() {
        Deadlines deadlines = new Deadlines(bytes -> heapBytes += bytes);
        for (long sequence = 1; sequence <= 1_000_000; sequence++) {
            deadlines.put(sequence, sequence);
        }
        assertThat(heapBytes).isBetween(10_000_000L, 10_500_000L);
        assertThat(deadlines.due(Deadlines.NEVER, 3).toLongArray()).containsExactly(1, 2, 3);
        deadlines.keepOnly(sequence -> sequence % 1000 == 0);
        assertThat(heapBytes).isLessThan(300_000);
    }

    private static void compare(Deadlines deadlines, Map<Long, Long> model, long sequence, long now) {
        assertThat(deadlines.get(sequence)).isEqualTo(model.getOrDefault(sequence, Deadlines.NONE));
        assertThat(deadlines.due(now, Integer.MAX_VALUE).toLongArray())
                .isEqualTo(model.entrySet().stream()
                        .filter(entry -> entry.getValue() <= now)
                        .mapToLong(Map.Entry::getKey)
                        .toArray());
        assertThat(deadlines.earliest()).isEqualTo(model.values().stream().reduce(Deadlines.NEVER, Math::min));
    }
}
