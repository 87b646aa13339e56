package io.millrace.store.tier;

import io.millrace.io.BucketException;
import io.millrace.io.Shard;
import io.millrace.io.Timer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The parts of parcels that one shard has fetched or is fetching, within a budget of bytes. Those that were read ahead
 * outlast those that have been used.
 */
public final class PartCache {
    private static final int MOST_DOWNLOADS = 8;
    private static final int MOST_WAITING = 4096;
    /** A reader that has not come for a part in this long has stopped, or is slow enough to fetch it again. */
    private static final long STALE_NANOS = Duration.ofSeconds(20).toNanos();

    private record Key(long object, int part) {}

    /** A part that has been asked for. */
    public static final class Slot {
        private final Key key;
        private final long first;
        private final long last;
        private final int plainLength;
        private final List<Consumer<@Nullable BucketException>> waiting = new ArrayList<>(0);
        private byte @Nullable [] array;
        private @Nullable PartContent content;
        private long usedNanos;

        private Slot(Parcel parcel, int part) {
            this.key = new Key(parcel.name().id(), part);
            this.first = parcel.parts().get(part).first();
            this.last = parcel.lastOf(part);
            this.plainLength = parcel.parts().get(part).plainLength();
        }

        /** Null until it has arrived, and once it is evicted. */
        public @Nullable PartContent content() {
            return content;
        }

        public boolean spans(long sequence) {
            return sequence >= first && sequence <= last;
        }
    }

    private record Run(long folder, Parcel parcel, int from, List<Slot> slots) {}

    private final Shard shard;
    private final Tiering tiering;
    private final long budgetBytes;
    private final int partBytes;
    private final Timer expiry;
    private final Map<Key, Slot> slots = new HashMap<>();
    private final Set<Slot> used = new LinkedHashSet<>();
    private final Set<Slot> ahead = new LinkedHashSet<>();
    private final ArrayDeque<Run> queued = new ArrayDeque<>();
    private final ArrayDeque<byte[]> spare = new ArrayDeque<>();
    private long bytes;
    private long usedBytes;
    private long fetchingBytes;
    private int downloads;
    private int waiting;

    public PartCache(Shard shard, Tiering tiering, long budgetBytes, int partBytes) {
        this.shard = shard;
        this.tiering = tiering;
        this.budgetBytes = budgetBytes;
        this.partBytes = partBytes;
        this.expiry = shard.newTimer(this::expire);
    }

    /** The most that one reader may have ahead of it. */
    public long readAheadBytes() {
        return budgetBytes / 2;
    }

    /** Whether requests that can be refused should be. */
    public boolean isCrowded() {
        return waiting >= MOST_WAITING;
    }

    /** The part, if it has arrived. Asking counts as a use. */
    public @Nullable Slot find(Parcel parcel, int part) {
        Slot slot = slots.get(new Key(parcel.name().id(), part));
        if (slot == null || slot.content == null) {
            return null;
        }
        use(slot);
        return slot;
    }

    /** Tells the listener, later and on the shard, that the part has arrived or why it has not. */
    public void fetch(long folder, Parcel parcel, int part, Consumer<@Nullable BucketException> listener) {
        if (find(parcel, part) != null) {
            shard.execute(() -> listener.accept(null));
            return;
        }
        Slot slot = slots.get(new Key(parcel.name().id(), part));
        if (slot == null) {
            slot = add(parcel, part);
            queued.add(new Run(folder, parcel, part, List.of(slot)));
        }
        slot.waiting.add(listener);
        waiting++;
        startDownloads();
    }

    /** Begins to fetch those of the parts that it lacks. Returns false, having done nothing, if it has no room. */
    public boolean readAhead(long folder, Parcel parcel, int from, int limit) {
        long wanted = 0;
        for (int part = from; part < limit; part++) {
            wanted += sizeOf(parcel.parts().get(part).plainLength());
        }
        if (downloads >= MOST_DOWNLOADS - 2 || bytes - usedBytes + fetchingBytes + wanted > budgetBytes * 3 / 4) {
            return false;
        }
        Run run = null;
        for (int part = from; part < limit; part++) {
            if (slots.containsKey(new Key(parcel.name().id(), part))) {
                run = null;
                continue;
            }
            if (run == null) {
                run = new Run(folder, parcel, part, new ArrayList<>());
                queued.add(run);
            }
            run.slots.add(add(parcel, part));
        }
        startDownloads();
        return true;
    }

    /** Fetches the part on this thread, for a caller who cannot come back later. */
    public PartContent fetchNow(long folder, Parcel parcel, int part) throws BucketException {
        Slot slot = new Slot(parcel, part);
        byte[] array = new byte[sizeOf(slot.plainLength)];
        new ParcelReader(tiering.bucket(), folder, parcel).read(part, part + 1, new ParcelReader.Receiver() {
            @Override
            public byte[] arrayFor(int number) {
                return array;
            }

            @Override
            public void received(int number, PartContent content) {
                slot.content = content;
            }
        });
        PartContent content = Objects.requireNonNull(slot.content);
        if (slots.putIfAbsent(slot.key, slot) == null) {
            slot.array = array;
            bytes += array.length;
            use(slot);
            makeRoom();
        }
        return content;
    }

