package io.millrace.store;

import io.millrace.io.ByteSource;
import io.millrace.io.Futures;
import io.millrace.io.Shard;
import io.millrace.io.Timer;
import io.millrace.jetstream.model.StreamName;
import io.millrace.store.index.SubjectTable;
import io.millrace.store.record.RecordView;
import io.millrace.store.segment.Segment;
import io.millrace.store.segment.SegmentChain;
import io.millrace.store.segment.SegmentFolder;
import io.millrace.store.segment.SegmentReader;
import io.millrace.store.segment.SegmentWriter;
import io.millrace.store.segment.Warmer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Everything that the store keeps for one stream, and its life cycle. It belongs to one shard. A stream that cannot be
 * opened, or whose state is in doubt, is fenced: it serves nothing and writes nothing, but can be deleted.
 */
public final class StreamStorage {
    private static final Logger LOG = LoggerFactory.getLogger(StreamStorage.class);
    private static final long CHECKPOINT_DELAY_NANOS = Duration.ofMillis(500).toNanos();
    private static final int MANY_SUBJECTS = 250_000;
    private static final int MEMORY_SEGMENT_BYTES = 1 << 20;

    final ShardStore home;
    final SegmentFolder folder;
    final int salt;
    final Damage damage = new Damage(this);
    final StreamTier tier = new StreamTier(this);
    final Compactor compactor;
    final StreamCheckpoints checkpoints;
    final SegmentSyncer syncer;
    /** The last sequence according to the manifest, which is all there is to go by for a stream that will not open. */
    long listedSequence;

    private final StreamDeletion deletion = new StreamDeletion(this);
    private final boolean inMemory;
    private final StreamLog log;
    private final MessageStore messages;
    private final SegmentWriter writer;
    private final Timer checkpointTimer;
    private final Timer prefixTimer;
    private String name;
    private @Nullable StateMachine machine;
    private @Nullable ReplicaLog replica;
    private @Nullable Erasures erasures;
    private @Nullable Flood flood;
    private @Nullable CompletableFuture<StreamStorage> successor;
    private boolean recovering = true;
    private boolean stopped;
    private volatile @Nullable String failure;

    StreamStorage(ShardStore home, long id, String name, Path path, boolean inMemory) {
        this.home = home;
        this.name = name;
        this.inMemory = inMemory;
        this.folder = new SegmentFolder(path, id, home.encryption);
        this.salt = folder.salt();
        this.syncer = new SegmentSyncer(home.layout, folder);
        this.log = new StreamLog(this);
        this.writer = new SegmentWriter(home.io, folder);
        SubjectTable subjects = new SubjectTable(home.settings.random().getAsLong());
        SegmentReader reader = new SegmentReader(
                home.io,
                folder,
                subjects,
                (from, limit, visitor) -> tier.reads().forEach(from, limit, visitor),
                damage::pageRebuilt);
        int segmentBytes = Math.min(home.settings.sizes().segmentBytes(), home.space.largestSegmentBytes());
        SegmentChain chain = inMemory
                ? new SegmentChain(home.io, reader, null, salt, Math.min(MEMORY_SEGMENT_BYTES, segmentBytes))
                : new SegmentChain(home.io, reader, writer, salt, segmentBytes);
        this.messages = new MessageStore(this, subjects, chain, reader, new Warmer(home.io, folder));
        this.compactor = new Compactor(this, chain);
        this.checkpoints = new StreamCheckpoints(this, writer);
        this.checkpointTimer = newTimer(this::checkpointIfOpen);
        this.prefixTimer = newTimer(() -> {
            if (subjects.indexSomePrefixes()) {
                indexPrefixesSoon();
            }
        });
    }

    public long id() {
        return folder.streamId();
    }

    /** With its account, unless that is {@code $G}. */
    public String name() {
        return name;
    }

    public StreamName streamName() {
        return StreamName.parse(name);
    }

    public Path path() {
        return folder.path();
    }

    public ShardStore home() {
        return home;
    }

    public boolean isInMemory() {
        return inMemory;
    }

    public StreamLog log() {
        return log;
    }

    public MessageStore messages() {
        return messages;
    }

    public Damage damage() {
        return damage;
    }

    public void attach(StateMachine owner) {
        machine = owner;
    }

    /** Attaches a blank owner, of the kind that its name calls for. */
    public void attachNewMachine() {
        machine = home.newMachine(this);
    }

    public StateMachine machine() {
        return Objects.requireNonNull(machine);
    }

