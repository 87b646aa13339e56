package io.millrace.junit;

import io.millrace.io.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.atomic.AtomicLong;

/** Real time, and how far a test has put its streams ahead of that. One thread at a time may skip. */
final class SkippingClock implements Clock {
    /** Times are nanoseconds in a long, to which the server adds waits of decades. */
    private static final Duration MOST_SKIPPED = Duration.ofDays(36_500);

    private final AtomicLong skippedNanos = new AtomicLong();

    void skip(Duration duration) {
        if (duration.isNegative() || duration.compareTo(MOST_SKIPPED.minusNanos(skippedNanos())) > 0) {
            throw new IllegalArgumentException(
                    "The clock goes only forward, and at most 100 years in all, so not by " + duration);
        }
        skippedNanos.addAndGet(duration.toNanos());
    }

    long dataNanos() {
        return epochNanos() + skippedNanos();
    }

    Instant now() {
        return Instant.EPOCH.plusNanos(dataNanos());
    }

    @Override
    public long epochNanos() {
        return SYSTEM.epochNanos();
    }

    @Override
    public long monotonicNanos() {
        return SYSTEM.monotonicNanos();
    }

    @Override
    public long skippedNanos() {
        return skippedNanos.get();
    }
}
