package io.millrace.store;

import io.millrace.io.Bytes;
import io.millrace.io.Futures;
import io.millrace.io.Slice;
import io.millrace.journal.Epoch;
import io.millrace.journal.Journal;
import io.millrace.store.record.RecordView;
import io.millrace.store.record.Records;
import io.millrace.store.segment.SegmentFolder;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Recovers the streams of one shard, on that shard. It reads the whole journal and picks out their records. */
final class ShardRecovery {
    private static final int STREAM_ID_AT = Records.HEADER_BYTES;
    private static final int INDEX_AT = STREAM_ID_AT + Long.BYTES;
    private static final int LAST_SEQUENCE_AT = INDEX_AT + Long.BYTES;
    private static final int STREAM_RECORD_BYTES = LAST_SEQUENCE_AT + Long.BYTES;

    private final ShardStore home;
    private final boolean salvage;
    private final Map<Long, StreamRecovery> streams = new LinkedHashMap<>();
    /** Behind damage, a record's salt is all that says whose it is. */
    private final Int2ObjectOpenHashMap<StreamRecovery> bySalt = new Int2ObjectOpenHashMap<>();

    /** Streams that have a folder and are not in the manifest. */
    private final Set<StreamRecovery> unlisted = new HashSet<>();

    private long currentId;
    private @Nullable StreamRecovery current;
    private long index;
    private boolean indexIsExact;
    private boolean journalIsDamaged;
    /** Behind damage in a frame. A replica's entries hold its leader's stream records, which number another journal. */
    private boolean mayBeInsideEntry;
    /** Parked records outlive the deletion of their stream by a moment, so they must not bring one into being. */
    private boolean mayCreate;

    ShardRecovery(ShardStore home, boolean salvage) {
        this.salvage = salvage;
        this.home = home;
    }

    ShardStore home() {
        return home;
    }

    CompletableFuture<List<Void>> load(List<Manifest.Entry> listed, List<String> folders) {
        List<CompletableFuture<Void>> loads = new ArrayList<>();
        Map<Long, Path> paths = new LinkedHashMap<>();
        folders.forEach(
                name -> paths.put(StoreLayout.idOf(name), home.layout.streams().resolve(name)));
        for (Manifest.Entry entry : listed) {
            Path path = paths.remove(entry.id());
            if (home.owns(entry.id())) {
                loads.add(add(entry.id(), entry.name(), path).load(entry.generation(), entry.lastSequence(), salvage));
            }
        }
        paths.forEach((id, path) -> {
            if (home.owns(id)) {
                StreamRecovery stream =
                        add(id, StoreLayout.labelOf(path.getFileName().toString()), path);
                unlisted.add(stream);
                loads.add(stream.load(0, 0, salvage));
            }
        });
        return Futures.all(loads);
    }

    private StreamRecovery add(long id, String name, @Nullable Path path) {
        StreamStorage storage = home.add(id, name, path != null ? path : home.layout.streamFolder(name, id), false);
        storage.attachNewMachine();
        StreamRecovery stream = new StreamRecovery(storage);
        streams.put(id, stream);
        bySalt.put(storage.salt, stream);
        return stream;
    }

    /** For a stream that is recovered while the server runs. */
    StreamRecovery addAgain(StreamStorage earlier) {
        StreamRecovery stream = add(earlier.id(), earlier.name(), earlier.path());
        stream.storage.replace(earlier);
        return stream;
    }

    boolean has(long streamId) {
        return streams.containsKey(streamId);
    }

    void replayParked(Slice records, String file) {
        salvage(records, 0, file);
    }

    void replay(Epoch epoch) {
        mayCreate = true;
        replayKnown(epoch);
    }

    /** Passes over the records of streams that it has not been given. */
    void replayKnown(Epoch epoch) {
        for (Epoch.Stretch stretch : epoch.stretches()) {
            if (stretch.isIntact()) {
                replayIntact(stretch.bytes());
            } else {
                journalIsDamaged = true;
                salvage(stretch.bytes(), Journal.HEADER_BYTES, epoch.name());
                doubtAll(stretch.missingBytes() - stretch.bytes().length(), epoch.name());
            }
        }
    }

