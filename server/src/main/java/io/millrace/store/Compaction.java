package io.millrace.store;

import io.millrace.io.Slice;
import io.millrace.store.record.RecordView;
import io.millrace.store.segment.IndexPage;
import io.millrace.store.segment.Segment;
import io.millrace.store.segment.SegmentBuilder;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Copies the live messages of neighbouring segments into one, a slice per turn, while the stream goes on changing. */
final class Compaction {
    private static final int BYTES_PER_STEP = 256 * 1024;

    /** What to do before the next step. */
    enum Next {
        YIELD,
        WARM_UP,
        WAIT_FOR_DISK,
        DONE
    }

    final StreamStorage storage;

    private final MessageStore messages;
    private final List<Segment> sources;
    private final boolean erasing;
    private final Runnable onDone;
    private final RecordView record = new RecordView();
    private final long last;
    private long position;
    private @Nullable SegmentBuilder output;

    Compaction(StreamStorage storage, List<Segment> sources, boolean erasing, Runnable onDone) {
        this.storage = storage;
        this.messages = storage.messages();
        this.sources = sources;
        this.erasing = erasing;
        this.onDone = onDone;
        this.position = sources.get(0).firstSequence();
        this.last = sources.get(sources.size() - 1).lastSequence();
    }

    boolean copies(Segment segment) {
        return sources.contains(segment);
    }

    /** Brings in what the next step has to wait for. */
    void warmUp(Runnable then) {
        messages.warm(position, then);
    }

    Next step() {
        if (storage.isWriterBehind()) {
            return Next.WAIT_FOR_DISK;
        }
        for (int copied = 0; copied < BYTES_PER_STEP; position++) {
            position = messages.next(position);
            if (position == 0 || position > last) {
                // Damage found meanwhile has left a source to the bucket.
                if (sources.stream().anyMatch(Segment::isStripped)) {
                    return giveUp();
                }
                finish();
                return Next.DONE;
            }
            boolean bare = messages.isTiered(position);
            if ((!bare || isRebuildingIndex()) && !messages.isWarm(position)) {
                return bare && messages.bucketTrouble() != null ? giveUp() : Next.WARM_UP;
            }
            if (output != null && output.segment().isBare() != bare) {
                return giveUp();
            }
            int length = bare ? copyEntry(position) : copy(position);
            if (length == 0 && messages.contains(position)) {
                return giveUp();
            }
            copied += length;
        }
        return Next.YIELD;
    }

    void abandon() {
        discardOutput();
        onDone.run();
    }

    private void discardOutput() {
        if (output != null) {
            output.closePage();
            messages.chain.discard(output.segment());
        }
    }

    /** The index of a bare segment is made anew from the bucket. An erasure must not wait for that to come back. */
    private boolean isRebuildingIndex() {
        return !erasing && sources.stream().anyMatch(Segment::needsRewrite);
    }

    /** Whatever it was for is still to be done. */
    private Next giveUp() {
        discardOutput();
        storage.compactor.gaveUp();
        return Next.DONE;
    }

    private int copyEntry(long sequence) {
        IndexPage page = messages.chain.pageOf(sequence);
        int entry = page == null ? -1 : page.entryOf(sequence);
        if (page == null || entry < 0) {
            storage.damage.examine(sequence);
            sources.forEach(storage::reopen);
            return 0;
        }
        if (output == null) {
            output = messages.chain.newBuilder(sequence, true);
        }
        output.addEntry(sequence, page.timeNanos(entry), page.size(entry), page.subject(entry), page.backLink(entry));
        return RecordView.HEADER_BYTES;
    }

    private int copy(long sequence) {
        IndexPage page = messages.read(sequence, record) ? messages.chain.pageOf(sequence) : null;
        if (page == null) {
            return 0;
        }
        if (output == null) {
            output = messages.chain.newBuilder(sequence, false);
        }
        int entry = page.entryOf(sequence);
        int at = output.add(sequence, record.timeNanos(), record.size(), page.subject(entry), page.backLink(entry));
        Slice bytes = record.bytes();
        System.arraycopy(bytes.array(), bytes.offset(), output.records(), at, bytes.length());
        return bytes.length();
    }

    private void finish() {
        List<Segment> remaining =
                sources.stream().filter(source -> !source.isDiscarded()).toList();
        long liveBytes = remaining.stream().mapToLong(Segment::liveBytes).sum();
        if (erasing) {
            remaining.forEach(source -> source.setDamaged(false));
        }
        // Damage found on the way stays where it is, so that a backup of the file can be put back.
        boolean abandoned = remaining.stream().anyMatch(Segment::isDamaged);
        Segment merged = null;
        if (output != null) {
            output.closePage();
            merged = output.segment();
            merged.addLiveBytes(liveBytes);
            if (abandoned || liveBytes == 0) {
                messages.chain.discard(merged);
                merged = null;
            }
        }
        if (!abandoned) {
            messages.chain.replace(remaining, merged);
        }
        storage.checkpointSoon();
        storage.tier.changed();
        onDone.run();
    }
}
