package io.millrace.store;

import io.millrace.io.ByteSink;
import io.millrace.journal.Journal;
import io.millrace.store.record.RecordView;
import io.millrace.store.record.Records;
import io.millrace.store.segment.Segment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Saves a flood of large messages from being written twice. It stands between a shard's lane and the journal, and holds
 * a frame until those messages have been synced in their segments. The frame then goes on with only their {@link
 * Placement}s. Frames keep their order, and whatever could not be synced stays in its frame.
 */
final class JournalBypass {
    private final Store store;
    private final int leastRecordBytes;
    private final ArrayDeque<Held> held = new ArrayDeque<>();
    private List<Candidate> candidates = new ArrayList<>();
    private final AtomicLong heldBytes = new AtomicLong();

    /** A large message at {@code offset} in its frame, and at {@code position} in its segment. */
    private record Candidate(StreamStorage stream, Segment segment, int position, int offset, int length) {}

    private record Held(Journal.Entry entry, List<Candidate> chosen, CompletableFuture<?> synced) {}

    JournalBypass(Store store) {
        this.store = store;
        // A sync interval asks for acks that wait for no sync.
        this.leastRecordBytes = store.settings.options().syncInterval().isZero()
                ? Math.max(2 * Placement.RECORD_BYTES, store.settings.sizes().floodBytes() / 512)
                : Integer.MAX_VALUE;
    }

    /** Hears of a message that is about to be put into the lane's open frame, at that offset. */
    void offer(StreamStorage stream, Segment segment, int position, int offset, int length) {
        if (length >= leastRecordBytes && !segment.isPacked()) {
            candidates.add(new Candidate(stream, segment, position, offset, length));
        }
    }

    /** Takes the lane's frame, which holds all that has been offered since the last. */
    void accept(Journal.Entry entry) {
        store.space.willWrite(entry.frame().size());
        if (candidates.isEmpty() && held.isEmpty()) {
            store.submit(entry);
            return;
        }
        List<Candidate> chosen = candidates;
        candidates = new ArrayList<>();
        chosen.forEach(each -> each.stream.flood().count(each.length));
        boolean hasRoom = store.hasRoomToReplayBypassed();
        chosen.removeIf(each -> !hasRoom || !each.stream.flood().isOn());
        CompletableFuture<?> synced = CompletableFuture.allOf(chosen.stream()
                .map(each -> each.stream.flood().sync(each.segment))
                .distinct()
                .toArray(CompletableFuture<?>[]::new));
        held.add(new Held(entry, chosen, synced));
        heldBytes.addAndGet(entry.frame().size());
        var unused = synced.thenRun(this::releaseSynced);
    }

    /** Any thread may ask. */
    long heldBytes() {
        return heldBytes.get();
    }

    /** Sends every frame on without waiting. */
    void releaseAll() {
        while (!held.isEmpty()) {
            release(held.remove());
        }
    }

    private void releaseSynced() {
        while (!held.isEmpty() && held.element().synced.isDone()) {
            release(held.remove());
        }
    }

    private void release(Held frame) {
        ByteSink bytes = frame.entry.frame();
        int fullSize = bytes.size();
        heldBytes.addAndGet(-fullSize);
        // The records of a stream that was fenced may have been taken out of the frame again.
        frame.chosen.removeIf(each -> each.stream.isStopped() || !each.segment.hasSynced(each.position + each.length));
        if (!frame.chosen.isEmpty()) {
            replaceWithPlacements(bytes, frame.chosen);
            store.bypassed(fullSize - bytes.size());
        }
        store.submit(frame.entry);
    }

    /** In place, since each replacement is shorter. */
    private static void replaceWithPlacements(ByteSink frame, List<Candidate> messages) {
        byte[] array = frame.array();
        int end = frame.size();
        int unread = messages.get(0).offset;
        frame.resize(unread);
        for (Candidate message : messages) {
            long sequence = RecordView.sequenceAt(array, message.offset);
            frame.put(array, unread, message.offset - unread);
            unread = message.offset + Records.length(array, message.offset);
            Segment segment = message.segment;
            new Placement(sequence, segment.firstSequence(), segment.id(), message.position, message.length)
                    .writeTo(frame, message.stream.salt);
        }
        frame.put(array, unread, end - unread);
    }
}
