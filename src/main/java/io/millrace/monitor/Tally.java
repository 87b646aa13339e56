package io.millrace.monitor;

import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** What monitoring counts of itself. Any thread may use it. */
public final class Tally {
    private final AtomicLong signatures = new AtomicLong();
    private final Map<String, Long> httpRequests = new ConcurrentHashMap<>();

    long nextSequence() {
        return signatures.incrementAndGet();
    }

    /** Only for the paths that exist, which bounds the map. */
    void countRequest(String path) {
        httpRequests.merge(path, 1L, Long::sum);
    }

    Map<String, Long> httpRequests() {
        return new TreeMap<>(httpRequests);
    }
}
