package io.millrace.store;

import io.millrace.io.BucketException;
import io.millrace.store.index.SequenceSet;
import io.millrace.store.record.RecordView;
import io.millrace.store.segment.IndexPage;
import io.millrace.store.segment.Segment;
import io.millrace.store.segment.SegmentBuilder;
import io.millrace.store.tier.ObjectName;
import io.millrace.store.tier.Parcel;
import io.millrace.store.tier.ParcelSurvey;
import io.millrace.store.tier.Parcels;
import io.millrace.store.tier.Tiering;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import org.jspecify.annotations.Nullable;

/** The part of a {@link Salvage} that takes back what a stream has in the bucket, and makes bare segments for it. */
final class TierSalvage {
    /** Takes a message into the stream, unless it is known to have been removed. */
    interface Intake {
        boolean wants(long sequence);

        void take(RecordView record, Segment segment);
    }

    private final StreamStorage storage;
    private final MessageStore messages;
    private final NavigableMap<Long, Segment> segments;
    private final Intake intake;
    private final SequenceSet alsoLocal = new SequenceSet();
    private @Nullable SegmentBuilder builder;
    private long liveBytes;

    /** {@code segments} has those that were found on disk, by first sequence, and is added to. */
    TierSalvage(StreamStorage storage, NavigableMap<Long, Segment> segments, Intake intake) {
        this.storage = storage;
        this.messages = storage.messages();
        this.segments = segments;
        this.intake = intake;
    }

    /** Throws rather than go on without messages that it has signs of. */
    void run() throws IOException {
        Parcels parcels = messages.parcels;
        boolean hadParcels = !parcels.all().isEmpty();
        long folder = parcels.folder() != 0 ? parcels.folder() : storage.id();
        Tiering tiering = storage.home.settings.tiering();
        if (tiering == null && hadParcels) {
            throw new IOException("its older messages are in a bucket; repair it with -c and a config that names that");
        }
        parcels.reset(parcels.folder());
        if (tiering != null) {
            adopt(
                    new ParcelSurvey(tiering.bucket(), folder, storage.home.encryption, storage.home.partBytes()),
                    folder);
        }
        if (parcels.all().isEmpty() && beginsWithBareIndex()) {
            throw new IOException(
                    "its oldest segments have only .idx files, as if their messages were in a bucket under "
                            + ObjectName.folderKey(folder)
                            + "; repair it with -c and a config that names that bucket, or delete"
                            + " those files to go on without the messages");
        }
    }

    private void adopt(ParcelSurvey survey, long folder) throws BucketException {
        List<Segment> local = List.copyOf(segments.values());
        List<ObjectName> names = survey.list();
        if (!names.isEmpty()) {
            messages.parcels.reset(folder);
        }
        for (ObjectName name : names) {
            liveBytes = 0;
            Parcel parcel = survey.read(name, this::visit);
            endSegment();
            if (parcel != null) {
                messages.parcels.adopt(parcel, liveBytes);
            }
        }
        // A damaged segment is never stripped, and these have messages that no parcel does.
        for (Segment segment : local) {
            long last = Math.min(segment.lastSequence(), messages.parcels.through());
            SequenceSet live = messages.live.between(segment.firstSequence(), last);
            if (!live.hasSameMembers(alsoLocal.between(segment.firstSequence(), last))) {
                segment.setDamaged(true);
            }
        }
    }

    private void visit(RecordView record) {
        long sequence = record.sequence();
        Map.Entry<Long, Segment> before = segments.floorEntry(sequence);
        if (before != null && before.getValue().lastSequence() >= sequence) {
            if (messages.live.contains(sequence)) {
                alsoLocal.add(sequence);
                liveBytes += record.bytes().length();
            }
            return;
        }
        if (!intake.wants(sequence)) {
            return;
        }
        if (builder == null || before == null || !before.getValue().equals(builder.segment())) {
            endSegment();
            builder = messages.chain.newBuilder(sequence, true);
            segments.put(sequence, builder.segment());
        }
        int subject = messages.subjects.intern(record.subject());
        builder.addEntry(sequence, record.timeNanos(), record.size(), subject, IndexPage.UNKNOWN_BACK_LINK);
        intake.take(record, builder.segment());
        liveBytes += record.bytes().length();
    }

    private void endSegment() {
        if (builder != null) {
            builder.closePage();
            builder = null;
        }
    }

    private boolean beginsWithBareIndex() throws IOException {
        long firstLocal = segments.isEmpty() ? Long.MAX_VALUE : segments.firstKey();
        List<String> names = storage.home.settings.disk().list(storage.path());
        return names.stream()
                .filter(name -> Segment.isFileName(name) && name.endsWith(Segment.INDEX_SUFFIX))
                .filter(name -> Segment.firstSequenceOf(name) < firstLocal)
                .anyMatch(name -> !names.contains(name.replace(Segment.INDEX_SUFFIX, Segment.DATA_SUFFIX)));
    }
}
