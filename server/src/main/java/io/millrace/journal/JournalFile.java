package io.millrace.journal;

import io.millrace.io.Bytes;
import io.millrace.io.DiskFile;
import io.millrace.io.Encryption;
import java.io.Closeable;
import java.io.IOException;

/** The file that the current epoch is being written to. */
final class JournalFile implements Closeable {
    /** Syncing an overwrite is far cheaper than syncing a longer file, so small writes find zeros laid ahead. */
    private static final int SMALL_WRITE_BYTES = 64 * 1024;

    private static final int MAX_ZEROS_AHEAD = 1024 * 1024;

    /** The second frame is empty, and is rewritten to vouch for the rest, so that wiping out the end shows as damage. */
    private static final int MARK_AT = Frame.HEADER_BYTES;
    /** A busy journal is never quiet enough to vouch, and a mark with every sync would cost a second block each time. */
    private static final int BYTES_BETWEEN_MARKS = 256 * 1024;

    private final DiskFile file;
    private final long epoch;
    private final long nonce;
    private final Encryption.Keystream keystream;
    private final int maxZerosAhead;
    private int end;
    private int size;
    private int syncedEnd;
    private int syncedSize;
    private int markedEnd;

    private JournalFile(DiskFile file, long epoch, long nonce, Journal.Settings settings) throws IOException {
        this.file = file;
        this.epoch = epoch;
        this.nonce = nonce;
        this.keystream = settings.encryption().keystream(epoch, nonce);
        this.maxZerosAhead = Math.min(MAX_ZEROS_AHEAD, settings.fileBytes() / 2);
        this.size = Math.toIntExact(file.size());
    }

    /** Durably claims the file, whatever it held, for a new epoch. */
    static JournalFile begin(DiskFile file, long epoch, long nonce, int previousEnd, Journal.Settings settings)
            throws IOException {
        JournalFile begun = new JournalFile(file, epoch, nonce, settings);
        if (begun.size <= 2 * Frame.HEADER_BYTES) {
            begun.layZerosAhead();
        }
        // The first frame has to state a durable length, or a file cut off right behind it would pass for torn.
        file.sync();
        begun.syncedSize = begun.size;
        begun.writeEmptyFrame(Frame.Kind.BEGIN, previousEnd);
        begun.writeEmptyFrame(Frame.Kind.DATA, 0);
        begun.sync();
        return begun;
    }

    long epoch() {
        return epoch;
    }

    int end() {
        return end;
    }

    /** Writes a frame whose body follows room for the header. After a failure the array is as it was. */
    void append(byte[] frame, int length) throws IOException {
        if (syncedEnd - markedEnd >= BYTES_BETWEEN_MARKS) {
            mark();
        }
        int bodyAt = end + Frame.HEADER_BYTES;
        int bodyLength = length - Frame.HEADER_BYTES;
        keystream.apply(bodyAt, frame, Frame.HEADER_BYTES, bodyLength);
        try {
            write(Frame.Kind.DATA, frame, length, syncedEnd);
        } catch (IOException e) {
            keystream.apply(bodyAt, frame, Frame.HEADER_BYTES, bodyLength);
            throw e;
        }
    }

    /** Records that all before was synced, so that damage to the last frames cannot pass for a torn write. */
    void vouch() throws IOException {
        mark();
        writeEmptyFrame(Frame.Kind.DATA, syncedEnd);
    }

    /** The cheap half of {@link #vouch}: it touches only the block that the next frame will. */
    void vouchAtEnd() throws IOException {
        if (isSynced()) {
            writeEmptyFrame(Frame.Kind.DATA, syncedEnd);
        }
    }

    void markSucceeded() throws IOException {
        writeEmptyFrame(Frame.Kind.END, syncedEnd);
    }

    boolean isSynced() {
        return syncedEnd == end;
    }

    void sync() throws DiskFile.SyncFailedException {
        file.sync();
        syncedEnd = end;
        syncedSize = size;
    }

    private void mark() throws IOException {
        byte[] header = new byte[Frame.HEADER_BYTES];
        new Frame(Frame.Kind.DATA, 0, Bytes.crc32c(header, 0, 0), syncedEnd, syncedSize, epoch, nonce)
                .writeTo(header, MARK_AT);
        file.write(MARK_AT, header, 0, header.length);
        markedEnd = syncedEnd;
    }

    private void writeEmptyFrame(Frame.Kind kind, int vouchedEnd) throws IOException {
        write(kind, new byte[Frame.HEADER_BYTES], Frame.HEADER_BYTES, vouchedEnd);
    }

    private void write(Frame.Kind kind, byte[] frame, int length, int vouchedEnd) throws IOException {
        int bodyLength = length - Frame.HEADER_BYTES;
        int checksum = Bytes.crc32c(frame, Frame.HEADER_BYTES, bodyLength);
        new Frame(kind, bodyLength, checksum, vouchedEnd, syncedSize, epoch, nonce).writeTo(frame, end);
        file.write(end, frame, 0, length);
        end += length;
        if (end > size) {
            size = end;
            if (length < SMALL_WRITE_BYTES) {
                layZerosAhead();
            }
        }
    }

    private void layZerosAhead() throws IOException {
        byte[] zeros = new byte[Math.min(Math.max(size, SMALL_WRITE_BYTES), maxZerosAhead)];
        try {
            file.write(size, zeros, 0, zeros.length);
            size += zeros.length;
        } catch (IOException noRoom) {
            // The frame itself is written; the zeros only make later syncs quicker.
            size = Math.toIntExact(file.size());
        }
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
