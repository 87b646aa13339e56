package io.millrace.jetstream.api;

import io.millrace.io.Shard;
import io.millrace.jetstream.model.ApiException;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.stream.Stream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The catalog's entry for a stream, and the way to it from any thread. Results come once they are durable. */
public final class StreamHandle {
    private final String name;
    private final Shard shard;
    private final CompletableFuture<Stream> stream;
    private volatile StreamConfig config;

    /** The future completes on that shard. */
    StreamHandle(String name, StreamConfig config, Shard shard, CompletableFuture<Stream> stream) {
        this.name = name;
        this.config = config;
        this.shard = shard;
        this.stream = stream;
    }

    public String name() {
        return name;
    }

    /** Empty for a stream so damaged that it is unknown. */
    public StreamConfig config() {
        return config;
    }

    void setConfig(StreamConfig next) {
        config = next;
    }

    Shard shard() {
        return shard;
    }

    /** Why the stream is offline, if it is. */
    public @Nullable String failure() {
        return stream.isDone() && !stream.isCompletedExceptionally()
                ? stream.join().storage().failure()
                : null;
    }

    /** Asks something that changes nothing. */
    public <T> CompletableFuture<T> read(Function<Stream, T> query) {
        return call(query, false);
    }

    /** Makes a change. If that fails other than by a refusal, the stream's state is in doubt and it goes offline. */
    <T> CompletableFuture<T> change(Function<Stream, T> change) {
        return call(change, true);
    }

    /** Makes a change that goes on after the call, and completes when that does. */
    <T> CompletableFuture<T> begin(Function<Stream, CompletableFuture<T>> change) {
        return change(running -> List.of(change.apply(running))).thenCompose(begun -> begun.get(0));
    }

    /** Asks something that may first have to wait for the disk. */
    <T> CompletableFuture<T> readAfter(
            Function<Stream, CompletableFuture<Void>> preparation, Function<Stream, T> query) {
        return read(running -> List.of(preparation.apply(running)))
                .thenCompose(begun -> begun.get(0))
                .thenCompose(ready -> read(query));
    }

    /** Runs on the stream's shard whatever state the stream is in. */
    <T> CompletableFuture<T> inAnyState(Function<Stream, CompletableFuture<T>> task) {
        return stream.thenComposeAsync(task, shard);
    }

    private <T> CompletableFuture<T> call(Function<Stream, T> task, boolean changes) {
        CompletableFuture<T> result = new CompletableFuture<>();
        // The task that makes the stream was queued first, so calls run in the order in which they were made.
        shard.execute(() -> {
            var unused = stream.whenComplete((running, failure) -> {
                if (failure != null) {
                    result.completeExceptionally(failure);
                } else {
                    run(running, task, changes, result);
                }
            });
        });
        return result;
    }

    private static <T> void run(Stream stream, Function<Stream, T> task, boolean changes, CompletableFuture<T> result) {
        String trouble = stream.storage().trouble();
        if (trouble != null || stream.storage().isStopped()) {
            result.completeExceptionally(
                    trouble != null
                            ? ErrorCode.STREAM_OFFLINE_REASON.exception(trouble)
                            : ErrorCode.STREAM_NOT_FOUND.exception());
            return;
        }
        try {
            T value = task.apply(stream);
            stream.afterCommit(() -> result.complete(value));
        } catch (ApiException refusal) {
            stream.afterCommit(() -> result.completeExceptionally(refusal));
        } catch (RuntimeException e) {
            if (changes) {
                stream.storage().fence(e);
            }
            result.completeExceptionally(
                    e instanceof UncheckedIOException
                            ? ErrorCode.STREAM_GENERAL.exception(String.valueOf(e.getCause()))
                            : e);
        }
    }
}