    /** Whether it is known to the cluster, with or without replicas. */
    public boolean isInCluster() {
        return replica != null && replica.group() != 0;
    }

    public boolean isReplicated() {
        return replica != null && replica.condition() != ReplicaLog.Condition.ALONE;
    }

    public boolean isHollow() {
        return replica != null && replica.condition() == ReplicaLog.Condition.HOLLOW;
    }

    public ReplicaLog replica() {
        if (replica == null) {
            replica = new ReplicaLog(this);
        }
        return replica;
    }

    /** Whether that may be its name. All that is left of one whose files are damaged may be its folder's label. */
    public boolean mayBeNamed(String candidate) {
        return name.equals(candidate) || (failure != null && path().equals(home.layout.streamFolder(candidate, id())));
    }

    /**
     * For a replica in files whose content has changes that will not be committed here: stops it, and gives the storage
     * that takes its place, recovered from its files with only what is committed.
     */
    public CompletableFuture<StreamStorage> rollBack() {
        CompletableFuture<Void> logged = new CompletableFuture<>();
        CompletableFuture<StreamStorage> next = logged.thenComposeAsync(synced -> letGoOfFiles(), home.shard())
                .thenCompose(idle -> home.isStopped() || isDeleted()
                        ? CompletableFuture.failedFuture(new ReplicaLog.NeverCommitted())
                        : home.rollbacks.add(this));
        successor = next;
        stop();
        replica().giveUpWaiting();
        replica().afterSync(() -> logged.complete(null));
        return next;
    }

    boolean isRollingBack() {
        return successor != null;
    }

    /** Until it has been recovered in place of the other, it has no state that a checkpoint could be taken of. */
    void replace(StreamStorage ahead) {
        successor = ahead.successor;
        ahead.machine().release();
        ahead.replica().tail().release();
    }

    void succeed(StreamStorage ahead) {
        successor = null;
        replica().commit(ahead.replica().committed());
    }

    /** Whether nothing has been stored in it or saved of it. */
    boolean isBlank() {
        return !machine().isConfigured() && checkpoints.generation() == 0;
    }

    /** Applies a command from the journal, or from an entry of its group's log. */
    void replayCommand(int type, ByteSource body) {
        switch (type) {
            case StoreCommand.CREATE -> rename(body.getSizedText());
            case StoreCommand.SKIP -> messages.skipThrough(body.getVarint(), body.hasMore() ? body.getVarint() : 0);
            case StoreCommand.LOSE -> damage.replayLoss(body, true);
            case StoreCommand.LOSE_TIERED -> damage.replayLoss(body, false);
            case StoreCommand.PARCELS -> {
                messages.parcels.replay(body);
                tier.changed();
            }
            case StoreCommand.REPLICA -> replica().restoreHead(body);
            case StoreCommand.VOTE -> replica().restoreVote(body);
            case StoreCommand.ENTRY -> replica().restoreEntry(body, true);
            default -> machine().replayCommand(type, body);
        }
    }

    /** A number that clients cannot know, for seeding hash tables. */
    public long secret() {
        return home.settings.random().getAsLong();
    }

    /** Counts memory that grows with what clients send, such as the duplicate window. */
    public void chargeHeap(long bytes) {
        home.heapMeter.add(bytes);
    }

    /** Whether such memory may grow. Refusing a publish is better than running out of heap. */
    public boolean hasHeapFor(long bytes) {
        return home.heapMeter.hasRoomFor(bytes);
    }

    public HeapSlots newHeapSlots() {
        return new HeapSlots(home.heapSlots);
    }

    public void setCompressed(boolean compressed) {
        messages.chain.setPacking(compressed);
    }

    /** Why the stream is fenced, if it is. Any thread may ask. */
    public @Nullable String failure() {
        return failure;
    }

    /** Why it can answer nothing: it is fenced, or what it has logged will never be committed. */
    public @Nullable String trouble() {
        return failure != null || inMemory ? failure : home.space.fatalTrouble();
    }

    /** Why no message can be stored at the moment, if none can. */
    public @Nullable String refusal() {
        if (inMemory) {
            return null;
        }
        String refusal = home.space.refusal();
        IOException writeFailure = refusal == null ? writer.failure() : null;
        return writeFailure == null ? refusal : "cannot write to the store: " + Blocking.describe(writeFailure);
    }

    /** Whether senders should wait for the disk. Any thread may ask. */
    public boolean isCongested() {
        return (!inMemory && home.isCongested()) || log.isCongested();
    }

