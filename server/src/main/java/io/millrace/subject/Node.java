package io.millrace.subject;

import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One token of a {@link SubjectTree}, with its children and the values whose filter ends here. Readers need no lock,
 * because nothing they can reach is ever moved: a table is replaced whole, and an unlinked cell still leads onward.
 */
final class Node<T> {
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
    final int hash;
    private final byte @Nullable [] longToken;
    private final @Nullable Node<T> parent;

    /** Most nodes have one literal child, which then needs neither a table nor a hash. */
    private volatile @Nullable Node<T> firstChild;

    private volatile @Nullable ChildTable<T> otherChildren;
    private volatile @Nullable Node<T> star;
    private volatile @Nullable Node<T> tail;
    /** Likewise most have one value, which then needs no cell. It is older than any in a cell. */
    private volatile @Nullable T firstValue;

    private volatile @Nullable Cell<T> firstCell;

    private @Nullable Cell<T> lastCell;
    private @Nullable Map<T, Cell<T>> cellsByValue;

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
        return firstValue == null && firstCell == null && star == null && tail == null && !hasLiteralChildren();
    }

    @Nullable
    Node<T> literalChild(Token token) {
        Node<T> first = firstChild;
        if (first != null && first.is(token)) {
            return first;
        }
        ChildTable<T> table = otherChildren;
        return table == null ? null : table.find(token);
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
        ChildTable<T> table = otherChildren;
        if (table != null) {
            table.forEach(action);
        }
    }

    void forEachValue(Consumer<? super T> action) {
        T first = firstValue;
        if (first != null) {
            action.accept(first);
        }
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
            ChildTable<T> table = otherChildren;
            otherChildren = (table == null ? new ChildTable<T>(0) : table).with(child);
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
        if (value.equals(firstValue) || findCell(value) != null) {
            return false;
        }
        if (firstValue == null && firstCell == null) {
            firstValue = value;
            return true;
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
        if (value.equals(firstValue)) {
            firstValue = null;
            return true;
        }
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

    boolean is(Token token) {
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
        ChildTable<T> table = otherChildren;
        if (child == star) {
            star = null;
        } else if (child == tail) {
            tail = null;
        } else if (child == firstChild) {
            firstChild = null;
        } else if (table != null) {
            otherChildren = table.without(child);
        }
    }
}
