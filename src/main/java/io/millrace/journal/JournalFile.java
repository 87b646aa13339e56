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

    private final DiskFile file;
    private final long epoch;
    private final long nonce;
    private final Encryption.Keystream keystream;
    private int end;
    private int size;
    private int syncedEnd;
    private int syncedSize;

    private JournalFile(DiskFile file, long epoch, long nonce, Encryption encryption) throws IOException {
        this.file = file;
        this.epoch = epoch;
        this.nonce = nonce;
        this.keystream = encryption.keystream(epoch, nonce);
        this.size = Math.toIntExact(file.size());
    }

    /** Durably claims the file, whatever it held, for a new epoch. */
    static JournalFile begin(DiskFile file, long epoch, long nonce, int previousEnd, Encryption encryption)
            throws IOException {
        JournalFile begun = new JournalFile(file, epoch, nonce, encryption);
        begun.writeEmptyFrame(Frame.Kind.BEGIN, previousEnd);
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
        writeEmptyFrame(Frame.Kind.DATA, syncedEnd);
    }

    void markSucceeded() throws IOException {
        writeEmptyFrame(Frame.Kind.END, syncedEnd);
    }

    void sync() throws DiskFile.SyncFailedException {
        if (syncedEnd != end) {
            file.sync();
            syncedEnd = end;
            syncedSize = size;
        }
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
        byte[] zeros = new byte[Math.min(Math.max(size, SMALL_WRITE_BYTES), MAX_ZEROS_AHEAD)];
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
