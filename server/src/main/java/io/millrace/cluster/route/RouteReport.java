package io.millrace.cluster.route;

import io.millrace.account.Subscription;
import java.net.InetSocketAddress;
import java.util.List;

/**
 * The state of one route.
 *
 * @param dialled this server made the connection
 * @param toSeed it did so to one of its configured routes
 * @param subscriptions those that stand for the peer's, if they were asked for
 */
public record RouteReport(
        long id,
        String remoteId,
        String remoteName,
        boolean dialled,
        boolean toSeed,
        InetSocketAddress remote,
        long startEpochNanos,
        long lastActivityEpochNanos,
        long roundTripNanos,
        long unsentBytes,
        long inMessages,
        long inBytes,
        long outMessages,
        long outBytes,
        int subscriptionCount,
        List<Subscription> subscriptions) {}
