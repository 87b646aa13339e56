package io.millrace.jetstream.backup;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.millrace.io.ByteSink;
import io.millrace.io.Bytes;
import io.millrace.io.Slice;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.util.Objects;
import org.apache.commons.io.input.BoundedInputStream;

/** Steps through the records of one of nats-server's message blocks, plain or compressed. */
final class BlockReader implements Closeable {
    private static final int SEQUENCE_AT = 0;
    private static final int TIME_AT = 8;
    private static final int SUBJECT_LENGTH_AT = 16;
    private static final int SUBJECT_AT = 18;
    private static final int OVERHEAD_BYTES = Integer.BYTES + SUBJECT_AT + KeyedHash.BYTES;
    private static final long ERASED = 1L << 63;
    private static final long TOMBSTONE = 1L << 62;
    /** Then come a size as a varint, an S2 stream, and the last record's checksum, uncompressed. */
    private static final String COMPRESSED = "cmp\1";

    private static final long MAX_COMPRESSED_BLOCK_BYTES = 256 << 20;
    private static final int BUFFER_BYTES = 64 * 1024;

    final Slice subject = new Slice();
    final Slice headers = new Slice();
    final Slice payload = new Slice();

    private final InputStream file;
    private final KeyedHash hash;
    private InputStream records;
    /** No record ends beyond this. */
    private long size;

    private long position;
    private long start;
    /** All of a record but its length. */
    private byte[] record = new byte[0];

    BlockReader(StreamFiles files, String name, KeyedHash hash) throws IOException {
        this.file = new BufferedInputStream(files.open(name), BUFFER_BYTES);
        this.records = file;
        this.size = Objects.requireNonNull(files.sizes().get(name));
        this.hash = hash;
    }

    static int lengthOf(Slice subject, Slice headers, Slice payload) {
        int headerBytes = headers.isEmpty() ? 0 : Integer.BYTES + headers.length();
        return OVERHEAD_BYTES + subject.length() + headerBytes + payload.length();
    }

    boolean next() throws IOException {
        if (position == 0) {
            decompressIfCompressed();
        }
        byte[] lengthField = records.readNBytes(Integer.BYTES);
        if (lengthField.length == 0) {
            return false;
        }
        start = position;
        require(lengthField.length == Integer.BYTES, "is cut short");
        int word = Bytes.getInt(lengthField, 0);
        int length = word & Integer.MAX_VALUE;
        require(length >= OVERHEAD_BYTES && length <= size - position, "is cut short, or has an impossible length");
        position += length;
        record = Input.exactly(records, length - Integer.BYTES);
        int end = record.length - KeyedHash.BYTES;
        subject.wrap(record, SUBJECT_AT, Bytes.getUnsignedShort(record, SUBJECT_LENGTH_AT));
        int headersAt = subject.end() + (word < 0 ? Integer.BYTES : 0);
        require(headersAt <= end, "has an impossible subject");
        headers.wrap(record, headersAt, word < 0 ? Bytes.getInt(record, subject.end()) : 0);
        require(headers.length() >= 0 && headers.length() <= end - headersAt, "has impossible headers");
        payload.wrap(record, headers.end(), end - headers.end());
        return true;
    }

    private void decompressIfCompressed() throws IOException {
        file.mark(Integer.BYTES);
        if (!new String(file.readNBytes(Integer.BYTES), US_ASCII).equals(COMPRESSED)) {
            file.reset();
            return;
        }
        // Some versions give the plain size here, and some the compressed one.
        int sizeBytes = new ByteSink(0).putVarint(Input.varint(file)).size();
        long compressedSize = size - Integer.BYTES - sizeBytes - KeyedHash.BYTES;
        require(compressedSize >= 0, "is cut short");
        InputStream compressed = BoundedInputStream.builder()
                .setInputStream(file)
                .setMaxCount(compressedSize)
                .get();
        records = new SequenceInputStream(new S2InputStream(compressed), file);
        size = MAX_COMPRESSED_BLOCK_BYTES;
    }

    void verify() throws IOException {
        hash.add(record, SEQUENCE_AT, SUBJECT_LENGTH_AT).add(record, SUBJECT_AT, subject.length());
        hash.add(record, headers.offset(), headers.length() + payload.length());
        require(hash.matches(record, payload.end()), "has the wrong checksum");
    }

    long sequence() {
        return Bytes.getLong(record, SEQUENCE_AT) & ~(ERASED | TOMBSTONE);
    }

    long timeNanos() {
        return Bytes.getLong(record, TIME_AT);
    }

    /** Whether it only says that the message with its sequence is deleted. */
    boolean isTombstone() {
        return (Bytes.getLong(record, SEQUENCE_AT) & TOMBSTONE) != 0;
    }

    boolean isErased() {
        return (Bytes.getLong(record, SEQUENCE_AT) & ERASED) != 0;
    }

    private void require(boolean condition, String fault) throws IOException {
        if (!condition) {
            throw new IOException("the record at byte " + start + " " + fault);
        }
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
