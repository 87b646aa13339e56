package io.millrace.jetstream.stream;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.sim.Seeds;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;

class PendingAcksTest {
    @Test
    void insertionsAndRemovalsAnywhereLeaveWhatASortedSetWouldHold() {
        Seeds.forEach(20, seed -> {
            SplittableRandom random = new SplittableRandom(seed);
            PendingAcks pending = new PendingAcks();
            TreeSet<Long> model = new TreeSet<>();
            int span = random.nextInt(10, 3000);
            for (int step = 0; step < 5000; step++) {
                long sequence = 1L + step / 10 + random.nextInt(random.nextBoolean() ? span : 1 + span / 20);
                int slot = pending.find(sequence);
                assertThat(slot < 0 ? null : pending.consumerSequence(slot))
                        .isEqualTo(model.contains(sequence) ? -sequence : null);
                int ceiling = pending.ceiling(sequence);
                assertThat(ceiling < 0 ? null : pending.sequence(ceiling)).isEqualTo(model.ceiling(sequence));
                if (model.add(sequence)) {
                    pending.insert(sequence, -sequence, 0);
                } else if (random.nextInt(3) == 0) {
                    model.remove(sequence);
                    pending.remove(slot);
                }
            }
            List<Long> listed = new ArrayList<>();
            for (int slot = pending.first(); slot >= 0; slot = pending.next(slot)) {
                listed.add(pending.sequence(slot));
            }
            assertThat(listed).isEqualTo(List.copyOf(model)).hasSize(pending.size());
        });
    }
}
