package io.millrace.store;

import io.millrace.sim.SimDisk;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.random.RandomGenerator;

/** What can happen to a file. */
enum Harm {
    MISSING,
    TRUNCATED,
    ZEROED,
    PARTLY_ZEROED,
    BIT_FLIPPED;

    void inflict(SimDisk disk, Path file, RandomGenerator random) {
        inflict(disk, file, random, disk.content(file).length);
    }

    /** Where it strikes in one place, that lies within the first {@code limit} bytes. */
    void inflict(SimDisk disk, Path file, RandomGenerator random, int limit) {
        byte[] content = disk.content(file);
        int at = random.nextInt(limit);
        switch (this) {
            case MISSING -> {
                disk.remove(file);
                return;
            }
            case TRUNCATED -> content = Arrays.copyOf(content, at);
            case ZEROED -> Arrays.fill(content, (byte) 0);
            case PARTLY_ZEROED -> Arrays.fill(content, at, Math.min(limit, at + 300), (byte) 0);
            case BIT_FLIPPED -> content[at] ^= (byte) (1 << random.nextInt(Byte.SIZE));
        }
        if (Arrays.equals(content, disk.content(file))) {
            inflict(disk, file, random, limit);
        } else {
            disk.put(file, content);
        }
    }
}
