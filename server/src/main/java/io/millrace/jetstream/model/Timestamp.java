package io.millrace.jetstream.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonValue;
import io.millrace.io.ByteSink;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A time on the wire. It keeps the client's zone offset and spans the years 0 to 9999, as RFC 3339 does. */
public record Timestamp(long epochSecond, int nano, int offsetMinutes) {
    /** Stands for no time at all. */
    public static final Timestamp ZERO = new Timestamp(-62_135_596_800L, 0, 0);

    private static final long NANOS_PER_SECOND = 1_000_000_000;
    private static final int SECONDS_PER_DAY = 86_400;
    private static final int DAYS_PER_400_YEARS = 146_097;
    private static final int DAYS_FROM_MARCH_OF_YEAR_0_TO_EPOCH = 719_468;
    private static final int MAX_LENGTH = "2006-01-02T15:04:05.123456789+07:00".length();
    private static final Pattern RFC_3339 = Pattern.compile(
            "(\\d{4})-(\\d\\d)-(\\d\\d)T(\\d\\d):(\\d\\d):(\\d\\d)(?:[.,](\\d+))?(?:Z|([+-])([01]\\d|2[0-3]):([0-5]\\d))");

    /** A time in UTC. 0 gives {@link #ZERO}. */
    public static Timestamp of(long epochNanos) {
        return epochNanos == 0
                ? ZERO
                : new Timestamp(
                        Math.floorDiv(epochNanos, NANOS_PER_SECOND),
                        (int) Math.floorMod(epochNanos, NANOS_PER_SECOND),
                        0);
    }

    public static Timestamp of(Instant instant) {
        return new Timestamp(instant.getEpochSecond(), instant.getNano(), 0);
    }

    /** The time that RFC 3339 text spells, or null if it spells none. */
    public static @Nullable Timestamp parse(String text) {
        Matcher parts = RFC_3339.matcher(text);
        if (!parts.matches()) {
            return null;
        }
        String fraction = Objects.requireNonNullElse(parts.group(7), "") + "000000000";
        int offset = parts.group(8) == null ? 0 : number(parts, 9) * 60 + number(parts, 10);
        int offsetMinutes = "-".equals(parts.group(8)) ? -offset : offset;
        try {
            long localSecond = LocalDateTime.of(
                            number(parts, 1),
                            number(parts, 2),
                            number(parts, 3),
                            number(parts, 4),
                            number(parts, 5),
                            number(parts, 6))
                    .toEpochSecond(ZoneOffset.UTC);
            return new Timestamp(
                    localSecond - offsetMinutes * 60L, Integer.parseInt(fraction, 0, 9, 10), offsetMinutes);
        } catch (DateTimeException noSuchTime) {
            return null;
        }
    }

    private static int number(Matcher parts, int group) {
        return Integer.parseInt(parts.group(group));
    }

    /** Nanoseconds since 1970; the least or greatest {@code long} for a time before 1678 or after 2261. */
    public long epochNanos() {
        return nanosAfter(0);
    }

    /** How far this time lies after another one, clamped to the range of {@code long}. */
    public long nanosAfter(long epochNanos) {
        long seconds = epochSecond - Math.floorDiv(epochNanos, NANOS_PER_SECOND);
        try {
            return Math.addExact(
                    Math.multiplyExact(seconds, NANOS_PER_SECOND), nano - Math.floorMod(epochNanos, NANOS_PER_SECOND));
        } catch (ArithmeticException tooFar) {
            return seconds < 0 ? Long.MIN_VALUE : Long.MAX_VALUE;
        }
    }

    public Timestamp inUtc() {
        return new Timestamp(epochSecond, nano, 0);
    }

    public boolean isZero() {
        return inUtc().equals(ZERO);
    }

    /** Appends a time in UTC as RFC 3339, without allocating. */
    public static void write(long epochNanos, ByteSink out) {
        write(Math.floorDiv(epochNanos, NANOS_PER_SECOND), (int) Math.floorMod(epochNanos, NANOS_PER_SECOND), out);
        out.putByte('Z');
    }

    @JsonValue
    @Override
    public String toString() {
        ByteSink out = new ByteSink(MAX_LENGTH);
        write(epochSecond + offsetMinutes * 60L, nano, out);
        if (offsetMinutes == 0) {
            out.putByte('Z');
        } else {
            putPair(offsetMinutes < 0 ? '-' : '+', Math.abs(offsetMinutes) / 60, out);
            putPair(':', Math.abs(offsetMinutes) % 60, out);
        }
        return new String(out.array(), 0, out.size(), UTF_8);
    }

    private static void write(long second, int nano, ByteSink out) {
        putDate(Math.floorDiv(second, SECONDS_PER_DAY), out);
        int secondOfDay = Math.floorMod(second, SECONDS_PER_DAY);
        putPair('T', secondOfDay / 3600, out);
        putPair(':', secondOfDay / 60 % 60, out);
        putPair(':', secondOfDay % 60, out);
        if (nano != 0) {
            // The leading 1 keeps the fraction's zeros, and then makes way for the point.
            int point = out.size();
            long digits = NANOS_PER_SECOND + nano;
            while (digits % 10 == 0) {
                digits /= 10;
            }
            out.putDecimal(digits).array()[point] = '.';
        }
    }

    /** Years are counted from March here, which puts each leap day last. */
    private static void putDate(long epochDay, ByteSink out) {
        long days = epochDay + DAYS_FROM_MARCH_OF_YEAR_0_TO_EPOCH;
        int dayOfCycle = Math.floorMod(days, DAYS_PER_400_YEARS);
        int yearOfCycle = (dayOfCycle - dayOfCycle / 1460 + dayOfCycle / 36_524 - dayOfCycle / 146_096) / 365;
        int dayOfYear = dayOfCycle - (365 * yearOfCycle + yearOfCycle / 4 - yearOfCycle / 100);
        int monthsSinceMarch = (5 * dayOfYear + 2) / 153;
        int year = (int) Math.floorDiv(days, DAYS_PER_400_YEARS) * 400 + yearOfCycle + monthsSinceMarch / 10;
        out.putByte('0' + year / 1000);
        putPair('0' + year / 100 % 10, year % 100, out);
        putPair('-', (monthsSinceMarch + 2) % 12 + 1, out);
        putPair('-', dayOfYear - (153 * monthsSinceMarch + 2) / 5 + 1, out);
    }

    private static void putPair(int lead, int twoDigits, ByteSink out) {
        out.putByte(lead).putByte('0' + twoDigits / 10).putByte('0' + twoDigits % 10);
    }
}
