package io.millrace.subject;

import io.millrace.io.Bytes;
import io.millrace.io.Slice;
import java.util.Arrays;

/** A set of subjects that all match the same filters: a fixed prefix, then a number of tokens that do not matter. */
final class SubjectShape {
    private byte[] prefix = new byte[0];
    private int prefixLength;
    private int fewestTokens;
    private int mostTokens;

    void set(Slice subject, int prefixLength, int fewestTokens, int mostTokens) {
        if (prefix.length < prefixLength) {
            prefix = new byte[Math.max(prefixLength, 2 * prefix.length)];
        }
        System.arraycopy(subject.array(), subject.offset(), prefix, 0, prefixLength);
        this.prefixLength = prefixLength;
        this.fewestTokens = fewestTokens;
        this.mostTokens = mostTokens;
    }

    boolean includes(Slice subject) {
        if (mostTokens == 0) {
            return subject.length() == prefixLength && hasPrefix(subject);
        }
        if (subject.length() <= prefixLength || !hasPrefix(subject)) {
            return false;
        }
        int tokens = Subjects.countTokens(subject.array(), subject.offset() + prefixLength, subject.end());
        return tokens >= fewestTokens && tokens <= mostTokens;
    }

    private boolean hasPrefix(Slice subject) {
        byte[] array = subject.array();
        int from = subject.offset();
        if (prefixLength < Long.BYTES) {
            return Arrays.equals(prefix, 0, prefixLength, array, from, from + prefixLength);
        }
        // Backwards, since subjects tend to differ at their ends.
        for (int at = prefixLength - Long.BYTES; at > 0; at -= Long.BYTES) {
            if (Bytes.getLong(prefix, at) != Bytes.getLong(array, from + at)) {
                return false;
            }
        }
        return Bytes.getLong(prefix, 0) == Bytes.getLong(array, from);
    }
}
