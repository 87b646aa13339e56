package io.millrace.store.tier;

import io.millrace.io.ByteSink;
import java.lang.ref.SoftReference;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.concurrent.Executor;

/** Bounds how many uploads and deletions a store has under way, and with that their memory. Any thread may use it. */
public final class UploadSlots {
    /** Work for the bucket, which is given a buffer to use if it needs one. */
    public interface Work {
        void run(ByteSink buffer);
    }

    private final Executor executor;
    private final ArrayDeque<Work> waiting = new ArrayDeque<>();
    private final ArrayDeque<SoftReference<ByteSink>> free = new ArrayDeque<>();

    public UploadSlots(Executor executor, int count) {
        this.executor = executor;
        for (int slot = 0; slot < count; slot++) {
            free.add(new SoftReference<>(null));
        }
    }

    public synchronized void submit(Work work) {
        waiting.add(work);
        startNext();
    }

    private synchronized void release(ByteSink buffer) {
        free.add(new SoftReference<>(buffer));
        startNext();
    }

    private void startNext() {
        if (waiting.isEmpty() || free.isEmpty()) {
            return;
        }
        Work work = waiting.remove();
        ByteSink buffer = Objects.requireNonNullElseGet(free.removeLast().get(), () -> new ByteSink(0));
        executor.execute(() -> {
            try {
                work.run(buffer);
            } finally {
                release(buffer);
            }
        });
    }
}
