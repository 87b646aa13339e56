package io.millrace.config;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The route listener, and the way to the other servers.
 *
 * @param name empty if the server takes the name of the cluster that it joins, which JetStream does not allow
 * @param port 0 picks a free one
 * @param routes the seeds, each address once; they may include this server
 * @param credentials what other servers must present
 * @param advertise the host, or host:port, at which other servers are told to reach this one
 * @param noAdvertise clients are told no addresses
 * @param connectRetries further attempts to reach a lost server that is no seed and that no other server has a route to
 * @param pingMax unanswered pings after which a route is stale
 * @param writeDeadline how long a route's socket may accept nothing
 * @param tls for both ends of every route and link, each of which checks the other's certificate
 */
public record ClusterOptions(
        String name,
        String host,
        int port,
        List<RouteUrl> routes,
        @Nullable Credentials credentials,
        Duration handshakeTimeout,
        @Nullable String advertise,
        boolean noAdvertise,
        int connectRetries,
        Duration pingInterval,
        int pingMax,
        Duration writeDeadline,
        @Nullable TlsOptions tls) {
    /** All that a reload cannot change. */
    List<@Nullable Object> fixedPart() {
        return Arrays.asList(
                name,
                host,
                port,
                credentials,
                handshakeTimeout,
                advertise,
                noAdvertise,
                connectRetries,
                pingInterval,
                pingMax,
                writeDeadline);
    }
}
