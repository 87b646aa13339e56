package io.millrace.jetstream.stream;

import static io.millrace.jetstream.stream.SchedulePattern.SECOND;

import io.millrace.io.GoDuration;
import io.millrace.io.Slice;
import io.millrace.jetstream.stream.Publish.Header;
import java.time.ZoneId;
import org.jspecify.annotations.Nullable;

/**
 * Reads the values of TTL and schedule headers for the streams of one shard. It remembers the last of each, since a
 * message is read when admitted and when stored, and the next one usually says the same.
 */
final class TimedHeaders {
    /** The TTL of a message that not even the stream's maximum age removes. */
    static final long IMMORTAL = -1;

    static final long INVALID = 0;
    /** What {@code Nats-Schedule-Next} says when the schedule ends. */
    static final String PURGE = "purge";

    private static final Slice PURGE_BYTES = Slice.of(PURGE);

    private Slice ttlText = Host.NOTHING;
    private long ttlNanos = INVALID;
    private Slice patternText = Host.NOTHING;
    private Slice zoneText = Host.NOTHING;
    private @Nullable SchedulePattern pattern;

    static boolean endsSchedule(Publish publish) {
        return publish.value(Header.SCHEDULE_NEXT).contentEquals(PURGE_BYTES);
    }

    /** Nanoseconds, {@link #IMMORTAL} or {@link #INVALID}, which an absent header is too. */
    long ttl(Slice text) {
        if (text.isEmpty()) {
            return INVALID;
        }
        if (!text.contentEquals(ttlText)) {
            ttlText = text.copy();
            ttlNanos = parseTtl(text.toString());
        }
        return ttlNanos;
    }

    /** The message's schedule, or null if it has none that is valid. */
    @Nullable
    SchedulePattern pattern(Publish publish) {
        Slice text = publish.value(Header.SCHEDULE);
        Slice zoneName = publish.value(Header.SCHEDULE_TIME_ZONE);
        if (!text.contentEquals(patternText) || !zoneName.contentEquals(zoneText)) {
            patternText = text.copy();
            zoneText = zoneName.copy();
            ZoneId zone = zoneName.isEmpty() ? null : SchedulePattern.zoneNamed(zoneName.toString());
            pattern = zone == null && !zoneName.isEmpty() ? null : SchedulePattern.parse(text.toString(), zone);
        }
        return pattern;
    }

    private static long parseTtl(String text) {
        if (text.equalsIgnoreCase("never")) {
            return IMMORTAL;
        }
        long seconds = 0;
        for (int i = 0; i < text.length(); i++) {
            int digit = text.charAt(i) - '0';
            if (digit < 0 || digit > 9) {
                return parseDuration(text);
            }
            seconds = Math.min(seconds * 10 + digit, Long.MAX_VALUE / SECOND);
        }
        return seconds * SECOND;
    }

    private static long parseDuration(String text) {
        try {
            long nanos = GoDuration.parseNanos(text);
            return nanos < SECOND ? INVALID : nanos;
        } catch (IllegalArgumentException malformed) {
            return INVALID;
        }
    }
}
