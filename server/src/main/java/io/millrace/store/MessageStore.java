package io.millrace.store;

import io.millrace.io.BucketException;
import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import io.millrace.io.Slice;
import io.millrace.store.index.SequenceSet;
import io.millrace.store.index.SubjectTable;
import io.millrace.store.record.RecordSize;
import io.millrace.store.record.RecordView;
import io.millrace.store.segment.IndexPage;
import io.millrace.store.segment.Segment;
import io.millrace.store.segment.SegmentBuilder;
import io.millrace.store.segment.SegmentChain;
import io.millrace.store.segment.SegmentReader;
import io.millrace.store.segment.Warmer;
import io.millrace.store.tier.Parcels;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The messages of one stream, in files or in memory. The live set says which exist, the subject table sums them up by
 * subject, and the segments say where they lie. Appends are logged here; removals are the caller's to log, since most
 * follow from an append.
 */
public final class MessageStore {
    final SequenceSet live = new SequenceSet();
    final SubjectTable subjects;
    final SegmentChain chain;
    final SegmentReader reader;
    final Parcels parcels;
    final Footprint footprint;
    final SubjectWalk walk = new SubjectWalk(this);

    /** Back links at or below this may jump over revived messages. */
    long linksTrustedAbove;
    /** Everything below this was meant to go, whether it was still there or lost. */
    long trimmedBelow;

    private final StreamStorage storage;
    private final Warmer warmer;
    private final boolean inMemory;
    private long first;
    private long lastSequence;
    private long lastTimeNanos;

    MessageStore(
            StreamStorage storage, SubjectTable subjects, SegmentChain chain, SegmentReader reader, Warmer warmer) {
        this.storage = storage;
        this.subjects = subjects;
        this.chain = chain;
        this.reader = reader;
        this.warmer = warmer;
        this.parcels = new Parcels(live, () -> storage.log().command(StoreCommand.PARCELS));
        this.inMemory = storage.isInMemory();
        this.footprint = new Footprint(storage, live, subjects);
    }

    public long count() {
        return live.size();
    }

    /** The bytes that count against the stream's limits. */
    public long bytes() {
        return footprint.bytes();
    }

    /** The oldest message's sequence, or 0 if there is none. */
    public long first() {
        return first;
    }

    /** The last sequence given out, whether or not its message is still there. */
    public long lastSequence() {
        return lastSequence;
    }

    public long lastTimeNanos() {
        return lastTimeNanos;
    }

    public boolean contains(long sequence) {
        return sequence >= first && live.contains(sequence);
    }

    /** The first message at or after the sequence, or 0. */
    public long next(long from) {
        return from <= first ? first : from > lastSequence ? 0 : live.next(from);
    }

    /** The last message at or before the sequence, or 0. */
    public long previous(long upTo) {
        return live.previous(Math.min(upTo, lastSequence));
    }

    public SubjectTable subjects() {
        return subjects;
    }

    /** The last message of exactly that subject, or 0. */
    public long lastOf(Slice subject) {
        int id = subjects.find(subject);
        return id == SubjectTable.NONE ? 0 : subjects.last(id);
    }

    /** The oldest message of a subject that has some; 0 only if damage hides it. */
    public long firstOf(int subject) {
        return walk.first(subject);
    }

    /** The messages that match any of the filters; all of them if there is no filter. */
    public Selection select(List<Slice> filters) {
        return new Selection(this, filters, storage);
    }

    public int accountedBytes(Slice subject, Slice headers, Slice payload) {
        return accountedBytes(RecordSize.of(RecordView.lengthOf(subject, headers, payload), !headers.isEmpty()));
    }

    public int accountedBytes(int recordSize) {
        return RecordSize.accounted(recordSize, inMemory);
    }

    /** Whether the server's limit for this kind of storage allows what is promised and a message, which may cross it. */
    public boolean hasQuotaFor(long promisedBytes, long messageBytes) {
        return footprint.hasQuotaFor(promisedBytes, messageBytes);
    }

