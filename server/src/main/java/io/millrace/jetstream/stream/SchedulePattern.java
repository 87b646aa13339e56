package io.millrace.jetstream.stream;

import io.millrace.io.GoDuration;
import io.millrace.jetstream.model.Timestamp;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.zone.ZoneRulesProvider;
import org.jspecify.annotations.Nullable;

/** When a schedule fires. Times are nanoseconds since 1970, or {@link Deadlines#NEVER}. */
interface SchedulePattern {
    long SECOND = 1_000_000_000;

    /** The first firing of a schedule that is stored at that time. It may lie in the past. */
    long first(long storedNanos);

    /** The firing after one that was due then and happens now. Those missed in between are left out. */
    long next(long dueNanos, long nowNanos);

    /** A firing's time as {@code Nats-Schedule-Next} gives it. */
    default Timestamp spell(long timeNanos) {
        return Timestamp.of(timeNanos);
    }

    record At(long timeNanos) implements SchedulePattern {
        @Override
        public long first(long storedNanos) {
            return Math.max(1, timeNanos);
        }

        @Override
        public long next(long dueNanos, long nowNanos) {
            return Deadlines.NEVER;
        }
    }

    /** It counts from the nearest whole second. */
    record Every(long intervalNanos) implements SchedulePattern {
        @Override
        public long first(long storedNanos) {
            return Deadlines.after((storedNanos + SECOND / 2) / SECOND * SECOND, intervalNanos);
        }

        @Override
        public long next(long dueNanos, long nowNanos) {
            long onTime = Deadlines.after(dueNanos, intervalNanos);
            return onTime > nowNanos ? onTime : first(nowNanos);
        }
    }

    /** The pattern that the text spells, or null. Only a cron pattern may have a zone. */
    static @Nullable SchedulePattern parse(String text, @Nullable ZoneId zone) {
        try {
            if (text.startsWith("@at ") && zone == null) {
                Timestamp time = Timestamp.parse(text.substring("@at ".length()));
                return time == null ? null : new At(time.epochNanos());
            }
            if (text.startsWith("@every ") && zone == null) {
                long interval = GoDuration.parseNanos(text.substring("@every ".length()));
                return interval < SECOND ? null : new Every(interval);
            }
            return Cron.parse(inFields(text), zone == null ? ZoneOffset.UTC : zone);
        } catch (IllegalArgumentException malformed) {
            return null;
        }
    }

    private static String inFields(String text) {
        return switch (text) {
            case "@yearly", "@annually" -> "0 0 0 1 1 *";
            case "@monthly" -> "0 0 0 1 * *";
            case "@weekly" -> "0 0 0 * * 0";
            case "@daily", "@midnight" -> "0 0 0 * * *";
            case "@hourly" -> "0 0 * * * *";
            default -> text;
        };
    }

    /** The zone of that name in the IANA database, or null. Java lacks a few of its names, and adds others. */
    static @Nullable ZoneId zoneNamed(String name) {
        return switch (name) {
            case "Local" -> ZoneId.systemDefault();
            case "EST", "MST", "HST" -> ZoneId.of(name, ZoneId.SHORT_IDS);
            case "GMT+0", "GMT-0" -> ZoneOffset.UTC;
            case "ROC" -> ZoneId.of("Asia/Taipei");
            default ->
                ZoneRulesProvider.getAvailableZoneIds().contains(name) && !name.startsWith("SystemV/")
                        ? ZoneId.of(name)
                        : null;
        };
    }
}