    private void replayIntact(Slice frame) {
        byte[] array = frame.array();
        for (int at = frame.offset(); at < frame.end(); at += Records.length(array, at)) {
            apply(array, at);
        }
    }

    private void apply(byte[] array, int at) {
        if (Records.kind(array, at) == Records.STREAM) {
            currentId = Bytes.getLong(array, at + STREAM_ID_AT);
            current = streams.get(currentId);
            index = Bytes.getLong(array, at + INDEX_AT);
            indexIsExact = !(mayBeInsideEntry && current != null && current.storage.isReplicated());
            if (current != null && indexIsExact) {
                current.reached(index, Bytes.getLong(array, at + LAST_SEQUENCE_AT));
            }
            return;
        }
        if (current == null && mayCreate && home.owns(currentId)) {
            if (isCreation(array, at)) {
                current = add(currentId, Records.commandBody(array, at).getSizedText(), null);
            } else if (journalIsDamaged) {
                // Its creation is lost, and its name with it. It will be offline, unless its deletion follows.
                current = add(currentId, "unnamed-" + HexFormat.of().toHexDigits(currentId), null);
            }
        }
        if (current != null) {
            current.replay(array, at, index, indexIsExact);
        }
        index++;
    }

    private static boolean isCreation(byte[] array, int at) {
        return Records.kind(array, at) == Records.COMMAND && Records.commandType(array, at) == StoreCommand.CREATE;
    }

    /** Applies the records that pass their own checksums, in bytes that as a whole do not. */
    private void salvage(Slice bytes, int skip, String file) {
        byte[] array = bytes.array();
        int end = bytes.end();
        current = null;
        currentId = 0;
        for (int at = Math.min(end, bytes.offset() + skip); at < end; ) {
            int next = at;
            while (next < end && !isIntact(array, next, end)) {
                next++;
            }
            if (next > at) {
                damaged(array, at, next, file);
            }
            if (next < end) {
                int salt = Records.salt(array, next);
                if (Records.kind(array, next) != Records.STREAM && salt != SegmentFolder.saltOf(currentId)) {
                    current = bySalt.get(salt);
                    currentId = current.storage.id();
                    index = 0;
                    indexIsExact = false;
                }
                apply(array, next);
                next += Records.length(array, next);
            }
            at = next;
        }
        mayBeInsideEntry = false;
    }

    private boolean isIntact(byte[] array, int at, int end) {
        if (!Records.fits(array, at, end)) {
            return false;
        }
        int kind = Records.kind(array, at);
        if (kind == Records.STREAM) {
            return Records.length(array, at) == STREAM_RECORD_BYTES
                    && Records.salt(array, at) == SegmentFolder.saltOf(Bytes.getLong(array, at + STREAM_ID_AT));
        }
        if (kind != Records.MESSAGE && kind != Records.COMMAND) {
            return false;
        }
        int salt = Records.salt(array, at);
        return (currentId != 0 && salt == SegmentFolder.saltOf(currentId)) || bySalt.containsKey(salt);
    }

    private void damaged(byte[] array, int at, int end, String file) {
        boolean isOneMessage = end - at >= RecordView.HEADER_BYTES
                && currentId != 0
                && Records.kind(array, at) == Records.MESSAGE
                && Records.length(array, at) == end - at;
        if (isOneMessage
                && indexIsExact
                && (current == null || current.claimsDamagedMessage(index, RecordView.sequenceAt(array, at), file))) {
            index++;
        } else {
            indexIsExact = false;
            mayBeInsideEntry = true;
            doubtAll(end - at, file);
        }
    }

    private void doubtAll(long bytes, String file) {
        if (bytes > 0) {
            streams.values().forEach(stream -> stream.doubt(bytes, file));
        }
    }

    /** The streams that exist, fenced ones included. */
    List<StreamStorage> finish(boolean hasManifest) {
        List<StreamStorage> existing = new ArrayList<>();
        for (StreamRecovery stream : streams.values()) {
            boolean nothingVouchesForIt = hasManifest && !journalIsDamaged && unlisted.contains(stream);
            if (nothingVouchesForIt && stream.isBare()) {
                stream.abandon();
            } else if (stream.finish(hasManifest)) {
                existing.add(stream.storage);
            }
        }
        home.start();
        return existing;
    }
}
