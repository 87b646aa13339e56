package io.millrace.jetstream.stream;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.millrace.io.Bytes;
import io.millrace.io.GoDuration;
import io.millrace.io.Slice;
import io.millrace.jetstream.model.AckPolicy;
import io.millrace.jetstream.model.Advisory;
import io.millrace.jetstream.model.ApiException;
import io.millrace.jetstream.model.Json;
import io.millrace.jetstream.model.Requests;
import io.millrace.protocol.Message;

/** What a client says about a delivery: ack, nak, in progress, term, or ack and next. */
final class Acks {
    private static final byte[] ACK = "+ACK".getBytes(US_ASCII);
    private static final byte[] OK = "+OK".getBytes(US_ASCII);
    private static final byte[] NAK = "-NAK".getBytes(US_ASCII);
    private static final byte[] PROGRESS = "+WPI".getBytes(US_ASCII);
    private static final byte[] NEXT = "+NXT".getBytes(US_ASCII);
    private static final byte[] TERM = "+TERM".getBytes(US_ASCII);

    private final Consumer consumer;
    private final ConsumerState state;
    private final Stream stream;
    private final Redeliveries redeliveries;
    private final int prefixLength;

    /** After the prefix, an ack subject has the deliveries, the stream sequence and the consumer sequence. */
    Acks(Consumer consumer, Stream stream, Redeliveries redeliveries, int prefixLength) {
        this.consumer = consumer;
        this.state = consumer.state;
        this.stream = stream;
        this.redeliveries = redeliveries;
        this.prefixLength = prefixLength;
    }

    void receive(Message message) {
        long sequence = number(message.subject(), 1);
        // A delivery that a crash made the consumer forget will be made again, so its ack must not be confirmed.
        if (sequence <= 0 || sequence > state.deliveredSequence || state.isHeld(sequence)) {
            return;
        }
        consumer.noteActivity();
        Slice body = message.payload();
        if (body.isEmpty() || body.contentEquals(ACK) || body.contentEquals(OK)) {
            acknowledge(message, sequence);
        } else if (body.startsWith(NEXT)) {
            acknowledge(message, sequence);
            consumer.pull(message.reply(), after(NEXT, body));
            return;
        } else if (body.startsWith(NAK)) {
            nak(message, sequence);
        } else if (body.contentEquals(PROGRESS)) {
            postpone(sequence, stream.now());
        } else if (body.startsWith(TERM)) {
            terminate(message, sequence);
        }
        if (!message.reply().isEmpty()) {
            stream.reply(message.reply(), Host.NOTHING, Host.NOTHING);
        }
    }

    private void acknowledge(Message message, long sequence) {
        if (!state.config.sampleFreq().isEmpty() && state.config.ackPolicy() == AckPolicy.EXPLICIT) {
            sample(message, sequence);
        }
        settle(sequence);
    }

    private void settle(long sequence) {
        if (!state.pending.isEmpty() || !state.givenUp.isEmpty()) {
            state.acknowledged(sequence, stream.now());
            consumer.wake();
        }
    }

    private void sample(Message message, long sequence) {
        int slot = state.pending.find(sequence);
        if (slot >= 0 && stream.host.random.nextInt(100) < state.config.samplePercent()) {
            long took = Math.max(0, stream.now() - state.pending.sentNanos(slot));
            Slice subject = message.subject();
            stream.advise(Advisory.ackMetric(
                    stream.name(), state.name, number(subject, 2), sequence, took, number(subject, 0)));
        }
    }

    private void nak(Message message, long sequence) {
        int slot = state.pending.find(sequence);
        if (slot >= 0) {
            Slice subject = message.subject();
            stream.advise(Advisory.naked(stream.name(), state.name, number(subject, 2), sequence, number(subject, 0)));
            int deliveries = state.pending.deliveries(slot);
            long wait = redeliveries.waitAfter(deliveries);
            long asked = Math.min(Math.max(0, delayOf(after(NAK, message.payload()))), Consumer.FOREVER_NANOS);
            // After the last delivery there is nothing to wait for.
            boolean backsOff = asked == 0 && state.options.nakBacksOff() && deliveries != state.config.maxDeliver();
            postpone(sequence, stream.now() + (backsOff ? 0 : asked - wait));
        }
    }

    private static long delayOf(Slice argument) {
        String text = argument.toString().strip();
        if (text.isEmpty()) {
            return 0;
        }
        try {
            return text.startsWith("{")
                    ? Json.read(argument, Requests.NakDelay.class, false).delay()
                    : GoDuration.parseNanos(text);
        } catch (ApiException | IllegalArgumentException unreadable) {
            // It is a nak all the same.
            return 0;
        }
    }

    private void postpone(long sequence, long sentNanos) {
        if (state.pending.find(sequence) >= 0) {
            state.postpone(sequence, sentNanos);
            redeliveries.rearm(sequence);
        }
    }

    private void terminate(Message message, long sequence) {
        Slice subject = message.subject();
        String reason = after(TERM, message.payload()).toString().strip();
        consumer.terminated(sequence);
        settle(sequence);
        stream.advise(Advisory.terminated(
                stream.name(), state.name, number(subject, 2), sequence, number(subject, 0), reason));
    }

    private static Slice after(byte[] verb, Slice body) {
        return new Slice().wrap(body.array(), body.offset() + verb.length, body.length() - verb.length);
    }

    /** The number in that token after the prefix, or -1. */
    private long number(Slice subject, int token) {
        byte[] array = subject.array();
        int end = subject.end();
        int from = subject.offset() + prefixLength;
        int to = from;
        for (int left = token; to < end; to++) {
            if (array[to] == '.') {
                if (left-- == 0) {
                    return Bytes.parseDecimal(array, from, to);
                }
                from = to + 1;
            }
        }
        return -1;
    }
}
