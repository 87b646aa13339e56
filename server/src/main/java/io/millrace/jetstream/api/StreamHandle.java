package io.millrace.jetstream.api;

import io.millrace.io.Futures;
import io.millrace.io.Shard;
import io.millrace.jetstream.model.ApiException;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.stream.Stream;
import io.millrace.store.StreamLog;
import io.millrace.store.StreamStorage;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The catalog's entry for a stream, and the way to it from any thread. Results come once they are durable. */
public final class StreamHandle {
    private enum Kind {
        GLANCE,
        READ,
        CHANGE
    }

    private final String name;
    private final Shard shard;

    /** A replica's calls that wait for a commit, and whether each is a change. It belongs to the shard. */
    private final Map<CompletableFuture<?>, Boolean> waiting = new LinkedHashMap<>(0);

    private volatile StreamConfig config;
    private volatile CompletableFuture<Stream> stream;
    /** While its account has no JetStream. It belongs to the shard. */
    private boolean isSuspended;

    /** The future completes on that shard. */
    public StreamHandle(String name, StreamConfig config, Shard shard, CompletableFuture<Stream> stream) {
        this.name = name;
        this.config = config;
        this.shard = shard;
        this.stream = stream;
    }

    /** For a stream that has been recovered, and is started by {@link #resume}. */
    static StreamHandle suspended(String name, StreamConfig config, Shard shard, CompletableFuture<Stream> stream) {
        StreamHandle handle = new StreamHandle(name, config, shard, stream);
        handle.isSuspended = true;
        return handle;
    }

    /** Stops serving the stream, and keeps all of it. */
    CompletableFuture<Void> suspend() {
        return inOrder(running -> {
            if (!isSuspended && !running.isClosed()) {
                isSuspended = true;
                stream = CompletableFuture.completedFuture(running.suspend());
            }
        });
    }

    CompletableFuture<Void> resume() {
        return inOrder(idle -> {
            // One that is listed under another name has had its own taken by a newer stream.
            if (isSuspended && !idle.isClosed() && idle.name().equals(name)) {
                idle.start();
            }
            isSuspended = false;
        });
    }

    /** The task that makes the stream was queued first, so it is there by then. */
    private CompletableFuture<Void> inOrder(Consumer<Stream> task) {
        return Futures.begin(shard, () -> stream.thenAccept(task));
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

    /** For a leader that will commit nothing more. A change may yet take effect; a query can be tried elsewhere. */
    public void abandonCalls() {
        Map<CompletableFuture<?>, Boolean> calls = new LinkedHashMap<>(waiting);
        calls.forEach((call, changes) -> call.completeExceptionally(
                (changes ? ErrorCode.CLUSTER_NOT_AVAIL : ErrorCode.CLUSTER_NOT_LEADER).exception()));
    }

    @SuppressWarnings("CollectionUndefinedEquality") // by identity
    private <T> CompletableFuture<T> watched(CompletableFuture<T> call, boolean changes) {
        waiting.put(call, changes);
        var unused = call.whenCompleteAsync((value, failure) -> waiting.remove(call), shard);
        return call;
    }

    /** Asks something that changes nothing. */
    public <T> CompletableFuture<T> read(Function<Stream, T> query) {
        return call(query, Kind.READ);
    }

    /** As {@link #read}, but a leader that has its lease and nothing uncommitted does not ask the majority first. */
    public <T> CompletableFuture<T> glance(Function<Stream, T> query) {
        return call(query, Kind.GLANCE);
    }

    /** Makes a change. If that fails other than by a refusal, the stream's state is in doubt and it goes offline. */
    <T> CompletableFuture<T> change(Function<Stream, T> change) {
        return call(change, Kind.CHANGE);
    }

    /** Makes a change that goes on after the call, and completes when that does. */
    <T> CompletableFuture<T> begin(Function<Stream, CompletableFuture<T>> change) {
        return change(running -> List.of(
                        running.storage().isReplicated()
                                ? watched(change.apply(running), true)
                                : change.apply(running)))
                .thenCompose(begun -> begun.get(0));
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
        return Futures.begin(shard, () -> stream.thenCompose(task));
    }

    private <T> CompletableFuture<T> call(Function<Stream, T> task, Kind kind) {
        CompletableFuture<T> result = new CompletableFuture<>();
        // The task that makes the stream was queued first, so calls run in the order in which they were made.
        shard.execute(() -> {
            var unused = stream.whenComplete((running, failure) -> {
                if (failure != null) {
                    result.completeExceptionally(failure);
                } else {
                    run(running, task, kind, result);
                }
            });
        });
        return result;
    }

    private <T> void run(Stream stream, Function<Stream, T> task, Kind kind, CompletableFuture<T> result) {
        boolean changes = kind == Kind.CHANGE;
        if (isSuspended) {
            result.completeExceptionally(ErrorCode.NOT_ENABLED_FOR_ACCOUNT.exception());
            return;
        }
        if ((stream.storage().isInCluster() && stream.isClosed())
                || (stream.storage().isReplicated() && stream.storage().isStopped())) {
            result.completeExceptionally(ErrorCode.CLUSTER_NOT_LEADER.exception());
            return;
        }
        if (stream.storage().isReplicated()) {
            var unused = watched(result, changes);
        }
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
            StreamLog log = stream.storage().log();
            if (kind == Kind.GLANCE && log.uncommittedBatch() == 0 && log.mayDeliver()) {
                result.complete(value);
            } else {
                stream.afterCommit(() -> result.complete(value));
            }
        } catch (ApiException refusal) {
            stream.afterCommit(() -> result.completeExceptionally(refusal));
        } catch (RuntimeException e) {
            if (changes) {
                stream.storage().fence(e);
            }
            result.completeExceptionally(refusalOf(e));
        }
    }

    static RuntimeException refusalOf(RuntimeException failure) {
        return failure instanceof UncheckedIOException
                ? ErrorCode.STREAM_GENERAL.exception(String.valueOf(failure.getCause()))
                : failure;
    }

    /** On its shard: the stream, if it is served and all of its state is durable, so that a read need not wait. */
    @Nullable
    Stream ifSettled() {
        Stream running = isSuspended || stream.isCompletedExceptionally() ? null : stream.getNow(null);
        if (running == null || running.isClosed()) {
            return null;
        }
        StreamStorage storage = running.storage();
        return storage.isStopped()
                        || storage.isReplicated()
                        || storage.trouble() != null
                        || storage.log().uncommittedBatch() != 0
                ? null
                : running;
    }
}
