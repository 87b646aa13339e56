package io.millrace.store;

import io.millrace.io.Clock;
import io.millrace.io.Disk;
import io.millrace.io.DiskFile;
import io.millrace.io.Encryption;
import io.millrace.io.Futures;
import io.millrace.io.LatencyHistogram;
import io.millrace.journal.Epoch;
import io.millrace.journal.Journal;
import io.millrace.journal.JournalFolder;
import io.millrace.store.segment.SegmentIo;
import io.millrace.store.tier.Tiering;
import io.millrace.store.tier.UploadSlots;
import io.millrace.store.tier.WatchedBucket;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A server's store folder: locked by {@link #lock}, brought up to date by {@link #recover}, and then in use. */
public final class Store {
    private static final Logger LOG = LoggerFactory.getLogger(Store.class);
    private static final long MAX_QUEUED_JOURNAL_BYTES = 16 << 20;

    final StoreSettings settings;
    final StoreLayout layout;
    final Encryption encryption;
    final SpaceGuard space;
    final SegmentIo.Shared segmentIo;
    /** The heap that grows with what clients send: subjects, message ids, and streams in memory. */
    final Quota heapQuota;

    final Semaphore heapSlots;
    final Sweeper sweeper;
    /** That of the settings, with its bucket watched. */
    final @Nullable Tiering tiering;

    final @Nullable UploadSlots uploadSlots;

    volatile Function<StreamStorage, StateMachine> owners = storage -> {
        throw new IllegalStateException("the store has not been recovered");
    };

    private final StoreMeters meters = new StoreMeters(new LatencyHistogram(), new LongAdder());
    private final @Nullable WatchedBucket bucket;
    private final Closeable lock;
    private final Findings findings;
    private final Quota fileQuota;
    private final Quota memoryQuota;
    private final List<ShardStore> shards;
    private volatile long quickestSyncNanos = Integer.MAX_VALUE;
    private volatile Runnable onFull = () -> {};
    private volatile @Nullable Running running;
    private @Nullable DeletionFile deletions;
    private volatile boolean isNew;

    private record Running(Journal journal, CheckpointRounds rounds) {}

    private Store(
            StoreSettings settings, StoreLayout layout, Encryption encryption, Closeable lock, Findings findings) {
        this.findings = findings;
        this.settings = settings;
        this.layout = layout;
        this.encryption = encryption;
        this.lock = lock;
        this.space = new SpaceGuard(layout, settings.reader(), settings.syncer(), this::unwrittenBytes);
        this.segmentIo =
                new SegmentIo.Shared(settings.disk(), encryption, settings.writer(), settings.reader(), space::failed);
        Tiering given = settings.tiering();
        this.bucket = given == null
                ? null
                : new WatchedBucket(given, settings.shards().get(0).clock());
        this.tiering = given == null || bucket == null ? null : new Tiering(bucket, given.worker());
        this.sweeper = new Sweeper(layout, tiering);
        this.uploadSlots = tiering == null
                ? null
                : new UploadSlots(
                        tiering.worker().sideBySide(), settings.sizes().uploads());
        int count = settings.shards().size();
        long heapShare = settings.sizes().growingHeapBytes() * 4 / 5;
        this.heapQuota = new Quota(count, settings.sizes().growingHeapBytes());
        this.heapSlots = HeapSlots.poolFor(settings.sizes().heapBytes());
        this.memoryQuota = new Quota(count, settings.options().maxMemoryStore().orElse(heapShare));
        this.fileQuota = new Quota(count, settings.options().maxFileStore().orElse(Long.MAX_VALUE));
        this.shards = settings.shards().stream()
                .map(shard -> new ShardStore(this, shard))
                .toList();
    }

    /** Whether a store has ever been started in the folder. */
    public static boolean exists(StoreSettings settings) {
        StoreLayout layout = new StoreLayout(settings.disk(), settings.options().storeDir());
        try {
            return Manifest.filesIn(layout).exists() || !layout.streamFolders().isEmpty();
        } catch (IOException e) {
            throw unusable(layout.root(), e);
        }
    }

