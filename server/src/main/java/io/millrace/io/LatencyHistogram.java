package io.millrace.io;

import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;

/** Counts durations in fixed buckets. Any thread may use it. */
public final class LatencyHistogram {
    /** Each bucket's longest duration, from 100 µs to 10 s. One bucket more takes the rest. */
    public static final List<Long> BOUNDS_NANOS = List.of(
            100_000L,
            250_000L,
            500_000L,
            1_000_000L,
            2_500_000L,
            5_000_000L,
            10_000_000L,
            25_000_000L,
            50_000_000L,
            100_000_000L,
            250_000_000L,
            1_000_000_000L,
            10_000_000_000L);

    private final AtomicLongArray counts = new AtomicLongArray(BOUNDS_NANOS.size() + 1);
    private final AtomicLong totalNanos = new AtomicLong();

    public void record(long nanos) {
        int bucket = 0;
        while (bucket < BOUNDS_NANOS.size() && nanos > BOUNDS_NANOS.get(bucket)) {
            bucket++;
        }
        counts.incrementAndGet(bucket);
        totalNanos.addAndGet(nanos);
    }

    public long countIn(int bucket) {
        return counts.get(bucket);
    }

    public long totalNanos() {
        return totalNanos.get();
    }
}
