package io.millrace.store.index;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.sim.Seeds;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class HashSlotsTest {
    private record Entry(int hash, int reference) {}

    @Test
    void itFindsExactlyTheReferencesOfAHashWhileItGrowsAndShrinks() {
        Seeds.forEach(4, seed -> {
            SplittableRandom random = new SplittableRandom(seed);
            // Few hashes, on both sides of zero, make long runs that wrap round the end of the table.
            int spread = seed % 2 == 0 ? 200 : 1 << 29;
            HashSlots slots = new HashSlots(random.nextInt(20));
            List<Entry> model = new ArrayList<>();
            for (int step = 0; step < 6000; step++) {
                Entry entry = new Entry(random.nextInt(-spread, spread), step * 1_000_003);
                if (model.isEmpty() || random.nextInt(10) < (step < 2500 ? 9 : 1)) {
                    slots.add(entry.hash, entry.reference);
                    model.add(entry);
                } else {
                    slots.remove(entry.hash, entry.reference);
                    entry = model.remove(random.nextInt(model.size()));
                    slots.remove(entry.hash, entry.reference);
                }
                assertSameReferences(entry.hash, slots, model);
                if (!model.isEmpty()) {
                    assertSameReferences(model.get(random.nextInt(model.size())).hash, slots, model);
                }
            }
        });
    }

    private static void assertSameReferences(int hash, HashSlots slots, List<Entry> model) {
        List<Integer> found = new ArrayList<>();
        for (int slot = slots.first(hash); slot >= 0; slot = slots.next(slot, hash)) {
            found.add(slots.reference(slot));
        }
        found.sort(null);
        assertThat(found)
                .isEqualTo(model.stream()
                        .filter(entry -> entry.hash == hash)
                        .map(Entry::reference)
                        .sorted()
                        .toList());
    }
}
