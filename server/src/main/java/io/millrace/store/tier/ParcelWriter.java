package io.millrace.store.tier;

import io.millrace.io.ByteSink;
import io.millrace.io.Encryption;
import io.millrace.io.Slice;
import io.millrace.store.index.SequenceSet;
import io.millrace.store.record.RecordView;
import io.millrace.store.record.Records;
import io.millrace.store.segment.PackedBlocks;
import io.millrace.store.segment.SegmentFolder;
import java.util.ArrayList;
import java.util.List;

/** Makes an object's bytes of the wanted records among those that it is shown, in order. The same input gives the same bytes. */
public final class ParcelWriter {
    public static final int KEY_BYTES = 32;

    /**
     * How to write an object.
     *
     * @param key empty for one that is not encrypted
     */
    public record Form(long folder, ObjectName name, boolean packed, Slice key, int partBytes) {}

    private final Form form;
    private final SequenceSet wanted;
    private final ByteSink out;
    private final int salt;
    private final List<Parcel.Part> parts = new ArrayList<>();
    private byte[] packed = new byte[0];
    private long next;
    private long partFirst;
    private int partAt;
    private int partMessages;

    public ParcelWriter(Form form, SequenceSet wanted, ByteSink out) {
        this.form = form;
        this.wanted = wanted;
        this.out = out.clear();
        this.salt = SegmentFolder.saltOf(form.folder);
        this.next = wanted.next(form.name.first());
        this.partFirst = form.name.first();
    }

    /** The first wanted message that it has not been shown, or 0. */
    public long missing() {
        return next;
    }

    /** Takes a record that is intact under that salt. */
    public void offer(RecordView record, int recordSalt) {
        if (record.sequence() != next) {
            return;
        }
        Slice bytes = record.bytes();
        if (partMessages > 0 && out.size() - partAt + bytes.length() > form.partBytes) {
            closePart();
            partFirst = next;
        }
        int at = out.size();
        Records.resalt(out.put(bytes).array(), at, recordSalt, salt);
        partMessages++;
        next = wanted.next(next + 1);
    }

    /** Ends the object with its key, sealed under that of the store, where a repair can find it. */
    public Parcel finish(int place, Encryption store) {
        closePart();
        Parcel.keystreamOf(form.key).apply(0, out.array(), 0, out.size());
        int keyAt = out.size();
        store.keystream(form.folder, form.name.id()).apply(0, out.put(form.key).array(), keyAt, form.key.length());
        return new Parcel(form.name, place, form.packed, form.key, List.copyOf(parts));
    }

    private void closePart() {
        int plainLength = out.size() - partAt;
        if (form.packed) {
            int bound = PackedBlocks.mostBytesFor(plainLength);
            packed = packed.length < bound ? new byte[bound] : packed;
            PackedBlocks.pack(out.array(), partAt, plainLength, salt, packed);
            out.resize(partAt);
            out.put(packed, 0, Records.length(packed, 0));
        }
        parts.add(new Parcel.Part(partFirst, partMessages, partAt, out.size() - partAt, plainLength));
        partAt = out.size();
        partMessages = 0;
    }
}
