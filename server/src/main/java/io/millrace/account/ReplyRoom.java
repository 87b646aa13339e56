package io.millrace.account;

import io.millrace.io.Bytes;
import java.security.SecureRandom;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the {@link ReturnPath}s of one shard share: a bound on their memory, and secrets. Used on that shard. */
final class ReplyRoom {
    private static final long MOST_BYTES = 64 << 20;
    private static final int HEAP_FRACTION = 16;

    /** Drawn in bulk, since each draw takes a lock. */
    private static final int DRAWN_BYTES = 2048;

    private final byte[] drawn = new byte[DRAWN_BYTES];
    private @Nullable SecureRandom random;
    private int usedUpTo = DRAWN_BYTES;
    private long freeBytes;

    ReplyRoom(long bytes) {
        freeBytes = bytes;
    }

    static ReplyRoom[] forShards(int count) {
        long bytes = Math.min(MOST_BYTES, Runtime.getRuntime().maxMemory() / HEAP_FRACTION / count);
        return Stream.generate(() -> new ReplyRoom(bytes)).limit(count).toArray(ReplyRoom[]::new);
    }

    long nextSecret() {
        if (usedUpTo == DRAWN_BYTES) {
            random = random != null ? random : new SecureRandom();
            random.nextBytes(drawn);
            usedUpTo = 0;
        }
        usedUpTo += Long.BYTES;
        return Bytes.getLong(drawn, usedUpTo - Long.BYTES);
    }

    void charge(long bytes) {
        freeBytes -= bytes;
    }

    boolean isFull() {
        return freeBytes < 0;
    }
}
