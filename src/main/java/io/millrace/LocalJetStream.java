package io.millrace;

import io.millrace.account.Account;
import io.millrace.config.JetStreamOptions;
import io.millrace.io.Futures;
import io.millrace.io.LocalDisk;
import io.millrace.io.Shard;
import io.millrace.io.ThreadWorker;
import io.millrace.jetstream.api.JetStream;
import io.millrace.jetstream.model.Json;
import io.millrace.store.StoreException;
import io.millrace.store.StoreSettings;
import java.io.IOException;
import java.security.SecureRandom;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;

/** JetStream on the real disk and real threads. */
final class LocalJetStream implements AutoCloseable {
    private final List<ThreadWorker> workers;
    private final JetStream jetStream;
    private boolean closed;

    private LocalJetStream(List<ThreadWorker> workers, JetStream jetStream) {
        this.workers = workers;
        this.jetStream = jetStream;
    }

    /** Returns once the store is recovered and the API is served. */
    static LocalJetStream start(JetStreamOptions options, List<? extends Shard> shards, Account account, String server)
            throws IOException {
        List<ThreadWorker> workers = Stream.of("journal", "writer", "syncer", "reader")
                .map(job -> new ThreadWorker("millrace-" + job))
                .toList();
        workers.get(1).execute(Json::warmUp);
        StoreSettings settings = new StoreSettings(
                options,
                new LocalDisk(),
                shards,
                workers.get(0),
                workers.get(1),
                workers.get(2),
                workers.get(3),
                new SecureRandom()::nextLong,
                StoreSettings.Sizes.standard());
        LocalJetStream local = null;
        try {
            local = new LocalJetStream(workers, new JetStream(settings, account, server));
            local.jetStream.start().join();
            return local;
        } catch (StoreException | CompletionException e) {
            if (local != null) {
                local.close();
            }
            workers.forEach(ThreadWorker::close);
            Throwable cause = Futures.causeOf(e);
            throw new IOException(cause.getMessage(), cause);
        }
    }

    JetStream service() {
        return jetStream;
    }

    /** It does no harm to call this twice. */
    @Override
    public void close() {
        if (closed) {
            return;
        }
        closed = true;
        try {
            jetStream.close().join();
        } finally {
            workers.forEach(ThreadWorker::close);
        }
    }
}
