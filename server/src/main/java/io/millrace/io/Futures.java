package io.millrace.io;

import java.io.UncheckedIOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The few ways in which work that spans threads is put together. */
public final class Futures {
    private Futures() {}

    /** Begins the work on that executor, and completes when the work does. */
    public static <T> CompletableFuture<T> begin(Executor executor, Supplier<CompletableFuture<T>> work) {
        return CompletableFuture.completedFuture(work).thenComposeAsync(Supplier::get, executor);
    }

    /** The results in order, once all are in. */
    public static <T> CompletableFuture<List<T>> all(List<CompletableFuture<T>> parts) {
        return CompletableFuture.allOf(parts.toArray(CompletableFuture<?>[]::new))
                .thenApply(done -> parts.stream().map(CompletableFuture::join).toList());
    }

    /** Gives the future the outcome of another. */
    public static <T> void settle(CompletableFuture<T> future, @Nullable T value, @Nullable Throwable failure) {
        if (failure != null) {
            future.completeExceptionally(failure);
        } else {
            future.complete(value);
        }
    }

    /** What a future really failed of. */
    public static Throwable causeOf(Throwable failure) {
        boolean wraps = failure instanceof CompletionException || failure instanceof UncheckedIOException;
        return wraps && failure.getCause() != null ? causeOf(failure.getCause()) : failure;
    }
}
