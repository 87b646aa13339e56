package io.millrace.store;

import io.millrace.io.Disk;
import io.millrace.jetstream.model.StreamName;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Where things are in the store folder. No text of a user's reaches a path without passing through here. */
record StoreLayout(Disk disk, Path root) {
    private static final Logger LOG = LoggerFactory.getLogger(StoreLayout.class);
    private static final Pattern STREAM_FOLDER = Pattern.compile("([\\w.-]+@)?[\\w-]*-[0-9a-f]{16}");
    private static final Pattern UNSAFE = Pattern.compile("[^\\w-]");
    private static final int ID_DIGITS = 16;
    private static final int MAX_NAME_LENGTH = 64;
    private static final String DELETED = ".deleted";

    Path lock() {
        return root.resolve("lock");
    }

    Path journal() {
        return root.resolve("journal");
    }

    Path streams() {
        return root.resolve("streams");
    }

    /** Journal records kept for streams that could not take a checkpoint. */
    Path parked() {
        return root.resolve("parked");
    }

    /** Marks of the bucket's folders that are to be emptied. */
    Path sweeps() {
        return root.resolve("sweeps");
    }

    /** Space held back for when something else fills the disk. */
    Path reserve() {
        return root.resolve("reserve");
    }

    /**
     * The id keeps apart names that a file system would confuse. The name is for people, and for a stream of which
     * nothing else is left: so an account's label that is not exact ends with a dot, and is no other account's name.
     */
    Path streamFolder(String storedName, long id) {
        StreamName stream = StreamName.parse(storedName);
        String account = safe(stream.account());
        String prefix = stream.isGlobal() ? "" : account + (account.equals(stream.account()) ? "@" : ".@");
        return streams()
                .resolve(prefix + safe(stream.name()) + "-" + HexFormat.of().toHexDigits(id));
    }

    private static String safe(String name) {
        String label = UNSAFE.matcher(name).replaceAll("_");
        return label.substring(0, Math.min(label.length(), MAX_NAME_LENGTH));
    }

    List<String> streamFolders() throws IOException {
        return disk.list(streams()).stream()
                .filter(STREAM_FOLDER.asMatchPredicate())
                .toList();
    }

    static long idOf(String streamFolder) {
        return HexFormat.fromHexDigitsToLong(streamFolder.substring(streamFolder.length() - ID_DIGITS));
    }

    static String labelOf(String streamFolder) {
        return streamFolder.substring(0, streamFolder.length() - ID_DIGITS - 1).replace('@', StreamName.SEPARATOR);
    }

    /** Removes a stream's folder in one step, as far as a crash can tell. */
    void remove(Path streamFolder) throws IOException {
        if (disk.size(streamFolder) >= 0) {
            Path doomed = streamFolder.resolveSibling(streamFolder.getFileName() + DELETED);
            disk.delete(doomed);
            disk.move(streamFolder, doomed);
            disk.syncFolder(streams());
            disk.delete(doomed);
        }
    }

    /** A killed process may have made or removed names without syncing them, and this one is about to rely on them. */
    void syncNames() throws IOException {
        for (Path folder : List.of(root, journal(), streams(), parked())) {
            if (disk.size(folder) >= 0) {
                disk.syncFolder(folder);
            }
        }
    }

    /** Creates a folder, and any missing above it, durably. */
    void create(Path folder) throws IOException {
        Path parent = folder.getParent();
        if (parent != null && disk.size(folder) < 0) {
            create(parent);
            disk.createFolders(folder);
            disk.syncFolder(parent);
        }
    }

    /** For a new store, whose folders may have been made a moment ago by a start that was killed, or by hand. */
    void syncFoldersAbove() {
        for (Path folder = root.getParent(); folder != null; folder = folder.getParent()) {
            try {
                disk.syncFolder(folder);
            } catch (IOException e) {
                LOG.debug("Cannot sync {}, which the store did not create: {}", folder, Blocking.describe(e));
            }
        }
    }

    void finishRemovals() throws IOException {
        for (String name : disk.list(streams())) {
            if (name.endsWith(DELETED)) {
                disk.delete(streams().resolve(name));
            }
        }
    }

    /** Moves a damaged file to where nothing deletes it. */
    void setAside(Path file) throws IOException {
        if (disk.size(file) > 0) {
            Path shelf = root.resolve("damaged").resolve(root.relativize(file));
            Path target = shelf;
            for (int number = 2; disk.size(target) >= 0; number++) {
                target = shelf.resolveSibling(shelf.getFileName() + "." + number);
            }
            Path folder = Objects.requireNonNull(target.getParent());
            create(folder);
            disk.move(file, target);
            disk.syncFolder(folder);
            LOG.warn("Set {} aside as {}", file, target);
        }
    }

    /** Whether the folder is nats-server's store, or its {@code jetstream} folder. */
    boolean holdsNatsServerData() throws IOException {
        for (Path accounts : List.of(root.resolve("jetstream"), root)) {
            for (String account : namesIn(accounts)) {
                Path streams = accounts.resolve(account).resolve("streams");
                for (String stream : namesIn(streams)) {
                    List<String> names = namesIn(streams.resolve(stream));
                    if (names.contains("meta.inf") || names.contains("msgs")) {
                        return true;
                    }
                }
            }
        }
        return false;
    }

    private List<String> namesIn(Path maybeFolder) throws IOException {
        try {
            return disk.list(maybeFolder);
        } catch (NotDirectoryException | AccessDeniedException e) {
            return List.of();
        }
    }
}
