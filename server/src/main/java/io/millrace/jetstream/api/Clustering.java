package io.millrace.jetstream.api;

import io.millrace.config.JetStreamOptions;
import io.millrace.io.Shard;
import io.millrace.jetstream.model.Checkup;
import io.millrace.jetstream.model.MetaClusterInfo;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.StreamInfo;
import io.millrace.jetstream.model.StreamName;
import io.millrace.jetstream.model.StreamTally;
import io.millrace.jetstream.stream.Stream;
import io.millrace.store.Store;
import io.millrace.store.StreamStorage;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What JetStream needs of a cluster. Any thread may call it, unless a method says otherwise. */
public interface Clustering {
    /** The servers share the API's requests in this queue group, each taking those of its own clients. */
    String QUEUE = "_jetstream_";

    /**
     * What a cluster works with.
     *
     * @param tenants whose catalogs are empty, and are to hold the streams that this server serves
     * @param closeApi leaves every request to the other servers
     */
    record Parts(
            Store store,
            Tenants tenants,
            Capacity capacity,
            JetStreamOptions options,
            List<StreamStorage> recovered,
            LongSupplier random,

            Runnable closeApi,
            String serverId) {
        /** The first. */
        public Shard shard() {
            return store.shards().get(0).shard();
        }
    }

    /** What has been placed on this server, by account. */
    record Share(Map<String, StreamTally> streams, int replicatedGroups) {}

    /**
     * A stream that this server has, or should have.
     *
     * @param trouble why it is of no use to clients at the moment, if it is not
     * @param answer null while there is no content to ask
     */
    record Copy<T>(
            String account,
            String name,
            String group,
            boolean isLedHere,
            @Nullable String trouble,
            @Nullable T answer) {}

    /** Runs on the first shard. Given the API of a server that stands alone, it gives the cluster's. */
    Api start(List<Route> local);

    /** Runs on the first shard. Checks a stream that is to be restored here, and gives its config. */
    StreamConfig admit(Tenant tenant, StreamConfig saved);

    /** Runs on the first shard. Takes over a restored stream, and completes once a majority of its replicas has it. */
    CompletableFuture<StreamInfo> adopt(StreamStorage restored);

    /** Runs on the first shard. */
    Share share();

    /** Those with a wanted name, in order of that. The query runs on each one's shard, and on followers too. */
    <T> CompletableFuture<List<Copy<T>>> copies(Predicate<StreamName> wanted, Function<Stream, T> query);

    CompletableFuture<MetaClusterInfo> metaInfo();

    /** The groups that have no leader, and those of this server whose leader has lately changed. */
    record Leadership(MetaClusterInfo meta, List<Checkup.Unled> unled, List<Checkup.Turnover> turnovers) {}

    /** Of the metadata, and of the streams with a wanted name. */
    CompletableFuture<Leadership> leadership(Predicate<StreamName> wanted);

    /** Whether an operator has removed this server, which has no JetStream from then until it restarts. */
    boolean isRemoved();

    /** Why this server is not yet, or no longer, a working part of the cluster. */
    CompletableFuture<Optional<String>> unreadiness();

    /** Hands over all that this server leads, and takes on no more. */
    CompletableFuture<Void> leave();

    /** Leaves, and stops every stream. */
    CompletableFuture<Void> close();
}
