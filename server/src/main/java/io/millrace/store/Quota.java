package io.millrace.store;

import java.util.concurrent.atomic.AtomicLongArray;

/** Bytes in use under one server-wide limit. Each shard counts its own, so that counting costs no contention. */
public final class Quota {
    /** Keeps the shards' counters on different cache lines. */
    private static final int SPACING = 16;

    /** How far a shard may go on its last look at the others. */
    private static final long SLACK_BYTES = 256 * 1024;

    private final AtomicLongArray used;
    private final long limit;

    Quota(int shards, long limit) {
        this.used = new AtomicLongArray(shards * SPACING);
        this.limit = limit;
    }

    public long limit() {
        return limit;
    }

    public long used() {
        long total = 0;
        for (int slot = 0; slot < used.length(); slot += SPACING) {
            total += used.getOpaque(slot);
        }
        return total;
    }

    Meter meterFor(int shard) {
        return new Meter(shard * SPACING);
    }

    /** One shard's share. */
    final class Meter {
        private final int slot;
        private long own;
        private long allowance;

        private Meter(int slot) {
            this.slot = slot;
        }

        void add(long bytes) {
            own += bytes;
            // What is added may be far more than what was asked for, as with a long message id.
            allowance -= Math.max(0, bytes);
            used.setOpaque(slot, own);
        }

        boolean isWithinLimit(long moreBytes) {
            return used() + moreBytes <= limit;
        }

        boolean hasRoomFor(long bytes) {
            allowance -= bytes + 1;
            if (allowance < 0) {
                allowance = Math.min(SLACK_BYTES, limit - used() - bytes);
            }
            return allowance >= 0;
        }
    }
}
