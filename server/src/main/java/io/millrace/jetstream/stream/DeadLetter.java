package io.millrace.jetstream.stream;

import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;

/**
 * A message that a consumer has given up, and owes to its dead-letter subject.
 *
 * @param series drawn at random whenever the consumer starts to be served, so that no crash, restore or namesake can
 *     give another message the same series and number
 * @param number counts from 1 within the series
 */
public record DeadLetter(long sequence, int deliveries, boolean terminated, long sinceNanos, long series, long number) {
    static DeadLetter read(ByteSource in) {
        return new DeadLetter(
                in.getVarint(), in.getVarintAsInt(), in.getByte() != 0, in.getLong(), in.getLong(), in.getVarint());
    }

    /** For one that comes from a backup. */
    boolean isPossible() {
        return sequence > 0 && deliveries > 0 && number > 0 && number < StreamLoader.MAX_SEQUENCE;
    }

    void writeTo(ByteSink out) {
        out.putVarint(sequence).putVarint(deliveries).putByte(terminated ? 1 : 0);
        out.putLong(sinceNanos).putLong(series).putVarint(number);
    }
}
