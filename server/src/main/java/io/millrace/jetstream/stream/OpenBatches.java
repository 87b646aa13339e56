package io.millrace.jetstream.stream;

import io.millrace.io.Shard;
import io.millrace.io.Slice;
import io.millrace.io.Timer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A stream's open batches of one kind, by id. They are bounded in number, and closed when they fall silent. */
final class OpenBatches<B extends OpenBatches.Batch> {
    static final int MAX_ID_BYTES = 64;

    abstract static class Batch {
        final Slice id;
        long heardNanos;

        Batch(Slice id) {
            this.id = id.copy();
        }

        /** Gives back what it holds. */
        void closed() {}
    }

    private final Shard shard;
    private final int most;
    private final Semaphore serverWide;
    private final long timeoutNanos;
    private final Consumer<B> onTimeout;
    private final Timer timer;
    /** The longest silent comes first. */
    private final Map<String, B> byId = new LinkedHashMap<>(2, 0.75f, true);

    private @Nullable B latest;

    OpenBatches(Stream stream, int most, Semaphore serverWide, Consumer<B> onTimeout) {
        this.shard = stream.host.shard;
        this.most = most;
        this.serverWide = serverWide;
        this.timeoutNanos = stream.host.options.limits().batch().timeout().toNanos();
        this.onTimeout = onTimeout;
        // Not the stream's own kind of timer: a fenced stream's batches must give back their share too.
        this.timer = shard.newTimer(this::closeSilent);
    }

    /** The open batch with that id, which has now been heard from. */
    @Nullable
    B find(Slice id) {
        if (latest == null || !latest.id.contentEquals(id)) {
            latest = byId.get(id.toKey());
        }
        if (latest != null) {
            latest.heardNanos = shard.now();
        }
        return latest;
    }

    /** Returns false if too many are open. */
    boolean open(B batch) {
        if (byId.size() >= most || !serverWide.tryAcquire()) {
            return false;
        }
        byId.put(batch.id.toKey(), batch);
        latest = batch;
        batch.heardNanos = shard.now();
        timer.startWithin(timeoutNanos);
        return true;
    }

    int size() {
        return byId.size();
    }

    void close(B batch) {
        byId.remove(batch.id.toKey());
        latest = null;
        serverWide.release();
        batch.closed();
    }

    void closeAll() {
        timer.stop();
        List.copyOf(byId.values()).forEach(this::close);
    }

    private void closeSilent() {
        while (!byId.isEmpty()) {
            B batch = byId.values().iterator().next();
            long remaining = timeoutNanos - (shard.now() - batch.heardNanos);
            if (remaining > 0) {
                timer.startWithin(Math.min(remaining, timeoutNanos));
                return;
            }
            close(batch);
            onTimeout.accept(batch);
        }
    }
}
