package io.millrace.store.index;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import io.millrace.sim.Seeds;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;

class SequenceSetTest {
    @Test
    void itAgreesWithASortedSetAndSoDoesWhatIsRestoredFromItsIncrements() {
        Seeds.forEach(6, seed -> {
            SplittableRandom random = new SplittableRandom(seed);
            long base = seed % 2 == 0 ? 1 : 1L << 50;
            int range = seed % 3 == 0 ? 4000 : 80_000;
            NavigableSet<Long> model = new TreeSet<>();
            SequenceSet set = new SequenceSet();
            SequenceSet restored = new SequenceSet();
            for (int step = 0; step < 120; step++) {
                change(random, set, model, base + random.nextInt(range));
                for (int probe = 0; probe < 10; probe++) {
                    assertSameAround(base + random.nextInt(range), set, model);
                }
                if (random.nextInt(8) == 0) {
                    ByteSink saved = new ByteSink(16);
                    set.save(saved, random.nextInt(10) == 0);
                    restored.restore(new ByteSource(saved.array(), 0, saved.size()));
                    assertThat(membersOf(restored)).isEqualTo(List.copyOf(model));
                    long from = base + random.nextInt(range);
                    assertThat(set.countFrom(from))
                            .isEqualTo(model.tailSet(from).size());
                    if (random.nextInt(3) == 0) {
                        // As after a restart, where the restored set goes on and is saved on top of the same file.
                        SequenceSet before = set;
                        set = restored;
                        restored = before;
                    }
                }
            }
        });
    }

    private static void change(SplittableRandom random, SequenceSet set, NavigableSet<Long> model, long from) {
        int length = List.of(1, 70, 2500).get(random.nextInt(3));
        if (random.nextBoolean()) {
            for (long sequence = from; sequence < from + length; sequence++) {
                set.add(sequence);
                model.add(sequence);
            }
            return;
        }
        long to = from + (long) length * random.nextInt(1, 10);
        for (long sequence : List.copyOf(model.subSet(random.nextInt(6) == 0 ? 0 : from, to))) {
            model.remove(sequence);
            if (!set.remove(sequence) || set.remove(sequence)) {
                throw new AssertionError(sequence + " was not removed exactly once");
            }
        }
    }

    private static void assertSameAround(long probe, SequenceSet set, NavigableSet<Long> model) {
        assertThat(set.size()).isEqualTo(model.size());
        assertThat(set.contains(probe)).isEqualTo(model.contains(probe));
        assertThat(set.next(probe)).isEqualTo(Objects.requireNonNullElse(model.ceiling(probe), 0L));
        assertThat(set.previous(probe)).isEqualTo(Objects.requireNonNullElse(model.floor(probe), 0L));
    }

    private static List<Long> membersOf(SequenceSet set) {
        List<Long> members = new ArrayList<>();
        set.forEach(members::add);
        return members;
    }
}
