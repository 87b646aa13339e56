package io.millrace.store;

import io.millrace.io.ByteSink;
import io.millrace.io.Encryption;
import io.millrace.io.Shard;
import io.millrace.jetstream.model.BucketTrouble;
import io.millrace.store.segment.SegmentIo;
import io.millrace.store.tier.PartCache;
import io.millrace.store.tier.Tiering;
import io.millrace.store.tier.UploadSlots;
import io.millrace.store.tier.WatchedBucket;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The part of the store that belongs to one shard: its streams, and what they share. */
public final class ShardStore {
    private static final Logger LOG = LoggerFactory.getLogger(ShardStore.class);

    public static final int MOST_SHARDS = 32;

    /** The least common multiple of the numbers up to {@link #MOST_SHARDS}. */
    private static final long DIVISIBLE_BY_SHARD_COUNT = 144_403_552_893_600L;

    private static final long QUICK_SYNC_NANOS = 500_000;
    private static final int CHECKPOINTS_AT_ONCE = 32;
    private static final long SCRUB_BYTES_PER_SECOND = 8 << 20;

    final StoreSettings settings;
    final StoreLayout layout;
    final Encryption encryption;
    final SpaceGuard space;
    final Findings findings;
    final SegmentIo io;
    final CompactionQueue compactions;
    final Quota.Meter fileMeter;
    final Quota.Meter memoryMeter;
    final Quota.Meter heapMeter;
    final Semaphore heapSlots;
    final LogTail.Budget tails;
    final Rollbacks rollbacks;
    final JournalBypass bypass;
    final Sweeper sweeper;
    final @Nullable WatchedBucket bucket;
    final @Nullable PartCache partCache;
    /** Takes what is logged while nothing is to be written. */
    final ByteSink nowhere = new ByteSink(256);

    private final Store store;
    private final Shard shard;
    private final JournalLane lane;
    private final Scrubber scrubber;
    private final Map<Long, StreamStorage> fileStreams = new LinkedHashMap<>();
    private boolean stopped;

    /** A round of checkpoints: the streams that exist, and those whose records the journal still has to keep. */
    record Outcome(List<Manifest.Entry> streams, List<Long> unsaved, int dirty) {}

    ShardStore(Store store, Shard shard) {
        this.store = store;
        this.shard = shard;
        this.settings = store.settings;
        this.layout = store.layout;
        this.encryption = store.encryption;
        this.space = store.space;
        this.findings = store.findings();
        int shards = settings.shards().size();
        this.io = new SegmentIo(store.segmentIo, shard, shards, settings.sizes().cacheBytes(), settings.random());
        this.sweeper = store.sweeper;
        this.bucket = store.bucket();
        Tiering tiering = store.tiering;
        this.partCache = tiering == null
                ? null
                : new PartCache(shard, tiering, settings.sizes().partCacheBytes(shards), partBytes());
        this.bypass = new JournalBypass(store);
        this.lane = new JournalLane(shard, bypass::accept, space::journalWorks);
        this.tails = new LogTail.Budget(settings.sizes().logTailBytes() / shards);
        this.compactions = new CompactionQueue(shard, space);
        this.scrubber = new Scrubber(this, fileStreams::values, SCRUB_BYTES_PER_SECOND / shards);
        this.fileMeter = store.fileQuota().meterFor(shard.index());
        this.memoryMeter = store.memoryQuota().meterFor(shard.index());
        this.heapSlots = store.heapSlots;
        this.rollbacks = new Rollbacks(store, this);
        this.heapMeter = store.heapQuota.meterFor(shard.index());
    }

    public Shard shard() {
        return shard;
    }

    public StoreMeters meters() {
        return store.meters();
    }

    public JournalLane lane() {
        return lane;
    }

    /** Logs the creation of a stream. The caller attaches its owner and logs its first state in the same turn. */
    public StreamStorage create(String name, boolean inMemory) {
        long id;
        do {
            id = settings.random().getAsLong();
        } while (!owns(id));
        return create(id, name, inMemory);
    }

    /** As {@link #create}, for files that the first shard owns at every start, of up to {@link #MOST_SHARDS}. */
    public StreamStorage createOnFirstShard(String name) {
        long multiple = 1 + Math.floorMod(settings.random().getAsLong(), Long.MAX_VALUE / DIVISIBLE_BY_SHARD_COUNT);
        return create(multiple * DIVISIBLE_BY_SHARD_COUNT, name, false);
    }

