package io.millrace.jetstream.stream;

import io.millrace.jetstream.model.ReplayPolicy;
import io.millrace.store.MessageStore;

/** Spaces the messages that were stored before a consumer was made as they were spaced then. */
final class ReplayPace {
    /** A gap shorter than a timer can keep is not waited for. */
    private static final long SLACK_NANOS = 1_000_000;

    private final Consumer consumer;
    private final ConsumerState state;
    private final Stream stream;
    private final MessageStore messages;
    /** When the message last paced was stored, and when it is to be sent. */
    private long pacedStoredNanos;

    private long pacedDueNanos;

    ReplayPace(Consumer consumer, Stream stream) {
        this.consumer = consumer;
        this.state = consumer.state;
        this.stream = stream;
        this.messages = stream.machine.messages;
    }

    void restart() {
        pacedStoredNanos = 0;
    }

    /** How long it would hold the next message back, were it asked for now. */
    long waitNanos(long sequence) {
        if (state.config.replayPolicy() != ReplayPolicy.ORIGINAL || sequence <= state.deliveredSequence) {
            return 0;
        }
        long storedNanos = messages.timeOf(sequence);
        if (storedNanos >= state.createdNanos || pacedStoredNanos == 0) {
            return 0;
        }
        long wait = storedNanos == pacedStoredNanos ? pacedDueNanos - stream.now() : storedNanos - pacedStoredNanos;
        return wait > SLACK_NANOS ? wait : 0;
    }

    /** If it is, the consumer is woken when it is due. */
    boolean isEarly(long sequence) {
        long storedNanos = messages.timeOf(sequence);
        if (sequence <= state.deliveredSequence || storedNanos >= state.createdNanos) {
            return false;
        }
        if (storedNanos != pacedStoredNanos) {
            long gap = pacedStoredNanos == 0 ? 0 : Math.max(0, storedNanos - pacedStoredNanos);
            pacedDueNanos = stream.now() + gap;
            pacedStoredNanos = storedNanos;
        }
        long early = pacedDueNanos - stream.now();
        if (early > SLACK_NANOS) {
            consumer.wakeWithin(early);
        }
        return early > SLACK_NANOS;
    }
}