    /** Whether even those who only read and acknowledge should wait. Any thread may ask. */
    public boolean isBackedUp() {
        return !inMemory && home.isBackedUp();
    }

    /** Runs work that changes the stream, unless it has stopped. If it throws, the state is in doubt: it is fenced. */
    public boolean guard(Runnable work) {
        if (stopped) {
            return false;
        }
        try {
            work.run();
            return true;
        } catch (RuntimeException e) {
            fence(e);
            return false;
        }
    }

    /** As {@link #guard}, for work that only reads files: one that will not open is a reason to try later, no more. */
    public boolean attempt(Runnable reading) {
        boolean[] done = {false};
        guard(() -> {
            try {
                reading.run();
                done[0] = true;
            } catch (UncheckedIOException e) {
                LOG.warn("Stream '{}' cannot be read at the moment: {}", name, Blocking.describe(e));
            }
        });
        return done[0];
    }

    public void fence(RuntimeException cause) {
        if (!(cause instanceof UncheckedIOException)) {
            LOG.error("Internal error in stream '{}'", name, cause);
        }
        fence(Blocking.describe(cause));
    }

    public void fence(String reason) {
        if (failure == null) {
            home.findings.loss(name, "offline, in " + folder.path() + ": " + reason);
            failure = reason;
            stop();
            if (replica != null) {
                replica.fenced();
            }
        }
    }

    /** A timer whose task is {@link #guard}ed. */
    public Timer newTimer(Runnable task) {
        return home.shard().newTimer(() -> guard(task));
    }

    /** Reads every message, waiting for the disk. With {@code mend}, completes once damaged indexes are rewritten. */
    public CompletableFuture<Void> verify(boolean mend) {
        RecordView record = new RecordView();
        guard(() -> messages.live.forEach(sequence -> {
            // Those in a parcel are for a TierCheck.
            if (!messages.isTiered(sequence) || messages.parcels.holding(sequence) == null) {
                messages.read(sequence, record);
            }
        }));
        return mend && !stopped ? compactor.rewriteIndexes() : CompletableFuture.completedFuture(null);
    }

    /**
     * Completes when a removed message's bytes are in no file.
     *
     * @param inCheckpoints whether checkpoints may hold some of them, such as its id or a subject that went with it
     */
    public CompletableFuture<Void> erase(long sequence, boolean inCheckpoints) {
        if (inMemory) {
            return CompletableFuture.completedFuture(null);
        }
        if (erasures == null) {
            erasures = new Erasures(this);
        }
        return CompletableFuture.allOf(tier.erase(sequence), erasures.erase(sequence, inCheckpoints));
    }

    /**
     * For whoever leads the stream, to close when that ends. Null if it can have nothing in a bucket.
     *
     * @param mayLog whether every replica knows the commands of parcels
     */
    public @Nullable Uploader openUploader(BooleanSupplier mayLog) {
        return tier.openUploader(mayLog);
    }

    /** Completes, on the shard, when every sealed segment is in its files. */
    CompletableFuture<Void> flushSegments() {
        return writer.flush();
    }

    /** As {@link #erase}, for a replica that applies its leader's erasure, perhaps during recovery. */
    public void eraseSoon(long sequence) {
        newTimer(() -> {
                    if (recovering) {
                        eraseSoon(sequence);
                    } else {
                        var unused = erase(sequence, true);
                    }
                })
                .restart(recovering ? CHECKPOINT_DELAY_NANOS : 0);
    }

    /** Completes, on the shard, when the deletion is durable. The files and the objects in the bucket go afterwards. */
    public CompletableFuture<Void> delete() {
        tier.doomObjects();
        return deleteCopy();
    }

    /** As {@link #delete}, for a stream that lives on elsewhere and keeps its objects. */
    public CompletableFuture<Void> deleteCopy() {
        stop();
        if (replica != null) {
            replica.giveUpWaiting();
            replica.tail().release();
        }
        // Whoever hears of the deletion must find its bytes free.
        messages.forgetAll();
        return deletion.begin();
    }

    /** Finishes a deletion that was found in the journal. */
    void deleteRecovered() {
        stop();
        machine().release();
        messages.forgetAll();
        if (replica != null) {
            replica.tail().release();
        }
        var unused = deletion.resume();
    }

    /** Completes when nothing more will be written to its folder. */
    CompletableFuture<Void> letGoOfFiles() {
        return checkpoints
                .idle()
                .thenCompose(idle -> {
                    messages.removeAll();
                    writer.dropDiscarded();
                    return writer.flush().exceptionally(failed -> null);
                })
                .thenRun(writer::dropDiscarded);
    }