    /** Claims the folder, creating it if need be. Throws {@link StoreException} if it must not or cannot be used. */
    public static Store lock(StoreSettings settings) {
        Path root = settings.options().storeDir();
        Disk disk = settings.disk();
        StoreLayout layout = new StoreLayout(disk, root);
        try {
            if (layout.streamFolders().isEmpty() && layout.holdsNatsServerData()) {
                throw new StoreException("The store folder " + root + " holds nats-server's data, which Millrace will"
                        + " not start empty beside. Convert it with: millrace import " + root
                        + " --store_dir <new folder>");
            }
            boolean encrypted = Manifest.checkFormat(layout);
            layout.create(layout.streams());
            boolean hasManifest = Manifest.filesIn(layout).exists();
            if (!hasManifest) {
                layout.syncFoldersAbove();
            }
            Closeable lock = disk.lock(layout.lock());
            try {
                Findings findings = new Findings();
                Store store = new Store(
                        settings, layout, StoreKeys.open(layout, settings, encrypted, findings), lock, findings);
                store.isNew = !hasManifest && layout.streamFolders().isEmpty();
                return store;
            } catch (IOException | RuntimeException e) {
                lock.close();
                throw e;
            }
        } catch (Disk.LockedException e) {
            throw new StoreException("The store folder " + root + " is in use by another server");
        } catch (IOException e) {
            throw unusable(root, e);
        }
    }

    private static StoreException unusable(Path root, Throwable cause) {
        return Futures.causeOf(cause) instanceof StoreException known
                ? known
                : new StoreException("The store folder " + root + " cannot be used: " + Blocking.describe(cause));
    }

    /** Loads every stream on its shard, replays the journal, and gives the streams that exist. */
    public CompletableFuture<List<StreamStorage>> recover(Function<StreamStorage, StateMachine> owners) {
        return recover(owners, false);
    }

    /** With {@code salvage}, a stream that has lost both copies of its checkpoint is rebuilt from its segments. */
    public CompletableFuture<List<StreamStorage>> recover(
            Function<StreamStorage, StateMachine> owners, boolean salvage) {
        this.owners = owners;
        return new Recovery(this, salvage).run().exceptionally(failure -> {
            throw unusable(layout.root(), failure);
        });
    }

    /** Takes up writing where the journal ended. A full disk only delays that. */
    CompletableFuture<Void> resume(JournalFolder folder, Manifest manifest, long lastEpoch, int lastEnd) {
        Journal.Settings journalSettings = new Journal.Settings(
                settings.sizes().journalFileBytes(), settings.options().syncInterval(), encryption, settings.random());
        Journal journal = new Journal(folder, lastEpoch, lastEnd, journalSettings, settings.journal(), new Events());
        CheckpointRounds rounds = new CheckpointRounds(this, journal, manifest.firstEpoch());
        running = new Running(journal, rounds);
        if (settings.disk().freeBytes(layout.root()) < 1 << 20) {
            space.releaseReserve();
        }
        return journal.roll(false)
                .thenCompose(epoch -> Blocking.run(
                        settings.syncer(), () -> write(new Manifest(manifest.firstEpoch(), epoch, manifest.streams()))))
                .exceptionally(failure -> {
                    if (!space.isFull()) {
                        throw unusable(layout.root(), failure);
                    }
                    return null;
                });
    }

    /** The task runs, on any thread, each time the disk fills up. */
    public void whenFull(Runnable task) {
        onFull = task;
    }

    /** Recovery is over, so checkpoints may begin. */
    void start(boolean journalHasRecords) {
        CheckpointRounds rounds = running().rounds;
        rounds.start();
        sweeper.start();
        space.start(() -> {
            var unused = rounds.thorough();
            onFull.run();
        });
        if (journalHasRecords) {
            rounds.written();
        }
    }

    /** Whether this start found nothing in the folder. */
    public boolean isNew() {
        return isNew;
    }

    /** For the first shard. */
    public DeletionFile deletions() {
        if (deletions == null) {
            deletions = new DeletionFile(this);
        }
        return deletions;
    }

    public boolean hasBucket() {
        return uploadSlots != null;
    }

    public StoreMeters meters() {
        return meters;
    }

    /** Null without an {@code object_store}. */
    public @Nullable WatchedBucket bucket() {
        return bucket;
    }

    public Path path() {
        return layout.root();
    }

    public Findings findings() {
        return findings;
    }

    public List<ShardStore> shards() {
        return shards;
    }

    public Quota fileQuota() {
        return fileQuota;
    }

    public Quota memoryQuota() {
        return memoryQuota;
    }

    public long freeBytes() {
        return settings.disk().freeBytes(layout.root());
    }

    /** About how much more can be stored before the disk or {@code max_file_store} refuses. It asks the disk. */
    public long roomBytes() {
        return Math.min(freeBytes() - space.marginBytes(), fileQuota.limit() - fileQuota.used());
    }

    /** Why no message can be stored in a file at the moment, if none can. */
    public @Nullable String refusal() {
        return space.refusal();
    }

    /** Whether the disk is so far behind that publishers should wait. */
    public boolean isCongested() {
        return shards.stream().anyMatch(ShardStore::isCongested);
    }

