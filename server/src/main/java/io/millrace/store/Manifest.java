package io.millrace.store;

import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import io.millrace.io.Encryption;
import io.millrace.io.Slice;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the store as a whole must contain, so that a missing file or folder is noticed.
 *
 * @param firstEpoch checkpoints hold all that earlier epochs of the journal did
 * @param lastEpoch the journal is known to have reached this epoch
 */
record Manifest(long firstEpoch, long lastEpoch, List<Entry> streams) {
    /** The version of everything in the store folder. Each has only added to the one before, so all are read alike. */
    static final int FORMAT = 5;

    private static final int OLDEST_FORMAT = 1;

    /** A stream, a generation of its checkpoints that was durable, and a sequence that it had reached. */
    record Entry(long id, String name, long generation, long lastSequence) {}

    static TwinFiles filesIn(StoreLayout layout) {
        return new TwinFiles(layout.disk(), layout.root(), "manifest");
    }

    /** Refuses a store of a newer format, and says whether it is encrypted. Every format begins with its number. */
    static boolean checkFormat(StoreLayout layout) throws IOException {
        boolean encrypted = false;
        for (Slice copy : filesIn(layout).read()) {
            ByteSource in = new ByteSource(copy);
            int format = in.getInt();
            if (format < OLDEST_FORMAT || format > FORMAT) {
                throw new StoreException("The store in " + layout.root() + " has format " + format
                        + ", and this version of Millrace reads formats " + OLDEST_FORMAT + " to " + FORMAT
                        + ". Nothing was changed; use a newer Millrace.");
            }
            encrypted = in.getByte() != 0;
        }
        return encrypted;
    }

    static @Nullable Manifest read(StoreLayout layout, Encryption encryption) throws IOException {
        List<Slice> copies = filesIn(layout).read();
        if (copies.isEmpty()) {
            return null;
        }
        ByteSource in = new ByteSource(copies.get(0));
        in.getInt();
        in.getByte();
        Encryption.Keystream keystream = encryption.keystream(in.getLong(), in.getLong());
        Slice secret = in.getRest(new Slice());
        keystream.apply(0, secret.array(), secret.offset(), secret.length());
        in = new ByteSource(secret);
        Manifest manifest = new Manifest(in.getVarint(), in.getVarint(), new ArrayList<>());
        while (in.hasMore()) {
            manifest.streams.add(new Entry(in.getLong(), in.getSizedText(), in.getVarint(), in.getVarint()));
        }
        return manifest;
    }

    void write(StoreLayout layout, Encryption encryption, long nonceHigh, long nonceLow) throws IOException {
        ByteSink out = new ByteSink(256).putInt(FORMAT).putByte(encryption.equals(Encryption.NONE) ? 0 : 1);
        int secretAt = out.putLong(nonceHigh).putLong(nonceLow).size();
        out.putVarint(firstEpoch).putVarint(lastEpoch);
        streams.forEach(stream -> out.putLong(stream.id)
                .putSized(stream.name)
                .putVarint(stream.generation)
                .putVarint(stream.lastSequence));
        encryption.keystream(nonceHigh, nonceLow).apply(0, out.array(), secretAt, out.size() - secretAt);
        filesIn(layout).write(out);
    }
}
