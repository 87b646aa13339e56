package io.millrace.store;

import io.millrace.io.ByteSource;
import io.millrace.io.Disk;
import io.millrace.io.Futures;
import io.millrace.store.segment.Segment;
import io.millrace.store.segment.SegmentWriter;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Takes one stream's checkpoints, one at a time: captures its state on the shard, then has a worker sync the segments
 * that it names, write it, and delete the segments that it no longer names.
 */
final class StreamCheckpoints {

    private static final int LIVE = 1;
    private static final int FIGURES = 2;
    private static final int SEGMENTS = 3;
    private static final int NO_SUBJECTS = 4;
    private static final int SUBJECTS = 5;
    private static final int LOST = 6;
    private static final int POSITION = 7;
    private static final int PARCELS = 10;
    /** Increments may outgrow the last whole checkpoint by this much before a new whole one is written. */
    private static final long INCREMENT_SLACK_BYTES = 32 * 1024;

    private final StreamStorage storage;
    private final SegmentWriter writer;
    private final StateFiles files;
    private long generation;
    private long savedIndex;
    private long fileLength;
    private long wholeLength;
    private long savedBytesAtWhole;
    private int failures;
    private boolean changed;
    private boolean needsWhole = true;
    private boolean subjectsCleared;
    private Blocking.@Nullable Action dueRemoval;
    private @Nullable CompletableFuture<Void> running;
    private @Nullable CompletableFuture<Void> following;

    StreamCheckpoints(StreamStorage storage, SegmentWriter writer) {
        this.storage = storage;
        this.writer = writer;
        this.files = new StateFiles(storage.home.settings.disk(), storage.folder, storage.home.settings.random());
    }

    /** The generation of the last durable checkpoint, or 0. */
    long generation() {
        return generation;
    }

    /** Even if the stream will not open, the manifest must go on knowing that older checkpoints are not the last. */
    void reached(long durableGeneration) {
        generation = Math.max(generation, durableGeneration);
    }

    /** Something that is not in the log has changed. */
    void changed() {
        changed = true;
    }

    void subjectsCleared() {
        subjectsCleared = true;
    }

    /** The next checkpoint replaces the files, and with them the names of subjects that are gone. */
    void rewriteNext() {
        needsWhole = changed = true;
    }

    /** How many checkpoints have failed. */
    int failures() {
        return failures;
    }

    /** Has the next checkpoint end by removing files, and each one after it until that has succeeded. */
    void removeAfterNext(Blocking.Action removal) {
        dueRemoval = removal;
        changed = true;
    }

    boolean isRunning() {
        return running != null;
    }

    /** Lets other work on the files take the place of a checkpoint, while none is running. Completes on the shard. */
    CompletableFuture<Void> holdOffUntil(CompletableFuture<Void> work) {
        running = work.whenCompleteAsync((done, failure) -> running = null, storage.home.shard());
        return running;
    }

    boolean isDirty() {
        return changed || storage.log().index() != savedIndex;
    }

    /** For a deleted stream: completes when the checkpoint being written ends. One queued behind it awaits the deletion. */
    CompletableFuture<Void> idle() {
        return running == null ? CompletableFuture.completedFuture(null) : running.exceptionally(failure -> null);
    }

    /** Completes, on the shard, when the stream's present state is durable outside the journal. */
    CompletableFuture<Void> take() {
        if (running != null) {
            if (following == null) {
                following = running.exceptionally(failure -> null).thenCompose(done -> {
                    following = null;
                    return storage.checkpoint();
                });
            }
            return following;
        }
        if (!isDirty()) {
            return CompletableFuture.completedFuture(null);
        }
        ReplicaLog replica = storage.isReplicated() ? storage.replica() : null;
        CompletableFuture<Void> committed =
                replica == null ? CompletableFuture.completedFuture(null) : replica.prepareCheckpoint();
        if (storage.isRollingBack()) {
            return CompletableFuture.failedFuture(new ReplicaLog.NeverCommitted());
        }

        storage.damage.recount();
        storage.indexPrefixesIfMany();
        MessageStore messages = storage.messages();
        storage.home.lane().closeCommand();
        messages.chain.closeTailPage();
        CheckpointWriter checkpoint = capture();
        long index = storage.log().index();
        long next = generation + 1;
        long length = fileLength;
        List<Segment> unsynced =
                messages.chain.all().stream().filter(Segment::claimSync).toList();
        List<Segment> discarded = messages.chain.takeDiscarded();
        Blocking.Action removal = dueRemoval;
        writer.dropDiscarded();
        CompletableFuture<Void> done = new CompletableFuture<>();
        running = done;
        var unused = writer.flush()
                .thenCompose(written -> committed)
                .thenCompose(written ->
                        Blocking.call(storage.home.settings.syncer().sideBySide(), () -> {
                            syncSegments(unsynced, checkpoint.isWhole());
                            long end = files.write(checkpoint, next, length);
                            delete(discarded);
                            if (removal != null) {
                                removal.run();
                            }
                            return end;
                        }))
                .whenCompleteAsync(
                        (end, failure) -> {
                            running = null;
                            generation = failure == null ? next : generation;
                            if (failure == null) {
                                savedIndex = index;
                                fileLength = end;
                                wholeLength = checkpoint.isWhole() ? end : wholeLength;
                                dueRemoval = removal != null ? null : dueRemoval;
                                done.complete(null);
                            } else {
                                failures++;
                                unsynced.forEach(Segment::syncAgain);
                                messages.chain.giveBack(discarded);
                                rewriteNext();
                                if (!(Futures.causeOf(failure) instanceof ReplicaLog.NeverCommitted)) {
                                    storage.home.space.failed(Futures.causeOf(failure));
                                }
                                storage.checkpointSoon();
                                done.completeExceptionally(failure);
                            }
                        },
                        storage.home.shard());
        return done;
    }

