package io.millrace.server;

import io.millrace.config.JetStreamOptions;
import io.millrace.io.Disk;
import io.millrace.io.Shard;
import io.millrace.io.ThreadWorker;
import io.millrace.store.StoreSettings;
import java.security.SecureRandom;
import java.util.List;

/** The four threads on which a store does its blocking work. */
final class StoreThreads implements AutoCloseable {
    private final ThreadWorker journal = new ThreadWorker("millrace-journal");
    private final ThreadWorker writer = new ThreadWorker("millrace-writer");
    private final ThreadWorker syncer = new ThreadWorker("millrace-syncer");
    private final ThreadWorker reader = new ThreadWorker("millrace-reader");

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
                null);
    }

    /** Runs the task on a thread that is idle during a start. */
    void run(Runnable task) {
        writer.execute(task);
    }

    @Override
    public void close() {
        List.of(journal, writer, syncer, reader).forEach(ThreadWorker::close);
    }
}
