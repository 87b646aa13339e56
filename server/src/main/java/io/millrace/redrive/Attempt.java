package io.millrace.redrive;

import io.millrace.jetstream.model.StreamInfo;
import io.millrace.jetstream.model.Timestamp;
import java.util.Set;
import java.util.TreeSet;

/**
 * Copies that were about to be sent to one origin, and whose fate is not known.
 *
 * @param created tells the origin from a later stream of its name
 * @param after the origin's last sequence before any of them was sent
 * @param time the origin's time at that sequence
 * @param letters their sequences in the dead-letter stream, each of which is removed once its fate is known
 */
record Attempt(String origin, Timestamp created, long after, Timestamp time, long windowNanos, Set<Long> letters) {
    /** How much of the duplicate window has to be left for a copy to arrive within it. */
    private static final long MARGIN_NANOS = 10_000_000_000L;

    Attempt {
        letters = new TreeSet<>(letters);
    }

    static Attempt at(StreamInfo origin) {
        return new Attempt(
                origin.config().name(),
                origin.created(),
                origin.state().lastSeq(),
                origin.ts(),
                origin.config().duplicateWindow(),
                Set.of());
    }

    boolean wasAt(StreamInfo current) {
        return created.epochNanos() == current.created().epochNanos();
    }

    /** Whether the origin would still know a second copy for a duplicate. */
    boolean isRememberedBy(StreamInfo current) {
        long window = Math.min(windowNanos, current.config().duplicateWindow());
        return wasAt(current)
                && current.ts().nanosAfter(time.epochNanos()) < window - Math.min(window / 2, MARGIN_NANOS);
    }
}
