package io.millrace.store.segment;

import org.jspecify.annotations.Nullable;

/** A run of whole records in a segment: the unit that is written, compressed and cached. */
final class Block extends Cache.Entry {
    static final int TARGET_BYTES = 32 * 1024;

    final int position;
    /** The bytes it takes in the file. */
    int storedLength;
    /** The bytes of its records. */
    int length;

    byte @Nullable [] records;
    /** Whether the records were read from a file, and so must be checked before they are served. */
    boolean fromDisk;

    /** Whether it was loaded for a reader on its way through, and is cheap to load again. */
    boolean fleeting;

    int misses;

    private final ArrayPool pool;

    Block(ArrayPool pool, int position) {
        this.pool = pool;
        this.position = position;
    }

    @Override
    void unload() {
        if (records != null) {
            pool.give(records);
            records = null;
        }
        misses = 0;
        fleeting = false;
    }
}
