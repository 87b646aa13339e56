package io.millrace.net;

import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;

/**
 * One shard's part in a server-wide bound on buffer memory. A shard may go beyond its even share while the server is
 * under the limit, so the total stays below twice the limit. Beyond that, whoever has been stuck the longest loses its
 * connection, rather than the healthy client that happens to ask next.
 */
final class BufferBudget {
    /** A connection that holds memory until its peer does something. */
    interface Holder {
        /** Must release everything held. */
        void evict();
    }

    private final AtomicLong serverBytes;
    private final long serverLimit;
    private final long shardShare;
    private final Set<Holder> longestStuckFirst = new LinkedHashSet<>();
    private long shardBytes;

    BufferBudget(AtomicLong serverBytes, long serverLimit, long shardShare) {
        this.serverBytes = serverBytes;
        this.serverLimit = serverLimit;
        this.shardShare = shardShare;
    }

    /** The most that one holder could ever have. */
    long limit() {
        return Math.max(serverLimit, shardShare);
    }

    /** A negative count gives memory back. */
    void charge(long bytes) {
        shardBytes += bytes;
        serverBytes.addAndGet(bytes);
    }

    boolean isExceeded() {
        return shardBytes > shardShare && serverBytes.get() > serverLimit;
    }

    /** A holder that is already stuck keeps its place. */
    void stuck(Holder holder) {
        longestStuckFirst.add(holder);
    }

    void progressed(Holder holder) {
        longestStuckFirst.remove(holder);
    }

    void enforce() {
        while (isExceeded() && !longestStuckFirst.isEmpty()) {
            Holder oldest = longestStuckFirst.iterator().next();
            longestStuckFirst.remove(oldest);
            oldest.evict();
        }
    }
}
