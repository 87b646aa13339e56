package io.millrace.monitor;

import java.time.Duration;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** What monitoring keeps from one report to the next. Any thread may use it. */
public final class Tally {
    private static final long LOAD_LASTS_NANOS = Duration.ofMillis(250).toNanos();

    private final AtomicLong signatures = new AtomicLong();
    private final Map<String, Long> httpRequests = new ConcurrentHashMap<>();

    private @Nullable ProcessLoad load;

    /** A sample reads several files, and one over a shorter time says little of the processor. */
    synchronized ProcessLoad loadAt(long nowNanos) {
        if (load == null || nowNanos - load.sampledAtNanos() >= LOAD_LASTS_NANOS) {
            load = ProcessLoad.sample(nowNanos);
        }
        return load;
    }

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
