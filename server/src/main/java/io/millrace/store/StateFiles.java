package io.millrace.store;

import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import io.millrace.io.Bytes;
import io.millrace.io.Disk;
import io.millrace.io.DiskFile;
import io.millrace.io.Slice;
import io.millrace.store.record.Records;
import io.millrace.store.segment.SegmentFolder;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The two copies of a stream's checkpoints. Each is one whole checkpoint followed by increments, and every checkpoint
 * ends with a mark that carries its generation. The second copy is touched only once the first is durable.
 */
final class StateFiles {
    static final List<String> COPIES = List.of("state-a", "state-b");

    private static final String DRAFT = "state-draft";
    private static final int END_MARK = 0;
    private static final int NONCE_AT = Records.HEADER_BYTES;
    private static final int TYPE_AT = NONCE_AT + Long.BYTES;
    private static final int BODY_AT = TYPE_AT + 1;
    private static final int WRITE_BYTES = 256 * 1024;

    private final Disk disk;
    private final SegmentFolder folder;
    private final LongSupplier random;

    /** How much of a file is whole checkpoints. Generation 0 means none. */
    record Copy(Path file, long generation, long length, long fileSize) {
        boolean isCleanTwinOf(Copy other) {
            return generation == other.generation && length == other.length && length == fileSize;
        }
    }

    interface SectionReader {
        void read(int type, ByteSource section);
    }

    StateFiles(Disk disk, SegmentFolder folder, LongSupplier random) {
        this.disk = disk;
        this.folder = folder;
        this.random = random;
    }

    /** Writes a checkpoint after the {@code length} bytes that the files hold, and returns their new length. */
    long write(CheckpointWriter checkpoint, long generation, long length) throws IOException {
        checkpoint.section(END_MARK).putVarint(generation);
        long end = 0;
        for (String copy : COPIES) {
            Path file = folder.path().resolve(checkpoint.isWhole() ? DRAFT : copy);
            if (!checkpoint.isWhole() && disk.size(file) != length) {
                throw new IOException(file + " has been changed or removed");
            }
            end = writeCopy(file, checkpoint.isWhole() ? 0 : length, checkpoint.sections());
            if (checkpoint.isWhole()) {
                disk.move(file, folder.path().resolve(copy));
            }
        }
        if (checkpoint.isWhole()) {
            disk.syncFolder(folder.path());
        }
        return end;
    }

    private long writeCopy(Path path, long from, List<CheckpointWriter.Section> sections) throws IOException {
        try (DiskFile file = disk.write(path)) {
            file.truncate(from);
            long position = from;
            ByteSink out = new ByteSink(4096);
            for (CheckpointWriter.Section section : sections) {
                encode(section, out);
                if (out.size() >= WRITE_BYTES || section.type() == END_MARK) {
                    file.write(position, out.array(), 0, out.size());
                    position += out.size();
                    out.clear();
                }
            }
            file.sync();
            return position;
        }
    }

    private void encode(CheckpointWriter.Section section, ByteSink out) {
        int at = Records.open(out);
        long nonce = random.getAsLong();
        out.putLong(nonce).putByte(section.type());
        out.put(section.head().array(), 0, section.head().size());
        if (section.tail() != null) {
            out.put(section.tail());
        }
        folder.keystream(nonce).apply(0, out.array(), at + BODY_AT, out.size() - at - BODY_AT);
        Records.seal(out, at, Records.SECTION, folder.salt());
    }

    /** Checks both copies, the better one first. One that cannot be read at all counts as empty. */
    List<Copy> inspect() {
        Copy a = inspect(folder.path().resolve(COPIES.get(0)));
        Copy b = inspect(folder.path().resolve(COPIES.get(1)));
        return b.generation > a.generation ? List.of(b, a) : List.of(a, b);
    }

    /** As {@link #inspect}, at a start. A killed process may have left the newest checkpoint unsynced. */
    List<Copy> inspectAndSync(long durableGeneration) throws IOException {
        List<Copy> copies = inspect();
        if (copies.get(0).generation > durableGeneration) {
            try (DiskFile file = disk.read(copies.get(0).file)) {
                file.sync();
            }
            disk.syncFolder(folder.path());
        }
        return copies;
    }

    private Copy inspect(Path path) {
        try (DiskFile file = disk.read(path)) {
            return scan(path, file, file.size(), null);
        } catch (IOException e) {
            return new Copy(path, 0, 0, -1);
        }
    }

    void read(Copy copy, SectionReader reader) throws IOException {
        try (DiskFile file = disk.read(copy.file)) {
            if (scan(copy.file, file, copy.length, reader).length != copy.length) {
                throw new IOException(copy.file + " changed while it was read");
            }
        }
    }

    private Copy scan(Path path, DiskFile file, long size, @Nullable SectionReader reader) throws IOException {
        Copy whole = new Copy(path, 0, 0, size);
        ReadAhead window = new ReadAhead(file, size);
        for (long position = 0; size - position >= BODY_AT; ) {
            Slice head = window.read(position, Records.HEADER_BYTES);
            int length = head.length() < Records.HEADER_BYTES ? 0 : Records.length(head.array(), head.offset());
            if (length < BODY_AT
                    || length > size - position
                    || Records.kind(head.array(), head.offset()) != Records.SECTION) {
                break;
            }
            Slice record = window.read(position, length);
            byte[] array = record.array();
            int at = record.offset();
            if (!Records.isIntact(array, at, record.end(), Records.SECTION, folder.salt())) {
                break;
            }
            position += length;
            int type = array[at + TYPE_AT] & 0xff;
            if (type != END_MARK && reader == null) {
                continue;
            }
            folder.keystream(Bytes.getLong(array, at + NONCE_AT)).apply(0, array, at + BODY_AT, length - BODY_AT);
            ByteSource body = new ByteSource(array, at + BODY_AT, length - BODY_AT);
            if (type == END_MARK) {
                whole = new Copy(path, body.getVarint(), position, size);
            } else if (reader != null) {
                reader.read(type, body);
            }
        }
        return whole;
    }
}
