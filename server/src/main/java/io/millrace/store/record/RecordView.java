package io.millrace.store.record;

import io.millrace.io.Bytes;
import io.millrace.io.Slice;

/** A stored message, in the one layout that the journal and segments share. Valid until the store is next called. */
public final class RecordView {
    public static final int HEADER_BYTES = 30;
    public static final int MAX_SUBJECT_BYTES = 0xffff;

    private static final int SEQUENCE_AT = 8;
    private static final int TIME_AT = 16;
    private static final int SUBJECT_LENGTH_AT = 24;
    private static final int HEADERS_LENGTH_AT = 26;

    private final Slice bytes = new Slice();
    private final Slice subject = new Slice();
    private final Slice headers = new Slice();
    private final Slice payload = new Slice();

    public static int lengthOf(Slice subject, Slice headers, Slice payload) {
        return HEADER_BYTES + subject.length() + headers.length() + payload.length();
    }

    public static void write(
            byte[] array,
            int at,
            long sequence,
            long timeNanos,
            Slice subject,
            Slice headers,
            Slice payload,
            int salt) {
        Bytes.putLong(array, at + SEQUENCE_AT, sequence);
        Bytes.putLong(array, at + TIME_AT, timeNanos);
        Bytes.putShort(array, at + SUBJECT_LENGTH_AT, subject.length());
        Bytes.putInt(array, at + HEADERS_LENGTH_AT, headers.length());
        int end = copy(subject, array, at + HEADER_BYTES);
        if (!headers.isEmpty()) {
            end = copy(headers, array, end);
        }
        end = copy(payload, array, end);
        Records.seal(array, at, end - at, Records.MESSAGE, salt);
    }

    private static int copy(Slice part, byte[] array, int at) {
        System.arraycopy(part.array(), part.offset(), array, at, part.length());
        return at + part.length();
    }

    /** The sequence that the bytes claim, whether or not the record is intact. */
    public static long sequenceAt(byte[] array, int at) {
        return Bytes.getLong(array, at + SEQUENCE_AT);
    }

    public RecordView wrap(byte[] array, int at) {
        bytes.wrap(array, at, Records.length(array, at));
        subject.wrap(array, at + HEADER_BYTES, Bytes.getUnsignedShort(array, at + SUBJECT_LENGTH_AT));
        headers.wrap(array, subject.end(), Bytes.getInt(array, at + HEADERS_LENGTH_AT));
        payload.wrap(array, headers.end(), bytes.end() - headers.end());
        return this;
    }

    public long sequence() {
        return sequenceAt(bytes.array(), bytes.offset());
    }

    public long timeNanos() {
        return Bytes.getLong(bytes.array(), bytes.offset() + TIME_AT);
    }

    public Slice subject() {
        return subject;
    }

    public Slice headers() {
        return headers;
    }

    public Slice payload() {
        return payload;
    }

    /** The whole record. */
    public Slice bytes() {
        return bytes;
    }

    public int size() {
        return RecordSize.of(bytes.length(), !headers.isEmpty());
    }
}
