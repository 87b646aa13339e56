package io.millrace.store.tier;

import io.millrace.io.BucketException;
import io.millrace.io.BucketException.Fault;
import io.millrace.io.Clock;
import io.millrace.io.GoDuration;
import io.millrace.jetstream.model.BucketTrouble;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What is wrong with a bucket at present, which it logs as that begins and ends. A trouble is one fault of one
 * operation, so that a listing which works does not hide a denied upload. Any thread may use it.
 */
final class BucketTroubles {
    private static final Logger LOG = LoggerFactory.getLogger(BucketTroubles.class);
    /** A service that fails every other request has one long trouble, and not many short ones. */
    private static final long CALM_NANOS = Duration.ofSeconds(10).toNanos();
    /** What nobody has tried again for this long is no longer needed, as when its stream is deleted. */
    private static final long LAPSE_NANOS = Duration.ofSeconds(30).toNanos();

    private static final long REMINDER_NANOS = Duration.ofMinutes(10).toNanos();

    private record Kind(BucketOperation operation, Fault fault) {}

    private static final class Spell {
        final long beganNanos;
        BucketException latest;
        long failedNanos;
        long loggedNanos;
        /** A later request has ended otherwise. */
        boolean isOvertaken;

        Spell(BucketException first, long nowNanos) {
            latest = first;
            beganNanos = loggedNanos = nowNanos;
        }
    }

    private final Clock clock;
    private final Map<Kind, Spell> spells = new LinkedHashMap<>();
    private final Map<BucketOperation, Integer> underWay = new EnumMap<>(BucketOperation.class);

    BucketTroubles(Clock clock) {
        this.clock = clock;
    }

    synchronized void began(BucketOperation operation) {
        underWay.merge(operation, 1, Integer::sum);
    }

    synchronized void ended(BucketOperation operation) {
        underWay.merge(operation, -1, Integer::sum);
    }

    synchronized void answered(BucketOperation operation) {
        spells.forEach((kind, spell) -> spell.isOvertaken |= kind.operation == operation);
    }

    synchronized void failed(BucketOperation operation, BucketException failure) {
        answered(operation);
        long now = clock.monotonicNanos();
        Kind kind = new Kind(operation, failure.fault());
        boolean isNew = !spells.containsKey(kind);
        Spell spell = spells.computeIfAbsent(kind, absent -> new Spell(failure, now));
        spell.latest = failure;
        spell.failedNanos = now;
        spell.isOvertaken = false;
        if (isNew || now - spell.loggedNanos >= REMINDER_NANOS) {
            spell.loggedNanos = now;
            LOG.warn(
                    "Object store{}: {}. {}",
                    isNew ? "" : ", for " + span(now - spell.beganNanos) + " now",
                    troubleOf(kind, spell, now).describe(),
                    operation.consequence);
        }
    }

    /** Ends those that are over. */
    synchronized void review() {
        long now = clock.monotonicNanos();
        for (Map.Entry<Kind, Spell> entry : List.copyOf(spells.entrySet())) {
            Kind kind = entry.getKey();
            Spell spell = entry.getValue();
            long quiet = now - spell.failedNanos;
            boolean isUntried = !kind.operation.isProbed() && underWay.getOrDefault(kind.operation, 0) == 0;
            if (spell.isOvertaken ? quiet >= CALM_NANOS : isUntried && quiet >= LAPSE_NANOS) {
                spells.remove(kind);
                LOG.info(
                        "Object store: the trouble with {} ({}) {}, after {}",
                        kind.operation.plural,
                        BucketTrouble.nameOf(kind.fault),
                        spell.isOvertaken ? "is over" : "has not come again",
                        span(spell.failedNanos - spell.beganNanos));
            }
        }
    }

    synchronized boolean concern(BucketOperation operation) {
        return spells.keySet().stream().anyMatch(kind -> kind.operation == operation);
    }

    /** The oldest first. */
    synchronized List<BucketTrouble> all() {
        long now = clock.monotonicNanos();
        List<BucketTrouble> all = new ArrayList<>();
        spells.forEach((kind, spell) -> all.add(troubleOf(kind, spell, now)));
        return all;
    }

    private static BucketTrouble troubleOf(Kind kind, Spell spell, long now) {
        return BucketTrouble.of(spell.latest, BucketTrouble.nameOf(kind.operation), now - spell.beganNanos);
    }

    private static String span(long nanos) {
        return GoDuration.format(
                Duration.ofSeconds(Duration.ofNanos(nanos).toSeconds()).toNanos());
    }
}
