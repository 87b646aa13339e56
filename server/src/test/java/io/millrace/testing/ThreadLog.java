package io.millrace.testing;

import java.util.function.BiConsumer;

/** Hands over what is logged on the thread that made it, each line with its exception or null, until it is closed. */
public final class ThreadLog implements AutoCloseable {
    private static final ThreadLocal<BiConsumer<String, Throwable>> LISTENER =
            ThreadLocal.withInitial(() -> (line, cause) -> {});

    private final BiConsumer<String, Throwable> outer = LISTENER.get();

    public ThreadLog(BiConsumer<String, Throwable> listener) {
        LISTENER.set(listener);
    }

    static void record(String line, Throwable cause) {
        LISTENER.get().accept(line, cause);
    }

    @Override
    public void close() {
        LISTENER.set(outer);
    }
}
