package io.millrace.store;

import io.millrace.io.ByteSink;
import io.millrace.io.DiskFile;
import io.millrace.io.Slice;
import java.io.IOException;

/** Reads a file forward in small pieces with few system calls. */
final class ReadAhead {
    private static final int AHEAD_BYTES = 64 * 1024;

    private final DiskFile file;
    private final long size;
    private final ByteSink buffer = new ByteSink(0);
    private final Slice view = new Slice();
    private long start;
    private int filled;

    ReadAhead(DiskFile file, long size) {
        this.file = file;
        this.size = size;
    }

    /** The bytes at a position no earlier than the last, until the next call; fewer if the file ends first. */
    Slice read(long position, int length) throws IOException {
        if (position + length > start + filled) {
            int wanted = Math.max(length, (int) Math.min(AHEAD_BYTES, size - position));
            start = position;
            filled = file.read(position, buffer.reserve(wanted), 0, wanted);
        }
        int at = (int) (position - start);
        return view.wrap(buffer.array(), at, Math.min(length, filled - at));
    }
}
