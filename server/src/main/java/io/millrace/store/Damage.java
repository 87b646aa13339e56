package io.millrace.store;

import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import io.millrace.io.Shard;
import io.millrace.store.index.SequenceSet;
import io.millrace.store.index.SubjectTable;
import io.millrace.store.record.RecordSize;
import io.millrace.store.record.RecordView;
import io.millrace.store.segment.IndexPage;
import io.millrace.store.segment.Segment;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.StringJoiner;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a stream has lost: finds the extent of damage, keeps the figures right without it, and takes it back in. */
public final class Damage {
    private static final Logger LOG = LoggerFactory.getLogger(Damage.class);
    private static final int RANGES_TO_LOG = 8;

    private final StreamStorage storage;
    private final SequenceSet lost = new SequenceSet();
    /** Live messages that a rebuilt page lacks, which have yet to be examined. */
    private final LongArrayList suspects = new LongArrayList(0);

    private long lostBytes;
    private boolean recountDue;

    Damage(StreamStorage storage) {
        this.storage = storage;
    }

    /** The sequences whose messages were lost. */
    public SequenceSet lost() {
        return lost;
    }

    /** The bytes lost; where whole stretches of the journal are gone, an upper bound. */
    public long lostBytes() {
        return lostBytes;
    }

    public boolean hasLosses() {
        return lostBytes > 0 || !lost.isEmpty();
    }

    void forgetLosses() {
        lost.clear();
        lostBytes = 0;
    }

    /** Checks every message of the segment in which this one could not be read, and gives up those that are bad. */
    void examine(long sequence) {
        MessageStore messages = storage.messages();
        if (messages.isTiered(sequence)) {
            storage.tier.reads().examine(sequence);
            return;
        }
        Segment segment = messages.chain.segmentOf(sequence);
        SequenceSet bad = new SequenceSet();
        if (segment == null) {
            bad.add(sequence);
            lose(bad, 0, "no segment holds them");
            return;
        }
        RecordView view = new RecordView();
        long bytes = 0;
        storage.reopen(segment);
        long next = messages.next(segment.firstSequence());
        for (; next != 0 && next <= segment.lastSequence(); next = messages.next(next + 1)) {
            if (!messages.tryRead(next, view)) {
                bad.add(next);
                bytes += messages.accountedBytes(messages.sizeOf(next));
            }
        }
        if (!bad.isEmpty() && !storage.tier.stripper().fallBackOnParcels(segment)) {
            lose(bad, bytes, storage.folder.file(segment, false) + " is damaged or missing");
        }
    }

    /** A rebuilt page lacks the entries of damaged records. Whoever loaded it is in the middle of something else. */
    void pageRebuilt(IndexPage page) {
        Segment segment = page.segment();
        if (!segment.needsRewrite() && !segment.isDamaged()) {
            storage.home.findings.mendable(
                    storage.name(),
                    storage.folder.file(segment, true)
                            + " is damaged or missing; the index is rebuilt from the messages");
            storage.compactor.checkSoon();
        }
        MessageStore messages = storage.messages();
        long next = messages.next(page.firstSequence());
        while (next != 0 && next < page.sequenceLimit() && page.entryOf(next) >= 0) {
            next = messages.next(next + 1);
        }
        if (next != 0 && next < page.sequenceLimit()) {
            suspects.add(next);
            storage.later(this::examineSuspects);
        }
    }

    /** Accounts for the damage that the index has come across, and returns whether that cost any message. */
    boolean examineSuspects() {
        if (suspects.isEmpty()) {
            return false;
        }
        MessageStore messages = storage.messages();
        long before = messages.count();
        while (!suspects.isEmpty()) {
            long suspect = suspects.popLong();
            if (messages.contains(suspect)) {
                examine(suspect);
            }
        }
        return messages.count() < before;
    }

    /** Logs, reports and applies a loss. */
    void lose(SequenceSet sequences, long bytes, String cause) {
        if (storage.isReplicated()) {
            String problem = "cannot read " + sequences.size() + " message(s), sequences " + describe(sequences);
            storage.home.findings.mendable(storage.name(), problem + ", and will get them from a peer: " + cause);
            // From here on nothing that it logs reaches the other replicas, so they keep these messages.
            storage.replica().damaged();
        } else if (!sequences.isEmpty()) {
            report(sequences, cause);
        }
        sequences.save(storage.log().command(StoreCommand.LOSE).putVarint(bytes), true);
        apply(sequences, bytes, true);
        storage.checkpointSoon();
    }

    /** As {@link #lose}, for messages that the bucket has lost, and which no other replica has either. */
    void loseEverywhere(SequenceSet sequences, long bytes, String cause) {
        sequences.save(storage.log().command(StoreCommand.LOSE_TIERED).putVarint(bytes), true);
        apply(sequences, bytes, false);
        storage.checkpointSoon();
        if (storage.isReplicated()) {
            // A leader that has been replaced unawares may miss an object that its successor has rightly deleted.
            storage.log().afterCommit(() -> report(sequences, cause));
        } else {
            report(sequences, cause);
        }
    }

