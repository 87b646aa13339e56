package io.millrace.subject;

import io.millrace.io.Bytes;
import io.millrace.io.Slice;
import java.util.Arrays;

/** A cursor over the tokens of a subject, which holds the current one in the form that {@link Node} compares. */
final class Token {
    /** A token up to this long is fully described by its length and its first and last eight bytes. */
    static final int INLINE_LENGTH = 2 * Long.BYTES;

    private static final byte[] NOTHING = new byte[0];

    private final long seed;
    private final Slice subject = new Slice();
    private int start;
    private int end;
    private long firstWord;
    private long lastWord;

    Token(long seed) {
        this.seed = seed;
    }

    /** Moves to just before the first token. */
    Token open(Slice text) {
        subject.wrap(text);
        end = text.offset() - 1;
        return this;
    }

    /** Lets go of the subject's array, which may be large. */
    void close() {
        subject.wrap(NOTHING, 0, 0);
    }

    boolean next() {
        if (end == subject.end()) {
            return false;
        }
        byte[] array = subject.array();
        start = end + 1;
        end = Subjects.tokenEnd(array, start, subject.end());
        firstWord = firstWord(array, start, length());
        lastWord = length() > Long.BYTES ? Bytes.getLong(array, end - Long.BYTES) : 0;
        return true;
    }

    int length() {
        return end - start;
    }

    /** How many bytes of the subject come before the next token. */
    int lengthSoFar() {
        return Math.min(end + 1, subject.end()) - subject.offset();
    }

    long firstWord() {
        return firstWord;
    }

    long lastWord() {
        return lastWord;
    }

    int hash() {
        return Bytes.hash(seed, subject.array(), start, length());
    }

    boolean isStar() {
        return Subjects.isStar(subject.array(), start, end);
    }

    boolean isTail() {
        return Subjects.isTail(subject.array(), start, end);
    }

    boolean contentEquals(byte[] other) {
        return Arrays.equals(subject.array(), start, end, other, 0, other.length);
    }

    byte[] toBytes() {
        return Arrays.copyOfRange(subject.array(), start, end);
    }

    private static long firstWord(byte[] array, int from, int length) {
        if (from <= array.length - Long.BYTES) {
            long word = Bytes.getLong(array, from);
            return length >= Long.BYTES ? word : word & ~(-1L << (length * Byte.SIZE));
        }
        long word = 0;
        for (int i = length - 1; i >= 0; i--) {
            word = (word << Byte.SIZE) | (array[from + i] & 0xff);
        }
        return word;
    }
}
