package io.millrace.jetstream.api;

import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.StreamName;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The requests that a server answers.
 *
 * @param ofAccounts for each account; one without JetStream is told so
 * @param ofSystem for the system account. Others get no answer to them, as with nats-server.
 * @param ofEachServer for the system account too, but answered by every server
 * @param configs of the streams that exist, for the first shard
 * @param stores whether an account has a stream for any subject of a filter, for the first shard
 * @param whereabouts of the streams that exist and of those that did
 * @param queue that the servers of a cluster share the requests in
 */
public record Api(
        List<Route> ofAccounts,
        List<Route> ofSystem,
        List<Route> ofEachServer,
        @Nullable String queue,
        Supplier<String> clusterName,
        Function<StreamName, @Nullable StreamConfig> configs,
        BiPredicate<String, String> stores,
        Neighbours neighbours,
        Whereabouts whereabouts) {}