    /**
     * Stores and logs a message, and returns its subject's id.
     *
     * @param replacing whether the subject's only other message goes, which this way needs no index page
     */
    public int append(long sequence, long timeNanos, Slice subject, Slice headers, Slice payload, boolean replacing) {
        int id = subjects.intern(subject);
        long others = subjects.count(id);
        if (replacing && others == 1) {
            drop(subjects.last(id), id, subjects.lastSize(id), chain.segmentOf(subjects.last(id)));
            others = 0;
        }
        int length = RecordView.lengthOf(subject, headers, payload);
        int size = RecordSize.of(length, !headers.isEmpty());
        SegmentBuilder tail = chain.tailFor(sequence, false);
        int at = tail.add(sequence, timeNanos, size, id, backLinkOf(sequence, id, others));
        RecordView.write(tail.records(), at, sequence, timeNanos, subject, headers, payload, storage.salt);
        storage.log().message(sequence, tail, at, length);
        appended(sequence, timeNanos, id, others, size, tail.segment());
        if (sequence == tail.segment().firstSequence()) {
            storage.tier.segmentBegan();
        }
        return id;
    }

    /** Takes in a message whose record is in the bucket, without logging it. */
    void appendTiered(long sequence, long timeNanos, Slice subject, int size) {
        int id = subjects.intern(subject);
        long others = subjects.count(id);
        SegmentBuilder tail = chain.tailFor(sequence, true);
        tail.addEntry(sequence, timeNanos, size, id, backLinkOf(sequence, id, others));
        appended(sequence, timeNanos, id, others, size, tail.segment());
        footprint.setTieredBytes(tieredBytes() + RecordSize.length(size));
    }

    private int backLinkOf(long sequence, int subject, long others) {
        return others == 0 ? 0 : (int) Math.min(sequence - subjects.last(subject), Integer.MAX_VALUE);
    }

    private void appended(long sequence, long timeNanos, int subject, long others, int size, Segment segment) {
        subjects.set(subject, others + 1, subjects.floor(subject), sequence, size);
        admit(sequence, size, segment);
        lastSequence = sequence;
        lastTimeNanos = timeNanos;
    }

    /** Uses up the sequences through that one without messages, and logs it. */
    public void skipThrough(long sequence) {
        skipThrough(sequence, 0);
    }

    /** As {@link #skipThrough(long)}, for sequences whose messages were stored elsewhere, the last at that time. */
    public void skipThrough(long sequence, long timeNanos) {
        if (sequence > lastSequence) {
            storage.log().command(StoreCommand.SKIP).putVarint(sequence).putVarint(timeNanos);
            lastSequence = sequence;
            noteTime(timeNanos);
        }
    }

    public boolean remove(long sequence) {
        if (!contains(sequence)) {
            return false;
        }
        if (!removeIndexed(sequence)) {
            // Until the damage is accounted for the figures are too high, and a limit would take intact messages.
            storage.damage.examine(sequence);
            removeLost(sequence);
        }
        return true;
    }

    /** Removes a message that the index may no longer know. */
    void removeLost(long sequence) {
        if (contains(sequence) && !removeIndexed(sequence)) {
            drop(sequence, SubjectTable.NONE, 0, null);
            storage.damage.recountSoon();
        }
    }

    /** Removes the subject's oldest messages until it has at most that many. */
    public void keepNewest(int subject, long most) {
        while (subjects.count(subject) > most) {
            long oldest = walk.first(subject);
            // If the way there led past damage, the count included messages that are lost.
            if (!storage.damage.examineSuspects() && !remove(oldest)) {
                return;
            }
        }
    }

    private boolean removeIndexed(long sequence) {
        IndexPage page = chain.pageOf(sequence);
        int entry = page == null ? -1 : page.entryOf(sequence);
        if (page == null || entry < 0) {
            return false;
        }
        int id = page.subject(entry);
        drop(sequence, id, page.size(entry), page.segment());
        long left = subjects.count(id) - 1;
        long floor = subjects.floor(id) == sequence || sequence < first ? sequence + 1 : subjects.floor(id);
        if (left == 0) {
            subjects.remove(id);
        } else if (subjects.last(id) != sequence) {
            subjects.set(id, left, floor, subjects.last(id), subjects.lastSize(id));
        } else {
            long last = walk.before(id, sequence);
            subjects.set(id, left, floor, last, sizeOf(last));
        }
        return true;
    }

