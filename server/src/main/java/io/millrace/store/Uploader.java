package io.millrace.store;

import io.millrace.io.BucketException;
import io.millrace.io.ByteSink;
import io.millrace.io.Shard;
import io.millrace.io.Timer;
import io.millrace.store.index.SequenceSet;
import io.millrace.store.record.RecordSize;
import io.millrace.store.tier.Backoff;
import io.millrace.store.tier.LocalLimits;
import io.millrace.store.tier.ObjectName;
import io.millrace.store.tier.Parcel;
import io.millrace.store.tier.Parcels;
import io.millrace.store.tier.Tiering;
import io.millrace.store.tier.UploadSlots;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Moves a stream's old messages to the bucket, while this server leads it. An object is announced in the log, stored,
 * checked, and only then recorded as a parcel, so a crash or a new leader at any step finds either data or an object to
 * delete.
 */
public final class Uploader {
    private static final Logger LOG = LoggerFactory.getLogger(Uploader.class);
    private static final long REVIEW_NANOS = Duration.ofSeconds(2).toNanos();
    private static final int MOST_UNDER_WAY = 8;

    private final StreamStorage storage;
    private final MessageStore messages;
    private final Parcels parcels;
    private final Tiering tiering;
    private final UploadSlots slots;
    private final BooleanSupplier mayLog;
    private final UploadPlanner planner;
    private final LooseObjects loose;
    private final Backoff extendingBackoff = new Backoff();
    /** Apart, since one object that cannot be read must not keep new messages on the disk. */
    private final Backoff rewritingBackoff = new Backoff();

    private final Timer review;
    private final Timer advance;
    /** Uploads of segments, which are recorded in this order. */
    private final ArrayDeque<Upload> extending = new ArrayDeque<>();

    private final ArrayDeque<ObjectName> sparse = new ArrayDeque<>();
    private @Nullable Upload rewriting;
    private LocalLimits limits = LocalLimits.NONE;
    private @Nullable BucketException trouble;
    private boolean closed;

    Uploader(StreamStorage storage, Tiering tiering, UploadSlots slots, BooleanSupplier mayLog) {
        this.storage = storage;
        this.messages = storage.messages();
        this.parcels = messages.parcels;
        this.tiering = tiering;
        this.slots = slots;
        this.mayLog = mayLog;
        this.planner = new UploadPlanner(storage);
        this.loose = new LooseObjects(storage, tiering.bucket(), slots, this::guard);
        this.review = storage.home.shard().newTimer(() -> guard(this::review));
        this.advance = storage.home.shard().newTimer(() -> guard(this::advance));
    }

    public void keepLocal(LocalLimits next) {
        limits = next;
        review.restart(0);
    }

    /** This server no longer leads. What is under way is left for the next leader to delete. */
    public void close() {
        closed = true;
        review.stop();
        advance.stop();
        uploads().forEach(upload -> upload.abandoned = true);
        loose.close();
        storage.tier.uploaderClosed(this);
    }

    /** Whether messages that are due to leave the disk have yet to. */
    public boolean isBehind() {
        return !extending.isEmpty() || storage.tier.stripper().isBehind();
    }

    /** Why the last upload failed, unless one has succeeded since. */
    public @Nullable BucketException trouble() {
        return trouble;
    }

    void segmentBegan() {
        advance.startWithin(0);
    }

    /** Completes when no object holds the message, which has just been removed. It fails if the bucket does. */
    CompletableFuture<Void> erase(long sequence) {
        parcels.taint(sequence);
        for (Upload upload : uploads()) {
            if (upload.wanted.contains(sequence)) {
                abandon(upload);
            }
        }
        Parcel holder = parcels.holding(sequence);
        CompletableFuture<Void> gone = loose.whenRidOf(sequence, holder == null ? null : holder.name());
        if (!gone.isDone()) {
            advance.startWithin(0);
            review.startWithin(0);
        }
        return gone;
    }

    private void guard(Runnable work) {
        if (!closed && !storage.isHollow()) {
            storage.attempt(work);
        }
    }

    private void review() {
        if (!limits.equals(LocalLimits.NONE) || !parcels.isEmpty()) {
            review.restart(REVIEW_NANOS);
        }
        // A backup may still want the removed messages.
        boolean isPinned = storage.compactor.isPinned();
        if (!isPinned || parcels.all().stream().anyMatch(Parcels.Entry::isTainted)) {
            parcels.dropDead();
        }
        planner.lookAtTail();
        sparse.clear();
        sparse.addAll(isPinned ? List.of() : planner.findSparse());
        advance();
    }

    private void advance() {
        loose.deleteSome();
        if (!mayLog.getAsBoolean()) {
            return;
        }
        recordStored();
        long now = storage.home.shard().now();
        if (!rewritingBackoff.isWaiting(now)) {
            rewrite();
        }
        if (!extendingBackoff.isWaiting(now)) {
            extend();
        }
    }

    private void rewrite() {
        if (rewriting != null && rewriting.awaitsAttempt() && keepsErasureWaiting(rewriting)) {
            abandon(rewriting);
        }
        if (rewriting == null) {
            rewriting = loose.isPilingUp() ? null : begin(nextRewrite());
        } else if (rewriting.awaitsAttempt()) {
            run(rewriting);
        }
    }

    private boolean keepsErasureWaiting(Upload upload) {
        List<Parcels.Entry> tainted = planner.tainted();
        return !tainted.isEmpty() && tainted.stream().noneMatch(entry -> upload.replaced.contains(entry.parcel()));
    }

