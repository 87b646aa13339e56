package io.millrace.io;

import java.util.ArrayDeque;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** Runs pieces of work that go on after they return one after another, each from start to end. It is one shard's. */
public final class Turns {
    private final Shard shard;
    private final ArrayDeque<Runnable> waiting = new ArrayDeque<>();
    private boolean busy;

    public Turns(Shard shard) {
        this.shard = shard;
    }

    public <T> CompletableFuture<T> take(Supplier<CompletableFuture<T>> work) {
        CompletableFuture<T> result = new CompletableFuture<>();
        waiting.add(() -> {
            busy = true;
            CompletableFuture<T> outcome =
                    CompletableFuture.completedFuture(work).thenCompose(Supplier::get);
            boolean goesOn = !outcome.isDone();
            busy = goesOn;
            var unused = outcome.whenComplete((value, failure) -> {
                if (goesOn) {
                    shard.execute(this::next);
                }
                Futures.settle(result, value, failure);
            });
        });
        if (!busy) {
            next();
        }
        return result;
    }

    private void next() {
        busy = false;
        while (!busy && !waiting.isEmpty()) {
            waiting.remove().run();
        }
    }
}
