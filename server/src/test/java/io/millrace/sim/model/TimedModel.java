package io.millrace.sim.model;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.GoDuration;
import io.millrace.sim.SimClient;
import java.time.Instant;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** The TTLs, markers and schedules of a {@link StreamModel}. */
final class TimedModel {
    static final String TTL = "Nats-TTL";
    static final String SCHEDULE = "Nats-Schedule";
    static final String TARGET = "Nats-Schedule-Target";
    static final String SOURCE = "Nats-Schedule-Source";
    static final String SCHEDULE_TTL = "Nats-Schedule-TTL";
    static final String SCHEDULE_ROLLUP = "Nats-Schedule-Rollup";
    static final String SCHEDULER = "Nats-Scheduler";
    static final String NEXT = "Nats-Schedule-Next";
    /** The one repeating pattern that the model knows. */
    static final String QUARTER_TO = "0 45 * * * *";

    private static final String MARKER_REASON = "Nats-Marker-Reason";

    /** When each schedule in force fires, by its sequence. */
    final TreeMap<Long, Long> firings = new TreeMap<>();

    private final StreamModel stream;
    private final TreeMap<Long, Long> expiries = new TreeMap<>();
    /** The server's own messages, which it makes a little late if it has to wait for the disk. */
    private final Set<Long> roughlyTimed = new HashSet<>();

    TimedModel(StreamModel stream) {
        this.stream = stream;
    }

    static boolean isImmortal(Msg message) {
        return message.header(TTL).equals("never");
    }

    /** A client may name only a schedule, or a subject without messages. */
    boolean admits(Msg message) {
        Msg named = stream.lastOf(message.header(SCHEDULER));
        return named == null || firings.containsKey(named.sequence());
    }

    void stored(Msg message) {
        firings.keySet().removeIf(each -> stream.messages.get(each).subject().equals(message.subject()));
        if (!message.header(TTL).isEmpty() && !isImmortal(message)) {
            expiries.put(message.sequence(), message.timeNanos() + GoDuration.parseNanos(message.header(TTL)));
        }
        String pattern = message.header(SCHEDULE);
        if (pattern.equals(QUARTER_TO)) {
            firings.put(message.sequence(), quarterToAfter(message.timeNanos()));
        } else if (!pattern.isEmpty()) {
            firings.put(
                    message.sequence(),
                    SECONDS.toNanos(Instant.parse(pattern.substring(4)).getEpochSecond()));
        }
        if (message.header(NEXT).equals("purge")) {
            stream.matching(message.header(SCHEDULER)).forEach(each -> stream.remove(each.sequence()));
        }
    }

    void removed(long sequence) {
        expiries.remove(sequence);
        firings.remove(sequence);
    }

    void advanceTo(long nowNanos) {
        while (true) {
            Map.Entry<Long, Long> expiry = earliest(expiries);
            Map.Entry<Long, Long> firing = earliest(firings);
            if (Math.min(expiry.getValue(), firing.getValue()) > nowNanos) {
                return;
            }
            if (expiry.getValue() <= firing.getValue()) {
                expire(stream.messages.get(expiry.getKey()), expiry.getValue());
            } else {
                fire(stream.messages.get(firing.getKey()), firing.getValue());
            }
        }
    }

    /** Takes over the exact times of the server's own messages, once they have proved to be on time. */
    void learnTimes(List<Msg> served) {
        for (Msg actual : served) {
            Msg expected = stream.messages.get(actual.sequence());
            if (expected != null && roughlyTimed.contains(actual.sequence())) {
                assertThat(actual.timeNanos() - expected.timeNanos())
                        .as("how late %s was made", actual)
                        .isBetween(0L, SECONDS.toNanos(1));
                stream.messages.put(actual.sequence(), expected.storedAs(actual.sequence(), actual.timeNanos()));
            }
        }
        roughlyTimed.clear();
    }

    private void expire(Msg message, long nowNanos) {
        boolean leavesMarker = !stream.rules.markerTtl.isZero()
                && stream.matching(message.subject()).size() == 1
                && message.header(MARKER_REASON).isEmpty();
        Map<String, String> headers = new LinkedHashMap<>();
        headers.put(MARKER_REASON, "MaxAge");
        headers.put(TTL, GoDuration.format(stream.rules.markerTtl.toNanos()));
        headers.put(StreamModel.ROLLUP, "sub");
        Msg marker = new Msg(message.subject(), SimClient.headers(headers), "");
        if (!leavesMarker || !make(marker, nowNanos)) {
            stream.remove(message.sequence());
            if (leavesMarker) {
                make(marker, nowNanos);
            }
        }
    }

    private void fire(Msg schedule, long nowNanos) {
        boolean repeats = schedule.header(SCHEDULE).equals(QUARTER_TO);
        long next = repeats ? quarterToAfter(nowNanos) : Long.MAX_VALUE;
        firings.put(schedule.sequence(), next);
        Msg source = stream.lastOf(schedule.header(SOURCE));
        Msg content = source != null ? source : schedule;
        Map<String, String> headers = new LinkedHashMap<>();
        headers.put("Colour", content.header("Colour"));
        headers.put(MARKER_REASON, content.header(MARKER_REASON));
        headers.put(SCHEDULER, schedule.subject());
        headers.put(NEXT, repeats ? Instant.ofEpochSecond(0, next).toString() : "purge");
        headers.put(TTL, schedule.header(SCHEDULE_TTL));
        headers.put(StreamModel.ROLLUP, schedule.header(SCHEDULE_ROLLUP));
        headers.values().removeIf(String::isEmpty);
        make(new Msg(schedule.header(TARGET), SimClient.headers(headers), content.payload()), nowNanos);
    }

    private boolean make(Msg message, long nowNanos) {
        long sequence = stream.publish(message, nowNanos).sequence();
        roughlyTimed.add(sequence);
        return sequence != 0;
    }

    private static long quarterToAfter(long nanos) {
        long thisHours = nanos - nanos % HOURS.toNanos(1) + MINUTES.toNanos(45);
        return thisHours > nanos ? thisHours : thisHours + HOURS.toNanos(1);
    }

    /** Of those that fall due together, the first in the stream. */
    private static Map.Entry<Long, Long> earliest(Map<Long, Long> deadlines) {
        return deadlines.entrySet().stream()
                .map(Map.Entry::copyOf)
                .reduce(Map.entry(0L, Long.MAX_VALUE), (a, b) -> b.getValue() < a.getValue() ? b : a);
    }
}