    private void report(SequenceSet sequences, String cause) {
        storage.home.findings.loss(
                storage.name(),
                "lost " + sequences.size() + " message(s), sequences " + describe(sequences) + ": " + cause);
    }

    void replayLoss(ByteSource in, boolean fromSegments) {
        long bytes = in.getVarint();
        SequenceSet sequences = new SequenceSet();
        sequences.restore(in);
        apply(sequences, bytes, fromSegments);
    }

    private void apply(SequenceSet sequences, long bytes, boolean fromSegments) {
        MessageStore messages = storage.messages();
        lostBytes += bytes;
        sequences.forEach(sequence -> {
            Segment segment = fromSegments && messages.contains(sequence) ? messages.chain.segmentOf(sequence) : null;
            if (segment != null) {
                segment.setDamaged(true);
                // A good copy that is put back would lack whatever was added since.
                if (messages.chain.isTail(segment)) {
                    messages.chain.sealTail();
                }
            }
            lost.add(sequence);
            messages.removeLost(sequence);
        });
        recount();
    }

    /** A message went whose subject and size are unknown. */
    void recountSoon() {
        if (!recountDue) {
            recountDue = true;
            storage.home.shard().atEndOfTurn(Shard.Phase.WORK, () -> storage.guard(this::recount));
        }
    }

    /** Makes the subject table and the byte counts anew from the index, if they are in doubt. */
    void recount() {
        if (!recountDue) {
            return;
        }
        recountDue = false;
        MessageStore messages = storage.messages();
        SubjectTable subjects = messages.subjects;
        for (int id = 0; id < subjects.idLimit(); id++) {
            if (subjects.isInUse(id)) {
                subjects.set(id, 0, 0, 0, 0);
            }
        }
        messages.chain.all().forEach(segment -> segment.addLiveBytes(-segment.liveBytes()));
        messages.footprint.charge(-messages.bytes());
        messages.live.forEach(sequence -> {
            IndexPage page = messages.chain.pageOf(sequence);
            int entry = page == null ? -1 : page.entryOf(sequence);
            if (page != null && entry >= 0) {
                include(page.subject(entry), sequence, page.size(entry), page.segment());
            }
        });
        for (int id = 0; id < subjects.idLimit(); id++) {
            if (subjects.isInUse(id) && subjects.count(id) == 0) {
                subjects.remove(id);
            }
        }
        messages.countTieredBytes();
        storage.changed();
        storage.machine().reindexed();
    }

    void include(int subject, long sequence, int size, Segment segment) {
        SubjectTable subjects = storage.messages().subjects;
        long count = subjects.count(subject);
        boolean isLast = count == 0 || sequence > subjects.last(subject);
        subjects.set(
                subject,
                count + 1,
                Math.min(subjects.floor(subject), sequence),
                isLast ? sequence : subjects.last(subject),
                isLast ? size : subjects.lastSize(subject));
        storage.messages().admit(sequence, size, segment);
    }

    /** Takes in the lost messages that the damaged segment's file now holds intact, as after a restore from backup. */
    void revive(Segment segment) {
        if (segment.hasUnwrittenPages() || segment.isBare() || storage.isReplicated()) {
            return;
        }
        MessageStore messages = storage.messages();
        SequenceSet found = new SequenceSet();
        messages.reader.scan(segment, (record, storedAt, storedLength) -> {
            long sequence = record.sequence();
            // One that comes back behind the parcels would be in none of them.
            if (sequence >= messages.trimmedBelow && sequence > messages.parcels.through() && lost.remove(sequence)) {
                found.add(sequence);
                lostBytes = Math.max(0, lostBytes - RecordSize.accounted(record.size(), false));
                include(messages.subjects.intern(record.subject()), sequence, record.size(), segment);
            }
        });
        if (found.isEmpty()) {
            return;
        }
        long stillLost = lost.next(segment.firstSequence());
        segment.setDamaged(stillLost != 0 && stillLost <= segment.lastSequence());
        segment.distrustIndex();
        segment.syncAgain();
        storage.reopen(segment);
        messages.linksTrustedAbove = messages.lastSequence();
        LOG.info(
                "Stream '{}' has {} lost message(s) back, sequences {}, from {}",
                storage.name(),
                found.size(),
                describe(found),
                storage.folder.file(segment, false));
        storage.machine().revived();
        storage.changed();
        var unused = storage.checkpoint();
        storage.compactor.checkSoon();
    }

    /** The first few ranges, such as "3-7, 9". */
    public static String describe(SequenceSet sequences) {
        StringJoiner text = new StringJoiner(", ");
        long from = sequences.next(1);
        for (int ranges = 0; from != 0; ranges++) {
            if (ranges == RANGES_TO_LOG) {
                return text.add("... " + sequences.previous(Long.MAX_VALUE)).toString();
            }
            long to = from;
            while (sequences.contains(to + 1)) {
                to++;
            }
            text.add(from == to ? Long.toString(from) : from + "-" + to);
            from = sequences.next(to + 1);
        }
        return text.toString();
    }

    void save(ByteSink out, boolean whole) {
        lost.save(out.putVarint(lostBytes), whole);
    }

    void restore(ByteSource in) {
        lostBytes = in.getVarint();
        lost.restore(in);
    }
}
