package io.millrace.jetstream.stream;

import io.millrace.io.ByteSink;
import io.millrace.io.Bytes;
import io.millrace.io.Nuid;
import io.millrace.io.Slice;
import io.millrace.jetstream.model.AckPolicy;
import io.millrace.protocol.Headers;
import io.millrace.protocol.Message;
import org.jspecify.annotations.Nullable;

/**
 * A push consumer's window: one request at a time asks the receiver to confirm that it has kept up. Under the ack
 * policy of that name, the answer also acknowledges messages.
 */
final class FlowControl {
    private static final long FIRST_WINDOW_BYTES = 2 << 20;
    private static final long MAX_WINDOW_BYTES = 32 << 20;

    private final Consumer consumer;
    private final ConsumerState state;
    private final Stream stream;
    private final String prefix;
    private final Bus.Registration answers;
    private long windowBytes = FIRST_WINDOW_BYTES;
    private long unconfirmedBytes;
    private long askedBytes;
    private @Nullable Slice asked;

    FlowControl(Consumer consumer, Stream stream) {
        this.consumer = consumer;
        this.state = consumer.state;
        this.stream = stream;
        this.prefix = "$JS.FC." + stream.name() + "." + consumer.name() + ".";
        this.answers = stream.listen(prefix + "*", this::answered);
    }

    boolean isStalled() {
        return asked != null && unconfirmedBytes > windowBytes;
    }

    void sent(int bytes) {
        unconfirmedBytes += bytes;
    }

    /** Comes after each run of deliveries, and within one whenever half the window is used. */
    void askIfDue(boolean pausing) {
        if (asked == null && (unconfirmedBytes > windowBytes / 2 || (pausing && acksAreDue()))) {
            ask();
        }
    }

    /** Another stream answers as soon as it has synced, so there is no reason to let its acks pile up. */
    private boolean acksAreDue() {
        return unconfirmedBytes > 0
                && awaitsAcks()
                && (state.config.sourcing() || state.pending.size() >= state.config.maxAckPending());
    }

    private boolean awaitsAcks() {
        return state.config.ackPolicy() == AckPolicy.FLOW_CONTROL && !state.pending.isEmpty();
    }

    /** Sends an idle heartbeat, with a reminder of the open request or followed by a new one. */
    void beat(Slice subject) {
        ByteSink headers = consumer.statuses.heartbeat();
        if (asked != null) {
            Headers.add(headers, HeaderNames.CONSUMER_STALLED, asked);
        }
        consumer.statuses.control(subject, headers, Host.NOTHING);
        if (asked == null && awaitsAcks()) {
            ask();
        }
    }

    private void ask() {
        asked = Slice.of(prefix + Nuid.next(stream.host.random, 4));
        askedBytes = unconfirmedBytes;
        ByteSink headers = Headers.begin(new ByteSink(64), 100, "FlowControl Request");
        consumer.statuses.control(Slice.of(state.config.deliverSubject()), headers, asked);
    }

    private void answered(Message answer) {
        if (asked == null || !answer.subject().contentEquals(asked)) {
            return;
        }
        asked = null;
        unconfirmedBytes -= askedBytes;
        windowBytes = Math.min(MAX_WINDOW_BYTES, windowBytes * 2);
        long stored = numberIn(answer, HeaderNames.LAST_STREAM);
        if (awaitsAcks() && stored > 0 && numberIn(answer, HeaderNames.LAST_CONSUMER) > 0) {
            state.acknowledged(Math.min(stored, state.deliveredSequence), stream.now());
        }
        askIfDue(true);
        consumer.wake();
    }

    /** The header's number, or -1 if it has none. */
    static long numberIn(Message message, byte[] header) {
        Slice value = new Slice();
        Headers.find(message.headers(), header, value);
        return Bytes.parseDecimal(value.array(), value.offset(), value.end());
    }

    /** Forgets what has been sent. An answer about it no longer counts. */
    void restart() {
        asked = null;
        unconfirmedBytes = 0;
        windowBytes = FIRST_WINDOW_BYTES;
    }

    void close() {
        answers.cancel();
    }
}
