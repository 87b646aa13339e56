package io.millrace.store.tier;

import io.millrace.io.BucketException.Fault;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.LongAdder;

/** What a server has asked of its bucket since the start. Any thread may use it. */
public final class BucketMeters {
    private static final int OPERATIONS = BucketOperation.values().length;
    private static final int FAULTS = Fault.values().length;

    final LongAdder uploaded = new LongAdder();
    final LongAdder downloaded = new LongAdder();

    private final AtomicLongArray requests = new AtomicLongArray(OPERATIONS);
    private final AtomicLongArray failures = new AtomicLongArray(OPERATIONS * FAULTS);
    private final AtomicLongArray losses = new AtomicLongArray(FAULTS);

    public long uploadedBytes() {
        return uploaded.sum();
    }

    public long downloadedBytes() {
        return downloaded.sum();
    }

    public long requests(BucketOperation operation) {
        return requests.get(indexOf(operation));
    }

    public long failures(BucketOperation operation, Fault fault) {
        return failures.get(indexOf(operation, fault));
    }

    /** How often messages were given up for that. */
    public long losses(Fault fault) {
        return losses.get(indexOf(fault));
    }

    public void countLoss(Fault fault) {
        losses.incrementAndGet(indexOf(fault));
    }

    void countRequest(BucketOperation operation) {
        requests.incrementAndGet(indexOf(operation));
    }

    void countFailure(BucketOperation operation, Fault fault) {
        failures.incrementAndGet(indexOf(operation, fault));
    }

    private static int indexOf(BucketOperation operation, Fault fault) {
        return indexOf(operation) * FAULTS + indexOf(fault);
    }

    @SuppressWarnings("EnumOrdinal") // It never leaves the process.
    private static int indexOf(Enum<?> constant) {
        return constant.ordinal();
    }
}
