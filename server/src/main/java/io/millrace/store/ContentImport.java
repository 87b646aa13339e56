package io.millrace.store;

import io.millrace.io.ByteSource;
import io.millrace.io.Slice;
import io.millrace.store.LogTail.Position;
import io.millrace.store.index.SequenceSet;
import io.millrace.store.record.RecordView;
import io.millrace.store.segment.Segment;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Fills a hollow replica from a {@link ContentExport}. It keeps the messages that it has, up to the first flaw. */
public final class ContentImport {
    /** What to ask the other replica for next. */
    public enum Next {
        PIECE,
        /** A new survey: this one has lost messages meanwhile. */
        SURVEY,
        /** Nothing: it is whole, and durably so after its next checkpoint. */
        NOTHING
    }

    private record Section(int type, Slice body) {}

    private final StreamStorage storage;
    private final MessageStore messages;
    private final ReplicaLog log;
    private final RecordView record = new RecordView();
    private final List<Section> sections = new ArrayList<>();
    private final List<Slice> parcelSections = new ArrayList<>();
    private SequenceSet wanted = new SequenceSet();
    private long erasures;
    private boolean hasDroppedErased;
    private @Nullable ByteSource cut;

    public ContentImport(StreamStorage storage) {
        this.storage = storage;
        this.messages = storage.messages();
        this.log = storage.replica();
    }

    /** The last sequence that it needs no message for. */
    public long has() {
        return messages.lastSequence();
    }

    public void takeSurvey(ByteSource piece) {
        cut = null;
        sections.clear();
        take(piece);
        storage.home.compactions.abandon(storage);
        messages.dropFrom(Math.min(firstFlaw(), firstMaybeErased()));
        log.caughtUpOnErasures(erasures);
        dropUnwanted();
        log.trust(messages.lastSequence());
    }

    public Next take(ByteSource piece) {
        Slice part = new Slice();
        boolean ended = false;
        while (piece.hasMore()) {
            int type = piece.getByte();
            piece.getSized(part);
            switch (type) {
                case ContentExport.MESSAGE -> append(record.wrap(part.array(), part.offset()));
                case ContentExport.LIVE -> {
                    ByteSource live = new ByteSource(part);
                    erasures = live.getVarint();
                    wanted = new SequenceSet();
                    wanted.restore(live);
                    parcelSections.clear();
                    messages.parcels.reset(0);
                    storage.tier.stripper().startOver();
                    storage.checkpoints.rewriteNext();
                }
                case ContentExport.PARCELS -> {
                    parcelSections.add(new Slice().wrap(part));
                    messages.parcels.restore(new ByteSource(part));
                }
                case ContentExport.TIERED -> appendTiered(new ByteSource(part));
                case ContentExport.CUT -> cut = new ByteSource(part);
                case ContentExport.END -> ended = true;
                default -> sections.add(new Section(type, new Slice().wrap(part)));
            }
        }
        storage.changed();
        return !ended || cut == null ? Next.PIECE : finish(cut) ? Next.NOTHING : Next.SURVEY;
    }

    private void append(RecordView message) {
        messages.append(
                message.sequence(),
                message.timeNanos(),
                message.subject(),
                message.headers(),
                message.payload(),
                false);
        // Messages that are sent from memory may be uncommitted, so another attempt must not build on them.
        if (!storage.isInMemory()) {
            log.trust(messages.lastSequence());
        }
    }

    private void appendTiered(ByteSource in) {
        long sequence = in.getVarint();
        long timeNanos = in.getVarint();
        int size = in.getVarintAsInt();
        messages.appendTiered(sequence, timeNanos, in.getRest(new Slice()), size);
        log.trust(sequence);
    }

    /** Whether its own copy is of no use: it is damaged, or bare where the group has no parcel. */
    private boolean isFlawed(Segment segment) {
        return segment.isDamaged() || (segment.isBare() && segment.lastSequence() > messages.parcels.through());
    }

    private long firstFlaw() {
        long flaw = Math.min(log.trustedThrough(), messages.lastSequence()) + 1;
        for (Segment segment : messages.chain.all()) {
            flaw = isFlawed(segment) ? Math.min(flaw, segment.firstSequence()) : flaw;
        }
        long missing = firstMissing();
        return missing == 0 ? flaw : Math.min(flaw, missing);
    }

    /** Removing an erased message would leave its bytes in a segment, so it goes as a flaw does. */
    private long firstMaybeErased() {
        long sequence = erasures == log.erasures() || storage.isInMemory() ? 0 : messages.first();
        while (sequence != 0 && wanted.contains(sequence)) {
            sequence = messages.next(sequence + 1);
        }
        hasDroppedErased |= sequence != 0;
        return sequence == 0 ? Long.MAX_VALUE : sequence;
    }

    private long firstMissing() {
        long sequence = wanted.next(1);
        while (sequence != 0 && messages.contains(sequence)) {
            sequence = wanted.next(sequence + 1);
        }
        return sequence;
    }

    private void dropUnwanted() {
        for (long sequence = messages.first(); sequence != 0; sequence = messages.next(sequence + 1)) {
            if (!wanted.contains(sequence)) {
                messages.remove(sequence);
            }
        }
    }

    private boolean finish(ByteSource in) {
        if (firstMaybeErased() != Long.MAX_VALUE) {
            return false;
        }
        log.caughtUpOnErasures(erasures);
        dropUnwanted();
        // Their figures left those messages out already.
        parcelSections.forEach(section -> messages.parcels.restore(new ByteSource(section)));
        Position position = Position.read(in);
        boolean isDamaged = messages.chain.all().stream().anyMatch(this::isFlawed);
        if (messages.count() != wanted.size() || isDamaged || position.index() < log.committed()) {
            return false;
        }
        long applied = in.getVarint();
        int appliedTerm = in.getVarintAsInt();
        messages.endAt(in.getVarint(), in.getVarint(), in.getVarint());
        storage.damage.restore(in);
        storage.machine().release();
        storage.attachNewMachine();
        sections.forEach(section -> storage.machine().restore(section.type, new ByteSource(section.body)));
        log.filled(position, applied, appliedTerm);
        storage.checkpoints.rewriteNext();
        storage.tier.changed();
        if (hasDroppedErased) {
            var unused = storage.home.scrubJournal();
        }
        return true;
    }
}
