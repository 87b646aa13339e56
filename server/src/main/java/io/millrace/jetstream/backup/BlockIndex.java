package io.millrace.jetstream.backup;

import io.millrace.io.ByteSource;
import io.millrace.io.Slice;
import java.io.IOException;
import java.util.TreeMap;

/**
 * What nats-server's index files say of a stream's blocks: one {@code index.db} since 2.10, and before that an
 * {@code .idx} for each block. After a crash they lag behind the blocks, but what they call deleted stays deleted.
 */
final class BlockIndex {
    private static final int WHOLE_MAGIC = 0x0b;
    private static final int NEWEST_VERSION = 4;
    private static final int PART_MAGIC = 0x16;
    private static final int WORDS_PER_NODE = 32;

    /** The range of each block, by its number. All messages in it were there, but for those in {@link #deleted}. */
    final TreeMap<Long, Range> ranges = new TreeMap<>();

    final Deletions deleted = new Deletions();
    /** Everything below is deleted. */
    long first;

    long last;
    long lastTimeNanos;

    record Range(long first, long last) {}

    void readWhole(byte[] file, KeyedHash hash) throws IOException {
        int end = file.length - KeyedHash.BYTES;
        if (end < 0 || !hash.add(file, 0, end).matches(file, end)) {
            throw new IOException("it has the wrong checksum");
        }
        ByteSource in = new ByteSource(file, 0, end);
        int version = versionOf(in, WHOLE_MAGIC, NEWEST_VERSION);
        skipVarints(in, 2);
        first = in.getVarint();
        in.getSignedVarint();
        last = in.getVarint();
        lastTimeNanos = in.getSignedVarint();
        for (long subjects = in.getVarint(); subjects > 0; subjects--) {
            in.getSized(new Slice());
            long messages = in.getVarint();
            // Its first block, and its last unless that goes without saying.
            skipVarints(in, messages > 1 || version >= 4 ? 2 : 1);
        }
        for (long blocks = in.getVarint(); blocks > 0; blocks--) {
            long block = in.getVarint();
            in.getVarint();
            long from = in.getVarint();
            in.getSignedVarint();
            ranges.put(block, new Range(from, in.getVarint()));
            in.getSignedVarint();
            long gaps = in.getVarint();
            // Version 2 added a count of messages with a TTL, and version 3 one of schedules.
            skipVarints(in, Math.min(version - 1, 2));
            if (gaps > 0) {
                readBitmaps(in);
            }
        }
    }

    private void readBitmaps(ByteSource in) throws IOException {
        if (versionOf(in, PART_MAGIC, 2) != 2) {
            throw unknownFormat();
        }
        int nodes = in.getInt();
        in.getInt();
        for (int node = 0; node < nodes; node++) {
            long base = in.getLong();
            for (int word = 0; word < WORDS_PER_NODE; word++) {
                for (long bits = in.getLong(); bits != 0; bits &= bits - 1) {
                    deleted.add(base + (long) word * Long.SIZE + Long.numberOfTrailingZeros(bits));
                }
            }
            // The node's height in its tree.
            in.getByte();
            in.getByte();
        }
    }

    void readPart(long block, byte[] file) throws IOException {
        ByteSource in = new ByteSource(Slice.of(file));
        versionOf(in, PART_MAGIC, 1);
        skipVarints(in, 2);
        long from = in.getVarint();
        in.getSignedVarint();
        long to = in.getVarint();
        long timeNanos = in.getSignedVarint();
        long gaps = in.getVarint();
        in.getLong();
        for (; gaps > 0; gaps--) {
            deleted.add(from + in.getVarint());
        }
        ranges.put(block, new Range(from, to));
        if (to > last) {
            last = to;
            lastTimeNanos = timeNanos;
        }
    }

    static int versionOf(ByteSource in, int magic, int newest) throws IOException {
        int version = in.getByte() == magic ? in.getByte() : 0;
        if (version < 1 || version > newest) {
            throw unknownFormat();
        }
        return version;
    }

    static IOException unknownFormat() {
        return new IOException("its format is unknown");
    }

    private static void skipVarints(ByteSource in, int count) {
        for (int i = 0; i < count; i++) {
            in.getVarint();
        }
    }
}
