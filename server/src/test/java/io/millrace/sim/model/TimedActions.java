package io.millrace.sim.model;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MINUTES;

import io.millrace.sim.SimClient;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;

/**
 * The actions that set TTLs and schedules. Their deadlines are whole minutes well into an hour, and those that follow
 * from them lie seconds apart, so that their order does not depend on how long the disk takes.
 */
public final class TimedActions {
    public static final List<Action> ALL = List.of(
            new Action("publish with a TTL", 50, TimedActions::publishWithTtl),
            new Action("schedule", 40, TimedActions::schedule),
            new Action("stop a schedule", 8, TimedActions::stopSchedule));

    private static final Duration MARKER_TTL = Duration.ofHours(1).plusSeconds(30);

    private TimedActions() {}

    private static CompletableFuture<?> publishWithTtl(StreamDriver on) {
        if (!on.model.rules.allowsTtl) {
            return turnOn(on);
        }
        Map<String, String> headers = new TreeMap<>(Map.of(TimedModel.TTL, ttl(on)));
        return publish(on, on.subject(), headers);
    }

    private static CompletableFuture<?> schedule(StreamDriver on) {
        if (!on.model.rules.allowsSchedules) {
            return publishWithTtl(on);
        }
        String subject = on.oneIn(4) ? on.subject() : on.name + ".plan.key" + on.random.nextInt(20);
        String target = otherThan(on, subject, "");
        Instant once = Instant.ofEpochSecond(0, minuteOfHour(on, on.random.nextInt(2), on.random.nextInt(42, 47)));
        Map<String, String> headers = new TreeMap<>(Map.of(TimedModel.TARGET, target, StreamModel.ROLLUP, "sub"));
        headers.put(TimedModel.SCHEDULE, on.oneIn(3) ? TimedModel.QUARTER_TO : "@at " + once);
        new TreeMap<>(Map.of(
                        TimedModel.SOURCE,
                        otherThan(on, subject, target),
                        TimedModel.SCHEDULE_TTL,
                        "2h0m20s",
                        TimedModel.SCHEDULE_ROLLUP,
                        "sub",
                        TimedModel.TTL,
                        ttl(on)))
                .forEach((name, value) -> headers.put(name, on.oneIn(3) ? value : null));
        headers.values().removeIf(value -> value == null);
        return publish(on, subject, headers);
    }

    private static CompletableFuture<?> stopSchedule(StreamDriver on) {
        if (!on.model.rules.allowsSchedules) {
            return publishWithTtl(on);
        }
        Long inForce = on.model.timed.firings.ceilingKey(on.sequence());
        String schedule =
                inForce == null ? on.subject() : on.model.messages.get(inForce).subject();
        Map<String, String> headers = Map.of(TimedModel.SCHEDULER, schedule, TimedModel.NEXT, "purge");
        return publish(on, otherThan(on, schedule, ""), new TreeMap<>(headers));
    }

    private static CompletableFuture<?> turnOn(StreamDriver on) {
        StreamRules rules = on.model.rules;
        rules.allowsTtl = true;
        rules.allowsSchedules = on.oneIn(2);
        rules.markerTtl = on.oneIn(2) ? MARKER_TTL : Duration.ZERO;
        rules.dropConflicts();
        return on.call("STREAM.UPDATE." + on.name, on.config(), answer -> {});
    }

    /** One that is no shorter than a marker's, which the server would raise. */
    private static String ttl(StreamDriver on) {
        long storedAt = on.model.nextTime(on.now());
        int hours = on.random.nextInt(on.model.rules.markerTtl.isZero() ? 0 : 1, 3);
        return on.oneIn(5) ? "never" : (minuteOfHour(on, hours, on.random.nextInt(20, 25)) - storedAt) + "ns";
    }

    private static long minuteOfHour(StreamDriver on, int hoursAhead, int minute) {
        return on.now() - on.now() % HOURS.toNanos(1) + HOURS.toNanos(hoursAhead) + MINUTES.toNanos(minute);
    }

    private static String otherThan(StreamDriver on, String one, String another) {
        String subject = on.subject();
        return subject.equals(one) || subject.equals(another) ? otherThan(on, one, another) : subject;
    }

    private static CompletableFuture<?> publish(StreamDriver on, String subject, Map<String, String> headers) {
        headers.put("Colour", "shade-" + on.random.nextInt(1000));
        return StreamActions.publish(on, new Msg(subject, SimClient.headers(headers), "text-" + on.random.nextInt()));
    }
}