    /** Removes every message before the sequence, and returns how many there were. */
    public long removeBelow(long sequence) {
        long before = count();
        trimmedBelow = Math.max(trimmedBelow, Math.min(sequence, lastSequence + 1));
        if (sequence > lastSequence && before > 1024) {
            removeAll();
        }
        while (first != 0 && first < sequence) {
            remove(first);
        }
        return before - count();
    }

    /** Removes everything, and with it the record of what was lost. */
    public long purge() {
        long purged = removeBelow(lastSequence + 1);
        storage.damage.forgetLosses();
        return purged;
    }

    /** Takes back the sequences from that one on, and with them the rest of its segment, to be stored again. */
    void dropFrom(long sequence) {
        List<Segment> doomed = chain.all().stream()
                .filter(segment -> segment.lastSequence() >= sequence)
                .toList();
        long from =
                doomed.isEmpty() ? sequence : Math.min(sequence, doomed.get(0).firstSequence());
        if (first >= from) {
            removeAll();
        }
        for (long next = next(from); next != 0; next = next(next + 1)) {
            removeLost(next);
        }
        chain.replace(doomed.stream().filter(segment -> !segment.isDiscarded()).toList(), null);
        storage.damage.recount();
        lastSequence = Math.min(lastSequence, from - 1);
    }

    /** Takes over the figures of another replica that has the same messages. */
    void endAt(long sequence, long timeNanos, long trimmed) {
        lastSequence = sequence;
        lastTimeNanos = timeNanos;
        trimmedBelow = trimmed;
    }

    /** Forgets every message, and leaves the files alone. */
    void forgetAll() {
        live.clear();
        subjects.clear();
        first = 0;
        footprint.setTieredBytes(0);
        footprint.charge(-bytes());
    }

    void noteTime(long timeNanos) {
        lastTimeNanos = Math.max(lastTimeNanos, timeNanos);
    }

    void removeAll() {
        forgetAll();
        chain.replace(List.copyOf(chain.all()), null);
        storage.wasCleared();
    }

    /**
     * Points {@code view} at a message. Returns false if there is none, or it proves damaged and is now lost. If it is
     * not {@link #isWarm warm} this waits for the disk or even the bucket, and throws if that cannot be reached.
     */
    public boolean read(long sequence, RecordView view) {
        if (!contains(sequence)) {
            return false;
        }
        if (tryRead(sequence, view)) {
            return true;
        }
        storage.damage.examine(sequence);
        return contains(sequence) && tryRead(sequence, view);
    }

    boolean tryRead(long sequence, RecordView view) {
        if (isTiered(sequence)) {
            return storage.tier.reads().read(sequence, view);
        }
        IndexPage page = chain.pageOf(sequence);
        int entry = page == null ? -1 : page.entryOf(sequence);
        return page != null && entry >= 0 && reader.read(page, entry, view);
    }

    /** Whether reading that sequence will not wait for the disk. If it would, {@link #warm} it first. */
    public boolean isWarm(long sequence) {
        if (inMemory) {
            return true;
        }
        if (isTiered(sequence)) {
            return storage.tier.reads().isAtHand(sequence);
        }
        IndexPage page = chain.loadedPageOf(sequence);
        if (page != null) {
            return warmer.isWarm(page, sequence);
        }
        Segment segment = chain.segmentOf(sequence);
        return segment == null || warmer.isWarm(segment, segment.pageOf(sequence));
    }

    /** Whether the message's record is only in the bucket. */
    public boolean isTiered(long sequence) {
        return chain.isBareAt(sequence);
    }

    /** About how many of its bytes are only in the bucket. */
    public long tieredBytes() {
        return footprint.tieredBytes();
    }

    /** What it has in the bucket. */
    public Parcels parcels() {
        return parcels;
    }

    /** Why messages in the bucket could not be read at the last try, if they could not. */
    public @Nullable BucketException bucketTrouble() {
        return parcels.folder() == 0 ? null : storage.tier.reads().trouble();
    }

    /** Whether so many wait for the bucket that a request which would have to should be refused. */
    public boolean isBucketCrowded() {
        return storage.home.partCache != null && storage.home.partCache.isCrowded();
    }

    /**
     * Has a worker bring in a cold message, then runs {@code then} on the shard. If the bucket fails, that is after a
     * pause, and the message is still cold. So it may be if much else was fetched meanwhile: ask again.
     */
    public void warm(long sequence, Runnable then) {
        if (isTiered(sequence)) {
            storage.tier.reads().warm(sequence, then);
        } else {
            warmFiles(sequence, then);
        }
    }

