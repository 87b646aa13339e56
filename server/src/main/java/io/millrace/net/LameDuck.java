package io.millrace.net;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.millrace.config.ClientOptions;
import io.millrace.io.Shard;
import io.millrace.io.Timer;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Waits out the grace period, then closes clients one by one, so that they do not all reconnect elsewhere at once. */
final class LameDuck {
    private static final Logger LOG = LoggerFactory.getLogger(LameDuck.class);
    private static final long LONGEST_GAP_NANOS = SECONDS.toNanos(1);

    private final Shard shard;
    private final ClientOptions options;
    private final ClientStats stats;
    private final CompletableFuture<Void> done;
    private final ArrayDeque<ClientConnection> remaining;
    private final Timer grace;
    private final Timer gap;
    private long gapNanos;
    private long nextCloseNanos;

    LameDuck(
            Shard shard, ListenerContext listener, Collection<ClientConnection> clients, CompletableFuture<Void> done) {
        this.shard = shard;
        this.options = listener.options();
        this.stats = listener.stats();
        this.done = done;
        this.remaining = new ArrayDeque<>(clients);
        this.grace = shard.newTimer(this::endGrace);
        this.gap = shard.newTimer(this::closeThoseDue);
    }

    /** Call on the shard. */
    void start() {
        if (remaining.isEmpty()) {
            done.complete(null);
        } else {
            grace.restart(NANOSECONDS.convert(options.lameDuckGracePeriod()));
        }
    }

    private void endGrace() {
        LOG.info("Closing existing clients");
        long spreadNanos = NANOSECONDS.convert(options.lameDuckDuration().minus(options.lameDuckGracePeriod()));
        gapNanos = Math.min(LONGEST_GAP_NANOS, spreadNanos / remaining.size());
        nextCloseNanos = shard.clock().monotonicNanos();
        closeThoseDue();
    }

    private void closeThoseDue() {
        long nowNanos = shard.clock().monotonicNanos();
        while (!remaining.isEmpty() && nowNanos - nextCloseNanos >= 0) {
            ClientConnection client = remaining.remove();
            if (client.channel().isOpen()) {
                client.shard().execute(() -> client.close("Server Shutdown"));
                nextCloseNanos += gapNanos;
            }
        }
        if (remaining.isEmpty() || stats.connections() == 0) {
            done.complete(null);
        } else {
            gap.restart(nextCloseNanos - nowNanos);
        }
    }
}
