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
}