    public @Nullable String fatalTrouble() {
        return space.fatalTrouble();
    }

    /** Commits what has been logged, checkpoints everything, empties the journal and unlocks. It never fails. */
    public CompletableFuture<Void> close() {
        sweeper.close();
        if (bucket != null) {
            bucket.stopWatching();
        }
        Running open = running;
        CompletableFuture<Void> saved = open == null || !open.rounds.isStarted()
                ? onEveryShard(ShardStore::stop).thenCompose(stopped -> closeJournal(open))
                : onEveryShard(ShardStore::stop).thenCompose(stopped -> open.rounds.close());
        return saved.exceptionally(failure -> {
                    LOG.warn("The journal stays for the next start to replay: {}", Blocking.describe(failure));
                    return null;
                })
                .thenCompose(done -> onEveryShard(home -> home.io.closeAll()))
                .thenCompose(done -> {
                    space.close();
                    return Blocking.run(settings.syncer(), lock::close);
                });
    }

    private static CompletableFuture<Void> closeJournal(@Nullable Running open) {
        return open == null
                ? CompletableFuture.completedFuture(null)
                : open.journal.close().thenAccept(last -> {});
    }

    private CompletableFuture<Void> onEveryShard(Consumer<ShardStore> task) {
        return CompletableFuture.allOf(shards.stream()
                .map(home -> CompletableFuture.runAsync(() -> task.accept(home), home.shard()))
                .toArray(CompletableFuture<?>[]::new));
    }

    void submit(Journal.Entry frame) {
        // After any failed sync the files cannot be trusted, nor can what the streams conclude from them.
        if (space.fatalTrouble() == null) {
            Running open = running();
            open.journal.submit(frame);
            open.rounds.written();
        }
    }

    /** The journal stands for that many more bytes than it holds. */
    void bypassed(int bytes) {
        running().rounds.bypassed(bytes);
    }

    /** A start copies what has bypassed the journal before it can free it. */
    boolean hasRoomToReplayBypassed() {
        return space.hasAmpleRoomFor(
                running().rounds.bypassedBytes() + settings.sizes().journalFileBytes());
    }

    /** A sync of the journal at its recent best: what any sync costs, however little it covers. */
    long quickestSyncNanos() {
        return quickestSyncNanos;
    }

    private long unwrittenBytes() {
        Running open = running;
        long segments =
                shards.stream().mapToLong(home -> home.io.unwrittenBytes()).sum();
        return segments + (open == null ? 0 : open.journal.queuedBytes());
    }

    /** {@code heldBytes} are on their way to it. */
    boolean isJournalBehind(long heldBytes) {
        Running open = running();
        return open.journal.queuedBytes() + heldBytes > MAX_QUEUED_JOURNAL_BYTES || open.rounds.isBehind();
    }

    boolean isJournalBackedUp(long heldBytes) {
        return running().journal.queuedBytes() + heldBytes > 4 * MAX_QUEUED_JOURNAL_BYTES;
    }

    CompletableFuture<Void> syncJournal() {
        return running().journal.sync().thenAccept(epoch -> {});
    }

    long firstEpoch() {
        return running().rounds.firstEpoch();
    }

    long currentEpoch() {
        return running().rounds.currentEpoch();
    }

    CompletableFuture<Epoch> readEpoch(long number) {
        return running().journal.read(number);
    }

    CompletableFuture<Void> scrubJournal() {
        return running().rounds.thorough();
    }

    void write(Manifest manifest) throws IOException {
        try {
            manifest.write(
                    layout,
                    encryption,
                    settings.random().getAsLong(),
                    settings.random().getAsLong());
        } catch (DiskFile.SyncFailedException e) {
            space.failed(e);
            throw e;
        }
    }

    private Running running() {
        return Objects.requireNonNull(running);
    }

    private final class Events implements Journal.Listener {
        private final Clock clock = shards.get(0).shard().clock();
        private long syncBeganNanos;

        @Override
        public void syncBegan() {
            syncBeganNanos = clock.monotonicNanos();
        }

        @Override
        public void syncEnded() {
            long took = clock.monotonicNanos() - syncBeganNanos;
            meters.syncs().record(took);
            long quickest = quickestSyncNanos;
            quickestSyncNanos = Math.min(took, quickest + quickest / 1024 + 1);
        }

        @Override
        public void epochBegan(long epoch) {
            running().rounds.epochBegan(epoch);
        }

        @Override
        public void writeFailed(IOException cause) {
            space.journalFailed(cause);
        }

        @Override
        public void writeFailureIsOver() {
            space.journalWorks();
        }

        @Override
        public void syncFailed(IOException cause) {
            space.failed(cause);
        }
    }
}
