package io.millrace.store;

import io.millrace.io.BucketException;
import io.millrace.io.BucketException.Fault;
import io.millrace.io.Shard;
import io.millrace.jetstream.model.BucketTrouble;
import io.millrace.store.index.SequenceSet;
import io.millrace.store.record.RecordView;
import io.millrace.store.tier.Backoff;
import io.millrace.store.tier.BucketMeters;
import io.millrace.store.tier.Parcel;
import io.millrace.store.tier.Parcels;
import io.millrace.store.tier.PartCache;
import io.millrace.store.tier.PartContent;
import java.io.UncheckedIOException;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reads one stream's messages from the bucket, through its shard's cache, and accounts for those proved lost. */
final class TieredReads {
    private record LostObject(BucketException flaw, long foundNanos) {}

    private final StreamStorage storage;
    private final MessageStore messages;
    private final Parcels parcels;
    private final @Nullable PartCache cache;
    private final Backoff backoff = new Backoff();
    private final Map<Fault, LostObject> lostObjects = new EnumMap<>(Fault.class);
    private PartCache.@Nullable Slot recent;
    private long recentVersion;
    private @Nullable BucketException trouble;

    TieredReads(StreamStorage storage) {
        this.storage = storage;
        this.messages = storage.messages();
        this.parcels = messages.parcels;
        this.cache = storage.home.partCache;
    }

    /** Why the last fetch failed, unless one has succeeded since. */
    @Nullable
    BucketException trouble() {
        return trouble;
    }

    boolean isAtHand(long sequence) {
        PartContent content = atHand(sequence);
        if (content == null) {
            return parcels.holding(sequence) == null;
        }
        return content.flaw() == null || content.has(sequence) || mayDeclareLoss();
    }

    /** As {@link MessageStore#fetch}. */
    void fetch(long sequence, Consumer<@Nullable BucketException> then) {
        Parcel parcel = parcels.holding(sequence);
        if (parcel == null || cache == null) {
            BucketException failure = parcel == null ? null : notConfigured();
            storage.home.shard().execute(() -> then.accept(note(failure)));
            return;
        }
        cache.fetch(parcels.folder(), parcel, parcel.partOf(sequence), failure -> {
            PartContent content = failure == null && !isAtHand(sequence) ? atHand(sequence) : null;
            if (content != null) {
                // A follower may only be behind its leader, who has replaced the object.
                cache.forget(parcel);
            }
            then.accept(note(content != null ? content.flaw() : failure));
        });
    }

    /** As {@link MessageStore#warm}. */
    void warm(long sequence, Runnable then) {
        Shard shard = storage.home.shard();
        fetch(sequence, failure -> {
            if (failure == null) {
                then.run();
            } else {
                shard.newTimer(then).restart(backoff.failed(shard.now()));
            }
        });
    }

    /** Begins to fetch parts that will be read soon. Returns false if that has to wait. */
    boolean readAhead(Parcel parcel, int from, int limit) {
        return cache != null && trouble == null && cache.readAhead(parcels.folder(), parcel, from, limit);
    }

    /** Waits for the bucket if the message is not at hand, and throws if that fails. */
    boolean read(long sequence, RecordView view) {
        PartContent content = contentOf(sequence);
        return content != null && content.read(sequence, view);
    }

    /** Visits the live messages from one sequence up to another, as {@link #read} does. */
    void forEach(long from, long limit, Consumer<RecordView> visitor) {
        RecordView record = new RecordView();
        for (long next = messages.live.next(from); next != 0 && next < limit; next = messages.live.next(next + 1)) {
            if (read(next, record)) {
                visitor.accept(record);
            }
        }
    }

