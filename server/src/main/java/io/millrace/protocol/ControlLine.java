package io.millrace.protocol;

import io.millrace.io.Bytes;
import io.millrace.io.Slice;
import io.millrace.subject.ByteScan;

/** Finds the end of a line and the arguments on it, in one pass. It holds positions only, never the array. */
final class ControlLine {
    static final int UNFINISHED = -1;

    private static final int MOST_ARGUMENTS = 4;

    private final int[] bounds = new int[2 * MOST_ARGUMENTS];
    private int count;
    private int start;
    private int end;

    /**
     * Returns the index after the line's LF, or {@link #UNFINISHED}. Spaces and tabs part arguments, and so may a CR
     * that does not end the line.
     */
    int scan(byte[] array, int from, int to, boolean strayReturnSeparates) {
        int at = from;
        while (at < to && (array[at] == ' ' || array[at] == '\t')) {
            at++;
        }
        start = at;
        count = 0;
        for (int argument = at; (at = ByteScan.indexOfSpaceOrControl(array, at, to)) < to; at++) {
            byte found = array[at];
            if (found == '\n' || (found == '\r' && at + 1 < to && array[at + 1] == '\n')) {
                add(argument, at);
                end = at;
                return found == '\n' ? at + 1 : at + 2;
            }
            if (found == ' ' || found == '\t' || (found == '\r' && strayReturnSeparates)) {
                add(argument, at);
                argument = at + 1;
            }
        }
        end = to > start && array[to - 1] == '\r' ? to - 1 : to;
        return UNFINISHED;
    }

    /** The bytes from the first argument to the line's ending, or as many as there are so far. */
    int length() {
        return end - start;
    }

    int count() {
        return count;
    }

    Slice whole(byte[] array, Slice view) {
        return view.wrap(array, start, end - start);
    }

    Slice argument(byte[] array, int index, Slice view) {
        return view.wrap(array, bounds[2 * index], bounds[2 * index + 1] - bounds[2 * index]);
    }

    /** -1 if the argument is not all digits, and the largest long if it has too many. */
    long number(byte[] array, int index) {
        int from = bounds[2 * index];
        int to = bounds[2 * index + 1];
        long value = Bytes.parseDecimal(array, from, to);
        return value >= 0 || !isDigits(array, from, to) ? value : Long.MAX_VALUE;
    }

    private static boolean isDigits(byte[] array, int from, int to) {
        for (int at = from; at < to; at++) {
            if (array[at] < '0' || array[at] > '9') {
                return false;
            }
        }
        return true;
    }

    private void add(int from, int to) {
        if (from < to) {
            if (count < MOST_ARGUMENTS) {
                bounds[2 * count] = from;
                bounds[2 * count + 1] = to;
            }
            count++;
        }
    }
}
