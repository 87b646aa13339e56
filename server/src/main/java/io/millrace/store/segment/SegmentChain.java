package io.millrace.store.segment;

import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A stream's segments, in ascending and disjoint ranges of sequences. Only a segment begun by this process is ever
 * appended to. A discarded one keeps its files until a checkpoint no longer names it.
 */
public final class SegmentChain {
    private final SegmentIo io;
    private final SegmentReader reader;
    private final @Nullable SegmentWriter writer;
    private final int salt;
    private final int segmentBytes;
    private final List<Segment> segments = new ArrayList<>();
    private List<Segment> discarded = new ArrayList<>();
    private @Nullable SegmentBuilder tail;
    private @Nullable IndexPage recentPage;
    private boolean packs;
    /** No bare segment reaches beyond this sequence. */
    private long bareThrough;

    private @Nullable Segment recentBare;

    /** Without a writer, the segments live in memory. */
    public SegmentChain(
            SegmentIo io, SegmentReader reader, @Nullable SegmentWriter writer, int salt, int segmentBytes) {
        this.io = io;
        this.reader = reader;
        this.writer = writer;
        this.salt = salt;
        this.segmentBytes = segmentBytes;
    }

    public List<Segment> all() {
        return Collections.unmodifiableList(segments);
    }

    public int segmentBytes() {
        return segmentBytes;
    }

    /** Whether segments begun from now on are compressed. */
    public void setPacking(boolean packs) {
        if (this.packs != packs && writer != null) {
            this.packs = packs;
            sealTail();
        }
    }

    public boolean isPacking() {
        return packs;
    }

    /** The builder that takes the next message, or only its index entry. */
    public SegmentBuilder tailFor(long sequence, boolean bare) {
        SegmentBuilder builder = tail;
        bareThrough = bare ? sequence : bareThrough;
        if (builder == null || builder.isFull(segmentBytes) || builder.segment().bare != bare) {
            sealTail();
            builder = tail = newBuilder(sequence, bare);
            segments.add(builder.segment());
        }
        return builder;
    }

    /** A builder of a segment that is not in the chain. */
    public SegmentBuilder newBuilder(long firstSequence, boolean bare) {
        return new SegmentBuilder(
                io, new Segment(io.random.getAsLong(), firstSequence, packs && !bare, bare), writer, salt);
    }

    /** Whether the sequence is in the range of a bare segment. */
    public boolean isBareAt(long sequence) {
        if (sequence > bareThrough) {
            return false;
        }
        Segment segment = recentBare;
        if (segment == null || sequence < segment.firstSequence || sequence > segment.lastSequence) {
            segment = segmentOf(sequence);
            recentBare = segment != null && segment.bare ? segment : null;
        }
        return recentBare != null;
    }

    /** Puts a bare segment in place of one whose messages are in the bucket. */
    public void strip(Segment segment) {
        if (isTail(segment)) {
            sealTail();
        }
        segments.set(segments.lastIndexOf(segment), segment.strip());
        bareThrough = Math.max(bareThrough, segment.lastSequence);
        discard(segment);
    }

    public boolean isTail(Segment segment) {
        return tail != null && tail.segment().equals(segment);
    }

    public void closeTailBlock() {
        if (tail != null) {
            tail.closeBlock();
        }
    }

    public void closeTailPage() {
        if (tail != null) {
            tail.closePage();
        }
    }

    public void sealTail() {
        closeTailPage();
        tail = null;
    }

    /** The segment whose range holds the sequence. */
    public @Nullable Segment segmentOf(long sequence) {
        int low = 0;
        int high = segments.size() - 1;
        while (low <= high) {
            int middle = (low + high) >>> 1;
            Segment segment = segments.get(middle);
            if (sequence > segment.lastSequence) {
                low = middle + 1;
            } else if (sequence < segment.firstSequence) {
                high = middle - 1;
            } else {
                return segment;
            }
        }
        return null;
    }

    /** As {@link #pageOf}, but null if the page would have to be read. */
    public @Nullable IndexPage loadedPageOf(long sequence) {
        IndexPage page = recentPage;
        if (page != null && page.spans(sequence)) {
            return page;
        }
        Segment segment = segmentOf(sequence);
        page = segment == null ? null : segment.loadedPage(segment.pageOf(sequence));
        if (page != null) {
            page.touch();
            recentPage = page;
        }
        return page;
    }

    /** The page whose range holds the sequence. It is good until another is asked for. */
    public @Nullable IndexPage pageOf(long sequence) {
        IndexPage page = loadedPageOf(sequence);
        Segment segment = page == null ? segmentOf(sequence) : null;
        return segment == null ? page : reader.load(segment, segment.pageOf(sequence));
    }

    /** Readies at most a {@link Prefetcher#BATCH} of messages that are about to be read. */
    public void prefetch(long[] sequences, int from, int count) {
        io.prefetcher.fetch(this, sequences, from, count, true);
    }

    /** The same for their index entries alone. */
    public void prefetchEntries(long[] sequences) {
        io.prefetcher.fetch(this, sequences, 0, sequences.length, false);
    }

    /** Takes segments out of the chain, and puts the one that holds their live messages, if any, in their place. */
    public void replace(List<Segment> old, @Nullable Segment merged) {
        if (old.isEmpty()) {
            return;
        }
        int at = segments.indexOf(old.get(0));
        old.forEach(this::discard);
        segments.removeIf(Segment::isDiscarded);
        if (merged != null) {
            segments.add(at, merged);
        }
    }

    /** Gives up a segment that is not, or is about to be no longer, in the chain. */
    public void discard(Segment segment) {
        if (isTail(segment)) {
            sealTail();
        }
        recentPage = null;
        recentBare = null;
        segment.discard();
        if (writer != null) {
            io.closeFiles(segment);
            discarded.add(segment);
        } else {
            segment.recycle();
        }
    }

    public boolean hasDiscarded() {
        return !discarded.isEmpty();
    }

    /** Hands over the segments whose files the caller now has to delete, or to {@link #giveBack}. */
    public List<Segment> takeDiscarded() {
        List<Segment> taken = discarded;
        discarded = new ArrayList<>();
        return taken;
    }

    public void giveBack(List<Segment> undeleted) {
        discarded.addAll(undeleted);
    }

    public void save(ByteSink out, boolean whole) {
        segments.forEach(segment -> segment.save(out, whole));
    }

    /** Takes segments that were found on disk, in order, in place of all it had. */
    public void adopt(Collection<Segment> found) {
        segments.clear();
        segments.addAll(found);
        findBare();
    }

    public void restore(ByteSource in) {
        Long2ObjectOpenHashMap<Segment> known = new Long2ObjectOpenHashMap<>();
        segments.forEach(segment -> known.put(segment.id, segment));
        segments.clear();
        while (in.hasMore()) {
            segments.add(Segment.restore(in, known::get));
        }
        findBare();
    }

    private void findBare() {
        recentBare = null;
        segments.forEach(segment -> bareThrough = segment.bare ? segment.lastSequence : bareThrough);
    }
}
