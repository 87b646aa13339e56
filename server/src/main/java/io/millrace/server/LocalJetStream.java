package io.millrace.server;

import io.millrace.account.Accounts;
import io.millrace.cluster.ClusteredJetStream;
import io.millrace.config.JetStreamOptions;
import io.millrace.io.Bucket;
import io.millrace.io.Disk;
import io.millrace.io.Futures;
import io.millrace.io.Shard;
import io.millrace.jetstream.api.JetStream;
import io.millrace.jetstream.model.Json;
import io.millrace.store.Store;
import io.millrace.store.StoreException;
import io.millrace.store.StoreSettings;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/** JetStream on the real disk and real threads. */
final class LocalJetStream implements AutoCloseable {
    private final StoreThreads threads;
    private final JetStream jetStream;
    private boolean closed;

    private LocalJetStream(StoreThreads threads, JetStream jetStream) {
        this.threads = threads;
        this.jetStream = jetStream;
    }

    /** Returns once the store is recovered and the API is served. */
    static LocalJetStream start(
            JetStreamOptions options,
            Disk disk,
            List<? extends Shard> shards,
            Accounts accounts,
            String serverName,
            String serverId,
            ClusteredJetStream.@Nullable Setting cluster)
            throws IOException {
        StoreThreads threads = new StoreThreads(BucketProvider.bucketOf(options));
        StoreSettings settings = threads.settings(options, disk, shards);
        LocalJetStream local = null;
        try {
            if (cluster != null || Store.exists(settings)) {
                // Recovery will soon read configs.
                threads.run(Json::warmUp);
            }
            local = new LocalJetStream(threads, new JetStream(settings, accounts, serverName, serverId));
            JetStream service = local.jetStream;
            (cluster == null ? service.start() : service.startIn(parts -> new ClusteredJetStream(parts, cluster)))
                    .join();
            return local;
        } catch (StoreException | CompletionException e) {
            if (local != null) {
                local.close();
            }
            threads.close();
            Throwable cause = Futures.causeOf(e);
            throw new IOException(cause.getMessage(), cause);
        }
    }

    /** Gets ready for the first API calls in the background. Done sooner, it would delay the opening of the port. */
    void warmUp() {
        threads.run(Json::warmUp);
        threads.run(Json::warmUpConsumers);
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
            // Closed through its watch, the requests that this cuts short are no outage.
            Bucket bucket = jetStream.bucket();
            if (bucket != null) {
                bucket.close();
            }
            jetStream.close().join();
        } finally {
            threads.close();
        }
    }
}
