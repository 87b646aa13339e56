package io.millrace.account;

import io.millrace.io.Slice;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The connections of an account that limits their number. Servers tell each other how many they have as the size of a
 * queue group in the system account, so the count lags by one trip over a route. Any thread may use it.
 */
public final class Seats {
    /** No client may join a group of this name. */
    private static final String GROUP = "_sys_";

    private final @Nullable Interest told;

    /** What closes each connection, by its id. */
    private final TreeMap<Long, Runnable> holders = new TreeMap<>();

    /** The system account is null outside a cluster. */
    Seats(Account account, @Nullable Account system) {
        told = system == null
                ? null
                : new Interest(system, Slice.of("$SYS.SEATS." + account.name()).toKey(), GROUP, false, null);
    }

    /** For a connection that is new. Returns false if the cluster has as many as the limit allows. */
    public synchronized boolean take(long id, long limit, Runnable evict) {
        if (holders.size() + elsewhere() >= limit) {
            return false;
        }
        keep(id, limit, evict);
        return true;
    }

    /** For one that was in before the limit changed. The newest beyond it on this server are evicted, on this thread. */
    public synchronized void keep(long id, long limit, Runnable evict) {
        if (holders.put(id, evict) == null) {
            tell(1);
        }
        while (holders.size() > limit) {
            Map.Entry<Long, Runnable> newest = holders.pollLastEntry();
            tell(-1);
            newest.getValue().run();
        }
    }

    public synchronized void leave(long id) {
        if (holders.remove(id) != null) {
            tell(-1);
        }
    }

    private void tell(int change) {
        if (told != null) {
            told.account().sharedInterest().count(told, change);
        }
    }

    private long elsewhere() {
        return told == null
                ? 0
                : told.account().overlapping(Slice.of(told.filter())).stream()
                        .filter(each -> each.isRemote() && Interest.of(each).equals(told))
                        .mapToLong(Subscription::members)
                        .sum();
    }
}
