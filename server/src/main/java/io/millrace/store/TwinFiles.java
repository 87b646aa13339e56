package io.millrace.store;

import io.millrace.io.ByteSink;
import io.millrace.io.Disk;
import io.millrace.io.DiskFile;
import io.millrace.io.Slice;
import io.millrace.store.record.Records;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * One small record kept in two files. They are overwritten in place, which needs no free space, and one after the
 * other, so that a crash can tear only one.
 */
record TwinFiles(Disk disk, Path folder, String name) {
    List<Path> copies() {
        return List.of(folder.resolve(name + "-a"), folder.resolve(name + "-b"));
    }

    boolean exists() throws IOException {
        return disk.size(copies().get(0)) >= 0 || disk.size(copies().get(1)) >= 0;
    }

    /** Makes durable what a killed process may have left unsynced, so that what is read next can be relied on. */
    void sync() throws IOException {
        for (Path copy : copies()) {
            if (disk.size(copy) >= 0) {
                try (DiskFile file = disk.read(copy)) {
                    file.sync();
                }
            }
        }
    }

    /** The bodies of the intact copies. The first is the one that counts; the other is the same or newer. */
    List<Slice> read() throws IOException {
        List<Slice> bodies = new ArrayList<>();
        for (Path copy : copies()) {
            Slice body = bodyOf(copy);
            if (!body.isEmpty()) {
                bodies.add(body);
            }
        }
        return bodies;
    }

    private Slice bodyOf(Path copy) throws IOException {
        try (DiskFile file = disk.read(copy)) {
            byte[] content = contentOf(file);
            return Records.isIntact(content, 0, content.length, Records.MANIFEST, 0)
                    ? new Slice().wrap(content, Records.HEADER_BYTES, Records.length(content, 0) - Records.HEADER_BYTES)
                    : new Slice();
        } catch (NoSuchFileException e) {
            return new Slice();
        }
    }

    private static byte[] contentOf(DiskFile file) {
        try {
            return file.readAll();
        } catch (IOException badSector) {
            return new byte[0];
        }
    }

    void write(ByteSink body) throws IOException {
        ByteSink record = new ByteSink(body.size() + Records.HEADER_BYTES);
        int at = Records.open(record);
        Records.seal(record.put(body.array(), 0, body.size()), at, Records.MANIFEST, 0);
        List<Path> copies = copies();
        // The copy that counts goes last, so that tearing it never falls back on an older one.
        boolean secondFirst = !bodyOf(copies.get(0)).isEmpty();
        for (Path copy : secondFirst ? List.of(copies.get(1), copies.get(0)) : copies) {
            boolean isNew = disk.size(copy) < 0;
            try (DiskFile file = disk.write(copy)) {
                file.write(0, record.array(), 0, record.size());
                file.truncate(record.size());
                file.sync();
            }
            if (isNew) {
                disk.syncFolder(folder);
            }
        }
    }
}
