package io.millrace.jetstream.stream;

import io.millrace.io.Timer;
import io.millrace.jetstream.model.Advisory;
import io.millrace.jetstream.model.ConsumerConfig;
import io.millrace.jetstream.model.Timestamp;
import java.util.Objects;

/** A consumer's pause: how long it lasts, and the announcements of its start and end. */
final class Pause {
    private final Consumer consumer;
    private final Stream stream;
    private final Timer timer;

    Pause(Consumer consumer, Stream stream) {
        this.consumer = consumer;
        this.stream = stream;
        this.timer = stream.newTimer(this::expire);
    }

    long remainingNanos() {
        return consumer.config().pauseUntil() == null ? 0 : remainingNanos(consumer.config(), stream.now());
    }

    static long remainingNanos(ConsumerConfig config, long nowNanos) {
        Timestamp until = config.pauseUntil();
        return until == null ? 0 : Math.max(0, until.nanosAfter(nowNanos));
    }

    /** Takes up the deadline in the consumer's config. */
    void restart() {
        timer.stop();
        if (remainingNanos() > 0) {
            timer.restart(remainingNanos());
        }
    }

    void announce() {
        Timestamp until = Objects.requireNonNullElse(consumer.config().pauseUntil(), Timestamp.ZERO);
        stream.advise(Advisory.consumerPause(stream.name(), consumer.name(), remainingNanos() > 0, until));
    }

    void stop() {
        timer.stop();
    }

    private void expire() {
        // The deadline is on the wall clock, which may have been set back.
        restart();
        if (!timer.isRunning()) {
            announce();
            consumer.wake();
        }
    }
}
