package io.millrace.store;

import io.millrace.io.ByteSink;
import io.millrace.io.Disk;
import io.millrace.io.DiskFile;
import io.millrace.store.record.RecordView;
import io.millrace.store.record.Records;
import io.millrace.store.segment.Segment;
import io.millrace.store.segment.SegmentFolder;
import io.millrace.store.segment.SegmentScan;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Segment bytes that were written after a stream's last checkpoint. They are normally thrown away, since the journal
 * has them too. They are the only copy of messages that bypassed it, and the second where it is damaged.
 */
final class Leftovers {
    private final Disk disk;
    private final SegmentFolder folder;
    private final ByteSink placed = new ByteSink(0);
    /** Each file, in order of first sequence, with how much of it the checkpoint names. */
    private final Map<Path, Integer> files = new TreeMap<>();

    Leftovers(Disk disk, SegmentFolder folder) {
        this.disk = disk;
        this.folder = folder;
    }

    void add(Path file, int checkpointedLength) {
        files.put(file, checkpointedLength);
    }

    boolean isEmpty() {
        return files.isEmpty();
    }

    /** Visits, in ascending order, the intact messages strictly between two sequences. */
    void forEachBetween(long after, long before, Consumer<RecordView> visitor) {
        long[] last = {after};
        for (Path path : files.keySet()) {
            String name = path.getFileName().toString();
            if (!name.endsWith(Segment.DATA_SUFFIX) || Segment.firstSequenceOf(name) >= before) {
                continue;
            }
            byte[] content = read(path);
            folder.keystream(Segment.idOf(name)).apply(0, content, 0, content.length);
            SegmentScan.forEach(content, content.length, folder.salt(), (record, storedAt, storedLength) -> {
                if (record.sequence() > last[0] && record.sequence() < before) {
                    last[0] = record.sequence();
                    visitor.accept(record);
                }
            });
        }
    }

    Path fileOf(Placement placement) {
        return folder.path()
                .resolve(Segment.nameOf(placement.segmentFirstSequence(), placement.segmentId()) + Segment.DATA_SUFFIX);
    }

    /** The message that was placed there, unless it is damaged or gone. It is good until the next call. */
    @Nullable
    RecordView read(Placement placement) {
        int length = placement.length();
        byte[] bytes = placed.reserve(length);
        try (DiskFile file = disk.read(fileOf(placement))) {
            if (file.read(placement.position(), bytes, 0, length) < length) {
                return null;
            }
        } catch (NoSuchFileException e) {
            return null;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        folder.keystream(placement.segmentId()).apply(placement.position(), bytes, 0, length);
        return Records.isIntact(bytes, 0, length, Records.MESSAGE, folder.salt())
                        && RecordView.sequenceAt(bytes, 0) == placement.sequence()
                ? new RecordView().wrap(bytes, 0)
                : null;
    }

    private byte[] read(Path path) {
        try (DiskFile file = disk.read(path)) {
            return file.readAll();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** With {@code setAside}, whole data files are kept: in a stream with losses, someone may have put them there. */
    void remove(StoreLayout layout, boolean setAside) throws IOException {
        for (Map.Entry<Path, Integer> leftover : files.entrySet()) {
            Path path = leftover.getKey();
            if (leftover.getValue() == 0) {
                if (setAside && path.toString().endsWith(Segment.DATA_SUFFIX)) {
                    layout.setAside(path);
                }
                disk.delete(path);
            } else if (disk.size(path) >= 0) {
                try (DiskFile file = disk.write(path)) {
                    file.truncate(leftover.getValue());
                    file.sync();
                }
            }
        }
        // Their sequences are given out anew, so they must never come back as second copies of other messages.
        if (disk.size(folder.path()) >= 0) {
            disk.syncFolder(folder.path());
        }
    }
}
