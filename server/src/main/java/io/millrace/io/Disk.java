package io.millrace.io;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/**
 * The file system, as far as the store needs it. Content is durable after {@link DiskFile#sync}; a created, moved or
 * deleted name after {@link #syncFolder}. Any thread may call it.
 */
public interface Disk {
    /** Opens for reading; throws {@link java.nio.file.NoSuchFileException} if there is no such file. */
    DiskFile read(Path file) throws IOException;

    /** Opens for reading and writing, and creates the file if it is missing. */
    DiskFile write(Path file) throws IOException;

    /** The names in a folder, sorted; none if it is missing. */
    List<String> list(Path folder) throws IOException;

    /** The length of a file, or -1 if it is missing. */
    long size(Path file) throws IOException;

    void createFolders(Path folder) throws IOException;

    void syncFolder(Path folder) throws IOException;

    /** Renames atomically, replacing any file of that name. */
    void move(Path from, Path to) throws IOException;

    /** Deletes a file, or a folder and all in it. A missing one is no error. */
    void delete(Path path) throws IOException;

    /** Whether its files are thrown away with the process, so that nothing need be done to protect them. */
    default boolean isScratch() {
        return false;
    }

    long freeBytes(Path folder);

    long totalBytes(Path folder);

    /** Takes a lock that the system releases when the process ends; throws {@link LockedException} if it is held. */
    Closeable lock(Path file) throws IOException;

    /** Someone else holds the lock. */
    final class LockedException extends IOException {
        private static final long serialVersionUID = 1;

        public LockedException(Path file) {
            super(file + " is locked");
        }
    }
}