    /** Drops what has arrived of a parcel, so that it is next read as the bucket has it now. */
    public void forget(Parcel parcel) {
        for (int part = 0; part < parcel.parts().size(); part++) {
            Slot slot = slots.get(new Key(parcel.name().id(), part));
            if (slot != null && slot.content != null) {
                evict(slot);
            }
        }
    }

    private Slot add(Parcel parcel, int part) {
        Slot slot = new Slot(parcel, part);
        slots.put(slot.key, slot);
        return slot;
    }

    private int sizeOf(int plainLength) {
        return plainLength > partBytes / 2 ? Math.max(plainLength, partBytes) : plainLength;
    }

    private void startDownloads() {
        while (downloads < MOST_DOWNLOADS && !queued.isEmpty() && fetchingBytes < budgetBytes) {
            Run run = queued.remove();
            run.slots.forEach(slot -> fetchingBytes += sizeOf(slot.plainLength));
            makeRoom();
            byte[][] arrays = run.slots.stream().map(this::giveArray).toArray(byte[][]::new);
            downloads++;
            tiering.worker().sideBySide().execute(() -> download(run, arrays));
        }
    }

    private byte[] giveArray(Slot slot) {
        int size = sizeOf(slot.plainLength);
        byte[] array = size == partBytes && !spare.isEmpty() ? spare.removeLast() : new byte[size];
        slot.array = array;
        return array;
    }

    /** Runs on the worker. */
    private void download(Run run, byte[][] arrays) {
        int[] received = {0};
        BucketException failure = null;
        try {
            new ParcelReader(tiering.bucket(), run.folder, run.parcel)
                    .read(run.from, run.from + arrays.length, new ParcelReader.Receiver() {
                        @Override
                        public byte[] arrayFor(int part) {
                            return arrays[part - run.from];
                        }

                        @Override
                        public void received(int part, PartContent content) {
                            received[0]++;
                            shard.execute(() -> arrived(run.slots.get(part - run.from), content));
                        }
                    });
        } catch (BucketException e) {
            failure = e;
        } catch (RuntimeException e) {
            failure = new BucketException(BucketException.Fault.OUTAGE, "a download failed: " + e, e);
        }
        BucketException outcome = failure;
        shard.execute(() -> ended(run.slots.subList(received[0], arrays.length), outcome));
    }

    private void arrived(Slot slot, PartContent content) {
        fetchingBytes -= sizeOf(slot.plainLength);
        bytes += sizeOf(slot.plainLength);
        slot.content = content;
        slot.usedNanos = shard.now();
        if (slot.waiting.isEmpty()) {
            ahead.add(slot);
        } else {
            use(slot);
        }
        expiry.startWithin(STALE_NANOS);
        tell(slot, null);
    }

    private void ended(List<Slot> unreceived, @Nullable BucketException failure) {
        downloads--;
        for (Slot slot : unreceived) {
            fetchingBytes -= sizeOf(slot.plainLength);
            slots.remove(slot.key);
            recycle(slot);
        }
        unreceived.forEach(slot -> tell(slot, failure));
        startDownloads();
    }

    private void tell(Slot slot, @Nullable BucketException failure) {
        waiting -= slot.waiting.size();
        slot.waiting.forEach(listener -> Shard.runGuarded(() -> listener.accept(failure)));
        slot.waiting.clear();
    }

    private void use(Slot slot) {
        if (!used.remove(slot)) {
            ahead.remove(slot);
            usedBytes += sizeOf(slot.plainLength);
        }
        used.add(slot);
        slot.usedNanos = shard.now();
        expiry.startWithin(STALE_NANOS);
    }

    /** The part used last stays, since its reader may be about to come for it. */
    private void makeRoom() {
        while (bytes + fetchingBytes > budgetBytes && (used.size() > 1 || !ahead.isEmpty())) {
            evict((used.size() > 1 ? used : ahead).iterator().next());
        }
    }

    private void evict(Slot slot) {
        if (used.remove(slot)) {
            usedBytes -= sizeOf(slot.plainLength);
        }
        ahead.remove(slot);
        slots.remove(slot.key);
        bytes -= sizeOf(slot.plainLength);
        slot.content = null;
        recycle(slot);
    }

    private void recycle(Slot slot) {
        if (slot.array != null && slot.array.length == partBytes && (long) spare.size() * partBytes < budgetBytes / 4) {
            spare.add(slot.array);
            expiry.startWithin(STALE_NANOS);
        }
        slot.array = null;
    }

    private void expire() {
        for (Slot slot : List.copyOf(slots.values())) {
            if (slot.content != null && shard.now() - slot.usedNanos >= STALE_NANOS) {
                evict(slot);
            }
        }
        spare.clear();
        if (bytes > 0) {
            expiry.restart(STALE_NANOS / 2);
        }
    }
}
