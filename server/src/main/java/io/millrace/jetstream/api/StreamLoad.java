package io.millrace.jetstream.api;

import io.millrace.config.JetStreamOptions;
import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import io.millrace.io.Futures;
import io.millrace.io.Shard;
import io.millrace.io.Slice;
import io.millrace.jetstream.backup.Remainder;
import io.millrace.jetstream.model.ApiException;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.StorageType;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.StreamConfigRules;
import io.millrace.jetstream.model.StreamInfo;
import io.millrace.jetstream.model.TierOptions;
import io.millrace.jetstream.model.Timestamp;
import io.millrace.jetstream.stream.MessageSink;
import io.millrace.jetstream.stream.Stream;
import io.millrace.jetstream.stream.StreamLoader;
import io.millrace.jetstream.stream.StreamSnapshot;
import io.millrace.store.Store;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A stream being loaded, as restore and import see it. Its name, subjects and space are taken, but no client sees it.
 * The methods block, so they are for one thread that is no shard. They fail with an {@code ApiException}.
 */
public final class StreamLoad implements MessageSink, AutoCloseable {
    private static final int BATCH_BYTES = 512 * 1024;
    private static final long PATIENCE_MILLIS = 200;
    private static final long UPLOAD_POLL_MILLIS = 5;

    private final Catalog catalog;
    private final Store store;
    private final Shard catalogShard;
    private final StreamHandle handle;
    private final StreamLoader loader;
    private final @Nullable Clustering clustering;
    /** One batch is filled while the one before is stored. */
    private ByteSink batch = new ByteSink(0);

    private CompletableFuture<?> stored = CompletableFuture.completedFuture(null);
    private boolean finished;

    private StreamLoad(
            Catalog catalog, Store store, StreamHandle handle, StreamLoader loader, @Nullable Clustering clustering) {
        this.catalog = catalog;
        this.store = store;
        this.catalogShard = store.shards().get(0).shard();
        this.handle = handle;
        this.loader = loader;
        this.clustering = clustering;
    }

    /** Runs on the catalog's shard. */
    static CompletableFuture<StreamLoad> begin(
            Tenant tenant,
            Store store,
            StreamConfig requested,
            JetStreamOptions.Limits limits,
            @Nullable Clustering clustering) {
        Catalog catalog = tenant.catalog();
        return catalog.inTurn(() -> {
                    StreamConfig config = clustering == null
                            ? StreamConfigRules.forRestore(requested, limits, catalog::configOf)
                            : clustering.admit(tenant, requested);
                    ErrorCode.STREAM_NAME_EXIST_RESTORE_FAILED.throwIf(catalog.isTaken(config.name()));
                    return CompletableFuture.completedFuture(catalog.hide(catalog.create(config, StreamLoader::begin)));
                })
                .thenCompose(handle -> handle.inAnyState(stream -> CompletableFuture.completedFuture(new StreamLoad(
                        catalog, store, handle, new StreamLoader(stream, handle.config()), clustering))));
    }

    StreamConfig config() {
        return handle.config();
    }

    @Override
    public void accept(long sequence, long timeNanos, Slice subject, Slice headers, Slice payload) {
        batch.putLong(sequence)
                .putLong(timeNanos)
                .putSized(subject)
                .putSized(headers)
                .putSized(payload);
        if (batch.size() >= BATCH_BYTES) {
            flush();
        }
    }

