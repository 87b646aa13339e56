package io.millrace.store;

import io.millrace.io.Bucket;
import io.millrace.io.BucketException;
import io.millrace.io.BucketException.Fault;
import io.millrace.io.ByteSink;
import io.millrace.io.Disk;
import io.millrace.io.DiskFile;
import io.millrace.io.Encryption;
import io.millrace.store.index.SequenceSet;
import io.millrace.store.segment.Segment;
import io.millrace.store.segment.SegmentFolder;
import io.millrace.store.segment.SegmentReader;
import io.millrace.store.segment.SegmentScan;
import io.millrace.store.tier.ObjectName;
import io.millrace.store.tier.Parcel;
import io.millrace.store.tier.ParcelReader;
import io.millrace.store.tier.ParcelWriter;
import io.millrace.store.tier.PartContent;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One object on its way to the bucket. A worker makes it from segments or from other parcels, stores it and checks it. */
final class Upload {
    private static final int COMPARED_BYTES = 64 * 1024;

    /** How an attempt ended. */
    sealed interface Outcome {}

    record Stored(Parcel parcel) implements Outcome {}

    /** The sources lack that message: they are damaged, or have been replaced meanwhile. */
    record Lacking(long sequence) implements Outcome {}

    record Failed(BucketException cause) implements Outcome {}

    final ParcelWriter.Form form;
    final SequenceSet wanted;
    final List<Segment> segments;
    final List<Parcel> replaced;

    /** Belongs to the attempts, which follow one another. */
    private boolean wasMissing;

    /** What follows belongs to the shard, but for {@link #abandoned}. */
    boolean running;

    @Nullable
    Parcel stored;

    volatile boolean abandoned;

    /** Its messages are those of the segments, or those of the parcels that it is to replace. */
    Upload(ParcelWriter.Form form, SequenceSet wanted, List<Segment> segments, List<Parcel> replaced) {
        this.form = form;
        this.wanted = wanted;
        this.segments = segments;
        this.replaced = replaced;
    }

    ObjectName name() {
        return form.name();
    }

    boolean isRewrite() {
        return !replaced.isEmpty();
    }

    boolean awaitsAttempt() {
        return !running && stored == null;
    }

    /** Runs on a worker. */
    Outcome attempt(Bucket bucket, Disk disk, SegmentFolder folder, ByteSink buffer, int expectedBytes) {
        try {
            buffer.clear().reserve(expectedBytes);
            // Even a search changes a set, and the shard searches this one too.
            ParcelWriter writer = new ParcelWriter(form, wanted.copy(), buffer);
            for (Segment segment : segments) {
                copy(segment, disk, folder, writer);
            }
            for (Parcel parcel : replaced) {
                copy(parcel, bucket, writer);
            }
            if (writer.missing() != 0) {
                return new Lacking(writer.missing());
            }
            Parcel parcel = writer.finish(Parcel.placeOf(bucket), folder.encryption());
            String key = name().keyIn(form.folder());
            boolean isProved = bucket.put(key, buffer.array(), buffer.size());
            // Even a proved upload is read in part, so that nothing goes from the disk that may not be read back.
            compare(bucket, key, buffer, isProved ? Math.max(0, buffer.size() - COMPARED_BYTES) : 0);
            return new Stored(parcel);
        } catch (BucketException e) {
            // Once may be no fault: a newer leader, or the stream's deletion, removes what has just been stored.
            boolean isMissingAgain = e.fault() == Fault.MISSING_OBJECT && wasMissing;
            wasMissing |= e.fault() == Fault.MISSING_OBJECT;
            return new Failed(isMissingAgain || e.fault() == Fault.DAMAGED_OBJECT ? bucket.blame(e) : e);
        } catch (RuntimeException e) {
            return new Failed(bucket.blame(new BucketException(Fault.OUTAGE, "an upload failed: " + e, e)));
        }
    }

    private static void copy(Segment segment, Disk disk, SegmentFolder folder, ParcelWriter writer) {
        Encryption.Keystream keystream = folder.keystream(segment.id());
        ByteSink content = new ByteSink(0);
        try (DiskFile file = disk.read(folder.file(segment, false))) {
            for (int page = 0; page < segment.pageCount(); page++) {
                int position = segment.pageDataPosition(page);
                int length = segment.pageDataPosition(page + 1) - position;
                byte[] bytes = content.reserve(length);
                length = SegmentReader.readAroundBadSectors(file, position, bytes, length);
                keystream.apply(position, bytes, 0, length);
                SegmentScan.forEach(
                        bytes, length, folder.salt(), (record, at, stored) -> writer.offer(record, folder.salt()));
            }
        } catch (IOException e) {
            // The writer then lacks a message, and the shard's own read of that finds out why.
        }
    }

    private void copy(Parcel parcel, Bucket bucket, ParcelWriter writer) throws BucketException {
        ByteSink content = new ByteSink(0);
        int salt = SegmentFolder.saltOf(form.folder());
        new ParcelReader(bucket, form.folder(), parcel).read(0, parcel.parts().size(), new ParcelReader.Receiver() {
            @Override
            public byte[] arrayFor(int part) {
                return content.reserve(parcel.parts().get(part).plainLength());
            }

            @Override
            public void received(int part, PartContent records) {
                records.forEach(record -> writer.offer(record, salt));
            }
        });
    }

    private static void compare(Bucket bucket, String key, ByteSink sent, int from) throws BucketException {
        byte[] piece = new byte[Math.min(COMPARED_BYTES, sent.size() - from)];
        try (Bucket.Download download = bucket.get(key, from, sent.size() - from)) {
            for (int at = from; at < sent.size(); at += piece.length) {
                int length = Math.min(piece.length, sent.size() - at);
                int read = download.read(piece, 0, length);
                if (!Arrays.equals(piece, 0, read, sent.array(), at, at + length)) {
                    throw new BucketException(
                            Fault.DAMAGED_OBJECT,
                            "object " + key + " in " + bucket.place() + " was damaged as it was stored");
                }
            }
        }
    }
}
