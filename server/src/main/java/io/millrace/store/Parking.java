package io.millrace.store;

import io.millrace.io.ByteSink;
import io.millrace.io.Bytes;
import io.millrace.io.Disk;
import io.millrace.io.DiskFile;
import io.millrace.io.Encryption;
import io.millrace.io.Slice;
import io.millrace.journal.Epoch;
import io.millrace.store.record.Records;
import io.millrace.store.segment.SegmentFolder;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.LongSupplier;

/**
 * Keeps the journal records of streams that cannot take a checkpoint, in files of their own. So one bad stream neither
 * pins the journal nor loses what was acknowledged: its records are replayed when it can be opened again.
 */
record Parking(StoreLayout layout, Encryption encryption) {
    private static final int NONCE_BYTES = Long.BYTES;

    void park(Epoch epoch, Set<Long> streams, LongSupplier random) throws IOException {
        Disk disk = layout.disk();
        for (long id : streams) {
            long nonce = random.getAsLong();
            ByteSink out = new ByteSink(256).putLong(nonce);
            epoch.stretches().forEach(stretch -> copyRecords(stretch, id, out));
            if (out.size() == NONCE_BYTES) {
                continue;
            }
            encryption.keystream(id, nonce).apply(0, out.array(), NONCE_BYTES, out.size() - NONCE_BYTES);
            disk.createFolders(layout.parked());
            disk.syncFolder(layout.root());
            Path draft = layout.parked().resolve("draft");
            try (DiskFile file = disk.write(draft)) {
                file.truncate(0);
                file.write(0, out.array(), 0, out.size());
                file.sync();
            }
            String name = String.format(Locale.ROOT, "%016x-%019d", id, epoch.number());
            disk.move(draft, layout.parked().resolve(name));
            disk.syncFolder(layout.parked());
        }
    }

    private static void copyRecords(Epoch.Stretch stretch, long streamId, ByteSink out) {
        byte[] array = stretch.bytes().array();
        int end = stretch.bytes().end();
        for (int at = stretch.bytes().offset(); at < end; ) {
            boolean fits = Records.fits(array, at, end);
            boolean isOurs = fits && Records.salt(array, at) == SegmentFolder.saltOf(streamId);
            if (isOurs) {
                out.put(array, at, Records.length(array, at));
            }
            at += isOurs || (fits && stretch.isIntact()) ? Records.length(array, at) : 1;
        }
    }

    /** The names of the parked files, each stream's in order. */
    List<String> list() throws IOException {
        return layout.disk().list(layout.parked()).stream()
                .filter(name -> name.matches("[0-9a-f]{16}-\\d{19}"))
                .toList();
    }

    Slice read(String name) throws IOException {
        try (DiskFile file = layout.disk().read(layout.parked().resolve(name))) {
            byte[] content = file.readAll();
            if (content.length < NONCE_BYTES) {
                return new Slice();
            }
            int length = content.length - NONCE_BYTES;
            encryption.keystream(streamOf(name), Bytes.getLong(content, 0)).apply(0, content, NONCE_BYTES, length);
            return new Slice().wrap(content, NONCE_BYTES, length);
        }
    }

    void dropAllBut(Set<Long> streams) throws IOException {
        for (String name : list()) {
            if (!streams.contains(streamOf(name))) {
                layout.disk().delete(layout.parked().resolve(name));
                layout.disk().syncFolder(layout.parked());
            }
        }
    }

    static long streamOf(String name) {
        return HexFormat.fromHexDigitsToLong(name, 0, 16);
    }
}
