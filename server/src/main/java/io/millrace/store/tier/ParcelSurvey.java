package io.millrace.store.tier;

import io.millrace.io.Bucket;
import io.millrace.io.BucketException;
import io.millrace.io.ByteSink;
import io.millrace.io.Encryption;
import io.millrace.io.Slice;
import io.millrace.store.record.RecordView;
import io.millrace.store.record.Records;
import io.millrace.store.segment.SegmentFolder;
import io.millrace.store.segment.SegmentScan;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Finds a stream's parcels from the bucket alone, for a repair. It waits for the bucket. */
public final class ParcelSurvey {
    private static final int PIECE_BYTES = 1 << 20;
    /** More than any object has. */
    private static final int MOST_BYTES = 1 << 30;

    private record Cover(
            long sequences, ObjectName last, @Nullable Cover before) {}

    private final Bucket bucket;
    private final long folder;
    private final Encryption store;
    private final int partBytes;
    private final ByteSink content = new ByteSink(0);

    public ParcelSurvey(Bucket bucket, long folder, Encryption store, int partBytes) {
        this.bucket = bucket;
        this.folder = folder;
        this.store = store;
        this.partBytes = partBytes;
    }

    /** In order, the objects that cover most without overlapping. Others are left over from uploads and rewrites. */
    public List<ObjectName> list() throws BucketException {
        String folderKey = ObjectName.folderKey(folder);
        List<ObjectName> names = new ArrayList<>();
        List<String> keys = bucket.list(folderKey, "");
        for (; !keys.isEmpty(); keys = bucket.list(folderKey, keys.get(keys.size() - 1))) {
            keys.stream().map(ObjectName::parse).filter(Objects::nonNull).forEach(names::add);
        }
        names.sort(Comparator.comparingLong(ObjectName::last));
        TreeMap<Long, Cover> bestThrough = new TreeMap<>();
        Cover best = null;
        for (ObjectName name : names) {
            Map.Entry<Long, Cover> earlier = bestThrough.lowerEntry(name.first());
            Cover before = earlier == null ? null : earlier.getValue();
            long sequences = (before == null ? 0 : before.sequences) + name.last() - name.first() + 1;
            if (best == null || sequences > best.sequences) {
                best = new Cover(sequences, name, before);
                bestThrough.put(name.last(), best);
            }
        }
        ArrayDeque<ObjectName> chosen = new ArrayDeque<>();
        for (Cover cover = best; cover != null; cover = cover.before) {
            chosen.addFirst(cover.last);
        }
        return List.copyOf(chosen);
    }

    /** Visits the object's intact messages, and gives the parcel that it amounts to; null if it has none. */
    public @Nullable Parcel read(ObjectName name, Consumer<RecordView> visitor) throws BucketException {
        download(name);
        int salt = SegmentFolder.saltOf(folder);
        byte[] bytes = content.array();
        Slice key = new Slice();
        if (!store.equals(Encryption.NONE) && content.size() > ParcelWriter.KEY_BYTES) {
            content.resize(content.size() - ParcelWriter.KEY_BYTES);
            store.keystream(folder, name.id()).apply(0, bytes, content.size(), ParcelWriter.KEY_BYTES);
            key = key.wrap(bytes, content.size(), ParcelWriter.KEY_BYTES).copy();
            Parcel.keystreamOf(key).apply(0, bytes, 0, content.size());
        }
        Parts parts = new Parts(name.first());
        SegmentScan.forEach(bytes, content.size(), salt, (record, storedAt, storedLength) -> {
            if (name.spans(record.sequence())) {
                parts.add(record, storedAt, Records.kind(bytes, storedAt) == Records.PACKED);
                visitor.accept(record);
            }
        });
        if (parts.messages == 0) {
            return null;
        }
        parts.close(content.size());
        return new Parcel(name, Parcel.placeOf(bucket), parts.packed, key, List.copyOf(parts.closed));
    }

    private void download(ObjectName name) throws BucketException {
        content.clear();
        try (Bucket.Download download = bucket.get(name.keyIn(folder), 0, MOST_BYTES)) {
            for (int read = PIECE_BYTES; read == PIECE_BYTES; ) {
                read = download.read(content.reserve(PIECE_BYTES), content.size(), PIECE_BYTES);
                content.resize(content.size() + read);
            }
        }
    }

    /** Damaged bytes go to the part before them, so that the parts still follow each other. */
    private final class Parts {
        final List<Parcel.Part> closed = new ArrayList<>();
        boolean packed;
        int messages;
        private long first;
        private int position;
        private int recordBytes;

        Parts(long first) {
            this.first = first;
        }

        void add(RecordView record, int storedAt, boolean isPacked) {
            packed = isPacked;
            int length = record.bytes().length();
            if (storedAt > position && (packed || storedAt + length - position > partBytes)) {
                close(storedAt);
                first = record.sequence();
            }
            messages++;
            recordBytes += length;
        }

        void close(int end) {
            closed.add(
                    new Parcel.Part(first, messages, position, end - position, packed ? recordBytes : end - position));
            position = end;
            messages = recordBytes = 0;
        }
    }
}