    private CheckpointWriter capture() {
        MessageStore messages = storage.messages();
        long savedBytes = messages.subjects.savedBytes() + storage.machine().savedBytes();
        long wholeEstimate = Math.max(0, wholeLength + savedBytes - savedBytesAtWhole);
        CheckpointWriter out =
                new CheckpointWriter(needsWhole || fileLength > 2 * wholeEstimate + INCREMENT_SLACK_BYTES);
        savedBytesAtWhole = out.isWhole() ? savedBytes : savedBytesAtWhole;
        out.section(POSITION).putVarint(storage.log().index()).putSized(storage.name());
        messages.live.save(out.section(LIVE), out.isWhole());
        messages.saveFigures(out.section(FIGURES));
        messages.chain.save(out.section(SEGMENTS), out.isWhole());
        if (subjectsCleared) {
            out.section(NO_SUBJECTS);
        }
        messages.subjects.save(() -> out.section(SUBJECTS), out.isWhole());
        storage.damage.save(out.section(LOST), out.isWhole());
        messages.parcels.save(() -> out.section(PARCELS), out.isWhole());
        if (storage.isInCluster()) {
            storage.replica().save(out);
        }
        storage.machine().save(out);
        changed = needsWhole = subjectsCleared = false;
        return out;
    }

    private void syncSegments(List<Segment> segments, boolean mayLackFolder) throws IOException {
        // Reading a missing one, or the scrub, reports the loss; waiting for the file would pin the journal for good.
        var unused = storage.syncer.sync(segments, mayLackFolder, !segments.isEmpty());
    }

    private void delete(List<Segment> segments) throws IOException {
        Disk disk = storage.home.settings.disk();
        for (Segment segment : segments) {
            if (segment.isDamaged()) {
                storage.home.layout.setAside(storage.folder.file(segment, false));
            }
            disk.delete(storage.folder.file(segment, false));
            if (!segment.isStripped()) {
                disk.delete(storage.folder.file(segment, true));
            }
        }
        if (!segments.isEmpty()) {
            disk.syncFolder(storage.folder.path());
        }
    }

    /** Checks both copies, side by side with those of other streams. */
    CompletableFuture<List<StateFiles.Copy>> inspect(long leastGeneration) {
        return Blocking.call(storage.home.settings.syncer().sideBySide(), () -> files.inspectAndSync(leastGeneration));
    }

    /**
     * Restores the newest checkpoint, and says whether there was one.
     *
     * @param leastGeneration what the manifest knows to have been durable
     */
    boolean load(List<StateFiles.Copy> copies, long leastGeneration) throws IOException {
        StateFiles.Copy best = copies.get(0);
        if (best.generation() == 0 || best.generation() < leastGeneration) {
            return false;
        }
        files.read(best, this::restore);
        storage.messages().subjects.restored();
        reached(best.generation());
        fileLength = wholeLength = best.length();
        // With no whole checkpoint's size to go by, count all that subjects and the owner do not explain as increments.
        savedBytesAtWhole = fileLength;
        needsWhole = false;
        checkCopies(copies, leastGeneration);
        return true;
    }

    /** Has both copies written anew if either is not what it should be. */
    void checkCopies() {
        if (running == null && generation > 0) {
            long checked = generation;
            var unused = Blocking.call(storage.home.settings.syncer(), files::inspect)
                    .thenAcceptAsync(
                            copies -> {
                                if (running == null && generation == checked) {
                                    checkCopies(copies, generation);
                                }
                            },
                            storage.home.shard());
        }
    }

    private void checkCopies(List<StateFiles.Copy> copies, long durableGeneration) {
        for (StateFiles.Copy copy : copies) {
            if (copy.generation() < durableGeneration) {
                storage.home.findings.mendable(
                        storage.name(), copy.file() + " is damaged or missing; the other copy serves");
            }
            if (copy.generation() != generation || !copy.isCleanTwinOf(copies.get(0))) {
                rewriteNext();
                storage.checkpointSoon();
            }
        }
    }

    private void restore(int type, ByteSource in) {
        MessageStore messages = storage.messages();
        switch (type) {
            case POSITION -> {
                savedIndex = in.getVarint();
                storage.log().resumeAfter(savedIndex);
                storage.rename(in.getSizedText());
            }
            case LIVE -> messages.live.restore(in);
            case FIGURES -> messages.restoreFigures(in);
            case SEGMENTS -> messages.chain.restore(in);
            case NO_SUBJECTS -> messages.subjects.clear();
            case SUBJECTS -> messages.subjects.restore(in);
            case PARCELS -> messages.parcels.restore(in);
            case LOST -> storage.damage.restore(in);
            case StoreCommand.REPLICA_SECTION -> storage.replica().restoreHead(in);
            case StoreCommand.ENTRY_SECTION -> storage.replica().restoreEntry(in, false);
            default -> storage.machine().restore(type, in);
        }
    }
}
