package io.millrace.store;

import io.millrace.io.Disk;
import io.millrace.io.DiskFile;
import io.millrace.store.segment.Segment;
import io.millrace.store.segment.SegmentFolder;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Syncs one stream's data files, on any worker. Calls take turns, because the system tells only one of them of a lost
 * write, and none may succeed after that.
 */
final class SegmentSyncer {
    private final StoreLayout layout;
    private final SegmentFolder folder;
    private DiskFile.@Nullable SyncFailedException failure;

    SegmentSyncer(StoreLayout layout, SegmentFolder folder) {
        this.layout = layout;
        this.folder = folder;
    }

    /** Syncs the files and, as asked, the names that lead to them. Returns whether every file was there. */
    boolean sync(List<Segment> segments, boolean mayLackFolder, boolean withNames) throws IOException {
        return inTurn(() -> syncFiles(layout.disk(), segments, mayLackFolder, withNames));
    }

    /** Overwrites part of a data file, and syncs all of it. */
    void writeZeros(Segment segment, int position, int length) throws IOException {
        var unused = inTurn(() -> {
            try (DiskFile file = layout.disk().write(folder.file(segment, false))) {
                file.write(position, new byte[length], 0, length);
                file.sync();
            }
            return true;
        });
    }

    private synchronized boolean inTurn(Blocking.Call<Boolean> syncing) throws IOException {
        if (failure != null) {
            throw failure;
        }
        try {
            return syncing.run();
        } catch (DiskFile.SyncFailedException e) {
            failure = e;
            throw e;
        }
    }

    private boolean syncFiles(Disk disk, List<Segment> segments, boolean mayLackFolder, boolean withNames)
            throws IOException {
        if (mayLackFolder) {
            disk.createFolders(folder.path());
            disk.syncFolder(layout.streams());
        }
        boolean complete = true;
        for (Segment segment : segments) {
            try (DiskFile file = disk.read(folder.file(segment, segment.isBare()))) {
                file.sync();
            } catch (NoSuchFileException e) {
                complete = false;
            }
        }
        if (withNames) {
            disk.syncFolder(folder.path());
        }
        return complete;
    }
}
