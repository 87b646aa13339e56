package io.millrace.cluster.route;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Waits for peers to apply this server's interest. Those who ask during one round trip share the next. */
@SuppressWarnings("FutureReturnValueIgnored")
final class InterestBarrier {
    private static final Duration PATIENCE = Duration.ofMillis(250);

    private final MeshContext context;
    private final Supplier<List<Route>> routes;

    /** Owned by the first shard: those that have not passed their last barrier. Between rounds, they are the silent ones. */
    private final Set<Route> awaited = new HashSet<>();

    private @Nullable CompletableFuture<Void> current;
    private @Nullable CompletableFuture<Void> next;
    private boolean stopped;

    InterestBarrier(MeshContext context, Supplier<List<Route>> routes) {
        this.context = context;
        this.routes = routes;
    }

    /** Called from any thread. */
    synchronized CompletableFuture<Void> pass() {
        if (stopped) {
            return CompletableFuture.completedFuture(null);
        }
        if (next == null) {
            next = new CompletableFuture<>();
            if (current == null) {
                context.first().execute(this::beginRound);
            }
        }
        return next.copy();
    }

    void stop() {
        List<CompletableFuture<Void>> waiting;
        synchronized (this) {
            stopped = true;
            waiting = Stream.of(current, next).filter(Objects::nonNull).toList();
        }
        waiting.forEach(round -> round.complete(null));
    }

    private void beginRound() {
        CompletableFuture<Void> round;
        synchronized (this) {
            round = Objects.requireNonNull(next);
            current = round;
            next = null;
        }
        List<CompletableFuture<?>> answers = new ArrayList<>();
        for (Route route : routes.get()) {
            if (awaited.add(route)) {
                answers.add(route.barrier().thenRunAsync(() -> awaited.remove(route), context.first()));
            }
        }
        Future<?> timeout = context.after(PATIENCE, () -> endRound(round));
        CompletableFuture.allOf(answers.toArray(CompletableFuture<?>[]::new)).thenRun(() -> {
            timeout.cancel(false);
            endRound(round);
        });
    }

    @SuppressWarnings("ReferenceEquality") // A round is its future.
    private void endRound(CompletableFuture<Void> round) {
        synchronized (this) {
            if (round == current) {
                current = null;
                if (next != null) {
                    context.first().execute(this::beginRound);
                }
            }
        }
        round.complete(null);
    }
}
