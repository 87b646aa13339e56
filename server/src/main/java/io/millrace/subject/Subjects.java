package io.millrace.subject;

import io.millrace.io.Slice;
import java.util.Arrays;

/**
 * Questions about subjects and filters. In a filter the token {@code *} stands for any one token, and a last token
 * {@code >} for one or more. Comparisons expect valid arguments.
 */
public final class Subjects {
    private Subjects() {}

    /** No token is empty or holds a space, tab or line break, and none follows {@code >}. */
    public static boolean isValidFilter(Slice filter) {
        byte[] array = filter.array();
        int end = filter.end();
        for (int at = filter.offset(); at <= end; ) {
            int tokenEnd = tokenEnd(array, at, end);
            if (tokenEnd == at || (tokenEnd < end && isTail(array, at, tokenEnd))) {
                return false;
            }
            at = tokenEnd + 1;
        }
        return !hasWhitespace(filter);
    }

    public static boolean isValidFilter(String filter) {
        return isValidFilter(Slice.of(filter));
    }

    /** A valid filter without wildcards: something to publish to. */
    public static boolean isValidLiteral(Slice subject) {
        return isValidFilter(subject) && !hasWildcard(subject);
    }

    public static boolean isValidLiteral(String subject) {
        return isValidLiteral(Slice.of(subject));
    }

    public static boolean hasWildcard(Slice filter) {
        return literalPrefixLength(filter) < filter.length();
    }

    public static boolean hasWildcard(String filter) {
        return hasWildcard(Slice.of(filter));
    }

    /** How many tokens there are, or -1 if one of them is empty. */
    public static int tokenCount(Slice subject) {
        return countTokens(subject.array(), subject.offset(), subject.end());
    }

    /** How many bytes come before the first wildcard: 4 for {@code foo.*.bar}, and the whole length if it has none. */
    public static int literalPrefixLength(Slice filter) {
        byte[] array = filter.array();
        int end = filter.end();
        for (int at = filter.offset(); at < end; ) {
            int tokenEnd = tokenEnd(array, at, end);
            if (isStar(array, at, tokenEnd) || isTail(array, at, tokenEnd)) {
                return at - filter.offset();
            }
            at = tokenEnd + 1;
        }
        return filter.length();
    }

    /** Whether the filter takes in the subject. A wildcard in the subject is an ordinary token. */
    public static boolean matches(Slice filter, Slice subject) {
        return compare(filter, subject, Relation.MATCHES);
    }

    public static boolean matches(String filter, String subject) {
        return matches(Slice.of(filter), Slice.of(subject));
    }

    /** Whether some subject matches both filters. */
    public static boolean overlaps(Slice a, Slice b) {
        return compare(a, b, Relation.OVERLAPS);
    }

    public static boolean overlaps(String a, String b) {
        return overlaps(Slice.of(a), Slice.of(b));
    }

    /** Whether every subject that matches {@code narrow} also matches {@code wide}. */
    public static boolean isSubset(Slice narrow, Slice wide) {
        return compare(wide, narrow, Relation.COVERS);
    }

    public static boolean isSubset(String narrow, String wide) {
        return isSubset(Slice.of(narrow), Slice.of(wide));
    }

    static int countTokens(byte[] array, int from, int to) {
        int count = 0;
        for (int at = from; at <= to; count++) {
            int tokenEnd = tokenEnd(array, at, to);
            if (tokenEnd == at) {
                return -1;
            }
            at = tokenEnd + 1;
        }
        return count;
    }

    static int tokenEnd(byte[] array, int from, int to) {
        return ByteScan.indexOf(array, from, to, '.');
    }

    static boolean isStar(byte[] array, int from, int to) {
        return to - from == 1 && array[from] == '*';
    }

    static boolean isTail(byte[] array, int from, int to) {
        return to - from == 1 && array[from] == '>';
    }

    private enum Relation {
        MATCHES,
        COVERS,
        OVERLAPS
    }

    private static boolean compare(Slice filter, Slice other, Relation relation) {
        byte[] left = filter.array();
        byte[] right = other.array();
        int leftAt = filter.offset();
        int rightAt = other.offset();
        while (leftAt < filter.end() && rightAt < other.end()) {
            int leftEnd = tokenEnd(left, leftAt, filter.end());
            if (isTail(left, leftAt, leftEnd)) {
                return true;
            }
            int rightEnd = tokenEnd(right, rightAt, other.end());
            if (relation != Relation.MATCHES && isTail(right, rightAt, rightEnd)) {
                return relation == Relation.OVERLAPS;
            }
            boolean anyToken = isStar(left, leftAt, leftEnd)
                    || (relation == Relation.OVERLAPS && isStar(right, rightAt, rightEnd));
            if (!anyToken && !Arrays.equals(left, leftAt, leftEnd, right, rightAt, rightEnd)) {
                return false;
            }
            leftAt = leftEnd + 1;
            rightAt = rightEnd + 1;
        }
        return leftAt > filter.end() && rightAt > other.end();
    }

    private static boolean hasWhitespace(Slice subject) {
        byte[] array = subject.array();
        int end = subject.end();
        for (int at = subject.offset(); (at = ByteScan.indexOfSpaceOrControl(array, at, end)) < end; at++) {
            if (array[at] == ' ' || array[at] == '\t' || array[at] == '\r' || array[at] == '\n') {
                return true;
            }
        }
        return false;
    }
}
