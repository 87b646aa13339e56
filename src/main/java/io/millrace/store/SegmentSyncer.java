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
    synchronized boolean sync(List<Segment> segments, boolean mayLackFolder, boolean withNames) throws IOException {
        if (failure != null) {
            throw failure;
        }
        try {
            return syncFiles(layout.disk(), segments, mayLackFolder, withNames);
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
            try (DiskFile file = disk.read(folder.file(segment, false))) {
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