    /** Completes, on the shard, when the journal is no longer needed for what this stream has logged so far. */
    public CompletableFuture<Void> checkpoint() {
        if (isDeleted()) {
            return deletion.resume();
        }
        if (successor != null) {
            return successor.thenCompose(StreamStorage::checkpoint);
        }
        try {
            // After a failed sync a second one succeeds without the data, and the checkpoint would vouch for it.
            if (trouble() == null) {
                return inMemory ? CompletableFuture.completedFuture(null) : takeCheckpoint();
            }
        } catch (RuntimeException e) {
            fence(e);
        }
        return CompletableFuture.failedFuture(new IOException(trouble()));
    }

    private CompletableFuture<Void> takeCheckpoint() {
        return checkpoints
                .take()
                .exceptionallyCompose(
                        failed -> Futures.causeOf(failed) instanceof ReplicaLog.NeverCommitted && !home.isStopped()
                                ? Futures.begin(home.shard(), this::checkpoint)
                                : CompletableFuture.failedFuture(failed));
    }

    long lastKnownSequence() {
        return Math.max(listedSequence, messages.lastSequence());
    }

    boolean isDeleted() {
        return deletion.hasBegun();
    }

    /** Something has changed that only a checkpoint makes durable, or gives space back for. */
    void checkpointSoon() {
        checkpoints.changed();
        if (!inMemory && !stopped) {
            checkpointTimer.startWithin(CHECKPOINT_DELAY_NANOS);
        }
    }

    private void checkpointIfOpen() {
        if (recovering) {
            checkpointSoon();
        } else {
            var unused = checkpoint();
        }
    }

    /** Without a first checkpoint, losing the journal would leave segments that nothing explains. */
    void holdsMessages() {
        if (checkpoints.generation() == 0) {
            checkpointVerySoon();
        }
    }

    void checkpointVerySoon() {
        checkpointSoon();
        checkpointTimer.startWithin(CHECKPOINT_DELAY_NANOS / 10);
    }

    void changed() {
        checkpoints.changed();
    }

    void wasCleared() {
        checkpoints.subjectsCleared();
        checkpointSoon();
        if (!stopped) {
            machine().reindexed();
        }
    }

    void indexPrefixesSoon() {
        prefixTimer.startWithin(Duration.ofMillis(1).toNanos());
    }

    /** With so many subjects, not even the first wildcard search should have to look at them all. */
    void indexPrefixesIfMany() {
        if (messages.subjects.idLimit() > MANY_SUBJECTS) {
            prefixTimer.startWithin(Duration.ofSeconds(1).toNanos());
        }
    }

    void later(Runnable work) {
        home.shard().atEndOfTurn(Shard.Phase.WORK, () -> guard(work));
    }

    /** Forgets what is cached of a segment, so that its files are read as they are now. */
    void reopen(Segment segment) {
        home.io.closeFiles(segment);
        for (int page = 0; page < segment.pageCount(); page++) {
            segment.evict(page);
        }
    }

    /** Looks for damaged checkpoint copies, and for damaged segments that have been replaced by good ones. */
    void checkFiles() {
        checkpoints.checkCopies();
        reviveSegments();
    }

    void reviveSegments() {
        if (!home.compactions.isCompacting(this)) {
            List.copyOf(messages.chain.all()).stream()
                    .filter(Segment::isDamaged)
                    .forEach(damage::revive);
        }
    }

    Flood flood() {
        if (flood == null) {
            flood = new Flood(this, writer);
        }
        return flood;
    }

    boolean isWriterBehind() {
        return writer.isBehind();
    }

    /** Whether it has been fenced, deleted or closed. */
    public boolean isStopped() {
        return stopped;
    }

    boolean isRecovering() {
        return recovering;
    }

    /** Its name is the first thing that is read of it, and says what kind of owner it has. */
    void rename(String storedName) {
        if (!name.equals(storedName)) {
            name = storedName;
            attachNewMachine();
        }
    }

    /** Ends recovery: from now on changes are logged. */
    void open() {
        recovering = false;
        indexPrefixesIfMany();
        log.setJournaling(!inMemory && !stopped);
    }

    /** Ends background work. A last checkpoint can still be taken. */
    void stop() {
        stopped = true;
        compactor.stop();
        checkpointTimer.stop();
        prefixTimer.stop();
    }
}
