package io.millrace.jetstream.stream;

import io.millrace.jetstream.model.Timestamp;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.time.zone.ZoneOffsetTransition;
import java.time.zone.ZoneRules;
import java.util.List;
import java.util.Locale;
import java.util.StringTokenizer;
import org.jspecify.annotations.Nullable;

/**
 * A cron pattern of six fields, each held as a bit per value. It fires whenever the zone's clocks show a matching time:
 * not at all in an hour that they skip, and twice in one that they repeat. Cron libraries differ from NATS clients'
 * expectations there, and in how the two day fields combine.
 */
record Cron(long seconds, long minutes, long hours, long days, long months, long weekdays, ZoneRules zone)
        implements SchedulePattern {
    /** Set in a field that was given as "any". */
    private static final long ANY = Long.MIN_VALUE;
    /** The longest wait for a 29th of February is eight years. */
    private static final int YEARS_TO_SEARCH = 9;

    private static final Field SIXTY = new Field(0, 59, List.of());
    private static final Field HOUR = new Field(0, 23, List.of());
    private static final Field DAY = new Field(1, 31, List.of());
    private static final Field MONTH = new Field(
            1, 12, List.of("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"));
    private static final Field WEEKDAY = new Field(0, 6, List.of("sun", "mon", "tue", "wed", "thu", "fri", "sat"));

    private record Field(int least, int most, List<String> names) {
        long parse(String list) {
            long bits = 0;
            for (StringTokenizer items = new StringTokenizer(list, ","); items.hasMoreTokens(); ) {
                bits |= parseItem(items.nextToken());
            }
            return bits;
        }

        private long parseItem(String item) {
            String[] rangeAndStep = item.split("/", 2);
            String[] ends = rangeAndStep[0].split("-", 2);
            boolean stepped = rangeAndStep.length == 2;
            boolean any = rangeAndStep[0].equals("*") || rangeAndStep[0].equals("?");
            long step = stepped ? Long.parseLong(rangeAndStep[1]) : 1;
            long from = any ? least : valueOf(ends[0]);
            long to = ends.length == 2 ? valueOf(ends[1]) : any || stepped ? most : from;
            if (step < 1 || from < least || from > to || to > most) {
                throw new IllegalArgumentException("out of range");
            }
            long bits = any && step == 1 ? ANY : 0;
            for (long value = from; value <= to; value += Math.min(step, Long.SIZE)) {
                bits |= 1L << value;
            }
            return bits;
        }

        private long valueOf(String text) {
            int named = names.indexOf(text.toLowerCase(Locale.ROOT));
            return named >= 0 ? least + named : Long.parseLong(text);
        }
    }

    /** @throws IllegalArgumentException if the text is no such pattern */
    static Cron parse(String text, ZoneId zone) {
        StringTokenizer fields = new StringTokenizer(text);
        if (fields.countTokens() != 6) {
            throw new IllegalArgumentException("not six fields");
        }
        Cron cron = new Cron(
                SIXTY.parse(fields.nextToken()),
                SIXTY.parse(fields.nextToken()),
                HOUR.parse(fields.nextToken()),
                DAY.parse(fields.nextToken()),
                MONTH.parse(fields.nextToken()),
                WEEKDAY.parse(fields.nextToken()),
                zone.getRules());
        if (cron.seconds == 0
                || cron.minutes == 0
                || cron.hours == 0
                || cron.firstMatch(LocalDate.EPOCH.atStartOfDay()) == null) {
            throw new IllegalArgumentException("matches no time");
        }
        return cron;
    }

    @Override
    public long first(long storedNanos) {
        Instant from = Instant.ofEpochSecond(Timestamp.of(storedNanos).epochSecond() + 1);
        Instant horizon = from.plus(366L * YEARS_TO_SEARCH, ChronoUnit.DAYS);
        // From one change of the clocks to the next, local time is a fixed offset.
        while (from.isBefore(horizon)) {
            ZoneOffset offset = zone.getOffset(from);
            LocalDateTime match = firstMatch(LocalDateTime.ofEpochSecond(from.getEpochSecond(), 0, offset));
            ZoneOffsetTransition change = zone.nextTransition(from);
            if (match == null) {
                break;
            }
            if (change == null || match.toEpochSecond(offset) < change.toEpochSecond()) {
                return Timestamp.of(match.toInstant(offset)).epochNanos();
            }
            from = change.getInstant();
        }
        return Deadlines.NEVER;
    }

    @Override
    public long next(long dueNanos, long nowNanos) {
        return first(Math.max(dueNanos, nowNanos));
    }

    @Override
    public Timestamp spell(long timeNanos) {
        long second = Timestamp.of(timeNanos).epochSecond();
        return new Timestamp(
                second, 0, zone.getOffset(Instant.ofEpochSecond(second)).getTotalSeconds() / 60);
    }

    private @Nullable LocalDateTime firstMatch(LocalDateTime from) {
        int earliestSecond = from.toLocalTime().toSecondOfDay();
        LocalDate date = from.toLocalDate();
        for (; date.getYear() <= from.getYear() + YEARS_TO_SEARCH; earliestSecond = 0) {
            if (!has(months, date.getMonthValue())) {
                date = date.withDayOfMonth(1).plusMonths(1);
                continue;
            }
            int second = matchesDay(date) ? firstSecondOfDay(earliestSecond) : -1;
            if (second >= 0) {
                return date.atStartOfDay().plusSeconds(second);
            }
            date = date.plusDays(1);
        }
        return null;
    }

    /** If both day fields are restricted, either will do. */
    private boolean matchesDay(LocalDate date) {
        boolean byNumber = has(days, date.getDayOfMonth());
        boolean byName = has(weekdays, date.getDayOfWeek().getValue() % 7);
        return ((days | weekdays) & ANY) != 0 ? byNumber && byName : byNumber || byName;
    }

    private int firstSecondOfDay(int from) {
        for (int at = from; at < 24 * 3600; ) {
            if (!has(hours, at / 3600)) {
                at += 3600 - at % 3600;
            } else if (!has(minutes, at / 60 % 60)) {
                at += 60 - at % 60;
            } else if (!has(seconds, at % 60)) {
                at++;
            } else {
                return at;
            }
        }
        return -1;
    }

    private static boolean has(long field, int value) {
        return (field & (1L << value)) != 0;
    }
}
