package io.millrace.jetstream.stream;

import static io.millrace.jetstream.stream.Deadlines.NEVER;
import static io.millrace.jetstream.stream.Deadlines.NONE;

import io.millrace.io.Timer;
import io.millrace.jetstream.model.ApiError;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.store.MessageStore;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Turns the passing of time into commands: messages past the maximum age or their TTL, schedules that are due, and ids
 * past the duplicate window. Schedules come last, so that one which has expired does not fire.
 */
final class Expiry {
    private static final Logger LOG = LoggerFactory.getLogger(Expiry.class);
    /** Expiring a steady flow in batches costs one command and one timer a batch. */
    private static final long MIN_DELAY_NANOS = 10_000_000;
    /** Deadlines are wall time and timers are not. This bounds the lateness after the clock is set forward. */
    private static final long MAX_DELAY_NANOS = 60_000_000_000L;

    private static final long ID_DELAY_NANOS = 1_000_000_000;
    private static final long WARNING_INTERVAL_NANOS = 60_000_000_000L;

    private final Stream stream;
    private final StreamMachine machine;
    private final MessageStore messages;
    private final Timetable timetable;
    private final Allowance allowance;
    private final Timer timer;
    private final Timer idTimer;
    private @Nullable Markers markers;
    /** The earliest deadline that the timer is set for. */
    private long awaitedNanos = NEVER;

    private long quietUntilNanos;
    private boolean stopped;

    Expiry(Stream stream) {
        this.stream = stream;
        this.machine = stream.machine;
        this.messages = machine.messages;
        this.timetable = machine.timetable;
        this.allowance = new Allowance(stream, this::resume);
        this.timer = stream.newTimer(this::takeTurn);
        this.idTimer = stream.newTimer(this::expireIds);
    }

    /** Catches up with the config, so that nothing too old is served after a start or an update. */
    void configure() {
        timetable.observer = this::resume;
        long markerTtl = machine.config().subjectDeleteMarkerTtl();
        markers = markerTtl > 0 ? new Markers(stream, allowance, markerTtl) : null;
        if (markers == null && timetable.nextUnread() == 0) {
            expireOld(NEVER);
        }
        allowance.renew();
        expireMessages();
        awaitNext(0);
        idTimer.restart(0);
    }

    void stored(Publish publish) {
        if (machine.config().maxAge() > 0) {
            await(Deadlines.after(messages.lastTimeNanos(), machine.config().maxAge()), MIN_DELAY_NANOS);
        }
        if (publish.hasDirectives()) {
            await(Math.min(timetable.expiries.noneBefore(), timetable.firings.noneBefore()), MIN_DELAY_NANOS);
            if (!idTimer.isRunning() && !machine.duplicates.isEmpty()) {
                idTimer.restart(machine.config().duplicateWindow());
            }
        }
    }

    private void resume() {
        if (!stopped) {
            timer.restart(0);
        }
    }

    boolean isBehind(long nanos) {
        return !stopped && awaitedNanos <= nanos;
    }

    void stop() {
        stopped = true;
        timer.stop();
        idTimer.stop();
    }

    private void takeTurn() {
        // What this turn stores need not set the timer.
        awaitedNanos = 0;
        allowance.renew();
        expireMessages();
        if (!allowance.isUsedUp() && nextFiring() <= stream.now()) {
            warnOf(new Scheduler(stream, allowance).fireDue());
        }
        awaitNext(allowance.lacksSome() ? Allowance.BUCKET_DELAY_NANOS : MIN_DELAY_NANOS);
    }

    private void expireMessages() {
        reread();
        if (!allowance.isUsedUp()) {
            expireOld(allowance.left());
        }
        if (!allowance.isUsedUp() && nextExpiry() <= stream.now()) {
            LongArrayList due = timetable.expiries.due(stream.now(), allowance.left());
            for (int i = 0; i < due.size() && !allowance.isUsedUp(); i++) {
                expire(due.getLong(i));
            }
        }
    }

