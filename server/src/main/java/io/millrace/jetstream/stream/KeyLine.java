package io.millrace.jetstream.stream;

import org.jspecify.annotations.Nullable;

/**
 * The held messages of one key. It lists the next few, as differences of a byte or two each. Those for which it had no
 * room are found again by a {@link Search} of all that is held.
 */
final class KeyLine {
    static final int LEAST_BYTES = 32;
    private static final int LONGEST_ENTRY = 9;
    private static final byte[] EMPTY = new byte[0];

    /** A way through the held messages, shared by the lines that have listed all of theirs before its position. */
    static final class Search {
        long position;

        Search(long position) {
            this.position = position;
        }
    }

    final long key;
    /** The message that goes out next, once one has been chosen. */
    long chosen;
    /** One at most, unless the consumer came with more from a server that keeps no order. */
    int outstanding;

    private byte[] entries = EMPTY;
    private int head;
    private int tail;
    private long lastListed;
    private long lastTaken;
    private long newest;
    private @Nullable Search search;

    KeyLine(long key) {
        this.key = key;
    }

    boolean listsAny() {
        return head < tail;
    }

    /** The search that has yet to find some of its messages, or null. */
    @Nullable
    Search search() {
        return search != null && search.position <= newest ? search : null;
    }

    /** Takes note of a message that is newer than all others of its key. */
    void append(long sequence, int mostBytes) {
        if (search() == null) {
            search = list(sequence, mostBytes) ? null : new Search(sequence);
        }
        newest = sequence;
    }

    /** A search has come to one of its messages. Since {@code from}, it left none out and no line was taken from. */
    void found(long sequence, Search by, long from, int mostBytes) {
        if (search != null && search.position >= from && search.position <= sequence) {
            if (list(sequence, mostBytes)) {
                search = by;
            } else if (search.equals(by)) {
                search = new Search(sequence);
            }
        }
    }

    /** Removes the oldest that it lists, or returns 0. */
    long take() {
        if (head == tail) {
            return 0;
        }
        int shift = 0;
        for (boolean more = true; more; shift += 7) {
            byte part = entries[head++];
            lastTaken += (long) (part & 0x7f) << shift;
            more = part < 0;
        }
        if (head == tail && entries.length > LEAST_BYTES) {
            entries = EMPTY;
            head = tail = 0;
        }
        return lastTaken;
    }

    private boolean list(long sequence, int mostBytes) {
        int used = tail - head;
        if (used + LONGEST_ENTRY > mostBytes) {
            return false;
        }
        if (tail + LONGEST_ENTRY > entries.length) {
            int wanted = Math.min(mostBytes, Math.max(LEAST_BYTES, 2 * used));
            byte[] next = wanted > entries.length ? new byte[wanted] : entries;
            System.arraycopy(entries, head, next, 0, used);
            entries = next;
            head = 0;
            tail = used;
        }
        long rest = sequence - lastListed;
        for (; rest > 0x7f; rest >>>= 7) {
            entries[tail++] = (byte) (rest | 0x80);
        }
        entries[tail++] = (byte) rest;
        lastListed = sequence;
        return true;
    }
}
