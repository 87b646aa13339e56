package io.millrace.subject;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A node's literal children by hash, with one writer and readers that take no lock. A slot is filled once, and a table
 * that is too full or too empty is replaced whole.
 */
final class ChildTable<T> {
    private static final VarHandle SLOT = MethodHandles.arrayElementVarHandle(Node[].class);
    private static final byte UNUSED = 0;

    /** Part of each hash. A search reads these first, since each node that it looks at is likely a cache miss. */
    private final byte[] tags;

    private final @Nullable Node<?>[] slots;
    private int live;
    private int used;

    /** With room for that many children, it is at most a third full. */
    ChildTable(int children) {
        slots = new Node<?>[Integer.highestOneBit(3 * children + 2) * 2];
        tags = new byte[slots.length];
    }

    @Nullable
    Node<T> find(Token token) {
        int hash = token.hash();
        byte tag = tagOf(hash);
        int mask = tags.length - 1;
        for (int slot = hash & mask; tags[slot] != UNUSED; slot = (slot + 1) & mask) {
            Node<T> child = tags[slot] == tag ? childAt(slot) : null;
            if (child != null && child.is(token)) {
                return child;
            }
        }
        return null;
    }

    void forEach(Consumer<Node<T>> action) {
        for (int slot = 0; slot < slots.length; slot++) {
            Node<T> child = childAt(slot);
            if (child != null) {
                action.accept(child);
            }
        }
    }

    /** Returns the table that holds them all from now on. */
    ChildTable<T> with(Node<T> child) {
        ChildTable<T> table = used >= slots.length / 2 ? rebuilt() : this;
        table.place(child);
        return table;
    }

    /** Returns the table that holds the others from now on, if there are any. */
    @Nullable
    ChildTable<T> without(Node<T> child) {
        int slot = child.hash & (slots.length - 1);
        while (slots[slot] != child) {
            slot = (slot + 1) & (slots.length - 1);
        }
        SLOT.setRelease(slots, slot, (Node<?>) null);
        return --live == 0 ? null : live < slots.length / 16 ? rebuilt() : this;
    }

    private ChildTable<T> rebuilt() {
        ChildTable<T> table = new ChildTable<>(live);
        forEach(table::place);
        return table;
    }

    private void place(Node<T> child) {
        int slot = child.hash & (slots.length - 1);
        while (tags[slot] != UNUSED) {
            slot = (slot + 1) & (slots.length - 1);
        }
        tags[slot] = tagOf(child.hash);
        SLOT.setRelease(slots, slot, child);
        live++;
        used++;
    }

    @SuppressWarnings("unchecked")
    private @Nullable Node<T> childAt(int slot) {
        return (Node<T>) SLOT.getAcquire(slots, slot);
    }

    private static byte tagOf(int hash) {
        return (byte) (hash >>> 24 | 1);
    }
}
