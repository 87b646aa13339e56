package io.millrace.io;

import java.io.Closeable;
import java.io.IOException;

/** An open file, used by one thread at a time. */
public interface DiskFile extends Closeable {
    /** Returns how many bytes were read, which is fewer than asked only at the end of the file. */
    int read(long position, byte[] into, int from, int length) throws IOException;

    void write(long position, byte[] bytes, int from, int length) throws IOException;

    /** Takes consecutive bytes, which are written by the time that it is closed. */
    interface Appender extends Closeable {
        void append(byte[] bytes, int from, int length) throws IOException;

        @Override
        default void close() throws IOException {}
    }

    default Appender appendAt(long position) {
        long[] end = {position};
        return (bytes, from, length) -> {
            write(end[0], bytes, from, length);
            end[0] += length;
        };
    }

    /** For bulk that comes faster than the operating system's cache is worth filling. One is open on a disk at a time. */
    default Appender appendUncachedAt(long position) {
        return appendAt(position);
    }

    long size() throws IOException;

    void truncate(long size) throws IOException;

    /** Makes content and length durable. After a failure nothing is known of either, and trying again proves nothing. */
    void sync() throws SyncFailedException;

    default byte[] readAll() throws IOException {
        byte[] content = new byte[Math.toIntExact(size())];
        read(0, content, 0, content.length);
        return content;
    }

    /** The disk could not promise that what was written is safe. */
    final class SyncFailedException extends IOException {
        private static final long serialVersionUID = 1;

        public SyncFailedException(String message, Throwable cause) {
            super(message, cause);
        }
    }
}