    private StreamStorage create(long id, String name, boolean inMemory) {
        StreamStorage storage = add(id, name, layout.streamFolder(name, id), inMemory);
        storage.open();
        storage.log().command(StoreCommand.CREATE).putSized(name);
        return storage;
    }

    /** A stream's id decides its shard, so that a restart with another number of shards needs no table. */
    boolean owns(long streamId) {
        return Math.floorMod(streamId, settings.shards().size()) == shard.index();
    }

    StreamStorage add(long id, String name, Path folder, boolean inMemory) {
        StreamStorage storage = new StreamStorage(this, id, name, folder, inMemory);
        if (!inMemory) {
            fileStreams.put(id, storage);
        }
        return storage;
    }

    /** How much of an object is fetched for one message. */
    int partBytes() {
        return settings.sizes().segmentBytes() / 16;
    }

    @Nullable
    Uploader newUploader(StreamStorage storage, BooleanSupplier mayLog) {
        Tiering tiering = store.tiering;
        UploadSlots slots = store.uploadSlots;
        if (tiering == null || slots == null) {
            BucketTrouble trouble = BucketTrouble.of(TierReport.notConfigured(storage), "", 0);
            LOG.warn("Stream '{}': object store {}", storage.name(), trouble.describe());
            return null;
        }
        return new Uploader(storage, tiering, slots, mayLog);
    }

    void forget(StreamStorage storage) {
        fileStreams.remove(storage.id());
    }

    StateMachine newMachine(StreamStorage storage) {
        return store.owners.apply(storage);
    }

    Collection<StreamStorage> fileStreams() {
        return fileStreams.values();
    }

    boolean isCongested() {
        // Publishers that are being refused are better told so than kept waiting.
        return space.refusal() == null && (store.isJournalBehind(bypass.heldBytes()) || io.hasMuchUnwritten());
    }

    boolean isBackedUp() {
        return store.isJournalBackedUp(bypass.heldBytes()) || io.hasManyColdReads();
    }

    /** So much must await one commit for a second sync to cost less than a second write. Slow syncs raise it. */
    long floodBytes() {
        return settings.sizes().floodBytes() * (1 + store.quickestSyncNanos() / QUICK_SYNC_NANOS);
    }

    CompletableFuture<Void> syncJournal() {
        return store.syncJournal();
    }

    CompletableFuture<Void> scrubJournal() {
        lane.handOff();
        bypass.releaseAll();
        return store.scrubJournal().thenRunAsync(() -> {}, shard);
    }

    void start() {
        scrubber.start();
    }

    boolean isStopped() {
        return stopped;
    }

    void stop() {
        stopped = true;
        scrubber.stop();
        fileStreams.values().forEach(StreamStorage::stop);
        lane.handOff();
        bypass.releaseAll();
    }

    /** Checkpoints every stream, a few at a time so that no turn is long. */
    CompletableFuture<Outcome> checkpointAll() {
        List<StreamStorage> all = List.copyOf(fileStreams.values());
        int dirty =
                (int) all.stream().filter(each -> each.checkpoints.isDirty()).count();
        Outcome outcome = new Outcome(new ArrayList<>(), new ArrayList<>(), dirty);
        Iterator<StreamStorage> remaining = all.iterator();
        CompletableFuture<?>[] chains = new CompletableFuture<?>[CHECKPOINTS_AT_ONCE];
        for (int i = 0; i < chains.length; i++) {
            CompletableFuture<Void> done = new CompletableFuture<>();
            chains[i] = done;
            checkpointNext(remaining, outcome, done);
        }
        return CompletableFuture.allOf(chains).thenApply(done -> outcome);
    }

    private void checkpointNext(Iterator<StreamStorage> remaining, Outcome outcome, CompletableFuture<Void> done) {
        if (!remaining.hasNext()) {
            done.complete(null);
            return;
        }
        StreamStorage storage = remaining.next();
        var unused = storage.checkpoint()
                .whenCompleteAsync(
                        (saved, failure) -> {
                            if (failure != null) {
                                outcome.unsaved.add(storage.id());
                            }
                            if (!storage.isDeleted() || fileStreams.containsKey(storage.id())) {
                                long generation = storage.checkpoints.generation();
                                outcome.streams.add(new Manifest.Entry(
                                        storage.id(), storage.name(), generation, storage.lastKnownSequence()));
                            }
                            checkpointNext(remaining, outcome, done);
                        },
                        shard);
    }
}
