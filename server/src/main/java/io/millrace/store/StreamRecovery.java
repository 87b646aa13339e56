package io.millrace.store;

import io.millrace.io.Disk;
import io.millrace.io.Futures;
import io.millrace.store.index.SequenceSet;
import io.millrace.store.record.RecordView;
import io.millrace.store.record.Records;
import io.millrace.store.segment.Segment;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** Brings one stream back: its checkpoint, then its records in the journal, then an account of what is missing. */
final class StreamRecovery {

    final StreamStorage storage;

    private final MessageStore messages;
    private final Disk disk;
    private final RecordView record = new RecordView();
    private final Leftovers leftovers;
    private final List<Segment> shortSegments = new ArrayList<>();
    private final SequenceSet lost = new SequenceSet();
    private boolean based;
    private boolean salvaged;
    private boolean replaying;
    private boolean deleted;
    private boolean hasRecords;
    private boolean hasStateFile;
    /** Bytes of the journal that are gone, and may have held records that follow this stream's last known one. */
    private long doubtfulBytes;

    /** Messages, taken from leftovers or noted as lost, whose records have not been counted. */
    private long unnumbered;
    /** The least that the commands which are known to be lost took. */
    private long lostCommandBytes;

    private String doubtCause = "";
    private boolean tookLeftovers;
    private boolean tookPlaced;

    StreamRecovery(StreamStorage storage) {
        this.storage = storage;
        this.messages = storage.messages();
        this.disk = storage.home.settings.disk();
        this.leftovers = new Leftovers(disk, storage.folder);
    }

    /** Restores the checkpoint. The figures are the manifest's, or 0 for a stream that it does not list. */
    CompletableFuture<Void> load(long leastGeneration, long lastSequence, boolean salvage) {
        storage.listedSequence = lastSequence;
        return storage.checkpoints
                .inspect(leastGeneration)
                .thenAcceptAsync(copies -> restore(copies, leastGeneration, salvage), storage.home.shard())
                .exceptionallyAsync(
                        failure -> {
                            storage.checkpoints.reached(leastGeneration);
                            storage.fence(Blocking.describe(failure));
                            return null;
                        },
                        storage.home.shard());
    }

