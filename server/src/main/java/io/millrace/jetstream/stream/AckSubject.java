package io.millrace.jetstream.stream;

import io.millrace.io.ByteSink;
import io.millrace.io.Slice;

/**
 * The reply subject of a consumer's deliveries. Its five numbers change little from one delivery to the next, so only
 * the digits that differ are written.
 */
final class AckSubject {
    private static final int NUMBERS = 5;

    private final ByteSink text;
    private final int prefixLength;
    private final long[] numbers = new long[NUMBERS];
    private final int[] ends = new int[NUMBERS];
    private boolean outgrown = true;

    /** The prefix ends with a dot. */
    AckSubject(String prefix) {
        this.text = new ByteSink(0).put(prefix);
        this.prefixLength = text.size();
    }

    int prefixLength() {
        return prefixLength;
    }

    /** Points {@code view} at the subject, until the next call. No number may be negative. */
    void render(int deliveries, long sequence, long consumerSequence, long timeNanos, long pending, Slice view) {
        set(0, deliveries);
        set(1, sequence);
        set(2, consumerSequence);
        set(3, timeNanos);
        set(4, pending);
        if (outgrown) {
            writeAnew();
        }
        text.viewIn(view);
    }

    private void set(int index, long number) {
        long old = numbers[index];
        numbers[index] = number;
        int at = ends[index];
        for (long rest = number; rest != old && !outgrown; rest /= 10, old /= 10) {
            outgrown = rest == 0 || old == 0;
            text.array()[--at] = (byte) ('0' + rest % 10);
        }
    }

    private void writeAnew() {
        text.resize(prefixLength - 1);
        for (int index = 0; index < NUMBERS; index++) {
            ends[index] = text.putByte('.').putDecimal(numbers[index]).size();
        }
        outgrown = false;
    }
}
