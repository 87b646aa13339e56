package io.millrace.cluster.leaf;

import io.millrace.account.Subscription;
import io.millrace.io.Slice;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The interest that one leaf connection is told of, and the changes that it has yet to hear. For any thread. */
final class LeafFeed {
    /** See {@link Slice#toKey}. */
    record Key(String filterKey, @Nullable String queue) {}

    /** Only the server that a client is connected to can answer it. */
    private static final Slice USER_INFO = Slice.of("$SYS.REQ.USER.INFO");

    private final String origin;
    private final boolean toHub;
    private final boolean isolated;
    private final Border border;
    private final @Nullable String clusterGroup;
    private final Runnable onFirstChange;
    private final Map<Key, Long> counts = new HashMap<>();
    private Map<Key, Long> changes = new LinkedHashMap<>();
    private volatile boolean hasChanges;

    /** The task runs under locks, on the thread that made the change, so it should only pass word. */
    LeafFeed(
            String origin,
            boolean toHub,
            boolean isolated,
            Border border,
            @Nullable String clusterGroup,
            Runnable onFirstChange) {
        this.origin = origin;
        this.toHub = toHub;
        this.isolated = isolated;
        this.border = border;
        this.clusterGroup = clusterGroup;
        this.onFirstChange = onFirstChange;
    }

    boolean hasChanges() {
        return hasChanges;
    }

    /** The latest number of members of each, which is 0 if it has ended. */
    synchronized Map<Key, Long> take() {
        Map<Key, Long> taken = changes;
        changes = new LinkedHashMap<>();
        hasChanges = false;
        return taken;
    }

    void count(Subscription subscription, int change) {
        String from = subscription.leafOrigin();
        if ((from != null && (isolated || from.equals(origin))) || (toHub && subscription.isRouted())) {
            return;
        }
        Slice filter = subscription.filter();
        if (InterestLedger.isLoopProbe(filter)) {
            // Only servers probe, so that no client can fake a loop.
            if (from != null) {
                count(new Key(filter.toKey(), null), change);
            }
        } else if (!(toHub && subscription.isFromHub()) && !filter.contentEquals(USER_INFO)) {
            String queue = subscription.isOnEveryServer() ? clusterGroup : subscription.queue();
            for (Slice part : border.wanted(filter, subscription.queue())) {
                count(new Key(part.toKey(), queue), change);
            }
        }
    }

    private synchronized void count(Key key, long change) {
        long after = counts.merge(key, change, Long::sum);
        if (after == 0) {
            counts.remove(key);
        }
        if (key.queue != null || after == 0 || after == change) {
            changes.put(key, after);
            if (!hasChanges) {
                hasChanges = true;
                onFirstChange.run();
            }
        }
    }
}
