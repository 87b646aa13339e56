package io.millrace.io;

import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Gathers bulk into few large writes, whose whole blocks go past the operating system's cache. One thread uses it. */
final class UncachedWrites {
    private static final int BLOCK_BYTES = 4096;
    private static final int BUFFER_BYTES = 4 << 20;

    /** Our own: Java 17 fails when it comes to replace one of its temporary aligned buffers. */
    private @Nullable ByteBuffer aligned;

    private boolean supported = true;

    DiskFile.Appender open(Path path, FileChannel cached, long position) {
        if (aligned == null) {
            aligned = ByteBuffer.allocateDirect(BUFFER_BYTES + BLOCK_BYTES).alignedSlice(BLOCK_BYTES);
        }
        return new Run(path, cached, aligned, position);
    }

    /** Found by name, since newer compilers warn about this class and the warning cannot be suppressed. */
    private static OpenOption directIo() throws ReflectiveOperationException {
        return (OpenOption) Class.forName("com.sun.nio.file.ExtendedOpenOption")
                .getField("DIRECT")
                .get(null);
    }

    private final class Run implements DiskFile.Appender {
        private final Path path;
        private final FileChannel cached;
        private final ByteBuffer buffer;

        /** The place in the file that the start of the buffer stands for, which is on a block boundary. */
        private long origin;

        private int start;

        Run(Path path, FileChannel cached, ByteBuffer buffer, long position) {
            this.path = path;
            this.cached = cached;
            this.start = (int) (position % BLOCK_BYTES);
            this.origin = position - start;
            this.buffer = buffer.limit(BUFFER_BYTES).position(start);
        }

        @Override
        public void append(byte[] bytes, int from, int length) throws IOException {
            for (int done = 0; done < length; ) {
                if (!buffer.hasRemaining()) {
                    writeOut();
                }
                int count = Math.min(length - done, buffer.remaining());
                buffer.put(bytes, from + done, count);
                done += count;
            }
        }

        @Override
        public void close() throws IOException {
            writeOut();
        }

        private void writeOut() throws IOException {
            int end = buffer.position();
            int blocksStart = Math.min(end, start == 0 ? 0 : BLOCK_BYTES);
            int blocksEnd = Math.max(blocksStart, end & -BLOCK_BYTES);
            write(cached, start, blocksStart);
            boolean tried = supported && blocksStart < blocksEnd;
            boolean bypassed = tried && bypassCache(blocksStart, blocksEnd);
            write(cached, bypassed ? blocksEnd : blocksStart, end);
            // Any other trouble, such as a full disk, has just failed the ordinary write too.
            supported &= bypassed || !tried;
            origin += end;
            start = 0;
            buffer.position(0);
        }

        /** Not every file system allows this. */
        private boolean bypassCache(int from, int to) {
            try (FileChannel direct = FileChannel.open(path, WRITE, directIo())) {
                write(direct, from, to);
                return true;
            } catch (IOException | UnsupportedOperationException | ReflectiveOperationException e) {
                return false;
            }
        }

        private void write(FileChannel target, int from, int to) throws IOException {
            for (ByteBuffer part = buffer.slice(from, to - from); part.hasRemaining(); ) {
                target.write(part, origin + from + part.position());
            }
        }
    }
}
