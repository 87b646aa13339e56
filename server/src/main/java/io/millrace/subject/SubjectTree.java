package io.millrace.subject;

import io.millrace.io.Slice;
import java.util.ArrayDeque;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Values filed under filters, in a trie of tokens. Any thread may change it, one at a time, and any may search it
 * without a lock. A search sees every change that returned before it began.
 */
public final class SubjectTree<T> {
    private final long seed = ThreadLocalRandom.current().nextLong();
    private final Node<T> root = new Node<>(null, firstTokenOf(Slice.of("root")));
    private final AtomicLong version = new AtomicLong();
    private int size;

    /** Returns false if an equal value is already filed under that filter, which must be valid. */
    public synchronized boolean add(Slice filter, T value) {
        if (!Subjects.isValidFilter(filter)) {
            throw new IllegalArgumentException("Invalid subject filter: " + filter);
        }
        Node<T> node = root;
        for (Token token = newToken().open(filter); token.next(); ) {
            Node<T> child = node.child(token);
            node = child != null ? child : node.addChild(token);
        }
        if (!node.addValue(value)) {
            return false;
        }
        size++;
        version.incrementAndGet();
        return true;
    }

    public boolean add(String filter, T value) {
        return add(Slice.of(filter), value);
    }

    /** Returns false if the value was not filed under that filter. */
    public synchronized boolean remove(Slice filter, T value) {
        Node<T> node = root;
        for (Token token = newToken().open(filter); node != null && token.next(); ) {
            node = node.child(token);
        }
        if (node == null || !node.removeValue(value)) {
            return false;
        }
        node.prune();
        size--;
        version.incrementAndGet();
        return true;
    }

    public boolean remove(String filter, T value) {
        return remove(Slice.of(filter), value);
    }

    public synchronized int size() {
        return size;
    }

    public boolean isEmpty() {
        return root.isEmpty();
    }

    /** A way for one thread to find the values whose filter matches a subject. */
    public SubjectMatcher<T> newMatcher() {
        return new SubjectMatcher<>(this, Matches::new);
    }

    /** Visits a value once for each of its filters that shares a subject with the given one. */
    public void forEachOverlapping(Slice filter, Consumer<? super T> action) {
        ArrayDeque<Node<T>> reached = new ArrayDeque<>();
        reached.add(root);
        for (Token token = newToken().open(filter); token.next(); ) {
            if (token.isTail()) {
                forEachBelow(reached, action);
                return;
            }
            for (int left = reached.size(); left > 0; left--) {
                Node<T> node = reached.remove();
                stepToAnyToken(node, reached, action);
                if (token.isStar()) {
                    node.forEachLiteralChild(reached::add);
                } else {
                    addIfPresent(node.literalChild(token), reached);
                }
            }
        }
        reached.forEach(node -> node.forEachValue(action));
    }

    public void forEachOverlapping(String filter, Consumer<? super T> action) {
        forEachOverlapping(Slice.of(filter), action);
    }

    Node<T> root() {
        return root;
    }

    long version() {
        return version.get();
    }

    Token newToken() {
        return new Token(seed);
    }

    private Token firstTokenOf(Slice subject) {
        Token token = newToken().open(subject);
        token.next();
        return token;
    }

    private void forEachBelow(ArrayDeque<Node<T>> nodes, Consumer<? super T> action) {
        for (int above = nodes.size(); !nodes.isEmpty(); above--) {
            Node<T> node = nodes.remove();
            if (above <= 0) {
                node.forEachValue(action);
            }
            stepToAnyToken(node, nodes, action);
            node.forEachLiteralChild(nodes::add);
        }
    }

    private void stepToAnyToken(Node<T> node, ArrayDeque<Node<T>> reached, Consumer<? super T> action) {
        Node<T> tail = node.tail();
        if (tail != null) {
            tail.forEachValue(action);
        }
        addIfPresent(node.star(), reached);
    }

    private void addIfPresent(@Nullable Node<T> node, ArrayDeque<Node<T>> reached) {
        if (node != null) {
            reached.add(node);
        }
    }
}