    private void extend() {
        for (Upload upload : List.copyOf(extending)) {
            if (upload.awaitsAttempt() && !isProbing()) {
                run(upload);
            }
        }
        while (extending.size() < MOST_UNDER_WAY
                && !limits.equals(LocalLimits.NONE)
                && !isProbing()
                && !loose.isPilingUp()) {
            long after = extending.isEmpty()
                    ? parcels.through()
                    : extending.getLast().name().last();
            Upload upload = begin(planner.ofSegments(after, limits));
            if (upload == null) {
                break;
            }
            extending.add(upload);
        }
    }

    /** After a failure, one upload finds out whether the bucket is back. */
    private boolean isProbing() {
        return extendingBackoff.hasFailed() && extending.stream().anyMatch(upload -> upload.running);
    }

    private @Nullable Upload nextRewrite() {
        Upload upload = planner.ofTainted();
        while (upload == null && !sparse.isEmpty() && !storage.compactor.isPinned()) {
            upload = planner.ofSparse(sparse.remove());
        }
        return upload;
    }

    private @Nullable Upload begin(@Nullable Upload upload) {
        if (upload != null) {
            if (parcels.folder() == 0) {
                LOG.info(
                        "Stream '{}' keeps its older messages under {} in {}",
                        storage.name(),
                        ObjectName.folderKey(upload.form.folder()),
                        tiering.bucket().place());
            }
            parcels.plan(upload.form.folder(), upload.name());
            loose.reserve(upload.name());
            run(upload);
        }
        return upload;
    }

    /** Begins once the announcement is durable, the messages are committed, and the segments are in their files. */
    private void run(Upload upload) {
        upload.running = true;
        Shard shard = storage.home.shard();
        storage.log().afterCommit(() -> {
            var unused = storage.home
                    .syncJournal()
                    .thenComposeAsync(synced -> storage.flushSegments(), shard)
                    .whenCompleteAsync(
                            (written, failure) -> {
                                if (failure == null && !storage.isStopped() && !storage.isHollow()) {
                                    slots.submit(buffer -> attempt(upload, buffer));
                                } else {
                                    guard(() -> ended(upload, null));
                                }
                            },
                            shard);
        });
    }

    /** Runs on a worker. */
    private void attempt(Upload upload, ByteSink buffer) {
        int expectedBytes = messages.chain.segmentBytes() + 2 * storage.home.partBytes();
        Upload.Outcome outcome = upload.abandoned
                ? null
                : upload.attempt(tiering.bucket(), storage.home.settings.disk(), storage.folder, buffer, expectedBytes);
        storage.home.shard().execute(() -> guard(() -> ended(upload, outcome)));
    }

    private void ended(Upload upload, Upload.@Nullable Outcome outcome) {
        upload.running = false;
        advance.startWithin(0);
        Backoff backoff = upload.isRewrite() ? rewritingBackoff : extendingBackoff;
        if (upload.abandoned) {
            loose.release(upload.name());
        } else if (outcome instanceof Upload.Stored stored) {
            backoff.succeeded();
            trouble = null;
            upload.stored = stored.parcel();
            recordStored();
        } else {
            advance.restart(backoff.failed(storage.home.shard().now()));
            if (outcome instanceof Upload.Failed failed) {
                trouble = failed.cause();
                LOG.debug(
                        "Stream '{}' keeps its messages for now: {}",
                        storage.name(),
                        failed.cause().getMessage());
                if (upload.isRewrite()) {
                    loose.failWaiters(failed.cause());
                }
            } else if (outcome instanceof Upload.Lacking lacking) {
                abandon(upload);
                examine(lacking.sequence());
            }
        }
    }

    private void examine(long sequence) {
        Parcel holder = parcels.holding(sequence);
        if (holder != null) {
            storage.tier.reads().forget(holder);
        }
        messages.warm(
                sequence,
                () -> guard(() -> {
                    if (messages.contains(sequence) && (!messages.isTiered(sequence) || messages.isWarm(sequence))) {
                        storage.damage.examine(sequence);
                    }
                }));
    }

    private void recordStored() {
        while (!extending.isEmpty() && extending.getFirst().stored != null) {
            // It stays first in line if reading an index throws.
            record(extending.getFirst());
        }
        if (rewriting != null && rewriting.stored != null) {
            record(rewriting);
        }
    }

    private void record(Upload upload) {
        Parcel parcel = Objects.requireNonNull(upload.stored);
        SequenceSet live = messages.live.between(parcel.first(), parcel.last());
        long[] liveBytes = {parcel.recordBytes()};
        boolean[] isComplete = {true};
        if (!live.hasSameMembers(upload.wanted)) {
            liveBytes[0] = 0;
            live.forEach(sequence -> {
                liveBytes[0] += RecordSize.length(messages.sizeOf(sequence));
                isComplete[0] &= upload.wanted.contains(sequence);
            });
        }
        // Lost messages may have come back meanwhile.
        if (!isComplete[0]) {
            abandon(upload);
            return;
        }
        parcels.store(parcel, liveBytes[0], !upload.isRewrite());
        if (!extending.remove(upload)) {
            rewriting = null;
        }
        loose.release(upload.name());
        storage.tier.changed();
    }

    /** Those that were to follow it go too, since a parcel may leave no gap before it. */
    private void abandon(Upload upload) {
        if (upload.equals(rewriting)) {
            rewriting = null;
            giveUp(upload);
        }
        while (extending.contains(upload)) {
            giveUp(extending.removeLast());
        }
    }

    private void giveUp(Upload upload) {
        upload.abandoned = true;
        if (upload.running) {
            loose.doom(upload.name());
        } else {
            loose.release(upload.name());
        }
    }

    private List<Upload> uploads() {
        List<Upload> all = new ArrayList<>(extending);
        if (rewriting != null) {
            all.add(0, rewriting);
        }
        return all;
    }
}
