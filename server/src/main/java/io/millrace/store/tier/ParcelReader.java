package io.millrace.store.tier;

import io.millrace.io.Bucket;
import io.millrace.io.BucketException;
import io.millrace.io.BucketException.Fault;
import io.millrace.io.Bytes;
import io.millrace.io.Encryption;
import io.millrace.store.record.RecordView;
import io.millrace.store.record.Records;
import io.millrace.store.segment.PackedBlocks;
import io.millrace.store.segment.SegmentFolder;

/**
 * Downloads parts of one parcel, on one thread, and checks every record. It calls messages missing or damaged only once
 * a second request has shown the same, in the place where they were stored. Any other failure is thrown.
 */
public final class ParcelReader {
    /** Gives each part an array of at least its plain length, and takes its content. */
    public interface Receiver {
        byte[] arrayFor(int part);

        void received(int part, PartContent content);
    }

    private final Bucket bucket;
    private final Parcel parcel;
    private final String key;
    private final int salt;
    private final Encryption.Keystream keystream;
    private byte[] packed = new byte[0];
    /** Of the bytes last read, if they were flawed. */
    private int flawedChecksum;

    public ParcelReader(Bucket bucket, long folder, Parcel parcel) {
        this.bucket = bucket;
        this.parcel = parcel;
        this.key = parcel.name().keyIn(folder);
        this.salt = SegmentFolder.saltOf(folder);
        this.keystream = Parcel.keystreamOf(parcel.key());
    }

    /** Reads the parts from one up to another, with one request unless something is wrong. */
    public void read(int from, int limit, Receiver receiver) throws BucketException {
        int number = from;
        try (Bucket.Download download = open(from, limit)) {
            for (; number < limit; number++) {
                byte[] array = receiver.arrayFor(number);
                PartContent content = read(download, number, array);
                receiver.received(number, isWhole(content, number) ? content : readAgain(number, array));
            }
        } catch (BucketException e) {
            if (e.fault() != Fault.MISSING_OBJECT) {
                throw e;
            }
            PartContent nothing = new PartContent(new byte[0], new int[0], 0, proveMissing(number));
            for (; number < limit; number++) {
                receiver.received(number, nothing);
            }
        }
    }

    private BucketException proveMissing(int number) throws BucketException {
        try {
            open(number, number + 1).close();
        } catch (BucketException again) {
            if (again.fault() == Fault.MISSING_OBJECT) {
                return proved(Fault.MISSING_OBJECT, "missing");
            }
            throw again;
        }
        throw unsteady();
    }

    private PartContent readAgain(int number, byte[] array) throws BucketException {
        int firstChecksum = flawedChecksum;
        PartContent content;
        try (Bucket.Download download = open(number, number + 1)) {
            content = read(download, number, array);
        }
        if (isWhole(content, number)) {
            return content;
        }
        if (flawedChecksum != firstChecksum) {
            throw unsteady();
        }
        return content.flawedBy(proved(Fault.DAMAGED_OBJECT, "damaged"));
    }

    private BucketException proved(Fault fault, String state) throws BucketException {
        String finding = "object " + key + " in " + bucket.place() + " is " + state;
        if (parcel.place() != Parcel.placeOf(bucket)) {
            throw bucket.blame(new BucketException(
                    Fault.REFUSED,
                    finding + ", but was stored under another endpoint, bucket or prefix; set object_store back, or"
                            + " copy the objects over"));
        }
        return new BucketException(fault, finding);
    }

    private BucketException unsteady() {
        return bucket.blame(new BucketException(
                Fault.OUTAGE, bucket.place() + " gives object " + key + " differently from one request to the next"));
    }

    private Bucket.Download open(int from, int limit) throws BucketException {
        int position = parcel.parts().get(from).position();
        return bucket.get(key, position, parcel.parts().get(limit - 1).end() - position);
    }

    private boolean isWhole(PartContent content, int number) {
        return content.count() == parcel.parts().get(number).messages();
    }

    private PartContent read(Bucket.Download download, int number, byte[] array) throws BucketException {
        Parcel.Part part = parcel.parts().get(number);
        if (parcel.packed() && packed.length < part.storedLength()) {
            packed = new byte[part.storedLength()];
        }
        byte[] stored = parcel.packed() ? packed : array;
        int length = download.read(stored, 0, part.storedLength());
        keystream.apply(part.position(), stored, 0, length);
        PartContent content = index(number, array, parcel.packed() ? unpack(length, part, array) : length);
        flawedChecksum = isWhole(content, number) ? 0 : Bytes.crc32c(stored, 0, length);
        return content;
    }

    private int unpack(int length, Parcel.Part part, byte[] into) {
        if (!Records.isIntact(packed, 0, length, Records.PACKED, salt)
                || PackedBlocks.plainLength(packed, 0) != part.plainLength()) {
            return 0;
        }
        PackedBlocks.unpack(packed, 0, into);
        return part.plainLength();
    }

    private PartContent index(int number, byte[] records, int length) {
        Parcel.Part part = parcel.parts().get(number);
        int[] offsets = new int[part.messages()];
        int count = 0;
        long least = part.first();
        long most = parcel.lastOf(number);
        for (int at = 0; at < length && count < offsets.length; ) {
            if (!Records.isIntact(records, at, length, Records.MESSAGE, salt)) {
                at++;
                continue;
            }
            // Another of the stream's objects, put in this one's place, has intact records too.
            long sequence = RecordView.sequenceAt(records, at);
            if (sequence >= least && sequence <= most) {
                offsets[count++] = at;
                least = sequence + 1;
            }
            at += Records.length(records, at);
        }
        return new PartContent(records, offsets, count, null);
    }
}
