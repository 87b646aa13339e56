package io.millrace.protocol;

import io.millrace.io.Slice;
import io.millrace.subject.ByteScan;

/**
 * A reusable pass over the fields of a header block. Clients may send any bytes as a block, so it skips the first line
 * and every line without a colon. Only CR LF ends a line.
 */
public final class HeaderCursor {
    private final Slice block = new Slice();
    private final Slice name = new Slice();
    private final Slice value = new Slice();
    private int position;

    /** Moves to just before the first field. */
    public HeaderCursor open(Slice headers) {
        block.wrap(headers);
        position = Headers.nextLine(block.array(), block.offset(), block.end());
        return this;
    }

    /** Moves to the next field, if there is one. */
    public boolean next() {
        byte[] array = block.array();
        while (position < block.end()) {
            int start = position;
            int lineEnd = Headers.lineEnd(array, start, block.end());
            position = lineEnd + 2;
            int colon = ByteScan.indexOf(array, start, lineEnd, ':');
            if (colon < lineEnd) {
                name.wrap(array, start, colon - start);
                Headers.wrapValue(array, colon, lineEnd, value);
                return true;
            }
        }
        return false;
    }

    public Slice name() {
        return name;
    }

    /** What follows the colon, without leading spaces. */
    public Slice value() {
        return value;
    }
}
