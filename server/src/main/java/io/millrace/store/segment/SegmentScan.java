package io.millrace.store.segment;

import io.millrace.store.record.RecordView;
import io.millrace.store.record.Records;
import org.jspecify.annotations.Nullable;

/** Finds the intact messages in a data file's bytes without an index, searching past whatever is damaged. */
public final class SegmentScan {
    /** Is told where in the bytes each message, or the packed block that holds it, is stored. */
    public interface Visitor {
        void visit(RecordView record, int storedAt, int storedLength);
    }

    private SegmentScan() {}

    /** The segment that a data file's bytes amount to, with no index and nothing live; null if it holds no message. */
    public static @Nullable Segment survey(String fileName, byte[] content, int salt) {
        Segment segment = new Segment(Segment.idOf(fileName), Segment.firstSequenceOf(fileName), false);
        forEach(content, content.length, salt, (record, storedAt, storedLength) -> {
            int pages = segment.pageCount();
            if (pages == 0 || storedAt - segment.pageDataPosition(pages - 1) >= Block.TARGET_BYTES) {
                segment.addPage(pages == 0 ? segment.firstSequence : record.sequence(), storedAt, 0);
            }
            segment.lastSequence = record.sequence();
            segment.recordBytes += record.bytes().length();
            segment.packed = Records.kind(content, storedAt) == Records.PACKED;
        });
        segment.dataLength = content.length;
        segment.distrustIndex();
        return segment.pageCount() == 0 ? null : segment;
    }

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
