package io.millrace.store;

import io.millrace.store.index.SequenceSet;
import io.millrace.store.index.SubjectTable;
import java.util.function.LongConsumer;

/** The bytes that a stream's messages take, which it keeps the server's quotas and its owner's tally told of. */
final class Footprint {
    /** What a message in memory takes beyond the bytes that are accounted for it. */
    private static final int HEAP_OVERHEAD_BYTES = 56;

    private final SequenceSet live;
    private final SubjectTable subjects;
    private final boolean inMemory;
    private final Quota.Meter accounted;
    private final Quota.Meter heap;
    private LongConsumer ownersTally = delta -> {};
    private long bytes;
    private long chargedHeapBytes;
    /** Of {@link #bytes}, about how many are only in the bucket, and so not counted against the disk. */
    private long tieredBytes;

    Footprint(StreamStorage storage, SequenceSet live, SubjectTable subjects) {
        this.live = live;
        this.subjects = subjects;
        this.inMemory = storage.isInMemory();
        this.accounted = inMemory ? storage.home.memoryMeter : storage.home.fileMeter;
        this.heap = storage.home.heapMeter;
    }

    long bytes() {
        return bytes;
    }

    long tieredBytes() {
        return tieredBytes;
    }

    boolean hasQuotaFor(long promisedBytes, long messageBytes) {
        return accounted.hasRoomFor(promisedBytes + messageBytes) || accounted.isWithinLimit(promisedBytes);
    }

    void setTieredBytes(long next) {
        accounted.add(tieredBytes - next);
        tieredBytes = next;
    }

    void countIn(LongConsumer tally) {
        ownersTally.accept(-bytes);
        ownersTally = tally;
        tally.accept(bytes);
    }

    void charge(long delta) {
        bytes += delta;
        accounted.add(delta);
        ownersTally.accept(delta);
        long heapBytes = subjects.heapBytes() + (inMemory ? bytes + live.size() * HEAP_OVERHEAD_BYTES : 0);
        if (heapBytes != chargedHeapBytes) {
            heap.add(heapBytes - chargedHeapBytes);
            chargedHeapBytes = heapBytes;
        }
    }
}