    private void flush() {
        ByteSource messages = new ByteSource(batch.array(), 0, batch.size());
        batch = new ByteSink(Math.min(batch.size(), BATCH_BYTES) * 9 / 8);
        await(stored);
        while (store.isCongested() && !Thread.currentThread().isInterrupted()) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(1));
        }
        if (TierOptions.of(config()).isSet()) {
            awaitUploads();
        }
        stored = change(() -> {
            Slice subject = new Slice();
            Slice headers = new Slice();
            Slice payload = new Slice();
            while (messages.hasMore()) {
                loader.accept(
                        messages.getLong(),
                        messages.getLong(),
                        messages.getSized(subject),
                        messages.getSized(headers),
                        messages.getSized(payload));
            }
        });
    }

    /**
     * Lets a tiered stream take at most half of the room that there was. It waits no sooner, because a client gives a
     * chunk only seconds.
     */
    private void awaitUploads() {
        long leastBytes = Long.MAX_VALUE;
        long progressNanos = 0;
        while (true) {
            StreamLoader.Uploads uploads =
                    await(handle.inAnyState(stream -> CompletableFuture.completedFuture(loader.uploads())));
            if (uploads.localBytes() == 0 || uploads.localBytes() <= store.roomBytes()) {
                return;
            }
            long now = catalogShard.clock().monotonicNanos();
            if (uploads.localBytes() < leastBytes) {
                leastBytes = uploads.localBytes();
                progressNanos = now;
            }
            uploads.checkStalledFor(Duration.ofNanos(now - progressNanos));
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(UPLOAD_POLL_MILLIS));
        }
    }

    /** Refuses consumers that whoever restores them could not have created. */
    void checkConsumers(Remainder rest, List<Errands> checks) {
        for (Errands errands : checks) {
            await(CompletableFuture.runAsync(
                    () -> rest.consumers()
                            .values()
                            .forEach(saved -> errands.check(saved.config(), ErrorCode.STREAM_RESTORE)),
                    catalogShard));
        }
    }

    /** Comes after the last message. */
    public void complete(Remainder rest) {
        flush();
        await(stored);
        await(change(() -> loader.endAt(rest.lastSequence(), rest.lastTimeNanos())));
        List<CompletableFuture<Stream>> added = new ArrayList<>();
        rest.consumers().forEach((name, consumer) -> added.add(change(() -> loader.addConsumer(name, consumer))));
        await(Futures.all(added));
    }

    /** Reads all that was loaded back from the store. The sink is called on the stream's shard. */
    public StreamSnapshot readBack(MessageSink sink) {
        StreamSnapshot snapshot = await(handle.begin(stream -> StreamSnapshot.take(stream, true)));
        CompletableFuture<Void> done = new CompletableFuture<>();
        handle.shard().execute(() -> readOn(snapshot, sink, done));
        await(done);
        return snapshot;
    }

    private static void readOn(StreamSnapshot snapshot, MessageSink sink, CompletableFuture<Void> done) {
        try {
            if (snapshot.hasMore()) {
                snapshot.read(BATCH_BYTES, sink, () -> readOn(snapshot, sink, done));
                return;
            }
            done.complete(null);
        } catch (RuntimeException e) {
            done.completeExceptionally(e);
        }
        snapshot.close();
    }

    /**
     * Makes the stream a real one, and returns when that is durable.
     *
     * @param serve false leaves it idle until the next start, so that nothing in it expires meanwhile
     */
    public StreamInfo finish(@Nullable Timestamp created, boolean serve) {
        Stream loaded = await(change(() -> loader.finish(created)));
        if (clustering != null) {
            return handOver(loaded, clustering);
        }
        StreamInfo info = await(handle.change(stream -> {
            if (serve) {
                loader.serve();
            }
            return stream.info();
        }));
        finished = true;
        await(CompletableFuture.runAsync(() -> catalog.reveal(handle), catalogShard));
        return info;
    }

    private StreamInfo handOver(Stream loaded, Clustering cluster) {
        await(change(loader::handOver));
        finished = true;
        return await(Futures.begin(catalogShard, () -> {
            catalog.remove(handle);
            return cluster.adopt(loaded.storage());
        }));
    }

    /** Removes the stream unless it was finished. If the server is stopping, its next start does that. */
    @Override
    public void close() {
        if (!finished && !Thread.currentThread().isInterrupted()) {
            finished = true;
            await(handle.inAnyState(stream -> loader.discard())
                    .thenRunAsync(() -> catalog.remove(handle), catalogShard));
        }
    }

    private CompletableFuture<Stream> change(Runnable step) {
        return handle.change(stream -> {
            step.run();
            return stream;
        });
    }

    /** What waits for a commit never completes once the store has stopped for good. */
    private <T> T await(CompletableFuture<T> step) {
        while (true) {
            try {
                return step.get(PATIENCE_MILLIS, TimeUnit.MILLISECONDS);
            } catch (TimeoutException e) {
                String trouble = config().storage() == StorageType.FILE ? store.fatalTrouble() : null;
                if (trouble != null) {
                    throw ErrorCode.STREAM_RESTORE.exception(trouble);
                }
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw ErrorCode.STREAM_RESTORE.exception("the server is stopping");
            } catch (ExecutionException e) {
                throw e.getCause() instanceof ApiException refusal
                        ? refusal
                        : ErrorCode.STREAM_RESTORE.exception(String.valueOf(e.getCause()));
            }
        }
    }
}
