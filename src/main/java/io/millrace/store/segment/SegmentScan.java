package io.millrace.store.segment;

import io.millrace.store.record.RecordView;
import io.millrace.store.record.Records;

/** Finds the intact messages in a data file's bytes without an index, searching past whatever is damaged. */
public final class SegmentScan {
    /** Is told where in the bytes each message, or the packed block that holds it, is stored. */
    public interface Visitor {
        void visit(RecordView record, int storedAt, int storedLength);
    }

    private SegmentScan() {}

    public static void forEach(byte[] content, int length, int salt, Visitor visitor) {
        RecordView record = new RecordView();
        for (int at = 0; at < length; ) {
            if (Records.isIntact(content, at, length, Records.MESSAGE, salt)) {
                visitor.visit(record.wrap(content, at), at, Records.length(content, at));
            } else if (Records.isIntact(content, at, length, Records.PACKED, salt)) {
                byte[] plain = PackedBlocks.unpack(content, at, new byte[PackedBlocks.plainLength(content, at)]);
                for (int inner = 0; inner < plain.length; inner += Records.length(plain, inner)) {
                    visitor.visit(record.wrap(plain, inner), at, Records.length(content, at));
                }
            } else {
                at++;
                continue;
            }
            at += Records.length(content, at);
        }
    }
}
