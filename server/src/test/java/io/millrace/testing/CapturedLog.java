package io.millrace.testing;

import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArraySet;

/** What every server in this JVM logs until it is closed, as lines such as {@code INFO Server is ready}. */
public final class CapturedLog implements AutoCloseable {
    private static final Set<CapturedLog> OPEN = new CopyOnWriteArraySet<>();

    private final Queue<String> lines = new ConcurrentLinkedQueue<>();

    public CapturedLog() {
        OPEN.add(this);
    }

    static void record(String line) {
        OPEN.forEach(log -> log.lines.add(line));
    }

    public List<String> lines() {
        return List.copyOf(lines);
    }

    /** The warnings and errors. */
    public List<String> complaints() {
        return lines.stream().filter(line -> !line.startsWith("INFO ")).toList();
    }

    @Override
    public void close() {
        OPEN.remove(this);
    }
}
