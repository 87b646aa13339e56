package io.millrace.account;

import java.util.LinkedHashMap;
import java.util.Map;

/** The changes of interest that one other server has yet to be told. Any thread may use it. */
public final class InterestFeed {
    private final Runnable onFirstChange;
    private Map<Interest, Integer> changes = new LinkedHashMap<>();
    private volatile boolean hasChanges;

    /** The task runs under locks, on the thread that made the change, so it should only pass word. */
    public InterestFeed(Runnable onFirstChange) {
        this.onFirstChange = onFirstChange;
    }

    /** True from before a change returns, so that whatever is sent after it can be made to follow it. */
    public boolean hasChanges() {
        return hasChanges;
    }

    /** The latest number of members of each: 0 if it has ended, and at most 1 outside a queue group. */
    public synchronized Map<Interest, Integer> take() {
        Map<Interest, Integer> taken = changes;
        changes = new LinkedHashMap<>();
        hasChanges = false;
        return taken;
    }

    synchronized void put(Interest interest, int members) {
        changes.put(interest, members);
        if (!hasChanges) {
            hasChanges = true;
            onFirstChange.run();
        }
    }
}
