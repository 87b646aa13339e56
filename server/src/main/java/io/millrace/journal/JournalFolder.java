package io.millrace.journal;

import io.millrace.io.Disk;
import io.millrace.io.DiskFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Which file holds which epoch, and which are free. A file keeps its name when it is reused, because a rename would
 * cost a folder sync in the middle of the write path.
 */
public final class JournalFolder {
    private static final String SUFFIX = ".wal";

    private final Disk disk;
    private final Path path;
    private final TreeMap<Long, Use> uses = new TreeMap<>();
    private final ArrayDeque<Path> free = new ArrayDeque<>();
    private final Map<Long, Shelf> damaged = new TreeMap<>();

    /** Where damaged files go. */
    public interface Shelf {
        void setAside(Path file) throws IOException;
    }

    /** A file, and the first intact frame in it. */
    record Use(Path file, Frame first) {}

    private JournalFolder(Disk disk, Path path) {
        this.disk = disk;
        this.path = path;
    }

    /** Looks into each file. Those of epochs before {@code firstNeededEpoch} are free. */
    public static JournalFolder scan(Disk disk, Path path, long firstNeededEpoch) throws IOException {
        JournalFolder folder = new JournalFolder(disk, path);
        for (String name : disk.list(path)) {
            if (name.endsWith(SUFFIX)) {
                folder.add(path.resolve(name), firstNeededEpoch);
            }
        }
        return folder;
    }

    private void add(Path file, long firstNeededEpoch) throws IOException {
        Frame first = firstFrameOf(file);
        if (first == null || first.epoch() < firstNeededEpoch) {
            free.add(file);
        } else {
            uses.putIfAbsent(first.epoch(), new Use(file, first));
        }
    }

    private @Nullable Frame firstFrameOf(Path file) throws IOException {
        try (DiskFile opened = disk.read(file)) {
            byte[] head = new byte[Frame.HEADER_BYTES];
            opened.read(0, head, 0, head.length);
            Frame frame = Frame.at(head, head.length, 0);
            byte[] content = frame == null ? opened.readAll() : head;
            for (int position = 1; frame == null && position < content.length; position++) {
                frame = Frame.at(content, content.length, position);
            }
            return frame;
        }
    }

    Disk disk() {
        return disk;
    }

    @Nullable
    Use use(long epoch) {
        return uses.get(epoch);
    }

    /** The oldest epoch from which every later one has a file; 1 if there are none. */
    public long firstOfNewestRun() {
        long epoch = Math.max(1, lastEpoch());
        while (uses.containsKey(epoch - 1)) {
            epoch--;
        }
        return epoch;
    }

    /** A damaged epoch's file is not to be reused. */
    public void setAsideWhenReleased(long epoch, Shelf shelf) {
        damaged.put(epoch, shelf);
    }

    /** The newest epoch that has a file, or 0. */
    public long lastEpoch() {
        return uses.isEmpty() ? 0 : uses.lastKey();
    }

    /** A file for the next epoch, which stays free until it is {@link #claim}ed. */
    Path vacantFile(boolean mustBeNew) throws IOException {
        if (free.isEmpty() || mustBeNew) {
            if (uses.isEmpty()) {
                disk.createFolders(path);
                disk.syncFolder(Objects.requireNonNull(path.getParent()));
            }
            int number = 1;
            while (disk.size(path.resolve(number + SUFFIX)) >= 0) {
                number++;
            }
            Path file = path.resolve(number + SUFFIX);
            disk.write(file).close();
            free.addFirst(file);
            disk.syncFolder(path);
        }
        return free.getFirst();
    }

    void claim(Path file, long epoch, long nonce, int previousEnd) {
        free.remove(file);
        uses.put(epoch, new Use(file, new Frame(Frame.Kind.BEGIN, 0, 0, previousEnd, 0, epoch, nonce)));
    }

    /** Frees the files of earlier epochs, and deletes all free files but {@code spares}. */
    void release(long firstNeededEpoch, int spares) throws IOException {
        // One at a time, so that trying again after a failure frees no file twice.
        while (!uses.isEmpty() && uses.firstKey() < firstNeededEpoch) {
            Map.Entry<Long, Use> use = uses.firstEntry();
            Shelf shelf = damaged.get(use.getKey());
            if (shelf != null) {
                shelf.setAside(use.getValue().file());
            } else {
                free.add(use.getValue().file());
            }
            damaged.remove(use.getKey());
            uses.remove(use.getKey());
        }
        if (free.size() > spares) {
            while (free.size() > spares) {
                disk.delete(free.getLast());
                free.removeLast();
            }
            disk.syncFolder(path);
        }
    }
}
