package io.millrace.jetstream.stream;

import io.millrace.config.JetStreamOptions;
import java.util.concurrent.Semaphore;

/** What the open batches of a whole server may hold. Any thread may use it. */
public final class BatchBudget {
    private static final long MAX_BATCH_BYTES = 128 << 20;

    final Semaphore atomicBatches;
    final Semaphore fastBatches;
    final Semaphore stagedBytes;
    /** A commit copies its batch into one journal frame and into segments, so it takes several times this. */
    final int bytesPerBatch;

    public BatchBudget(JetStreamOptions.Batch limits, long heapBytes) {
        this.atomicBatches = new Semaphore(limits.atomic().total());
        this.fastBatches = new Semaphore(limits.fast().total());
        this.stagedBytes = new Semaphore((int) Math.min(heapBytes / 8, Integer.MAX_VALUE));
        this.bytesPerBatch = (int) Math.min(heapBytes / 32, MAX_BATCH_BYTES);
    }
}
