package io.millrace.io;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The real file system. */
public final class LocalDisk implements Disk {
    /** The JDK copies each transfer through a native buffer of the same size, and keeps that buffer. */
    private static final int MAX_TRANSFER_BYTES = 512 * 1024;

    /** POSIX drops a process's lock when it closes any descriptor of the file, so a rival here must not open it. */
    private static final Set<Path> LOCKED_BY_THIS_PROCESS = ConcurrentHashMap.newKeySet();

    private final UncachedWrites uncached = new UncachedWrites();
    private final boolean isScratch;

    public LocalDisk() {
        this(false);
    }

    private LocalDisk(boolean isScratch) {
        this.isScratch = isScratch;
    }

    /** One that never syncs, for a store that will not outlive the process. */
    public static LocalDisk scratch() {
        return new LocalDisk(true);
    }

    @Override
    public boolean isScratch() {
        return isScratch;
    }

    @Override
    public DiskFile read(Path file) throws IOException {
        return new LocalFile(file, FileChannel.open(file, READ));
    }

    @Override
    public DiskFile write(Path file) throws IOException {
        return new LocalFile(file, FileChannel.open(file, READ, WRITE, CREATE));
    }

    @Override
    public List<String> list(Path folder) throws IOException {
        List<String> names = new ArrayList<>();
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(folder)) {
            entries.forEach(entry -> names.add(entry.getFileName().toString()));
        } catch (NoSuchFileException e) {
            return List.of();
        }
        names.sort(null);
        return names;
    }

    @Override
    public long size(Path file) throws IOException {
        try {
            return Files.size(file);
        } catch (NoSuchFileException e) {
            return -1;
        }
    }

    @Override
    public void createFolders(Path folder) throws IOException {
        if (Files.isDirectory(folder)) {
            return;
        }
        if (isPosix(folder)) {
            Files.createDirectories(
                    folder, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwxr-x---")));
        } else {
            Files.createDirectories(folder);
        }
    }

    @Override
    public void syncFolder(Path folder) throws IOException {
        // Windows cannot open a folder, and journals its names by itself.
        if (isPosix(folder)) {
            try (DiskFile names = read(folder)) {
                names.sync();
            }
        }
    }

    @Override
    public void move(Path from, Path to) throws IOException {
        Files.move(from, to, StandardCopyOption.ATOMIC_MOVE);
    }

    @Override
    public void delete(Path path) throws IOException {
        if (Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
            for (String name : list(path)) {
                delete(path.resolve(name));
            }
        }
        Files.deleteIfExists(path);
    }

    @Override
    public long freeBytes(Path folder) {
        return folder.toFile().getUsableSpace();
    }

    @Override
    public long totalBytes(Path folder) {
        return folder.toFile().getTotalSpace();
    }

    @Override
    public Closeable lock(Path file) throws IOException {
        Path key = file.resolveSibling(".").toRealPath().resolve(file.getFileName());
        if (!LOCKED_BY_THIS_PROCESS.add(key)) {
            throw new LockedException(file);
        }
        try {
            FileChannel channel = openLocked(file);
            return () -> {
                channel.close();
                LOCKED_BY_THIS_PROCESS.remove(key);
            };
        } catch (IOException e) {
            LOCKED_BY_THIS_PROCESS.remove(key);
            throw e;
        }
    }

    private static FileChannel openLocked(Path file) throws IOException {
        FileChannel channel = FileChannel.open(file, WRITE, CREATE);
        try {
            if (channel.tryLock() == null) {
                throw new LockedException(file);
            }
            return channel;
        } catch (IOException | OverlappingFileLockException e) {
            channel.close();
            throw e instanceof IOException failure ? failure : new LockedException(file);
        }
    }

    private static boolean isPosix(Path path) {
        return path.getFileSystem().supportedFileAttributeViews().contains("posix");
    }

    private final class LocalFile implements DiskFile {
        private final Path path;
        private final FileChannel channel;

        LocalFile(Path path, FileChannel channel) {
            this.path = path;
            this.channel = channel;
        }

        @Override
        public int read(long position, byte[] into, int from, int length) throws IOException {
            int done = 0;
            while (done < length) {
                int count = channel.read(part(into, from + done, length - done), position + done);
                if (count < 0) {
                    break;
                }
                done += count;
            }
            return done;
        }

        @Override
        public void write(long position, byte[] bytes, int from, int length) throws IOException {
            int done = 0;
            while (done < length) {
                done += channel.write(part(bytes, from + done, length - done), position + done);
            }
        }

        @Override
        public Appender appendUncachedAt(long position) {
            return uncached.open(path, channel, position);
        }

        private static ByteBuffer part(byte[] array, int from, int length) {
            return ByteBuffer.wrap(array, from, Math.min(length, MAX_TRANSFER_BYTES));
        }

        @Override
        public long size() throws IOException {
            return channel.size();
        }

        @Override
        public void truncate(long size) throws IOException {
            channel.truncate(size);
        }

        @Override
        public void sync() throws SyncFailedException {
            try {
                if (!isScratch) {
                    channel.force(false);
                }
            } catch (IOException e) {
                throw new SyncFailedException("cannot sync " + path + ": " + e.getMessage(), e);
            }
        }

        @Override
        public void close() throws IOException {
            channel.close();
        }
    }
}
