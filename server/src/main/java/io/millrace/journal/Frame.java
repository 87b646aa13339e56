package io.millrace.journal;

import io.millrace.io.Bytes;
import org.jspecify.annotations.Nullable;

/**
 * The header of a journal frame. Files are reused, so every frame names the epoch and nonce of its use of the file.
 *
 * @param syncedEnd how much of the file was durable when this was written, which tells damage from a torn write; in a
 *     {@code BEGIN} frame, where the previous epoch ended
 * @param syncedSize how long the file durably was, which shows a truncation
 */
record Frame(Kind kind, int bodyLength, int bodyChecksum, int syncedEnd, int syncedSize, long epoch, long nonce) {
    static final int HEADER_BYTES = 40;

    private static final int KIND_AT = 4;
    private static final int LENGTH_AT = 8;
    private static final int BODY_CHECKSUM_AT = 12;
    private static final int SYNCED_END_AT = 16;
    private static final int SYNCED_SIZE_AT = 20;
    private static final int EPOCH_AT = 24;
    private static final int NONCE_AT = 32;

    enum Kind {
        BEGIN(0x314a524d),
        /** With no body, it only vouches that the frames before it were synced. */
        DATA(0x324a524d),
        /** The next epoch has begun, so its file must exist. */
        END(0x334a524d);

        private final int magic;

        Kind(int magic) {
            this.magic = magic;
        }

        static @Nullable Kind of(int magic) {
            return magic == DATA.magic ? DATA : magic == BEGIN.magic ? BEGIN : magic == END.magic ? END : null;
        }
    }

    /** Writes this header at the start of {@code array}, for a frame that will stand at {@code position}. */
    void writeTo(byte[] array, int position) {
        Bytes.putInt(array, KIND_AT, kind.magic);
        Bytes.putInt(array, LENGTH_AT, bodyLength);
        Bytes.putInt(array, BODY_CHECKSUM_AT, bodyChecksum);
        Bytes.putInt(array, SYNCED_END_AT, syncedEnd);
        Bytes.putInt(array, SYNCED_SIZE_AT, syncedSize);
        Bytes.putLong(array, EPOCH_AT, epoch);
        Bytes.putLong(array, NONCE_AT, nonce);
        Bytes.putInt(array, 0, checksum(array, 0, position));
    }

    /** The intact header at that position of a file's {@code size} bytes, if there is one. */
    static @Nullable Frame at(byte[] content, int size, int position) {
        if (position > size - HEADER_BYTES) {
            return null;
        }
        Kind kind = Kind.of(Bytes.getInt(content, position + KIND_AT));
        if (kind == null || Bytes.getInt(content, position) != checksum(content, position, position)) {
            return null;
        }
        int bodyLength = Bytes.getInt(content, position + LENGTH_AT);
        return bodyLength < 0
                ? null
                : new Frame(
                        kind,
                        bodyLength,
                        Bytes.getInt(content, position + BODY_CHECKSUM_AT),
                        Bytes.getInt(content, position + SYNCED_END_AT),
                        Bytes.getInt(content, position + SYNCED_SIZE_AT),
                        Bytes.getLong(content, position + EPOCH_AT),
                        Bytes.getLong(content, position + NONCE_AT));
    }

    boolean hasIntactBody(byte[] content, int size, int position) {
        int bodyAt = position + HEADER_BYTES;
        return bodyLength <= size - bodyAt && Bytes.crc32c(content, bodyAt, bodyLength) == bodyChecksum;
    }

    boolean isSameUseAs(Frame other) {
        return epoch == other.epoch && nonce == other.nonce;
    }

    private static int checksum(byte[] array, int at, int position) {
        return Bytes.crc32c(array, at + KIND_AT, HEADER_BYTES - KIND_AT) ^ position;
    }
}
