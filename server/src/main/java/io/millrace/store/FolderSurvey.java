package io.millrace.store;

import static java.nio.file.attribute.PosixFilePermission.GROUP_WRITE;
import static java.nio.file.attribute.PosixFilePermission.OTHERS_EXECUTE;
import static java.nio.file.attribute.PosixFilePermission.OTHERS_WRITE;
import static java.nio.file.attribute.PosixFilePermission.OWNER_EXECUTE;
import static java.nio.file.attribute.PosixFilePermission.OWNER_READ;
import static java.nio.file.attribute.PosixFilePermission.OWNER_WRITE;

import io.millrace.io.LocalDisk;
import io.millrace.jetstream.model.StoreFolder;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileStore;
import java.nio.file.FileSystemLoopException;
import java.nio.file.FileVisitOption;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/** Looks at a store's files from the outside: where they are, and who may use them. It opens none, and blocks. */
public final class FolderSurvey {
    private static final List<String> TEMPORARY = List.of("/tmp", "/var/tmp", "/dev/shm", "/var/folders");
    private static final List<String> TOP_FILES =
            List.of("lock", "manifest-a", "manifest-b", "key-a", "key-b", "deletions");
    private static final int STREAM_FILE_DEPTH = 2;

    /** One file or folder. {@code isUsable} says whether this process may read and write it. */
    public record Entry(
            Path path,
            boolean isFolder,
            String owner,
            Set<PosixFilePermission> mode,
            boolean isUsable,
            long size,
            FileTime modified) {
        private boolean servesItsOwner() {
            return mode.contains(OWNER_READ)
                    && mode.contains(OWNER_WRITE)
                    && (!isFolder || mode.contains(OWNER_EXECUTE));
        }
    }

    private FolderSurvey() {}

    public static StoreFolder of(Path folder) throws IOException {
        Path root = folder.toRealPath();
        return of(root, entries(root));
    }

    /** Given a path without links, and its {@link #entries}. */
    public static StoreFolder of(Path root, List<Entry> entries) throws IOException {
        StoreLayout layout = new StoreLayout(new LocalDisk(), root);
        FileStore volume = Files.getFileStore(root);
        Predicate<Entry> isRoot = entry -> entry.path.equals(root);
        String owner = entries.stream()
                .filter(entry -> entry.path.equals(layout.streams()))
                .findFirst()
                .or(() -> entries.stream().findFirst())
                .map(Entry::owner)
                .orElse("");
        // A volume is often mounted for a group or for all, and belongs to root.
        Predicate<Entry> isSharedRoot =
                isRoot.and(entry -> entry.mode.contains(GROUP_WRITE) || entry.mode.contains(OTHERS_WRITE));
        Predicate<Entry> letsOthersIn = entry -> entry.mode.contains(OTHERS_EXECUTE);
        boolean isOpen = entries.stream().anyMatch(isRoot.and(letsOthersIn));
        Set<Path> withMessages = Set.of(layout.streams(), layout.journal(), layout.parked());
        boolean isInsideOpen =
                isOpen && entries.stream().anyMatch(letsOthersIn.and(entry -> withMessages.contains(entry.path)));
        return new StoreFolder(
                root.toString(),
                temporaryRootOf(root),
                volume.type(),
                volume.isReadOnly(),
                volume.getUsableSpace(),
                volume.getTotalSpace(),
                SpaceGuard.marginOf(volume.getTotalSpace()),
                owner,
                paths(entries, isSharedRoot.negate().and(entry -> !entry.owner.equals(owner))),
                paths(entries, entry -> !entry.servesItsOwner()),
                paths(entries, entry -> !entry.isUsable),
                paths(entries, letsOthersIn.and(entry -> isOpen && withMessages.contains(entry.path))),
                paths(
                        entries,
                        entry ->
                                entry.mode.contains(OTHERS_WRITE) && (isInsideOpen || (isOpen && isRoot.test(entry)))));
    }

    private static StoreFolder.Paths paths(List<Entry> entries, Predicate<Entry> wanted) {
        return StoreFolder.Paths.of(entries.stream()
                .filter(wanted)
                .map(entry -> entry.path.toString())
                .toList());
    }

    private static String temporaryRootOf(Path root) throws IOException {
        List<String> names = new ArrayList<>(TEMPORARY);
        names.add(System.getProperty("java.io.tmpdir"));
        for (String name : names) {
            Path temporary = Path.of(name);
            if (Files.isDirectory(temporary) && root.startsWith(temporary.toRealPath())) {
                return name;
            }
        }
        return "";
    }

    /** The folder, and then what a server uses in it. Where files have no POSIX attributes, nothing. */
    public static List<Entry> entries(Path root) throws IOException {
        List<Entry> entries = new ArrayList<>();
        if (!root.getFileSystem().supportedFileAttributeViews().contains("posix")) {
            return entries;
        }
        StoreLayout layout = new StoreLayout(new LocalDisk(), root);
        add(root, entries);
        for (String name : TOP_FILES) {
            add(root.resolve(name), entries);
        }
        for (Path folder : List.of(layout.streams(), layout.journal(), layout.parked())) {
            Files.walkFileTree(folder, Set.of(FileVisitOption.FOLLOW_LINKS), STREAM_FILE_DEPTH, new Lister(entries));
        }
        return entries;
    }

    private static void add(Path path, List<Entry> entries) throws IOException {
        try {
            boolean isUsable = Files.isReadable(path) && Files.isWritable(path);
            PosixFileAttributes facts = Files.readAttributes(path, PosixFileAttributes.class);
            // A running server may have made it between the two looks.
            isUsable = isUsable || (Files.isReadable(path) && Files.isWritable(path)) || Files.notExists(path);
            entries.add(new Entry(
                    path,
                    facts.isDirectory(),
                    facts.owner().getName(),
                    facts.permissions(),
                    isUsable,
                    facts.size(),
                    facts.lastModifiedTime()));
        } catch (NoSuchFileException | AccessDeniedException absentOrHidden) {
            // The folder that hides it is listed as not usable.
        }
    }

    private static final class Lister extends SimpleFileVisitor<Path> {
        private final List<Entry> entries;

        Lister(List<Entry> entries) {
            this.entries = entries;
        }

        @Override
        public FileVisitResult preVisitDirectory(Path folder, BasicFileAttributes attributes) throws IOException {
            return visitFile(folder, attributes);
        }

        @Override
        public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) throws IOException {
            add(file, entries);
            return FileVisitResult.CONTINUE;
        }

        @Override
        public FileVisitResult visitFileFailed(Path file, IOException failure) throws IOException {
            if (!(failure instanceof FileSystemLoopException)) {
                add(file, entries);
            }
            return FileVisitResult.CONTINUE;
        }
    }
}