    /** Reads the headers of messages that were stored before their feature was turned on, or found again. */
    private void reread() {
        for (long sequence = timetable.nextUnread();
                sequence != 0 && !allowance.isUsedUp() && allowance.read(sequence);
                sequence = timetable.nextUnread()) {
            Publish message = stream.host.publish;
            long firing = timetable.firingOf(message, stream.now());
            boolean starts =
                    firing != NONE && messages.lastOf(message.subject) == sequence && !timetable.isSchedule(sequence);
            timetable.reread(
                    sequence, timetable.expiryOf(message, stream.host.record.timeNanos()), starts ? firing : NONE);
        }
        if (timetable.nextUnread() != 0) {
            // An unread message may be immortal, so nothing can expire yet.
            allowance.awaitMessage();
        }
    }

    private void expireOld(long most) {
        if (nextAging() > stream.now()) {
            return;
        }
        long oldest = timetable.oldestUnaged();
        long firstKept = messages.firstAtOrAfter(stream.now() - machine.config().maxAge() + 1);
        // Times that were copied from elsewhere need not be in order.
        long below = Math.max(firstKept, oldest + 1);
        if (markers != null) {
            below = expireEach(oldest, below);
        } else {
            below = below - oldest > most ? oldest + most : below;
            allowance.spend((int) Math.min(below - oldest, Allowance.PER_TURN));
        }
        if (below > oldest) {
            timetable.expireBelow(below);
        }
    }

    /** Returns the sequence before which it has dealt with every message. */
    private long expireEach(long from, long below) {
        for (long sequence = from; sequence != 0 && sequence < below; sequence = messages.next(sequence + 1)) {
            if (allowance.isUsedUp()) {
                return sequence;
            }
            if (timetable.isImmortal(sequence)) {
                allowance.spend(1);
            } else if (!expire(sequence)) {
                allowance.awaitMessage();
                return sequence;
            }
        }
        return below;
    }

    /** Returns false if it has to wait for another turn. */
    private boolean expire(long sequence) {
        if (markers == null) {
            machine.remove(sequence);
        } else if (messages.contains(sequence) && !markers.expire(sequence)) {
            return false;
        }
        allowance.spend(1);
        return true;
    }

    private long nextAging() {
        long maxAge = machine.config().maxAge();
        long oldest = maxAge > 0 ? timetable.oldestUnaged() : 0;
        return oldest == 0 ? NEVER : Deadlines.after(messages.timeOf(oldest), maxAge);
    }

    /** A sealed stream can store no marker, so one that promises them keeps its messages. */
    private long nextExpiry() {
        StreamConfig config = machine.config();
        return config.sealed() && markers != null ? NEVER : timetable.expiries.earliest();
    }

    private long nextFiring() {
        return machine.config().sealed() ? NEVER : timetable.firings.earliest();
    }

    private void awaitNext(long leastDelayNanos) {
        timer.stop();
        if (allowance.isUsedUp()) {
            awaitedNanos = 0;
            timer.restart(Math.min(allowance.pauseNanos(), MAX_DELAY_NANOS));
        } else {
            awaitedNanos = NEVER;
            await(Math.min(nextAging(), Math.min(nextExpiry(), nextFiring())), leastDelayNanos);
        }
    }

    private void await(long deadlineNanos, long leastDelayNanos) {
        if (deadlineNanos < awaitedNanos) {
            awaitedNanos = deadlineNanos;
            timer.startWithin(Math.max(leastDelayNanos, Math.min(deadlineNanos - stream.now(), MAX_DELAY_NANOS)));
        }
    }

    private void warnOf(@Nullable ApiError refusal) {
        if (refusal != null && stream.now() >= quietUntilNanos) {
            quietUntilNanos = stream.now() + WARNING_INTERVAL_NANOS;
            LOG.warn(
                    "Stream '{}' refuses the message of one of its schedules: {}",
                    stream.name(),
                    refusal.description());
        }
    }

    private void expireIds() {
        long next = machine.duplicates.expire(stream.now(), Allowance.PER_TURN);
        if (next >= 0) {
            idTimer.restart(next == 0 ? 0 : Math.max(next, ID_DELAY_NANOS));
        }
    }
}
