package io.millrace.store;

import io.millrace.io.ByteSink;
import io.millrace.io.Encryption;
import io.millrace.io.Slice;
import io.millrace.store.index.SequenceSet;
import io.millrace.store.segment.Segment;
import io.millrace.store.tier.LocalLimits;
import io.millrace.store.tier.ObjectName;
import io.millrace.store.tier.Parcel;
import io.millrace.store.tier.ParcelWriter;
import io.millrace.store.tier.Parcels;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Decides what a stream uploads next: its oldest segments while too much is local, and parcels worth writing anew. */
final class UploadPlanner {
    private final StreamStorage storage;
    private final MessageStore messages;
    private final Parcels parcels;
    private final int segmentBytes;
    /** The live bytes that each sparse parcel had at the last look. One that is still losing messages may die whole. */
    private Map<ObjectName, Long> sparse = Map.of();

    private long lastSeen = -1;
    /** The last sequence, if it was the same at two looks. The newest segment is then not about to fill up. */
    private long pausedAt = -1;

    UploadPlanner(StreamStorage storage) {
        this.storage = storage;
        this.messages = storage.messages();
        this.parcels = messages.parcels;
        this.segmentBytes = messages.chain.segmentBytes();
    }

    /** The next upload of messages after that sequence, if one is due. */
    @Nullable
    Upload ofSegments(long after, LocalLimits limits) {
        List<Segment> all = messages.chain.all();
        int from = all.size();
        long localBytes = 0;
        while (from > 0 && all.get(from - 1).lastSequence() > after) {
            localBytes += sizeOf(all.get(--from));
        }
        List<Segment> sources = new ArrayList<>();
        long liveBytes = 0;
        for (Segment segment : all.subList(from, all.size())) {
            // One that began as a follower's, or was compacted, may have all its messages in parcels already.
            long due = messages.previous(segment.lastSequence()) > after ? segment.liveBytes() : 0;
            boolean fits = liveBytes < segmentBytes / 2 && liveBytes + due <= segmentBytes;
            if (!(liveBytes == 0 || fits) || !isDue(segment, localBytes, limits)) {
                break;
            }
            sources.add(segment);
            liveBytes += due;
            localBytes -= sizeOf(segment);
        }
        if (liveBytes == 0) {
            return null;
        }
        if (messages.chain.isTail(sources.get(sources.size() - 1))) {
            messages.chain.sealTail();
        }
        return upload(after + 1, sources.get(sources.size() - 1).lastSequence(), sources, List.of());
    }

    /** Before compression, as every quota counts it. Otherwise a stream could fill one and have nothing due. */
    private static long sizeOf(Segment segment) {
        return Math.max(segment.recordBytes(), segment.dataLength());
    }

    /** Notes whether any message has come since the last call. */
    void lookAtTail() {
        long last = messages.lastSequence();
        pausedAt = last == lastSeen ? last : -1;
        lastSeen = last;
    }

    private boolean isDue(Segment segment, long localBytes, LocalLimits limits) {
        boolean isOver = localBytes > limits.bytes();
        if (messages.chain.isTail(segment)) {
            // Sealed any sooner, a trickle of messages would make as many objects.
            return segment.recordBytes() >= storage.home.partBytes()
                    && ((isOver && pausedAt == messages.lastSequence()) || isOld(segment, limits));
        }
        return isOver || isOld(segment, limits);
    }

    private boolean isOld(Segment segment, LocalLimits limits) {
        if (limits.ageNanos() == LocalLimits.UNLIMITED) {
            return false;
        }
        long newest = messages.previous(segment.lastSequence());
        return newest < segment.firstSequence()
                || storage.home.shard().dataNow() - messages.timeOf(newest) > limits.ageNanos();
    }

    /** An upload that replaces a parcel with an erased message, if there is one. */
    @Nullable
    Upload ofTainted() {
        List<Parcels.Entry> tainted = tainted();
        return tainted.isEmpty() ? null : rewrite(tainted.subList(0, 1));
    }

    /** The parcels that hold both erased messages and live ones. */
    List<Parcels.Entry> tainted() {
        return parcels.all().stream()
                .filter(entry -> entry.isTainted() && !parcels.isDead(entry.parcel()))
                .toList();
    }

    /** Looks at the parcels, and gives those that have been sparse and unchanged since the last look. */
    List<ObjectName> findSparse() {
        Map<ObjectName, Long> before = sparse;
        sparse = new HashMap<>();
        List<ObjectName> settled = new ArrayList<>();
        for (Parcels.Entry entry : parcels.all()) {
            ObjectName name = entry.parcel().name();
            if (entry.liveBytes() < entry.parcel().recordBytes() / 2 && !isBeingTrimmed(name)) {
                sparse.put(name, entry.liveBytes());
                if (Objects.equals(before.get(name), entry.liveBytes())) {
                    settled.add(name);
                }
            }
        }
        return settled;
    }

    /** Limits take the oldest parcel's messages one by one, and soon all of them. */
    private boolean isBeingTrimmed(ObjectName name) {
        long first = messages.first();
        return name.spans(first) && messages.live.between(first, name.last()).size() > (name.last() - first) / 2;
    }

    /** An upload that replaces that parcel, and its small neighbours with it, unless it is gone. */
    @Nullable
    Upload ofSparse(ObjectName name) {
        List<Parcels.Entry> all = parcels.all();
        int from = parcels.indexOf(name.first());
        if (from < 0 || !all.get(from).parcel().name().equals(name)) {
            return null;
        }
        long room = segmentBytes - all.get(from).liveBytes();
        int to = from + 1;
        while (to < all.size() && isWorthJoining(all.get(to), room)) {
            room -= all.get(to++).liveBytes();
        }
        while (from > 0 && isWorthJoining(all.get(from - 1), room)) {
            room -= all.get(--from).liveBytes();
        }
        return rewrite(all.subList(from, to));
    }

    private boolean isWorthJoining(Parcels.Entry entry, long room) {
        boolean isSmall = entry.liveBytes() < storage.home.partBytes();
        return entry.liveBytes() <= room
                && (isSmall || sparse.containsKey(entry.parcel().name()));
    }

    private @Nullable Upload rewrite(List<Parcels.Entry> entries) {
        List<Parcel> replaced = entries.stream().map(Parcels.Entry::parcel).toList();
        return upload(replaced.get(0).first(), replaced.get(replaced.size() - 1).last(), List.of(), replaced);
    }

    private @Nullable Upload upload(long first, long last, List<Segment> segments, List<Parcel> replaced) {
        SequenceSet wanted = messages.live.between(first, last);
        if (wanted.isEmpty()) {
            return null;
        }
        ByteSink key = new ByteSink(ParcelWriter.KEY_BYTES);
        boolean encrypts = !storage.home.encryption.equals(Encryption.NONE)
                || replaced.stream().anyMatch(parcel -> !parcel.key().isEmpty());
        while (encrypts && key.size() < ParcelWriter.KEY_BYTES) {
            key.putLong(storage.secret());
        }
        ParcelWriter.Form form = new ParcelWriter.Form(
                parcels.folder() != 0 ? parcels.folder() : storage.id(),
                new ObjectName(first, last, storage.secret()),
                messages.chain.isPacking(),
                key.viewIn(new Slice()),
                storage.home.partBytes());
        return new Upload(form, wanted, segments, replaced);
    }
}