    private void restore(List<StateFiles.Copy> copies, long leastGeneration, boolean salvage) {
        storage.guard(() -> {
            try {
                storage.checkpoints.reached(leastGeneration);
                based = storage.checkpoints.load(copies, leastGeneration);
                boolean hadCheckpoint = leastGeneration > 0 || copies.stream().anyMatch(copy -> copy.fileSize() >= 0);
                if (!based && salvage && hadCheckpoint) {
                    new Salvage(storage).run(copies, storage.listedSequence);
                    based = salvaged = true;
                }
                // A stream that goes offline later must not be charged for what is in the bucket.
                messages.countTieredBytes();
                surveyFiles();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
    }

    private void surveyFiles() throws IOException {
        Set<Path> named = new HashSet<>();
        for (Segment segment : messages.chain.all()) {
            Path data = storage.folder.file(segment, false);
            named.add(storage.folder.file(segment, true));
            if (segment.isBare()) {
                continue;
            }
            named.add(data);
            long size = disk.size(data);
            if (size < segment.dataLength()) {
                shortSegments.add(segment);
            } else if (size > segment.dataLength()) {
                leftovers.add(data, segment.dataLength());
            }
        }
        for (String name : disk.list(storage.path())) {
            hasStateFile |= StateFiles.COPIES.contains(name);
            if (Segment.isFileName(name) && !named.contains(storage.path().resolve(name))) {
                leftovers.add(storage.path().resolve(name), 0);
            }
        }
    }

    /** Part of the journal is damaged or gone, and nothing says whose records it held. */
    void doubt(long bytes, String cause) {
        doubtfulBytes += bytes;
        doubtCause = cause;
    }

    /** Returns whether a damaged record of that number and sequence is either not needed, or the next message. */
    boolean claimsDamagedMessage(long index, long sequence, String cause) {
        long known = storage.log().index();
        if (!based || index <= known || storage.isReplicated()) {
            return based && index <= known;
        }
        if (index != known + 1 || sequence != messages.lastSequence() + 1) {
            return false;
        }
        doubtCause = cause;
        storage.guard(() -> fillGapBefore(sequence + 1));
        storage.log().resumeAfter(index);
        unnumbered = 0;
        return true;
    }

    /** The record of that number comes next, and those before it took the stream to that sequence. That ends all doubt. */
    void reached(long index, long lastSequence) {
        if (!based || deleted) {
            return;
        }
        if (storage.isReplicated()) {
            if (index - 1 > storage.log().index()) {
                loseReplicaRecords();
            }
            storage.log().resumeAfter(Math.max(storage.log().index(), index - 1));
            doubtfulBytes = 0;
            return;
        }
        if (lastSequence > messages.lastSequence()) {
            storage.guard(() -> fillGapBefore(lastSequence + 1));
        }
        long commands = index - 1 - storage.log().index() - unnumbered;
        if (commands > 0 && !salvaged && !storage.isStopped()) {
            storage.home.findings.loss(
                    storage.name(),
                    "up to " + commands + " journal record(s) are lost, and acks or deletions among them undone: "
                            + cause());
            lostCommandBytes += commands * (Records.HEADER_BYTES + 1);
            storage.machine().commandsLost();
        }
        storage.log().resumeAfter(Math.max(storage.log().index(), index - 1));
        doubtfulBytes = unnumbered = 0;
    }

    /**
     * Applies an intact record.
     *
     * @param index its number in the stream's log; after damage, only a lower bound
     */
    void replay(byte[] array, int at, long index, boolean indexIsExact) {
        boolean isMessage = Records.kind(array, at) == Records.MESSAGE;
        int type = isMessage ? 0 : Records.commandType(array, at);
        hasRecords = true;
        deleted |= type == StoreCommand.DELETE;
        if (type == StoreCommand.DELETE && Records.commandBody(array, at).hasMore()) {
            storage.tier.folderToSweep = Records.commandBody(array, at).getLong();
        }
        based |= type == StoreCommand.CREATE;
        if (storage.isReplicated() && !indexIsExact) {
            // It may be one of the leader's records from inside an entry. The next stream record tells what is lost.
            return;
        }
        Placement placement = type == StoreCommand.PLACE ? Placement.read(Records.commandBody(array, at)) : null;
        long sequence = isMessage ? RecordView.sequenceAt(array, at) : placement != null ? placement.sequence() : 0;
        long known = storage.log().index();
        boolean isNew = indexIsExact ? index > known : replaying || sequence > messages.lastSequence();
        if (!isNew || !based || deleted || storage.failure() != null) {
            return;
        }
        if (!indexIsExact) {
            storage.machine().commandsLost();
        }
        replaying = true;
        storage.log().resumeAfter(Math.max(index, known + (indexIsExact ? 0 : 1)));
        try {
            if (sequence == 0) {
                storage.replayCommand(type, Records.commandBody(array, at));
            } else if (advanceTo(sequence)) {
                if (placement == null) {
                    storage.machine().replayMessage(record.wrap(array, at));
                } else {
                    replayPlaced(placement);
                }
                doubtfulBytes = 0;
            }
        } catch (RuntimeException e) {
            storage.fence(e);
        }
    }

    /** Accounts for the sequences before that one, and returns whether it is still to come. */
    private boolean advanceTo(long sequence) {
        if (sequence > messages.lastSequence() + 1) {
            fillGapBefore(sequence);
        }
        return sequence > messages.lastSequence();
    }

    private void replayPlaced(Placement placement) {
        tookPlaced = true;
        RecordView found = leftovers.read(placement);
        if (found != null) {
            storage.machine().replayMessage(found);
        } else {
            doubtCause = leftovers.fileOf(placement).toString();
            noteLostBefore(placement.sequence() + 1);
        }
    }

    private void loseReplicaRecords() {
        if (!storage.replica().vote().isEmpty()) {
            storage.home.findings.mendable(storage.name(), "its replica will join its group anew: " + cause());
        }
        storage.replica().recordsLost();
    }

    /** Takes what the segments still have of the messages that the journal has lost, and notes the rest. */
    private void fillGapBefore(long sequence) {
        tookLeftovers = true;
        long before = messages.lastSequence();
        leftovers.forEachBetween(messages.lastSequence(), sequence, found -> {
            noteLostBefore(found.sequence());
            storage.machine().replayMessage(found);
        });
        if (sequence != Long.MAX_VALUE) {
            noteLostBefore(sequence);
        }
        unnumbered += messages.lastSequence() - before;
    }

    private void noteLostBefore(long sequence) {
        // A longer gap than the missing bytes could hold is a lost jump in the numbering, not lost messages.
        long most = Math.max(doubtfulBytes / RecordView.HEADER_BYTES, 1 << 20);
        for (long missing = Math.max(messages.lastSequence() + 1, sequence - most); missing < sequence; missing++) {
            lost.add(missing);
        }
        messages.skipThrough(sequence - 1);
    }

    /** Whether it has neither a record nor a checkpoint file, as when a crash came before its creation was durable. */
    boolean isBare() {
        return !based && !hasRecords && !hasStateFile && storage.failure() == null;
    }

    /** Gives up a stream that nobody was told had been created. */
    void abandon() {
        ShardStore home = storage.home;
        Blocking.Action keepSegments = () -> leftovers.remove(home.layout, true);
        var unused = Blocking.run(home.settings.syncer(), keepSegments);
        storage.deleteRecovered();
    }

    /** Returns whether the stream still exists. Without a manifest, whole journal files may be gone unnoticed. */
    boolean finish(boolean hasManifest) {
        if (deleted) {
            storage.deleteRecovered();
            return false;
        }
        if (!based) {
            storage.fence("both copies of its checkpoint, " + String.join(" and ", StateFiles.COPIES)
                    + ", are damaged, missing or unreadable; put one back, or run `millrace store repair`");
        } else if (storage.isReplicated()) {
            if (doubtfulBytes > 0 || !hasManifest) {
                loseReplicaRecords();
            }
            doubtfulBytes = 0;
        } else if (!storage.machine().isConfigured()) {
            storage.fence("the only record of its config is damaged; delete it and create it again");
        }
        if (doubtfulBytes > 0) {
            storage.guard(() -> fillGapBefore(Long.MAX_VALUE));
        }
        storage.open();
        storage.guard(this::settleAccounts);
        return true;
    }

    private void settleAccounts() {
        if (!lost.isEmpty() || lostCommandBytes > 0) {
            storage.damage.lose(lost, lostCommandBytes, cause());
        }
        if (doubtfulBytes > 0) {
            long resumeAfter = messages.lastSequence() + doubtfulBytes / RecordView.HEADER_BYTES;
            storage.home.findings.loss(
                    storage.name(),
                    "messages after sequence " + messages.lastSequence() + " may be lost, so it goes on after "
                            + resumeAfter + ": " + cause());
            messages.skipThrough(resumeAfter);
            storage.damage.lose(new SequenceSet(), doubtfulBytes, cause());
        }
        for (Segment segment : shortSegments) {
            long first = messages.next(segment.firstSequence());
            if (first != 0 && first <= segment.lastSequence()) {
                storage.damage.examine(first);
            }
        }
        storage.reviveSegments();
        storage.compactor.checkSoon();
        messages.countTieredBytes();
        storage.tier.changed();
        if (!leftovers.isEmpty()) {
            removeLeftovers();
        }
    }

    private void removeLeftovers() {
        ShardStore home = storage.home;
        boolean keep = salvaged || tookLeftovers || storage.damage.hasLosses();
        Blocking.Action removal = () -> leftovers.remove(home.layout, keep);
        if (tookLeftovers || tookPlaced) {
            // Messages taken from them are nowhere else until a checkpoint.
            storage.checkpoints.removeAfterNext(removal);
            var unused = storage.checkpoint();
            return;
        }
        storage.changed();
        var unused = Blocking.run(home.settings.syncer(), removal)
                .exceptionallyAsync(
                        failure -> {
                            home.space.failed(Futures.causeOf(failure));
                            storage.checkpoints.removeAfterNext(removal);
                            storage.checkpointSoon();
                            return null;
                        },
                        home.shard());
    }

    private String cause() {
        return doubtCause.isEmpty() ? "records are missing from the journal" : doubtCause + " is damaged";
    }
}
