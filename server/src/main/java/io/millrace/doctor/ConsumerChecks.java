package io.millrace.doctor;

import static io.millrace.doctor.Words.count;
import static io.millrace.doctor.Words.duration;
import static io.millrace.doctor.Words.shell;

import io.millrace.jetstream.model.Checkup;
import io.millrace.jetstream.model.DeadLetterStatus;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Tells a consumer that is stuck from one that is merely busy, slow or between pulls. */
final class ConsumerChecks {
    private static final long MOST_ACK_PATIENCE_NANOS = Duration.ofMinutes(1).toNanos();
    private static final long LONG_NANOS = Duration.ofMinutes(5).toNanos();
    private static final int MANY_DELIVERIES = 5;

    private final Checkup.Work work;
    private final String consumer;
    private final String names;

    private ConsumerChecks(Checkup.Work work) {
        this.work = work;
        this.consumer = "Consumer " + work.consumer() + " of " + Words.stream(work.stream());
        this.names = shell(work.stream().name()) + " " + shell(work.consumer());
    }

    static List<Finding> of(Checkup server) {
        List<Finding> findings = new ArrayList<>();
        for (Checkup.Work work : server.work()) {
            ConsumerChecks checks = new ConsumerChecks(work);
            checks.delivery().ifPresent(findings::add);
            if (work.deadLetters() != null) {
                checks.checkDeadLetters(work.deadLetters(), findings);
            }
        }
        return findings;
    }

    private Optional<Finding> delivery() {
        Checkup.Oldest oldest = work.oldest();
        long waiting = work.undelivered() + work.due();
        if (work.paused() && waiting > 0) {
            return Optional.of(Finding.note(
                    "paused_consumer",
                    consumer + " is paused, with " + count(waiting, "message") + " waiting.",
                    "Unless that is meant: nats consumer resume " + names));
        } else if (oldest != null
                && work.maxAckPending() > 0
                && work.unacknowledged() >= work.maxAckPending()
                && work.undelivered() > 0) {
            return Optional.of(full(oldest).ifItLasts("full", work.stream(), work.consumer(), work.lastAck()));
        } else if (oldest != null && oldest.deliveries() >= MANY_DELIVERIES) {
            return Optional.of(goingRound(oldest).ifItLasts("round", work.stream(), work.consumer(), oldest.seq()));
        } else if (waiting > 0 && !work.attended()) {
            return Optional.of(unattended(waiting)
                    .ifItLasts("alone", work.stream(), work.consumer(), work.delivered(), work.lastAck()));
        }
        return Optional.empty();
    }

    private boolean hasStoppedAcking() {
        return work.sinceAck() > Math.min(work.ackWait(), MOST_ACK_PATIENCE_NANOS);
    }

    private Finding full(Checkup.Oldest oldest) {
        String state =
                "it is at its max_ack_pending of " + work.maxAckPending() + ", nothing has been acknowledged for "
                        + duration(work.sinceAck()) + ", and " + count(work.undelivered(), "message")
                        + " cannot be delivered. The oldest unacknowledged is sequence " + oldest.seq() + ".";
        String fix =
                "Have its workers ack or terminate what they hold, or raise max_ack_pending. To see what they hold:"
                        + " millrace explain " + names;
        boolean isOverdue = work.due() > 0 || oldest.deliveries() > 1 || oldest.silence() > LONG_NANOS;
        return isOverdue && hasStoppedAcking()
                ? Finding.warning("stuck_consumer", consumer + " is stuck: " + state, fix)
                : Finding.note("waiting_consumer", consumer + " waits for its workers: " + state, fix);
    }

    private Finding goingRound(Checkup.Oldest oldest) {
        String state =
                "sequence " + oldest.seq() + " has been delivered " + oldest.deliveries() + " times without an ack";
        String fix = "See why workers fail on it, or raise ack_wait: nats stream get "
                + shell(work.stream().name()) + " " + oldest.seq();
        return work.maxDeliver() > 0
                ? Finding.note("waiting_consumer", consumer + " retries until max_deliver: " + state + ".", fix)
                : Finding.warning(
                        "stuck_consumer",
                        consumer + " is stuck on a message: " + state
                                + ". Set max_deliver and millrace.dead_letter to put such messages aside.",
                        fix);
    }

    private Finding unattended(long waiting) {
        String state = "no client is pulling or subscribed, with " + count(waiting, "message") + " waiting";
        String fix = "Start its workers. If it is no longer needed: nats consumer rm " + names;
        if (work.neglected() > LONG_NANOS) {
            return Finding.warning(
                    "stuck_consumer",
                    consumer + " is stuck: for " + duration(work.neglected()) + " " + state + ".",
                    fix);
        }
        return work.due() > 0 && hasStoppedAcking()
                ? Finding.warning(
                        "stuck_consumer",
                        consumer + " is stuck: its workers have left " + work.due() + " unacknowledged, and " + state
                                + ".",
                        fix)
                : Finding.note("waiting_consumer", consumer + " is idle: " + state + ".", fix);
    }

    private void checkDeadLetters(DeadLetterStatus letters, List<Finding> findings) {
        if (letters.waiting() > 0 && !letters.lastRefusal().isEmpty()) {
            findings.add(Finding.warning(
                            "dead_letters",
                            consumer + " cannot move " + count(letters.waiting(), "dead letter") + " to "
                                    + letters.subject() + ": " + letters.lastRefusal() + ".",
                            "Create a stream that captures " + letters.subject()
                                    + ", or make room in the one that does. They then move by themselves.")
                    .ifItLasts("letters", work.stream(), work.consumer(), letters.oldestSeq()));
        }
        if (letters.dropped() > 0) {
            findings.add(Finding.note(
                    "dead_letters",
                    consumer + " had " + count(letters.dropped(), "dead letter")
                            + " removed from the stream, by a limit or on request, before the move.",
                    "Keep a stream ready for " + letters.subject() + ", or raise the origin's limits."));
        }
    }
}
