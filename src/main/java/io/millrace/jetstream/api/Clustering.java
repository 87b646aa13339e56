package io.millrace.jetstream.api;

import io.millrace.account.Account;
import io.millrace.config.JetStreamOptions;
import io.millrace.jetstream.model.AccountInfo;
import io.millrace.jetstream.model.MetaClusterInfo;
import io.millrace.jetstream.stream.Host;
import io.millrace.store.Store;
import io.millrace.store.StreamStorage;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/** What JetStream needs of a cluster. Any thread may call it, unless a method says otherwise. */
public interface Clustering {
    /**
     * What a cluster works with.
     *
     * @param catalog is empty, and is to hold the streams that this server serves
     * @param usage of this server alone
     * @param serveIn opens an API in another account
     */
    record Parts(
            Store store,
            List<Host> hosts,
            Catalog catalog,
            Dispatcher dispatcher,
            Account account,
            JetStreamOptions options,
            List<StreamStorage> recovered,
            LongSupplier random,
            Supplier<AccountInfo> usage,
            BiConsumer<Account, List<Route>> serveIn) {}

    /** Runs on the first shard. Given the API of a server that stands alone, it gives the cluster's. */
    List<Route> start(List<Route> local);

    CompletableFuture<MetaClusterInfo> metaInfo();

    /** Why this server is not yet, or no longer, a working part of the cluster. */
    CompletableFuture<Optional<String>> unreadiness();

    /** Hands over all that this server leads, and takes on no more. */
    CompletableFuture<Void> leave();

    /** Leaves, and stops every stream. */
    CompletableFuture<Void> close();
}
