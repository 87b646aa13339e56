package io.millrace.store;

import static io.millrace.store.HeapSlots.STEP;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;

class HeapSharesTest {
    @Test
    void aGreedyConsumerLeavesOthersTheirFirstSlotsAndGivesBackWhatItFrees() {
        Semaphore pool = new Semaphore(2);
        HeapSlots greedy = new HeapSlots(pool);
        HeapSlots other = new HeapSlots(pool);
        assertThat(greedy.hasRoomAfter(3 * STEP - 1)).isTrue();
        assertThat(greedy.hasRoomAfter(3 * STEP)).isFalse();
        assertThat(other.hasRoomAfter(STEP - 1)).isTrue();
        assertThat(other.hasRoomAfter(STEP)).isFalse();
        greedy.shrinkTo(0);
        assertThat(other.hasRoomAfter(3 * STEP - 1)).isTrue();
    }

    @Test
    void aSmallHeapKeepsRoomToWorkIn() {
        assertThat(new StoreSettings.Sizes(1, 1, 1, 128 << 20, 25 << 20, 1).growingHeapBytes())
                .isEqualTo(47 << 20);
        assertThat(new StoreSettings.Sizes(1, 1, 1, 800 << 20, 160 << 20, 1).growingHeapBytes())
                .isEqualTo(500 << 20);
    }

    @Test
    void whatIsChargedCountsAtOnceThoughLessWasAskedFor() {
        Quota.Meter meter = new Quota(1, 1 << 20).meterFor(0);
        assertThat(meter.hasRoomFor(1)).isTrue();
        meter.add(1 << 20);
        assertThat(meter.hasRoomFor(1)).isFalse();
    }
}
