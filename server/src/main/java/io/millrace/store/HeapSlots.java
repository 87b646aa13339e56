package io.millrace.store;

import java.util.concurrent.Semaphore;

/**
 * Room on the heap for one collection whose limit a client sets, such as a consumer's unacknowledged messages. The
 * first {@link #STEP} entries always fit; more come from a pool that the whole server shares.
 */
public final class HeapSlots {
    static final int STEP = 4096;

    /** An entry takes up to 128 bytes, with its copy in a checkpoint, and all together get a quarter of the heap. */
    private static final int HEAP_BYTES_PER_ENTRY = 512;

    private final Semaphore pool;
    private int borrowed;

    HeapSlots(Semaphore pool) {
        this.pool = pool;
    }

    static Semaphore poolFor(long heapBytes) {
        return new Semaphore((int) Math.min(Integer.MAX_VALUE / STEP - 1, heapBytes / HEAP_BYTES_PER_ENTRY / STEP));
    }

    /** Whether a collection of that size may take one more. */
    public boolean hasRoomAfter(int size) {
        for (; size >= borrowed + STEP; borrowed += STEP) {
            if (!pool.tryAcquire()) {
                return false;
            }
        }
        return true;
    }

    /** Gives back what a collection of that size is far from needing. */
    public void shrinkTo(int size) {
        for (; size < borrowed - STEP / 2; borrowed -= STEP) {
            pool.release();
        }
    }
}
