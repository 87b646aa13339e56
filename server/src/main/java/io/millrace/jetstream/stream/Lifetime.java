package io.millrace.jetstream.stream;

import io.millrace.io.Timer;
import io.millrace.jetstream.model.Timestamp;

/** Deletes a consumer that has been inactive for its threshold. A pause, an ack still awaited, or a dead letter yet to be moved is not inactivity. */
final class Lifetime {
    private final Consumer consumer;
    private final Stream stream;
    private final Destination destination;
    private final Redeliveries redeliveries;
    private final Timer timer;
    private long activeNanos;

    Lifetime(Consumer consumer, Stream stream, Destination destination, Redeliveries redeliveries) {
        this.consumer = consumer;
        this.stream = stream;
        this.destination = destination;
        this.redeliveries = redeliveries;
        this.timer = stream.newTimer(this::check);
    }

    void noteActivity() {
        activeNanos = stream.now();
    }

    void restart() {
        noteActivity();
        timer.stop();
        if (consumer.config().inactiveThreshold() > 0) {
            timer.restart(consumer.config().inactiveThreshold());
        }
    }

    void stop() {
        timer.stop();
    }

    private void check() {
        if (destination.isAttended() || consumer.state.deadLetterCount() > 0) {
            noteActivity();
        }
        long idleNanos = stream.now() - idleSince();
        long threshold = Math.min(consumer.config().inactiveThreshold(), Consumer.FOREVER_NANOS);
        if (idleNanos >= threshold) {
            stream.consumers().expire(consumer);
        } else {
            timer.restart(threshold - idleNanos);
        }
    }

    private long idleSince() {
        long since = activeNanos;
        Timestamp pauseEnd = consumer.config().pauseUntil();
        if (pauseEnd != null) {
            since = Math.max(since, Math.min(pauseEnd.epochNanos(), stream.now() + Consumer.FOREVER_NANOS));
        }
        PendingAcks pending = consumer.state.pending;
        for (int slot = consumer.config().isPush() ? -1 : pending.first(); slot >= 0; slot = pending.next(slot)) {
            since = Math.max(since, redeliveries.deadline(slot));
        }
        return since;
    }
}
