package io.millrace.subject;

import io.millrace.io.Slice;
import java.util.Arrays;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One thread's way of matching subjects against a {@link SubjectTree}. It remembers its last few results until the tree
 * changes, each for every subject that must give the same one: under {@code _INBOX.abc.*}, a new reply subject is a hit.
 */
public final class SubjectMatcher<T> {
    private static final int REMEMBERED = 4;

    private static final class Memo<T> {
        final SubjectShape shape = new SubjectShape();
        final Matches<T> matches;
        long treeVersion = -1;

        Memo(Matches<T> matches) {
            this.matches = matches;
        }
    }

    private final SubjectTree<T> tree;
    private final Supplier<? extends Matches<T>> newMatches;
    private final Token token;

    @SuppressWarnings("unchecked")
    private final @Nullable Memo<T>[] memos = (Memo<T>[]) new Memo<?>[REMEMBERED];

    /** The nodes that the subject has reached, in order of depth. */
    @SuppressWarnings("unchecked")
    private Node<T>[] reached = (Node<T>[]) new Node<?>[8];

    private int reachedCount;
    private int lastUsed;
    private int lastReplaced = REMEMBERED - 1;
    private long walks;

    /** Every result is one that {@code newMatches} made. */
    public SubjectMatcher(SubjectTree<T> tree, Supplier<? extends Matches<T>> newMatches) {
        this.tree = tree;
        this.newMatches = newMatches;
        this.token = tree.newToken();
    }

    /** A subject with an empty token matches nothing, and a wildcard in it is an ordinary token. */
    public Matches<T> match(Slice subject) {
        long treeVersion = tree.version();
        for (int i = 0; i < REMEMBERED; i++) {
            int index = (lastUsed + i) % REMEMBERED;
            Memo<T> memo = memos[index];
            if (memo != null && memo.treeVersion == treeVersion && memo.shape.includes(subject)) {
                lastUsed = index;
                return memo.matches;
            }
        }
        return matchAfresh(subject, treeVersion);
    }

    /** How many matches were not answered from memory. */
    long walks() {
        return walks;
    }

    private Matches<T> matchAfresh(Slice subject, long treeVersion) {
        walks++;
        lastReplaced = (lastReplaced + 1) % REMEMBERED;
        lastUsed = lastReplaced;
        Memo<T> memo = memos[lastUsed];
        if (memo == null) {
            memo = new Memo<>(newMatches.get());
            memos[lastUsed] = memo;
        }
        memo.matches.clear();
        if (!walk(subject, memo)) {
            memo.matches.clear();
            memo.shape.set(subject, subject.length(), 0, 0);
        }
        token.close();
        memo.treeVersion = treeVersion;
        memo.matches.refilled();
        return memo.matches;
    }

    /** Fills the memo, or returns false on meeting an empty token. */
    private boolean walk(Slice subject, Memo<T> memo) {
        reached[0] = tree.root();
        reachedCount = 1;
        int depthStart = 0;
        int decisiveLength = 0;
        int freeTokens = 0;
        token.open(subject);
        while (depthStart < reachedCount && token.next()) {
            if (token.length() == 0) {
                return false;
            }
            int depthEnd = reachedCount;
            freeTokens++;
            if (descend(depthStart, depthEnd, memo.matches)) {
                decisiveLength = token.lengthSoFar();
                freeTokens = 0;
            }
            depthStart = depthEnd;
        }
        for (int i = depthStart; i < reachedCount; i++) {
            reached[i].forEachValue(memo.matches.collector);
        }
        if (depthStart < reachedCount) {
            memo.shape.set(subject, decisiveLength, freeTokens, freeTokens);
            return true;
        }
        // The tree ran out, so further tokens change nothing.
        if (decisiveLength == subject.length()) {
            memo.shape.set(subject, decisiveLength, 0, 0);
            return subject.at(decisiveLength - 1) != '.';
        }
        memo.shape.set(subject, decisiveLength, Math.max(freeTokens, 1), Integer.MAX_VALUE);
        return Subjects.countTokens(subject.array(), subject.offset() + decisiveLength, subject.end()) > 0;
    }

    /** Follows the current token from a range of nodes, and returns whether its text made a difference. */
    private boolean descend(int from, int to, Matches<T> matches) {
        boolean decisive = false;
        for (int i = from; i < to; i++) {
            Node<T> node = reached[i];
            Node<T> tail = node.tail();
            if (tail != null) {
                tail.forEachValue(matches.collector);
            }
            reach(node.star());
            if (node.hasLiteralChildren()) {
                decisive = true;
                reach(node.literalChild(token));
            }
        }
        return decisive;
    }

    private void reach(@Nullable Node<T> node) {
        if (node != null) {
            if (reachedCount == reached.length) {
                reached = Arrays.copyOf(reached, 2 * reachedCount);
            }
            reached[reachedCount++] = node;
        }
    }
}
