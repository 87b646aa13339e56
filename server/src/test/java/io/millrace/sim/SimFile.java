package io.millrace.sim;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.TreeMap;
import java.util.random.RandomGenerator;

/** A file's content, and all that a power cut could make of it. Sectors are never changed, so copies share them. */
final class SimFile implements SimNode {
    static final int SECTOR_BYTES = 512;

    private static final byte[] ZEROS = new byte[SECTOR_BYTES];

    private final List<byte[]> sectors = new ArrayList<>();
    /** What each sector has held since the last sync, before what it holds now. */
    private final TreeMap<Integer, List<byte[]>> earlier = new TreeMap<>();

    boolean unreadable;

    private int length;
    private int syncedLength;
    private int shortest;
    private int longest;

    int length() {
        return length;
    }

    long allocatedBytes() {
        return (long) sectorsFor(length) * SECTOR_BYTES;
    }

    int read(int position, byte[] into, int from, int count) {
        int available = Math.max(0, Math.min(count, length - position));
        for (int done = 0; done < available; ) {
            int offset = (position + done) % SECTOR_BYTES;
            int part = Math.min(available - done, SECTOR_BYTES - offset);
            System.arraycopy(sector((position + done) / SECTOR_BYTES), offset, into, from + done, part);
            done += part;
        }
        return available;
    }

    void write(int position, byte[] bytes, int from, int count) {
        unreadable = false;
        for (int done = 0; done < count; ) {
            int index = (position + done) / SECTOR_BYTES;
            int offset = (position + done) % SECTOR_BYTES;
            int part = Math.min(count - done, SECTOR_BYTES - offset);
            byte[] changed = sector(index).clone();
            System.arraycopy(bytes, from + done, changed, offset, part);
            replace(index, changed);
            done += part;
        }
        length = count == 0 ? length : Math.max(length, position + count);
        longest = Math.max(longest, length);
    }

    void truncate(int size) {
        if (size < length) {
            write(size, new byte[length - size], 0, length - size);
            length = size;
            shortest = Math.min(shortest, size);
        }
    }

    void sync() {
        earlier.clear();
        syncedLength = shortest = longest = length;
    }

    /** Leaves each sector as it was at any moment since the last sync, and the length anywhere in its range since. */
    void loseUnsynced(RandomGenerator random) {
        // All, none and nearly all are the likeliest outcomes, and the least likely to come up sector by sector.
        double kept = new double[] {0, 0.5, 0.9, 1}[random.nextInt(4)];
        earlier.forEach((index, versions) -> {
            if (random.nextDouble() >= kept) {
                sectors.set(index, versions.get(kept == 0 ? 0 : random.nextInt(versions.size())));
            }
        });
        int survivor = switch (random.nextInt(4)) {
            case 0 -> syncedLength;
            case 1 -> random.nextInt(shortest, longest + 1);
            default -> length;
        };
        length = longest;
        truncate(survivor);
        sync();
    }

    SimFile copy() {
        SimFile copy = new SimFile();
        copy.sectors.addAll(sectors);
        earlier.forEach((index, versions) -> copy.earlier.put(index, new ArrayList<>(versions)));
        copy.unreadable = unreadable;
        copy.length = length;
        copy.syncedLength = syncedLength;
        copy.shortest = shortest;
        copy.longest = longest;
        return copy;
    }

    private byte[] sector(int index) {
        return index < sectors.size() ? sectors.get(index) : ZEROS;
    }

    private void replace(int index, byte[] content) {
        if (!Arrays.equals(content, sector(index))) {
            while (sectors.size() <= index) {
                sectors.add(ZEROS);
            }
            earlier.computeIfAbsent(index, none -> new ArrayList<>(2)).add(sectors.set(index, content));
        }
    }

    private static int sectorsFor(int bytes) {
        return (bytes + SECTOR_BYTES - 1) / SECTOR_BYTES;
    }
}
