package io.millrace.jetstream.stream.origin;

import io.millrace.io.Bytes;
import io.millrace.io.Slice;
import io.millrace.subject.ByteScan;

/** The numbers in the reply subjects of one consumer's deliveries. They hold until the next {@link #read}. */
public final class DeliveryFacts {
    /** {@code $JS.ACK.<stream>.<consumer>.<deliveries>.<sequence>.<count>.<time>.<pending>} */
    private static final int SHORT_FORM_TOKENS = 9;

    private static final int SHORT_PREFIX_TOKENS = 4;
    /** The long form has a domain and an account before the stream. */
    private static final int LONG_PREFIX_TOKENS = 6;
    /** Far beyond any real stream, and far from overflow. */
    private static final long MAX_SEQUENCE = 1L << 62;

    private byte[] prefix = {};
    private int at;
    private long sequence;
    private long count;
    private long timeNanos;
    private long pending;

    /** Returns false if it is not the reply subject of a delivery. */
    public boolean read(Slice reply) {
        if ((prefix.length == 0 || !reply.startsWith(prefix)) && !learnPrefix(reply)) {
            return false;
        }
        at = reply.offset() + prefix.length;
        long deliveries = next(reply);
        sequence = next(reply);
        count = next(reply);
        timeNanos = next(reply);
        pending = next(reply);
        return deliveries > 0 && isSequence(sequence) && count > 0 && timeNanos >= 0 && pending >= 0;
    }

    public static boolean isSequence(long number) {
        return number > 0 && number <= MAX_SEQUENCE;
    }

    private boolean learnPrefix(Slice reply) {
        String[] tokens = reply.toString().split("\\.", -1);
        if (tokens.length < SHORT_FORM_TOKENS) {
            return false;
        }
        int end = reply.offset();
        for (int left = tokens.length == SHORT_FORM_TOKENS ? SHORT_PREFIX_TOKENS : LONG_PREFIX_TOKENS;
                left > 0;
                left--) {
            end = ByteScan.indexOf(reply.array(), end, reply.end(), '.') + 1;
        }
        prefix = new Slice()
                .wrap(reply.array(), reply.offset(), end - reply.offset())
                .toBytes();
        return true;
    }

    private long next(Slice reply) {
        if (at >= reply.end()) {
            return -1;
        }
        int from = at;
        at = ByteScan.indexOf(reply.array(), from, reply.end(), '.') + 1;
        return Bytes.parseDecimal(reply.array(), from, at - 1);
    }

    /** The message's sequence in the origin. */
    public long sequence() {
        return sequence;
    }

    /** How many deliveries the consumer has made, this one included. */
    public long count() {
        return count;
    }

    public long timeNanos() {
        return timeNanos;
    }

    /** How many messages the consumer has yet to send. */
    public long pending() {
        return pending;
    }
}
