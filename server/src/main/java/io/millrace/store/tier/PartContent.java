package io.millrace.store.tier;

import io.millrace.io.BucketException;
import io.millrace.store.record.RecordView;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The intact records of one part of a parcel. */
public final class PartContent {
    private final byte[] records;
    private final int[] offsets;
    private final int count;
    private final @Nullable BucketException flaw;

    PartContent(byte[] records, int[] offsets, int count, @Nullable BucketException flaw) {
        this.records = records;
        this.offsets = offsets;
        this.count = count;
        this.flaw = flaw;
    }

    /** Why it lacks messages that it was written with, if it does. That has been proved. */
    public @Nullable BucketException flaw() {
        return flaw;
    }

    public boolean has(long sequence) {
        return indexOf(sequence) >= 0;
    }

    public boolean read(long sequence, RecordView view) {
        int index = indexOf(sequence);
        if (index >= 0) {
            view.wrap(records, offsets[index]);
        }
        return index >= 0;
    }

    public void forEach(Consumer<RecordView> visitor) {
        RecordView view = new RecordView();
        for (int index = 0; index < count; index++) {
            visitor.accept(view.wrap(records, offsets[index]));
        }
    }

    int count() {
        return count;
    }

    PartContent flawedBy(BucketException cause) {
        return new PartContent(records, offsets, count, cause);
    }

    private int indexOf(long sequence) {
        if (count == 0 || sequence < sequenceAt(0)) {
            return -1;
        }
        // Where none before it was removed, this is the first guess and the last.
        int high = (int) Math.min(count - 1, sequence - sequenceAt(0));
        for (int low = 0, middle = high; low <= high; middle = (low + high) >>> 1) {
            long found = sequenceAt(middle);
            if (found == sequence) {
                return middle;
            } else if (found < sequence) {
                low = middle + 1;
            } else {
                high = middle - 1;
            }
        }
        return -1;
    }

    private long sequenceAt(int index) {
        return RecordView.sequenceAt(records, offsets[index]);
    }
}
