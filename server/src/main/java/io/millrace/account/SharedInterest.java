package io.millrace.account;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Counts an account's subscriptions by {@link Interest}, and feeds the changes to other servers. For any thread. */
public final class SharedInterest {
    private final Map<Interest, Integer> counts = new HashMap<>();
    private final List<InterestFeed> feeds = new ArrayList<>();

    SharedInterest() {}

    /** The feed starts with all the interest that there is. */
    public synchronized void attach(InterestFeed feed) {
        feeds.add(feed);
        counts.forEach((interest, count) -> feed.put(interest, members(interest, count)));
    }

    public synchronized void detach(InterestFeed feed) {
        feeds.remove(feed);
    }

    synchronized void count(Interest interest, int change) {
        int before = counts.getOrDefault(interest, 0);
        int after = before + change;
        if (after == 0) {
            counts.remove(interest);
        } else {
            counts.put(interest, after);
        }
        if (members(interest, before) != members(interest, after)) {
            for (InterestFeed feed : feeds) {
                feed.put(interest, members(interest, after));
            }
        }
    }

    private static int members(Interest interest, int count) {
        return interest.queue() == null ? Math.min(count, 1) : count;
    }
}
