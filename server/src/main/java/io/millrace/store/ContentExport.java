package io.millrace.store;

import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import io.millrace.store.index.SubjectTable;
import io.millrace.store.record.RecordView;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/**
 * Hands a whole replica's content to a hollow one, piece by piece, while it goes on changing. Messages go first. The
 * piece that reaches the last of them also captures all other state, which follows in the next pieces.
 */
public final class ContentExport {
    /** A piece is a run of parts, each a type and sized bytes. The types from {@code FIRST_TYPE} up are the owner's. */
    static final int LIVE = 1;

    static final int MESSAGE = 2;
    static final int CUT = 3;
    static final int END = 4;
    static final int PARCELS = 5;
    /** Stands for a message that a parcel holds: its index entry, with the name of its subject. */
    static final int TIERED = 6;

    private static final int PIECE_BYTES = 4 << 20;

    private static final int SLACK_BYTES = 64 * 1024;

    private final StreamStorage storage;
    private final MessageStore messages;
    private final RecordView record = new RecordView();
    private final ArrayDeque<CheckpointWriter.Section> unsent = new ArrayDeque<>();
    private final ByteSink entry = new ByteSink(64);
    private final Slice view = new Slice();
    private final int pieceBytes;
    private long after;
    private boolean captured;

    public ContentExport(StreamStorage storage) {
        this.storage = storage;
        this.messages = storage.messages();
        this.pieceBytes = Math.min(PIECE_BYTES, storage.home.settings.sizes().segmentBytes());
    }

    /** The first piece, from which the other learns what it may keep. */
    public ByteSink survey() {
        return putLive(new ByteSink(256));
    }

    /** The other has the messages up to that sequence. */
    public void startAfter(long sequence) {
        after = sequence;
    }

    public boolean hasCaptured() {
        return captured;
    }

    public boolean hasEnded() {
        return captured && unsent.isEmpty();
    }

    /** Makes the next piece. It never waits for the disk. */
    public void next(Consumer<ByteSink> then) {
        if (captured) {
            then.accept(putUnsent(new ByteSink(4096)));
            return;
        }
        long sequence = messages.next(after + 1);
        if (sequence != 0 && !isAtHand(sequence)) {
            messages.warmFiles(sequence, () -> storage.guard(() -> read(then)));
        } else {
            read(then);
        }
    }

    private void read(Consumer<ByteSink> then) {
        ByteSink out = new ByteSink((int) Math.min(pieceBytes, messages.bytes()) + SLACK_BYTES);
        for (long sequence = messages.next(after + 1); sequence != 0; sequence = messages.next(sequence + 1)) {
            if (out.size() >= pieceBytes || (!out.isEmpty() && !isAtHand(sequence))) {
                then.accept(out);
                return;
            }
            if (sequence <= messages.parcels.through() && putEntry(sequence, out)) {
                after = sequence;
            } else if (messages.read(sequence, record)) {
                out.putByte(MESSAGE).putSized(record.bytes());
                after = sequence;
            } else if (storage.isHollow()) {
                return;
            }
        }
        ReplicaLog log = storage.replica();
        log.flush();
        if (log.condition() == ReplicaLog.Condition.WHOLE && !storage.isStopped()) {
            then.accept(putUnsent(putCut(out, log)));
        }
    }

    private boolean isAtHand(long sequence) {
        return sequence <= messages.parcels.through() || messages.isWarm(sequence);
    }

    private boolean putEntry(long sequence, ByteSink out) {
        int subject = messages.subjectOf(sequence);
        if (subject != SubjectTable.NONE) {
            entry.clear().putVarint(sequence).putVarint(messages.timeOf(sequence));
            entry.putVarint(messages.sizeOf(sequence)).put(messages.subjects.name(subject, view));
            out.putByte(TIERED).putSized(entry.viewIn(view));
        }
        return subject != SubjectTable.NONE;
    }

    private ByteSink putCut(ByteSink out, ReplicaLog log) {
        ByteSink cut = new ByteSink(256);
        // Content in files is sent only once it is committed. In memory it may have to stay ahead until this is done.
        log.tail()
                .positionAt(storage.isInMemory() ? log.committed() : log.applied())
                .writeTo(cut);
        cut.putVarint(log.applied()).putVarint(log.appliedTerm());
        cut.putVarint(messages.lastSequence()).putVarint(messages.lastTimeNanos());
        storage.damage.save(cut.putVarint(messages.trimmedBelow), true);
        putLive(out).putByte(CUT).putSized(cut.viewIn(new Slice()));
        CheckpointWriter state = new CheckpointWriter(true);
        storage.machine().save(state);
        state.section(END);
        unsent.addAll(state.sections());
        captured = true;
        // Saving has made the owner think that the next increment may leave out what has not changed since.
        storage.checkpoints.rewriteNext();
        return out;
    }

    private ByteSink putLive(ByteSink out) {
        ByteSink live = new ByteSink(256);
        messages.live.copy().save(live.putVarint(storage.replica().erasures()), true);
        out.putByte(LIVE).putSized(live.viewIn(new Slice()));
        List<ByteSink> sections = new ArrayList<>();
        messages.parcels.copyTo(() -> {
            sections.add(new ByteSink(256));
            return sections.get(sections.size() - 1);
        });
        sections.forEach(section -> out.putByte(PARCELS).putSized(section.viewIn(view)));
        return out;
    }

    private ByteSink putUnsent(ByteSink out) {
        while (!unsent.isEmpty() && out.size() < 2 * pieceBytes) {
            CheckpointWriter.Section section = unsent.remove();
            Slice tail = section.tail() == null ? new Slice() : section.tail();
            out.putByte(section.type()).putVarint(section.head().size() + (long) tail.length());
            out.put(section.head().viewIn(new Slice())).put(tail);
        }
        return out;
    }
}
