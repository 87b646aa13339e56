package io.millrace.jetstream.stream;

import java.util.Arrays;

/**
 * A consumer's unacknowledged messages in stream order, in parallel arrays. An acknowledged one leaves a hole that is
 * closed later, so acks in any order are cheap. A slot number holds until the next {@link #add}.
 */
final class PendingAcks {
    private static final int MIN_CAPACITY = 4;

    private long[] sequences = new long[0];
    private long[] consumerSequences = new long[0];
    private long[] sentNanos = new long[0];
    /** 0 marks a hole. */
    private int[] deliveries = new int[0];
    /** Belongs to delivery, and is not saved. */
    private byte[] marks = new byte[0];

    private int head;
    private int end;
    private int size;
    private int redelivered;

    int size() {
        return size;
    }

    boolean isEmpty() {
        return size == 0;
    }

    /** How many have been delivered more than once. */
    int redelivered() {
        return redelivered;
    }

    /** The sequence must be above all others. */
    void add(long sequence, long consumerSequence, long sentAt, int deliveryCount) {
        if (end == sequences.length) {
            repack();
        }
        sequences[end] = sequence;
        consumerSequences[end] = consumerSequence;
        sentNanos[end] = sentAt;
        marks[end] = 0;
        deliveries[end++] = deliveryCount;
        size++;
        redelivered += deliveryCount > 1 ? 1 : 0;
    }

    /** The slot of that sequence, or -1. */
    int find(long sequence) {
        if (size == 0 || sequence < sequences[head]) {
            return -1;
        }
        long guess = head + (sequence - sequences[head]);
        int slot = guess < end && sequences[(int) guess] == sequence
                ? (int) guess
                : Arrays.binarySearch(sequences, head, end, sequence);
        return slot >= 0 && deliveries[slot] != 0 ? slot : -1;
    }

    /** The first slot, or -1. */
    int first() {
        return size == 0 ? -1 : head;
    }

    /** The slot after that one, or -1. */
    int next(int slot) {
        for (int next = Math.max(slot + 1, head); next < end; next++) {
            if (deliveries[next] != 0) {
                return next;
            }
        }
        return -1;
    }

    /** The first slot whose sequence is at least that, or -1. */
    int ceiling(long sequence) {
        int found = Arrays.binarySearch(sequences, head, end, sequence);
        return next((found >= 0 ? found : -found - 1) - 1);
    }

    void remove(int slot) {
        redelivered -= deliveries[slot] > 1 ? 1 : 0;
        deliveries[slot] = 0;
        if (--size == 0) {
            head = end = 0;
        }
        while (head < end && deliveries[head] == 0) {
            head++;
        }
    }

    void clear() {
        head = end = size = redelivered = 0;
    }

    long sequence(int slot) {
        return sequences[slot];
    }

    /** That of its first delivery. */
    long consumerSequence(int slot) {
        return consumerSequences[slot];
    }

    /** When its wait for an ack began. */
    long sentNanos(int slot) {
        return sentNanos[slot];
    }

    void setSentNanos(int slot, long nanos) {
        sentNanos[slot] = nanos;
    }

    int deliveries(int slot) {
        return deliveries[slot];
    }

    void countRedelivery(int slot) {
        redelivered += deliveries[slot] == 1 ? 1 : 0;
        deliveries[slot] = (int) Math.min(Integer.MAX_VALUE, deliveries[slot] + 1L);
    }

    byte mark(int slot) {
        return marks[slot];
    }

    void setMark(int slot, byte mark) {
        marks[slot] = mark;
    }

    private void repack() {
        int kept = 0;
        for (int slot = head; slot < end; slot++) {
            if (deliveries[slot] != 0) {
                sequences[kept] = sequences[slot];
                consumerSequences[kept] = consumerSequences[slot];
                sentNanos[kept] = sentNanos[slot];
                marks[kept] = marks[slot];
                deliveries[kept++] = deliveries[slot];
            }
        }
        head = 0;
        end = kept;
        if (kept * 2 >= sequences.length || kept * 16L < sequences.length - 16_384) {
            int capacity = Math.max(MIN_CAPACITY, kept * 3);
            sequences = Arrays.copyOf(sequences, capacity);
            consumerSequences = Arrays.copyOf(consumerSequences, capacity);
            sentNanos = Arrays.copyOf(sentNanos, capacity);
            marks = Arrays.copyOf(marks, capacity);
            deliveries = Arrays.copyOf(deliveries, capacity);
        }
    }
}
