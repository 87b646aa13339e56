package io.millrace.server;

import io.millrace.config.JetStreamOptions;
import io.millrace.io.Bucket;
import io.millrace.io.Disk;
import io.millrace.io.Shard;
import io.millrace.io.ThreadWorker;
import io.millrace.store.StoreSettings;
import io.millrace.store.tier.Tiering;
import java.security.SecureRandom;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The threads on which a store does its blocking work, and the bucket that some of them wait for. */
final class StoreThreads implements AutoCloseable {
    private final ThreadWorker journal = new ThreadWorker("millrace-journal");
    private final ThreadWorker writer = new ThreadWorker("millrace-writer");
    private final ThreadWorker syncer = new ThreadWorker("millrace-syncer");
    private final ThreadWorker reader = new ThreadWorker("millrace-reader");
    private final ThreadWorker mover = new ThreadWorker("millrace-bucket");
    private final @Nullable Bucket bucket;

    StoreThreads(@Nullable Bucket bucket) {
        this.bucket = bucket;
    }

    StoreSettings settings(JetStreamOptions options, Disk disk, List<? extends Shard> shards) {
        return new StoreSettings(
                options,
                disk,
                shards,
                journal,
                writer,
                syncer,
                reader,
                new SecureRandom()::nextLong,
                StoreSettings.Sizes.standard(),
                bucket == null ? null : new Tiering(bucket, mover));
    }

    /** Runs the task on a thread that is idle during a start. */
    void run(Runnable task) {
        writer.execute(task);
    }

    /** Comes before the store is closed, so that no request holds that up. */
    void closeBucket() {
        if (bucket != null) {
            bucket.close();
        }
    }

    @Override
    public void close() {
        closeBucket();
        List.of(mover, journal, writer, syncer, reader).forEach(ThreadWorker::close);
    }
}
