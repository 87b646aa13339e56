package io.millrace.store.index;

/**
 * The slots of an open-addressed table whose keys are kept elsewhere: each holds a hash and a reference to the key, in
 * one word, so that a miss seldom touches a key and growing never does.
 *
 * <p>To look up: {@code for (slot = first(hash); slot >= 0; slot = next(slot, hash))}, comparing the key at each.
 */
public final class HashSlots {
    private static final int MIN_CAPACITY = 8;

    private long[] slots;
    private int size;

    public HashSlots(int expected) {
        slots = new long[Math.max(MIN_CAPACITY, Integer.highestOneBit(expected + expected / 2) * 2)];
    }

    public int first(int hash) {
        return probe(hash, tag(hash));
    }

    public int next(int slot, int hash) {
        return probe(slot + 1, tag(hash));
    }

    public int reference(int slot) {
        return (int) slots[slot];
    }

    public void add(int hash, int reference) {
        if (++size > slots.length - slots.length / 4) {
            resize(slots.length * 2);
        }
        place(word(hash, reference));
    }

    public void remove(int hash, int reference) {
        int mask = slots.length - 1;
        long word = word(hash, reference);
        int hole = hash & mask;
        for (; slots[hole] != word; hole = (hole + 1) & mask) {
            if (slots[hole] == 0) {
                return;
            }
        }
        for (int slot = (hole + 1) & mask; slots[slot] != 0; slot = (slot + 1) & mask) {
            int home = (int) (slots[slot] >>> 32) & mask;
            if (((slot - home) & mask) >= ((slot - hole) & mask)) {
                slots[hole] = slots[slot];
                hole = slot;
            }
        }
        slots[hole] = 0;
        if (--size < slots.length / 16 && slots.length > 1024) {
            resize(slots.length / 4);
        }
    }

    private int probe(int from, int tag) {
        int mask = slots.length - 1;
        for (int slot = from & mask; slots[slot] != 0; slot = (slot + 1) & mask) {
            if ((int) (slots[slot] >>> 32) == tag) {
                return slot;
            }
        }
        return -1;
    }

    private void place(long word) {
        int mask = slots.length - 1;
        int slot = (int) (word >>> 32) & mask;
        while (slots[slot] != 0) {
            slot = (slot + 1) & mask;
        }
        slots[slot] = word;
    }

    private void resize(int capacity) {
        long[] old = slots;
        slots = new long[capacity];
        for (long word : old) {
            if (word != 0) {
                place(word);
            }
        }
    }

    /** The top bit tells a used slot from an empty one. */
    private static int tag(int hash) {
        return hash | Integer.MIN_VALUE;
    }

    private static long word(int hash, int reference) {
        return ((long) tag(hash) << 32) | Integer.toUnsignedLong(reference);
    }
}