    /** Gives up the messages that are missing along with this one, which could not be read. */
    void examine(long sequence) {
        Parcel parcel = parcels.holding(sequence);
        PartContent content = contentOf(sequence);
        SequenceSet lost = new SequenceSet();
        if (parcel == null || content == null) {
            lost.add(sequence);
            lose(lost, "no object in the bucket holds them");
            return;
        }
        BucketException flaw = content.flaw();
        boolean isAllGone = flaw != null && flaw.fault() == Fault.MISSING_OBJECT;
        int part = parcel.partOf(sequence);
        long from = isAllGone ? parcel.first() : parcel.parts().get(part).first();
        long last = isAllGone ? parcel.last() : parcel.lastOf(part);
        for (long next = messages.next(from); next != 0 && next <= last; next = messages.next(next + 1)) {
            if (!content.has(next) && messages.isTiered(next)) {
                lost.add(next);
            }
        }
        if (!lost.isEmpty()) {
            lose(lost, flaw != null ? Blocking.describe(flaw) : "the object that should hold them does not");
            if (flaw != null && mayDeclareLoss()) {
                noteLoss(flaw);
            }
        }
    }

    private void noteLoss(BucketException flaw) {
        lostObjects.put(flaw.fault(), new LostObject(flaw, storage.home.shard().now()));
        BucketMeters meters = Objects.requireNonNull(storage.home.bucket).meters();
        storage.log().afterCommit(() -> meters.countLoss(flaw.fault()));
    }

    /** The last object that this server has found missing, and the last found damaged, while the loss is on record. */
    List<BucketTrouble> lostObjects() {
        if (!storage.damage.hasLosses()) {
            lostObjects.clear();
        }
        long now = storage.home.shard().now();
        return lostObjects.values().stream()
                .map(lost -> BucketTrouble.of(lost.flaw, "", now - lost.foundNanos))
                .toList();
    }

    void forget(Parcel parcel) {
        if (cache != null) {
            cache.forget(parcel);
        }
    }

    private void lose(SequenceSet lost, String cause) {
        long[] bytes = {0};
        lost.forEach(sequence -> bytes[0] += messages.accountedBytes(messages.sizeOf(sequence)));
        if (mayDeclareLoss()) {
            storage.damage.loseEverywhere(lost, bytes[0], cause);
        } else {
            storage.damage.lose(lost, bytes[0], cause);
        }
    }

    private boolean mayDeclareLoss() {
        return !storage.isReplicated() || storage.log().isLeading();
    }

    private @Nullable PartContent atHand(long sequence) {
        PartCache.Slot slot = recent;
        // That an object is missing says nothing of the one that has replaced it.
        if (slot == null || !slot.spans(sequence) || slot.content() == null || recentVersion != parcels.version()) {
            recentVersion = parcels.version();
            Parcel parcel = parcels.holding(sequence);
            slot = recent = parcel == null || cache == null ? null : cache.find(parcel, parcel.partOf(sequence));
        }
        return slot == null ? null : slot.content();
    }

    private @Nullable PartContent contentOf(long sequence) {
        PartContent content = atHand(sequence);
        Parcel parcel = content == null ? parcels.holding(sequence) : null;
        if (parcel == null) {
            return content;
        }
        Shard shard = storage.home.shard();
        if (cache == null || (trouble != null && backoff.isWaiting(shard.now()))) {
            throw new UncheckedIOException(trouble != null ? trouble : notConfigured());
        }
        try {
            content = cache.fetchNow(parcels.folder(), parcel, parcel.partOf(sequence));
            note(null);
            return content;
        } catch (BucketException e) {
            note(e);
            backoff.failed(shard.now());
            throw new UncheckedIOException(e);
        }
    }

    private @Nullable BucketException note(@Nullable BucketException failure) {
        if (trouble != null && failure == null && !storage.isStopped()) {
            // An index may be waiting to be made anew.
            storage.compactor.checkSoon();
        }
        trouble = failure;
        if (failure == null) {
            backoff.succeeded();
        }
        return failure;
    }

    private BucketException notConfigured() {
        return TierReport.notConfigured(storage);
    }
}
