package io.millrace.store;

import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import io.millrace.store.record.Records;

/** Where a message's record lies in a segment: what the journal holds in place of a message that has bypassed it. */
record Placement(long sequence, long segmentFirstSequence, long segmentId, int position, int length) {
    /** No less than the shortest message, by which recovery bounds how many sequences damaged bytes can hide. */
    static final int RECORD_BYTES = Records.HEADER_BYTES + 1 + 3 * Long.BYTES + 2 * Integer.BYTES;

    static Placement read(ByteSource body) {
        return new Placement(body.getLong(), body.getLong(), body.getLong(), body.getInt(), body.getInt());
    }

    /** Appends a whole command record. */
    void writeTo(ByteSink frame, int salt) {
        int at = Records.open(frame);
        frame.putByte(StoreCommand.PLACE).putLong(sequence);
        frame.putLong(segmentFirstSequence).putLong(segmentId).putInt(position).putInt(length);
        Records.seal(frame, at, Records.COMMAND, salt);
    }
}
