package io.millrace.io;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * A disk that is only looked at. It behaves like a full one on which deletions do not take, so a store opened on it
 * recovers as usual, keeps what it would have written in memory, and changes no file.
 */
public record ReadOnlyDisk(Disk real, boolean locks) implements Disk {
    @Override
    public DiskFile read(Path file) throws IOException {
        return real.read(file);
    }

    @Override
    public DiskFile write(Path file) throws IOException {
        throw new IOException(file + " is open for reading only");
    }

    @Override
    public List<String> list(Path folder) throws IOException {
        return real.list(folder);
    }

    @Override
    public long size(Path file) throws IOException {
        return real.size(file);
    }

    @Override
    public void createFolders(Path folder) {}

    @Override
    public void syncFolder(Path folder) {}

    @Override
    public void move(Path from, Path to) {}

    @Override
    public void delete(Path path) {}

    @Override
    public long freeBytes(Path folder) {
        return 0;
    }

    @Override
    public long totalBytes(Path folder) {
        return real.totalBytes(folder);
    }

    /** A lock file that is missing, or on a medium that cannot be written, is held by nobody. */
    @Override
    public Closeable lock(Path file) throws IOException {
        return locks && Files.isWritable(file) ? real.lock(file) : () -> {};
    }
}
