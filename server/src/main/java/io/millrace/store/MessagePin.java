package io.millrace.store;

import io.millrace.store.index.SequenceSet;
import io.millrace.store.record.RecordView;

/**
 * The messages that a stream had at one moment. Those removed since stay readable, because their space is not reclaimed
 * while the pin holds. It gives way to a purge, an erasure, a full disk, and more garbage than it may keep.
 */
public final class MessagePin {
    private static final long LEAST_GARBAGE_IN_FILES = 1L << 30;
    private static final int HEAP_SHARE = 16;

    private final StreamStorage storage;
    private final MessageStore messages;
    private final long garbageLimit;
    private SequenceSet pinned = new SequenceSet();

    /** Stops new compactions. Nothing is pinned before {@link #take}. */
    public MessagePin(StreamStorage storage) {
        this.storage = storage;
        this.messages = storage.messages();
        this.garbageLimit = garbage()
                + (storage.isInMemory()
                        ? storage.home.settings.sizes().heapBytes() / HEAP_SHARE
                        : Math.max(LEAST_GARBAGE_IN_FILES, messages.bytes()));
        storage.compactor.pins.add(this);
    }

    /** False while a compaction that began earlier is still leaving removed messages out. */
    public boolean canTake() {
        return !holds() || !storage.home.compactions.isCompacting(storage);
    }

    public void take() {
        pinned = messages.live.copy();
    }

    /** The first pinned message at or after the sequence, or 0. */
    public long next(long from) {
        return pinned.next(from);
    }

    /** Returns false if the message is damaged, or the pin has had to give way. */
    public boolean read(long sequence, RecordView view) {
        return messages.contains(sequence) ? messages.read(sequence, view) : messages.tryRead(sequence, view);
    }

    public void release() {
        if (storage.compactor.pins.remove(this) && !storage.isStopped()) {
            storage.compactor.checkSoon();
        }
    }

    boolean holds() {
        return garbage() < garbageLimit && (storage.isInMemory() || !storage.home.space.isFull());
    }

    private long garbage() {
        return messages.chain.all().stream()
                .mapToLong(segment -> segment.recordBytes() - segment.liveBytes())
                .sum();
    }
}
