package io.millrace.store.tier;

import java.time.Duration;

/** How long to leave a bucket alone after each failure in a row. */
public final class Backoff {
    private static final long FIRST_NANOS = Duration.ofMillis(250).toNanos();
    private static final long LONGEST_NANOS = Duration.ofSeconds(4).toNanos();

    private long delayNanos;
    private long untilNanos;

    /** Returns the delay. Failures that come together count as one. */
    public long failed(long nowNanos) {
        if (!isWaiting(nowNanos)) {
            delayNanos = Math.min(LONGEST_NANOS, Math.max(FIRST_NANOS, 2 * delayNanos));
            untilNanos = nowNanos + delayNanos;
        }
        return Math.min(delayNanos, untilNanos - nowNanos);
    }

    public void succeeded() {
        delayNanos = 0;
    }

    public boolean hasFailed() {
        return delayNanos > 0;
    }

    public boolean isWaiting(long nowNanos) {
        return hasFailed() && nowNanos < untilNanos && untilNanos - nowNanos <= delayNanos;
    }
}
