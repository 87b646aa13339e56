package io.millrace.sim;

import io.millrace.io.Disk;
import io.millrace.io.DiskFile;
import io.millrace.sim.SimFolder.Change;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.BiPredicate;
import java.util.function.UnaryOperator;

/**
 * A disk in memory that promises no more than {@link Disk} does. A power cut keeps any of the unsynced sectors and any
 * of the unsynced changes to folders; syncing a file does not make its name durable.
 */
public final class SimDisk implements Disk {
    public enum Operation {
        OPEN,
        CREATE,
        WRITE,
        TRUNCATE,
        SYNC,
        SYNC_FOLDER,
        MOVE,
        DELETE
    }

    /** Hears of each operation before it happens, and makes it fail by throwing. */
    public interface Observer {
        void before(Operation operation, Path path) throws IOException;
    }

    private final SplittableRandom random;
    private final List<Change> unsynced = new ArrayList<>();
    private final Set<Path> locked = new HashSet<>();
    private SimFolder root = new SimFolder();
    private long capacity = Long.MAX_VALUE;
    private Observer observer = (operation, path) -> {};
    private BiPredicate<Operation, Path> ignoresSync = (operation, path) -> false;
    private int openFiles;

    public SimDisk(SplittableRandom random) {
        this.random = random;
    }

    /** Another disk in the same state, unsynced data included, that no process has open and nothing observes. */
    public SimDisk copy() {
        SimDisk copy = new SimDisk(random.split());
        Map<SimNode, SimNode> copies = new HashMap<>();
        copy.root = (SimFolder) SimFolder.copyOf(root, copies);
        unsynced.forEach(change -> copy.unsynced.add(change.copy(copies)));
        copy.capacity = capacity;
        copy.ignoresSync = ignoresSync;
        return copy;
    }

    /** The process has ended. What it wrote is still there, and still unsynced. */
    public void releaseFiles() {
        locked.clear();
        openFiles = 0;
    }

    public void cutPower() {
        releaseFiles();
        double kept = random.nextInt(3) / 2.0;
        unsynced.stream().filter(change -> random.nextDouble() < kept).forEach(Change::makeDurable);
        unsynced.clear();
        loseUnsynced(root);
    }

    private void loseUnsynced(SimNode node) {
        if (node instanceof SimFolder folder) {
            folder.names.clear();
            folder.names.putAll(folder.syncedNames);
            folder.names.values().forEach(this::loseUnsynced);
        } else {
            ((SimFile) node).loseUnsynced(random);
        }
    }

    /** Replaces the observer. A sync that it fails loses data as a power cut does, and the next one then succeeds. */
    public void observe(Observer next) {
        observer = next;
    }

    /** Has some syncs report success and do nothing. */
    public void ignoreSyncs(BiPredicate<Operation, Path> which) {
        ignoresSync = which;
    }

    /** Has reads of the file fail, as at a bad sector, until it is next written. */
    public void failReads(Path path) {
        ((SimFile) find(path)).unreadable = true;
    }

    public void setCapacity(long bytes) {
        capacity = bytes;
    }

    public int openFiles() {
        return openFiles;
    }

    /** Every file in or under the path, in order. */
    public List<Path> files(Path path) {
        SimNode node = find(path);
        if (node instanceof SimFolder folder) {
            return folder.names.keySet().stream()
                    .flatMap(name -> files(path.resolve(name)).stream())
                    .toList();
        }
        return node == null ? List.of() : List.of(path);
    }

    public byte[] content(Path path) {
        SimFile file = (SimFile) find(path);
        byte[] content = new byte[file.length()];
        file.read(0, content, 0, content.length);
        return content;
    }

    /** Durably gives a file, in a folder that exists, that content. No observer or capacity applies. */
    public void put(Path path, byte[] content) {
        SimFolder folder = (SimFolder) find(path.getParent());
        SimFile file = (SimFile) folder.names.computeIfAbsent(nameOf(path), name -> new SimFile());
        folder.syncedNames.put(nameOf(path), file);
        file.truncate(0);
        file.write(0, content, 0, content.length);
        file.sync();
    }

    public void edit(Path path, UnaryOperator<byte[]> change) {
        put(path, change.apply(content(path)));
    }

