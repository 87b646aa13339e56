package io.millrace.server;

import io.millrace.account.Account;
import io.millrace.config.JetStreamOptions;
import io.millrace.io.Bucket;
import io.millrace.io.Clock;
import io.millrace.io.Disk;
import io.millrace.io.Futures;
import io.millrace.io.LocalDisk;
import io.millrace.io.ReadOnlyBucket;
import io.millrace.io.ReadOnlyDisk;
import io.millrace.jetstream.api.StoppedStreams;
import io.millrace.net.Shards;
import io.millrace.store.Findings;
import io.millrace.store.StoreException;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Function;

/** A stopped server's store, recovered as a start would but with nothing served, expired or delivered. Internal. */
public final class OfflineStore {
    private OfflineStore() {}

    /** What was asked, and the damage met on the way. */
    public record Result<T>(T value, List<Findings.Finding> findings) {}

    /** With {@code repair} the store is mended and saved; without, no file or object changes. */
    public static <T> Result<T> with(
            JetStreamOptions options, boolean repair, Function<StoppedStreams, CompletableFuture<T>> work)
            throws IOException {
        return on(repair ? new LocalDisk() : new ReadOnlyDisk(new LocalDisk(), true), options, repair, work);
    }

    /** Changes no file and takes no lock. What a running server writes meanwhile may look like damage. */
    public static <T> Result<T> peek(JetStreamOptions options, Function<StoppedStreams, CompletableFuture<T>> work)
            throws IOException {
        return on(new ReadOnlyDisk(new LocalDisk(), false), options, false, work);
    }

    private static <T> Result<T> on(
            Disk disk, JetStreamOptions options, boolean repair, Function<StoppedStreams, CompletableFuture<T>> work)
            throws IOException {
        Bucket bucket = BucketProvider.bucketOf(options);
        try (Shards shards = new Shards(1, Clock.SYSTEM);
                StoreThreads threads =
                        new StoreThreads(bucket == null || repair ? bucket : new ReadOnlyBucket(bucket))) {
            StoppedStreams streams = new StoppedStreams(
                    threads.settings(options, disk, shards.all()), new Account(Account.GLOBAL, shards.mailboxes()));
            try {
                T value = streams.recover(repair)
                        .thenCompose(done -> work.apply(streams))
                        .join();
                return new Result<>(value, streams.findings());
            } finally {
                threads.closeBucket();
                streams.close().join();
            }
        } catch (StoreException | CompletionException e) {
            throw new IOException(Futures.causeOf(e).getMessage(), e);
        }
    }
}
