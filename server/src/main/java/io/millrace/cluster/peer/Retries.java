package io.millrace.cluster.peer;

import io.millrace.io.Futures;
import io.millrace.io.Shard;
import io.millrace.jetstream.model.ErrorCode;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** Repeats a call while it is refused for want of a leader, so that clients need not notice an election. */
public final class Retries {
    /** Longer than an election takes, and shorter than clients wait. */
    public static final long PATIENCE_NANOS = Duration.ofSeconds(3).toNanos();

    private static final long FIRST_PAUSE_NANOS = Duration.ofMillis(1).toNanos();
    private static final long LONGEST_PAUSE_NANOS = Duration.ofMillis(50).toNanos();

    private Retries() {}

    /** In the end it fails with {@link ErrorCode#CLUSTER_NOT_AVAIL}. The call is made, and completes, on the shard. */
    public static <T> CompletableFuture<T> untilLed(Shard shard, Supplier<CompletableFuture<T>> call) {
        CompletableFuture<T> result = new CompletableFuture<>();
        attempt(shard, call, result, shard.clock().monotonicNanos());
        return result;
    }

    private static <T> void attempt(
            Shard shard, Supplier<CompletableFuture<T>> call, CompletableFuture<T> result, long beganNanos) {
        var unused = CompletableFuture.completedFuture(call)
                .thenCompose(Supplier::get)
                .whenComplete((value, failure) -> {
                    long waited = shard.clock().monotonicNanos() - beganNanos;
                    if (failure == null || !Calls.mayRetry(failure)) {
                        Futures.settle(result, value, failure);
                    } else if (waited >= PATIENCE_NANOS) {
                        result.completeExceptionally(ErrorCode.CLUSTER_NOT_AVAIL.exception());
                    } else {
                        shard.newTimer(() -> attempt(shard, call, result, beganNanos))
                                .restart(Math.min(LONGEST_PAUSE_NANOS, FIRST_PAUSE_NANOS + waited / 4));
                    }
                });
    }
}
