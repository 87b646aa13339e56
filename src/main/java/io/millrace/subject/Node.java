package io.millrace.subject;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One token of a {@link SubjectTree}, with its children and the values whose filter ends here. Readers need no lock,
 * because nothing they can reach is ever moved: a table is replaced whole, and an unlinked cell still leads onward.
 */
final class Node<T> {
    private static final VarHandle SLOT = MethodHandles.arrayElementVarHandle(Object[].class);
    private static final Object VACATED = new Object();
    private static final int MOST_CELLS_SCANNED = 8;

    private static final class Cell<T> {
        final T value;
        volatile @Nullable Cell<T> next;

        @Nullable
        Cell<T> previous;

        Cell(T value) {
            this.value = value;
        }
    }

    // A short token lives in the node itself, which saves a cache miss on every step of a walk.
    private final long firstWord;
    private final long lastWord;
    private final int length;
    private final int hash;
    private final byte @Nullable [] longToken;
    private final @Nullable Node<T> parent;

    /** Most nodes have one literal child, which then needs neither a table nor a hash. */
    private volatile @Nullable Node<T> firstChild;

    private volatile @Nullable Object @Nullable [] otherChildren;
    private volatile @Nullable Node<T> star;
    private volatile @Nullable Node<T> tail;
    private volatile @Nullable Cell<T> firstCell;

    private @Nullable Cell<T> lastCell;
    private @Nullable Map<T, Cell<T>> cellsByValue;
    private int liveSlots;
    private int usedSlots;

    Node(@Nullable Node<T> parent, Token token) {
        this.parent = parent;
        firstWord = token.firstWord();
        lastWord = token.lastWord();
        length = token.length();
        hash = token.hash();
        longToken = length > Token.INLINE_LENGTH ? token.toBytes() : null;
    }

    @Nullable
    Node<T> star() {
        return star;
    }

    @Nullable
    Node<T> tail() {
        return tail;
    }

    boolean hasLiteralChildren() {
        return firstChild != null || otherChildren != null;
    }

    boolean isEmpty() {
        return firstCell == null && star == null && tail == null && !hasLiteralChildren();
    }

    @Nullable
    Node<T> literalChild(Token token) {
        Node<T> first = firstChild;
        if (first != null && first.is(token)) {
            return first;
        }
        @Nullable Object[] table = otherChildren;
        if (table == null) {
            return null;
        }
        int mask = table.length - 1;
        for (int slot = token.hash() & mask; ; slot = (slot + 1) & mask) {
            Object occupant = SLOT.getAcquire(table, slot);
            if (occupant == null) {
                return null;
            }
            if (occupant != VACATED && asNode(occupant).is(token)) {
                return asNode(occupant);
            }
        }
    }

    /** The child for a token of a filter, wildcard or not. */
    @Nullable
    Node<T> child(Token token) {
        return token.isStar() ? star : token.isTail() ? tail : literalChild(token);
    }

    void forEachLiteralChild(Consumer<Node<T>> action) {
        Node<T> first = firstChild;
        if (first != null) {
            action.accept(first);
        }
        @Nullable Object[] table = otherChildren;
        for (int slot = 0; table != null && slot < table.length; slot++) {
            Object occupant = SLOT.getAcquire(table, slot);
            if (occupant != null && occupant != VACATED) {
                action.accept(asNode(occupant));
            }
        }
    }

    void forEachValue(Consumer<? super T> action) {
        for (Cell<T> cell = firstCell; cell != null; cell = cell.next) {
            action.accept(cell.value);
        }
    }

    Node<T> addChild(Token token) {
        Node<T> child = new Node<>(this, token);
        if (token.isStar()) {
            star = child;
        } else if (token.isTail()) {
            tail = child;
        } else if (firstChild == null) {
            firstChild = child;
        } else {
            @Nullable Object[] table = otherChildren;
            place(table == null || usedSlots >= table.length / 2 ? rebuildTable() : table, child);
            liveSlots++;
            usedSlots++;
        }
        return child;
    }

    /** Cuts off this node, and each ancestor, that holds nothing. */
    void prune() {
        for (Node<T> node = this; node.parent != null && node.isEmpty(); node = node.parent) {
            node.parent.removeChild(node);
        }
    }

    boolean addValue(T value) {
        if (findCell(value) != null) {
            return false;
        }
        Cell<T> cell = new Cell<>(value);
        cell.previous = lastCell;
        link(lastCell, cell);
        lastCell = cell;
        if (cellsByValue != null) {
            cellsByValue.put(value, cell);
        }
        return true;
    }

    boolean removeValue(T value) {
        Cell<T> cell = findCell(value);
        if (cell == null) {
            return false;
        }
        Cell<T> next = cell.next;
        link(cell.previous, next);
        if (next == null) {
            lastCell = cell.previous;
        } else {
            next.previous = cell.previous;
        }
        if (cellsByValue != null) {
            cellsByValue.remove(value);
        }
        return true;
    }

    private boolean is(Token token) {
        return firstWord == token.firstWord()
                && lastWord == token.lastWord()
                && length == token.length()
                && (longToken == null || token.contentEquals(longToken));
    }

    private void link(@Nullable Cell<T> before, @Nullable Cell<T> after) {
        if (before == null) {
            firstCell = after;
        } else {
            before.next = after;
        }
    }

    private @Nullable Cell<T> findCell(T value) {
        if (cellsByValue != null) {
            return cellsByValue.get(value);
        }
        int scanned = 0;
        for (Cell<T> cell = firstCell; cell != null; cell = cell.next, scanned++) {
            if (cell.value.equals(value)) {
                return cell;
            }
        }
        if (scanned >= MOST_CELLS_SCANNED) {
            cellsByValue = new HashMap<>();
            for (Cell<T> cell = firstCell; cell != null; cell = cell.next) {
                cellsByValue.put(cell.value, cell);
            }
        }
        return null;
    }

    private void removeChild(Node<T> child) {
        @Nullable Object[] table = otherChildren;
        if (child == star) {
            star = null;
        } else if (child == tail) {
            tail = null;
        } else if (child == firstChild) {
            firstChild = null;
        } else if (table != null) {
            int slot = child.hash & (table.length - 1);
            while (table[slot] != child) {
                slot = (slot + 1) & (table.length - 1);
            }
            SLOT.setRelease(table, slot, VACATED);
            if (--liveSlots == 0) {
                otherChildren = null;
            } else if (liveSlots < table.length / 16) {
                rebuildTable();
            }
        }
    }

    /** Publishes a table without vacated slots that is at most a third full. */
    private @Nullable Object[] rebuildTable() {
        @Nullable Object[] old = otherChildren;
        @Nullable Object[] table = new Object[Integer.highestOneBit(3 * liveSlots + 2) * 2];
        for (int slot = 0; old != null && slot < old.length; slot++) {
            Object occupant = old[slot];
            if (occupant != null && occupant != VACATED) {
                place(table, asNode(occupant));
            }
        }
        usedSlots = liveSlots;
        otherChildren = table;
        return table;
    }

    private static void place(@Nullable Object[] table, Node<?> child) {
        int slot = child.hash & (table.length - 1);
        while (table[slot] != null) {
            slot = (slot + 1) & (table.length - 1);
        }
        SLOT.setRelease(table, slot, child);
    }

    @SuppressWarnings("unchecked")
    private Node<T> asNode(Object occupant) {
        return (Node<T>) occupant;
    }
}