    /** As {@link #warm}, for a caller who gives up if the bucket fails: {@code then} hears of that at once. */
    public void fetch(long sequence, Consumer<@Nullable BucketException> then) {
        if (isTiered(sequence)) {
            storage.tier.reads().fetch(sequence, then);
        } else {
            warmFiles(sequence, () -> then.accept(null));
        }
    }

    /** Brings in what the disk has of a message, which for one in the bucket is its index page. */
    void warmFiles(long sequence, Runnable then) {
        Segment segment = chain.segmentOf(sequence);
        if (segment == null) {
            storage.home.shard().execute(then);
        } else {
            warmer.warm(segment, segment.pageOf(sequence), then);
        }
    }

    /** When a live message was stored; 0 if damage hides it. */
    public long timeOf(long sequence) {
        IndexPage page = chain.pageOf(sequence);
        int entry = page == null ? -1 : page.entryOf(sequence);
        return page == null || entry < 0 ? 0 : page.timeNanos(entry);
    }

    /** The subject id of a live message. */
    public int subjectOf(long sequence) {
        IndexPage page = chain.pageOf(sequence);
        int entry = page == null ? -1 : page.entryOf(sequence);
        return page == null || entry < 0 ? SubjectTable.NONE : page.subject(entry);
    }

    /** The {@code RecordSize} of a live message. */
    public int sizeOf(long sequence) {
        IndexPage page = chain.pageOf(sequence);
        int entry = page == null ? -1 : page.entryOf(sequence);
        return page == null || entry < 0 ? 0 : page.size(entry);
    }

    /** The first message stored at or after that time, or the next sequence to be given out. */
    public long firstAtOrAfter(long timeNanos) {
        long found = lastSequence + 1;
        long low = first;
        long high = lastSequence;
        while (low != 0 && low <= high) {
            long middle = (low + high) >>> 1;
            long probe = live.next(middle);
            // One that damage hides says nothing of the age of those before it.
            while (probe != 0 && probe <= high && timeOf(probe) == 0) {
                probe = live.next(probe + 1);
            }
            if (probe != 0 && probe <= high && timeOf(probe) < timeNanos) {
                low = probe + 1;
            } else {
                found = probe != 0 && probe <= high ? probe : found;
                high = middle - 1;
            }
        }
        return found;
    }

    void admit(long sequence, int size, Segment segment) {
        live.add(sequence);
        if (first == 0 || sequence < first) {
            first = sequence;
        }
        segment.addLiveBytes(RecordSize.length(size));
        footprint.charge(accountedBytes(size));
    }

    private void drop(long sequence, int subject, int size, @Nullable Segment segment) {
        live.remove(sequence);
        if (sequence == first) {
            first = live.next(sequence + 1);
        }
        if (segment != null) {
            segment.addLiveBytes(-RecordSize.length(size));
            footprint.charge(-accountedBytes(size));
            if (segment.isBare()) {
                footprint.setTieredBytes(Math.max(0, tieredBytes() - RecordSize.length(size)));
            }
        }
        parcels.freed(sequence, RecordSize.length(size));
        storage.compactor.freed(RecordSize.length(size));
        storage.machine().removed(sequence, subject);
    }

    /** For when segments have become bare, or their figures were made anew. */
    void countTieredBytes() {
        footprint.setTieredBytes(chain.all().stream()
                .filter(Segment::isBare)
                .mapToLong(Segment::liveBytes)
                .sum());
    }

    /** Takes its bytes out of the earlier tally, and keeps this one told of them. */
    public void countIn(LongConsumer tally) {
        footprint.countIn(tally);
    }

    void saveFigures(ByteSink out) {
        out.putVarint(lastSequence).putVarint(lastTimeNanos).putVarint(bytes());
        out.putVarint(trimmedBelow).putVarint(linksTrustedAbove);
    }

    /** Comes after the live set has been restored. */
    void restoreFigures(ByteSource in) {
        lastSequence = in.getVarint();
        lastTimeNanos = in.getVarint();
        footprint.charge(in.getVarint() - bytes());
        trimmedBelow = in.getVarint();
        linksTrustedAbove = in.getVarint();
        first = live.next(1);
    }
}
