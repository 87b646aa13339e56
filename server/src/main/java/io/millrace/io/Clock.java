package io.millrace.io;

import java.time.Instant;

/** The only source of time, so that tests can move it. */
public interface Clock {
    Clock SYSTEM = new Clock() {
        @Override
        public long epochNanos() {
            Instant now = Instant.now();
            return now.getEpochSecond() * 1_000_000_000L + now.getNano();
        }

        @Override
        public long monotonicNanos() {
            return System.nanoTime();
        }
    };

    /** Wall time, for timestamps and for deadlines that outlive the process. It may jump. */
    long epochNanos();

    /** Time that never jumps, for timers. */
    long monotonicNanos();

    /**
     * How far a test has put the time of streams and consumers ahead of wall time. It never shrinks. Connections and
     * consensus do not go by it, so a skip of hours breaks neither.
     */
    default long skippedNanos() {
        return 0;
    }
}
