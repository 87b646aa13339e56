package io.millrace.store;

import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import io.millrace.io.Disk;
import io.millrace.io.DiskFile;
import io.millrace.jetstream.model.GoneStreams;
import io.millrace.jetstream.model.StreamName;
import io.millrace.store.record.Records;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * When a lone server's last streams were deleted. Only hints depend on it, so it is read at its first use, costs a
 * deletion no sync, and fails nothing when it is damaged or cannot be written. It belongs to the first shard.
 */
public final class DeletionFile {
    private static final Logger LOG = LoggerFactory.getLogger(DeletionFile.class);
    private static final int NONCE_BYTES = 2 * Long.BYTES;
    private static final int SLACK_RECORDS = 256;
    /** In place of a time: the name is in use again. */
    private static final long REVIVED = 0;

    private final Store store;
    private final Disk disk;
    private final Path path;
    private final GoneStreams gone = new GoneStreams();
    private @Nullable CompletableFuture<?> loaded;
    private int records;
    /** Where the intact records end. It belongs to the worker. */
    private long end;

    DeletionFile(Store store) {
        this.store = store;
        this.disk = store.settings.disk();
        this.path = store.layout.root().resolve("deletions");
    }

    /** Completes on the first shard. */
    public CompletableFuture<GoneStreams.@Nullable Gone> find(StreamName stream) {
        return onceLoaded(() -> CompletableFuture.completedFuture(gone.find(stream)));
    }

    /** Completes, on any thread, once a kill would not lose it. */
    public CompletableFuture<Void> deleted(StreamName stream, long atNanos) {
        return onceLoaded(() -> {
            gone.add(new GoneStreams.Gone(stream, atNanos, 0));
            return save(stream, atNanos);
        });
    }

    /** For a name that is in use again, by a stream that may vanish without being deleted. */
    public void forget(StreamName stream) {
        var unused =
                onceLoaded(() -> gone.remove(stream) ? save(stream, REVIVED) : CompletableFuture.completedFuture(null));
    }

    /** Runs steps in the order in which they came, which the dependents of one future do not keep. */
    @SuppressWarnings("FutureReturnValueIgnored") // the inner future is composed
    private <T extends @Nullable Object> CompletableFuture<T> onceLoaded(Supplier<CompletableFuture<T>> step) {
        if (loaded == null) {
            // The shard touches none of what this fills until it is done.
            loaded = onWorker(this::load)
                    .thenRunAsync(() -> {}, store.shards().get(0).shard());
        }
        if (loaded.isDone()) {
            return step.get();
        }
        CompletableFuture<CompletableFuture<T>> begun = loaded.thenApply(ready -> step.get());
        loaded = begun;
        return begun.thenCompose(result -> result);
    }

    private void load() throws IOException {
        if (disk.size(path) <= 0) {
            return;
        }
        byte[] content;
        try (DiskFile file = disk.read(path)) {
            content = file.readAll();
        }
        for (int at = 0; Records.isIntact(content, at, content.length, Records.MANIFEST, 0); at = (int) end) {
            int bodyLength = Records.length(content, at) - Records.HEADER_BYTES;
            ByteSource in = new ByteSource(content, at + Records.HEADER_BYTES, bodyLength);
            store.encryption
                    .keystream(in.getLong(), in.getLong())
                    .apply(0, content, at + Records.HEADER_BYTES + NONCE_BYTES, bodyLength - NONCE_BYTES);
            StreamName stream = StreamName.parse(in.getSizedText());
            long atNanos = in.getLong();
            if (atNanos == REVIVED) {
                gone.remove(stream);
            } else {
                gone.add(new GoneStreams.Gone(stream, atNanos, 0));
            }
            records++;
            end = (long) at + Records.length(content, at);
        }
    }

    private CompletableFuture<Void> save(StreamName stream, long atNanos) {
        ByteSink out = new ByteSink(128);
        if (++records <= 2 * gone.size() + SLACK_RECORDS) {
            write(stream, atNanos, out);
            return onWorker(() -> end = writeAt(path, end, out));
        }
        records = gone.size();
        gone.all().forEach(each -> write(each.stream(), each.atNanos(), out));
        return onWorker(() -> {
            Path draft = path.resolveSibling("deletions-draft");
            long length = writeAt(draft, 0, out);
            disk.move(draft, path);
            end = length;
        });
    }

    private void write(StreamName stream, long atNanos, ByteSink out) {
        long high = store.settings.random().getAsLong();
        long low = store.settings.random().getAsLong();
        int at = Records.open(out);
        int secretAt = out.putLong(high).putLong(low).size();
        out.putSized(stream.toString()).putLong(atNanos);
        store.encryption.keystream(high, low).apply(0, out.array(), secretAt, out.size() - secretAt);
        Records.seal(out, at, Records.MANIFEST, 0);
    }

    /** Returns where the file now ends. */
    private long writeAt(Path target, long position, ByteSink bytes) throws IOException {
        try (DiskFile file = disk.write(target)) {
            file.write(position, bytes.array(), 0, bytes.size());
            if (file.size() > position + bytes.size()) {
                file.truncate(position + bytes.size());
            }
        }
        return position + bytes.size();
    }

    private CompletableFuture<Void> onWorker(Blocking.Action action) {
        return Blocking.run(store.settings.writer(), action).exceptionally(failure -> {
            LOG.warn("Hints may not know of some deleted streams: {}", Blocking.describe(failure));
            return null;
        });
    }
}
