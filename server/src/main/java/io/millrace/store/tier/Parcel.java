package io.millrace.store.tier;

import io.millrace.io.Bucket;
import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import io.millrace.io.Bytes;
import io.millrace.io.Encryption;
import io.millrace.io.Slice;
import io.millrace.io.StreamCiphers;
import java.util.List;

/**
 * An object in the bucket: the records of a range of a stream's messages, in parts that can be read by themselves.
 * Unlike a segment, it means the same to every replica. Any thread may use it.
 *
 * @param place a checksum of where it was stored, since its absence from another place proves nothing
 * @param key its own cipher key; empty if it is not encrypted
 */
public record Parcel(ObjectName name, int place, boolean packed, Slice key, List<Part> parts) {
    /**
     * A run of records, or one packed record that holds them.
     *
     * @param first no message of an earlier part has this sequence or a later one
     */
    public record Part(long first, int messages, int position, int storedLength, int plainLength) {
        int end() {
            return position + storedLength;
        }
    }

    public static int placeOf(Bucket bucket) {
        Slice text = Slice.of(bucket.place());
        return Bytes.crc32c(text.array(), text.offset(), text.length());
    }

    public long first() {
        return name.first();
    }

    public long last() {
        return name.last();
    }

    public long recordBytes() {
        long bytes = 0;
        for (Part part : parts) {
            bytes += part.plainLength;
        }
        return bytes;
    }

    /** The part that would hold a sequence of its range. */
    public int partOf(long sequence) {
        int number = parts.size() - 1;
        while (number > 0 && parts.get(number).first > sequence) {
            number--;
        }
        return number;
    }

    public long lastOf(int part) {
        return part + 1 < parts.size() ? parts.get(part + 1).first - 1 : last();
    }

    static Encryption.Keystream keystreamOf(Slice key) {
        return key.isEmpty() ? Encryption.PLAIN : new StreamCiphers(true, key.toBytes()).keystream(0, 0);
    }

    void writeTo(ByteSink out) {
        name.writeTo(out).putInt(place).putByte(packed ? 1 : 0).putSized(key).putVarint(parts.size());
        for (Part part : parts) {
            out.putVarint(part.first - first()).putVarint(part.messages);
            out.putVarint(part.storedLength).putVarint(part.plainLength);
        }
    }

    static Parcel read(ByteSource in) {
        ObjectName name = ObjectName.read(in);
        int place = in.getInt();
        boolean packed = in.getByte() != 0;
        Slice key = Slice.of(in.getSizedBytes());
        Part[] parts = new Part[in.getVarintAsInt()];
        for (int number = 0; number < parts.length; number++) {
            long first = name.first() + in.getVarint();
            int position = number == 0 ? 0 : parts[number - 1].end();
            parts[number] = new Part(first, in.getVarintAsInt(), position, in.getVarintAsInt(), in.getVarintAsInt());
        }
        return new Parcel(name, place, packed, key, List.of(parts));
    }
}
