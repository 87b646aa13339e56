package io.millrace.protocol;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import io.millrace.subject.ByteScan;
import java.util.Arrays;

/**
 * Reads and writes header blocks. Names are case-sensitive. To write a block, call one of the {@code begin} methods,
 * then {@code add}, then {@link #end}; all of them append to the sink.
 */
public final class Headers {
    private static final byte[] VERSION = "NATS/1.0".getBytes(US_ASCII);

    private Headers() {}

    /** Points {@code valueOut} at the value, which may be empty, of the first field with that name. */
    public static boolean find(Slice block, byte[] name, Slice valueOut) {
        byte[] array = block.array();
        int end = block.end();
        for (int at = nextLine(array, block.offset(), end); at < end; at = nextLine(array, at, end)) {
            if (isNamed(array, at, end, name)) {
                wrapValue(array, at + name.length, lineEnd(array, at, end), valueOut);
                return true;
            }
        }
        return false;
    }

    public static ByteSink begin(ByteSink out) {
        return endLine(out.put(VERSION));
    }

    /** Begins with a status line. The description may be empty. */
    public static ByteSink begin(ByteSink out, int status, String description) {
        out.put(VERSION).putByte(' ').putDecimal(status);
        if (description.isEmpty()) {
            return endLine(out);
        }
        int from = out.putByte(' ').size();
        return endText(out.put(description), from);
    }

    /** Begins with the lines of another block, which may be empty or malformed, except for the fields named. */
    public static ByteSink beginCopy(ByteSink out, Slice block, byte[]... leftOut) {
        return copy(out, block, leftOut, true);
    }

    /** As {@link #beginCopy}, but leaves out the lines that start with any of the prefixes. */
    public static ByteSink beginCopyWithout(ByteSink out, Slice block, byte[][] prefixes) {
        return copy(out, block, prefixes, false);
    }

    private static ByteSink copy(ByteSink out, Slice block, byte[][] leftOut, boolean wholeNames) {
        byte[] array = block.array();
        int end = block.end();
        int at = block.offset();
        if (!block.startsWith(VERSION)) {
            // A first line is never read as a field, so it must not become one.
            begin(out);
            at = nextLine(array, at, end);
        }
        while (at < end) {
            int lineEnd = lineEnd(array, at, end);
            if (lineEnd > at && !isNamedAnyOf(array, at, lineEnd, leftOut, wholeNames)) {
                endLine(out.put(array, at, lineEnd - at));
            }
            at = lineEnd + 2;
        }
        return out;
    }

    /** Line breaks in the value become spaces. */
    public static ByteSink add(ByteSink out, byte[] name, Slice value) {
        int from = beginField(out, name).size();
        return endText(out.put(value), from);
    }

    /** Line breaks in the value become spaces. */
    public static ByteSink add(ByteSink out, byte[] name, String value) {
        int from = beginField(out, name).size();
        return endText(out.put(value), from);
    }

    public static ByteSink add(ByteSink out, byte[] name, long value) {
        return value < 0
                ? add(out, name, Long.toString(value))
                : endLine(beginField(out, name).putDecimal(value));
    }

    public static ByteSink end(ByteSink out) {
        return endLine(out);
    }

    /** The index of the next CR LF, or {@code end}. */
    static int lineEnd(byte[] array, int from, int end) {
        int at = ByteScan.indexOf(array, from, end, '\r');
        while (at < end && (at + 1 == end || array[at + 1] != '\n')) {
            at = ByteScan.indexOf(array, at + 1, end, '\r');
        }
        return at;
    }

    static int nextLine(byte[] array, int from, int end) {
        return lineEnd(array, from, end) + 2;
    }

    static void wrapValue(byte[] array, int colon, int lineEnd, Slice value) {
        int from = colon + 1;
        while (from < lineEnd && array[from] == ' ') {
            from++;
        }
        value.wrap(array, from, lineEnd - from);
    }

    private static boolean isNamed(byte[] array, int at, int end, byte[] name) {
        int colon = at + name.length;
        return colon < end && array[colon] == ':' && Arrays.equals(array, at, colon, name, 0, name.length);
    }

    private static boolean isNamedAnyOf(byte[] array, int at, int end, byte[][] names, boolean wholeNames) {
        for (byte[] name : names) {
            if (wholeNames ? isNamed(array, at, end, name) : startsWith(array, at, end, name)) {
                return true;
            }
        }
        return false;
    }

    private static boolean startsWith(byte[] array, int at, int end, byte[] prefix) {
        return prefix.length <= end - at && Arrays.equals(array, at, at + prefix.length, prefix, 0, prefix.length);
    }

    private static ByteSink beginField(ByteSink out, byte[] name) {
        return out.put(name).putByte(':').putByte(' ');
    }

    private static ByteSink endText(ByteSink out, int from) {
        byte[] array = out.array();
        int end = out.size();
        for (int at = from; (at = ByteScan.indexOfSpaceOrControl(array, at, end)) < end; at++) {
            if (array[at] == '\r' || array[at] == '\n') {
                array[at] = ' ';
            }
        }
        return endLine(out);
    }

    private static ByteSink endLine(ByteSink out) {
        return out.putByte('\r').putByte('\n');
    }
}