    /** Durably removes a file or folder. */
    public void remove(Path path) {
        try {
            delete(path);
            syncFolder(path.getParent());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public DiskFile read(Path path) throws IOException {
        observer.before(Operation.OPEN, path);
        if (find(path) instanceof SimFile file) {
            return new Handle(path, file, false);
        }
        throw find(path) == null ? new NoSuchFileException(path.toString()) : new IOException(path + " is a folder");
    }

    @Override
    public DiskFile write(Path path) throws IOException {
        observer.before(Operation.OPEN, path);
        if (find(path) == null) {
            create(path, new SimFile());
        }
        if (find(path) instanceof SimFile file) {
            return new Handle(path, file, true);
        }
        throw new IOException(path + " is a folder");
    }

    @Override
    public List<String> list(Path folder) throws IOException {
        return find(folder) == null
                ? List.of()
                : List.copyOf(folderAt(folder).names.keySet());
    }

    @Override
    public long size(Path path) {
        SimNode node = find(path);
        return node instanceof SimFile file ? file.length() : node == null ? -1 : SimFile.SECTOR_BYTES;
    }

    @Override
    public void createFolders(Path folder) throws IOException {
        if (find(folder) == null) {
            createFolders(folder.getParent());
            create(folder, new SimFolder());
        } else if (find(folder) instanceof SimFile) {
            throw new FileAlreadyExistsException(folder.toString());
        }
    }

    @Override
    public void syncFolder(Path path) throws IOException {
        SimFolder folder = folderAt(path);
        if (beginSync(Operation.SYNC_FOLDER, path)) {
            unsynced.stream().filter(change -> change.concerns(folder)).forEach(Change::makeDurable);
            unsynced.removeIf(change -> change.concerns(folder));
        }
    }

    @Override
    public void move(Path from, Path to) throws IOException {
        if (find(from) == null) {
            throw new NoSuchFileException(from.toString());
        }
        observer.before(Operation.MOVE, from);
        apply(new Change(find(from), folderAt(from.getParent()), nameOf(from), folderAt(to.getParent()), nameOf(to)));
    }

    @Override
    public void delete(Path path) throws IOException {
        SimNode node = find(path);
        if (node instanceof SimFolder) {
            for (String name : list(path)) {
                delete(path.resolve(name));
            }
        }
        if (node != null) {
            observer.before(Operation.DELETE, path);
            apply(new Change(node, folderAt(path.getParent()), nameOf(path), null, null));
        }
    }

    @Override
    public long freeBytes(Path folder) {
        return capacity == Long.MAX_VALUE ? 1L << 40 : Math.max(0, capacity - root.allocatedBytes());
    }

    @Override
    public long totalBytes(Path folder) {
        // The store writes a reserve file in proportion to this, which is a waste of time on a disk that never fills.
        return capacity == Long.MAX_VALUE ? 64 * 1024 : capacity;
    }

    @Override
    public Closeable lock(Path file) throws IOException {
        write(file).close();
        if (!locked.add(file)) {
            throw new LockedException(file);
        }
        return () -> locked.remove(file);
    }

    private void create(Path path, SimNode node) throws IOException {
        SimFolder folder = folderAt(path.getParent());
        observer.before(Operation.CREATE, path);
        if (freeBytes(path) == 0) {
            throw new IOException(path + ": No space left on device");
        }
        apply(new Change(node, null, null, folder, nameOf(path)));
    }

    private void apply(Change change) {
        change.apply();
        unsynced.add(change);
    }

    private boolean beginSync(Operation operation, Path path) throws DiskFile.SyncFailedException {
        try {
            observer.before(operation, path);
        } catch (IOException e) {
            throw new DiskFile.SyncFailedException("cannot sync " + path + ": " + e.getMessage(), e);
        }
        return !ignoresSync.test(operation, path);
    }

    private SimNode find(Path path) {
        SimNode node = root;
        for (Path name : path) {
            node = node instanceof SimFolder folder ? folder.names.get(name.toString()) : null;
        }
        return node;
    }

    private SimFolder folderAt(Path path) throws IOException {
        if (find(path) instanceof SimFolder folder) {
            return folder;
        }
        throw find(path) == null
                ? new NoSuchFileException(path.toString())
                : new NotDirectoryException(path.toString());
    }

    private static String nameOf(Path path) {
        return path.getFileName().toString();
    }

    private final class Handle implements DiskFile {
        private final Path path;
        private final SimFile file;
        private final boolean writable;
        private boolean closed;

        Handle(Path path, SimFile file, boolean writable) {
            this.path = path;
            this.file = file;
            this.writable = writable;
            openFiles++;
        }

        @Override
        public int read(long position, byte[] into, int from, int length) throws IOException {
            require(true);
            if (file.unreadable) {
                throw new IOException("Input/output error");
            }
            return file.read(Math.toIntExact(position), into, from, length);
        }

        @Override
        public void write(long position, byte[] bytes, int from, int length) throws IOException {
            require(writable);
            observer.before(Operation.WRITE, path);
            long room = Math.max(0, file.allocatedBytes() + freeBytes(path) - position);
            file.write(Math.toIntExact(position), bytes, from, (int) Math.min(length, room));
            if (length > room) {
                throw new IOException("No space left on device");
            }
        }

        @Override
        public long size() {
            return file.length();
        }

        @Override
        public void truncate(long size) throws IOException {
            require(writable);
            if (size < file.length()) {
                observer.before(Operation.TRUNCATE, path);
                file.truncate((int) size);
            }
        }

        @Override
        public void sync() throws SyncFailedException {
            require(true);
            try {
                if (beginSync(Operation.SYNC, path)) {
                    file.sync();
                }
            } catch (SyncFailedException e) {
                file.loseUnsynced(random);
                throw e;
            }
        }

        @Override
        public void close() {
            openFiles -= closed ? 0 : 1;
            closed = true;
        }

        private void require(boolean allowed) {
            if (closed || !allowed) {
                throw new IllegalStateException(path + (closed ? " is closed" : " is open only for reading"));
            }
        }
    }
}
