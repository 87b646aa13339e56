package io.millrace.jetstream.stream;

import java.util.Arrays;

/**
 * A consumer's unacknowledged messages in stream order, in parallel arrays. An acknowledged one leaves a hole that is
 * closed later, so acks in any order are cheap. A slot number holds until the next {@link #add} or {@link #insert}.
 */
final class PendingAcks {
    private static final int MIN_CAPACITY = 4;
    private static final int MIN_REACH = 32;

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

    /** As {@link #add}, for a first delivery anywhere in the order. It shifts its neighbours into the nearest hole. */
    void insert(long sequence, long consumerSequence, long sentAt) {
        if (size == 0 || sequence > sequences[end - 1]) {
            add(sequence, consumerSequence, sentAt, 1);
            return;
        }
        int slot = makeRoomFor(sequence);
        if (slot < 0) {
            spread();
            slot = makeRoomFor(sequence);
        }
        sequences[slot] = sequence;
        consumerSequences[slot] = consumerSequence;
        sentNanos[slot] = sentAt;
        marks[slot] = 0;
        deliveries[slot] = 1;
        size++;
    }

    /** Returns -1 if no hole is near enough. The reach balances the cost of shifting with that of a spread. */
    private int makeRoomFor(long sequence) {
        int found = Arrays.binarySearch(sequences, head, end, sequence);
        int place = found >= 0 ? firstOfEquals(found) : -found - 1;
        for (int far = 0, reach = MIN_REACH + (int) Math.sqrt(size); far < reach; far++) {
            int left = place - 1 - far;
            if (left >= 0 && (left < head || deliveries[left] == 0)) {
                move(left + 1, left, far);
                head = Math.min(head, left);
                return place - 1;
            }
            int right = place + far;
            if (right < sequences.length && (right >= end || deliveries[right] == 0)) {
                move(place, place + 1, far);
                end = Math.max(end, right + 1);
                return place;
            }
        }
        return -1;
    }

    /** Puts a hole after every entry. Each repeats the sequence before it, so that the array stays sorted. */
    private void spread() {
        repack();
        resize(Math.max(sequences.length, size * 3));
        for (int slot = size - 1; slot >= 0; slot--) {
            move(slot, 2 * slot, 1);
            sequences[2 * slot + 1] = sequences[2 * slot];
            deliveries[2 * slot + 1] = 0;
        }
        end = 2 * size;
    }

    private void move(int from, int to, int count) {
        System.arraycopy(sequences, from, sequences, to, count);
        System.arraycopy(consumerSequences, from, consumerSequences, to, count);
        System.arraycopy(sentNanos, from, sentNanos, to, count);
        System.arraycopy(marks, from, marks, to, count);
        System.arraycopy(deliveries, from, deliveries, to, count);
    }

    private int firstOfEquals(int slot) {
        int first = slot;
        while (deliveries[first] == 0 && first > head && sequences[first - 1] == sequences[slot]) {
            first--;
        }
        return first;
    }

    /** The least consumer sequence of any, or {@code Long.MAX_VALUE}. */
    long leastConsumerSequence() {
        long least = Long.MAX_VALUE;
        for (int slot = first(); slot >= 0; slot = next(slot)) {
            least = Math.min(least, consumerSequences[slot]);
        }
        return least;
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
        if (slot < 0 || deliveries[slot] != 0) {
            return Math.max(slot, -1);
        }
        int first = firstOfEquals(slot);
        return deliveries[first] != 0 ? first : -1;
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
        return next((found >= 0 ? firstOfEquals(found) : -found - 1) - 1);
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
            resize(Math.max(MIN_CAPACITY, kept * 3));
        }
    }

    private void resize(int capacity) {
        if (capacity != sequences.length) {
            sequences = Arrays.copyOf(sequences, capacity);
            consumerSequences = Arrays.copyOf(consumerSequences, capacity);
            sentNanos = Arrays.copyOf(sentNanos, capacity);
            marks = Arrays.copyOf(marks, capacity);
            deliveries = Arrays.copyOf(deliveries, capacity);
        }
    }
}
