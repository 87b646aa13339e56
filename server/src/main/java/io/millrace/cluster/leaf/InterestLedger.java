package io.millrace.cluster.leaf;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.millrace.account.Subscription;
import io.millrace.io.Nuid;
import io.millrace.io.Slice;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

/** The weight of each subscription of an account that has leaf connections, and their feeds. For any thread. */
final class InterestLedger {
    private static final String LOOP_PREFIX = "$LDS.";
    private static final byte[] LOOP_PREFIX_BYTES = LOOP_PREFIX.getBytes(US_ASCII);

    private final String loopProbe = LOOP_PREFIX + Nuid.next(ThreadLocalRandom.current());
    private final IdentityHashMap<Subscription, Integer> weights = new IdentityHashMap<>();
    private final List<LeafFeed> feeds = new ArrayList<>();

    static boolean isLoopProbe(Slice filter) {
        return filter.startsWith(LOOP_PREFIX_BYTES);
    }

    /** Every peer is told of interest in this subject. If it comes back, the connections form a loop. */
    String loopProbe() {
        return loopProbe;
    }

    /** It reads the weight under the lock, so it does no harm to be told late, or twice. */
    synchronized void changed(Subscription subscription) {
        int weight = subscription.weight();
        Integer before = weight == 0 ? weights.remove(subscription) : weights.put(subscription, weight);
        int change = weight - (before == null ? 0 : before);
        if (change != 0) {
            for (LeafFeed feed : feeds) {
                feed.count(subscription, change);
            }
        }
    }

    synchronized void attach(LeafFeed feed) {
        feeds.add(feed);
        weights.forEach(feed::count);
    }

    synchronized void detach(LeafFeed feed) {
        feeds.remove(feed);
    }
}
