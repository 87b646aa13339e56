package io.millrace.store.segment;

import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** Keeps blocks or pages within a budget of bytes, evicting the oldest that has not been used since it came in. */
final class Cache {
    /** Callers work with their last few entries without pinning them. */
    private static final int MIN_ENTRIES = 8;

    private final long budgetBytes;
    private final ArrayDeque<Ticket> queue = new ArrayDeque<>();
    private long bytes;
    private int entries;

    /** Something that holds memory. While it is in no cache, nothing evicts it. */
    abstract static class Entry {
        private @Nullable Ticket ticket;
        private boolean used;

        /** Lets go of the memory. */
        abstract void unload();

        final void touch() {
            used = true;
        }

        final boolean isCached() {
            return ticket != null;
        }

        /** Unloads a cached entry now. */
        final void evict() {
            if (ticket != null) {
                ticket.redeem();
                ticket = null;
                unload();
            }
        }
    }

    private final class Ticket {
        private final int size;
        private @Nullable Entry entry;

        Ticket(Entry entry, int size) {
            this.entry = entry;
            this.size = size;
        }

        void redeem() {
            entry = null;
            bytes -= size;
            entries--;
        }
    }

    Cache(long budgetBytes) {
        this.budgetBytes = budgetBytes;
    }

    boolean hasRoom() {
        return bytes < budgetBytes - budgetBytes / 16;
    }

    void add(Entry entry, int size) {
        while (bytes + size > budgetBytes && entries > MIN_ENTRIES) {
            Ticket oldest = queue.remove();
            if (oldest.entry != null && oldest.entry.used) {
                oldest.entry.used = false;
                queue.add(oldest);
            } else if (oldest.entry != null) {
                oldest.entry.evict();
            }
        }
        if (queue.size() > 2 * entries + 64) {
            queue.removeIf(ticket -> ticket.entry == null);
        }
        entry.ticket = new Ticket(entry, size);
        entry.used = false;
        queue.add(entry.ticket);
        bytes += size;
        entries++;
    }
}
