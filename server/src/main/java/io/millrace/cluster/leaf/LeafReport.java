package io.millrace.cluster.leaf;

import java.net.InetSocketAddress;
import java.util.List;

/**
 * One leaf connection, for monitoring.
 *
 * @param isSpoke the other end is the hub
 * @param roundTripNanos 0 before the first answer to a ping
 * @param filters of the other end's subscriptions; empty unless they were asked for
 */
public record LeafReport(
        long id,
        String name,
        boolean isSpoke,
        boolean isIsolated,
        String account,
        InetSocketAddress remote,
        long roundTripNanos,
        long inMessages,
        long inBytes,
        long outMessages,
        long outBytes,
        int subscriptions,
        List<String> filters) {}
