package io.millrace.config;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The client listener and the limits on its connections. Sizes are in bytes.
 *
 * @param host a name or an address, without brackets
 * @param port 0 picks a free one
 * @param hostIsDefault nobody gave an address, so the host is loopback unless every client must authenticate
 * @param clientAdvertise the host, or host:port, that clients are told in place of the bound address
 * @param maxConnections 0 admits nobody
 * @param maxSubscriptions per connection; 0 means no limit
 * @param maxSubTokens tokens in a subscription's subject; 0 means no limit
 * @param maxClosedClients how many closed connections monitoring remembers
 * @param pingMax unanswered pings after which a connection is stale
 */
public record ClientOptions(
        String host,
        int port,
        boolean hostIsDefault,
        @Nullable String clientAdvertise,
        int maxPayload,
        int maxControlLine,
        long maxPending,
        int maxConnections,
        int maxSubscriptions,
        int maxSubTokens,
        int maxClosedClients,
        Duration pingInterval,
        int pingMax,
        Duration writeDeadline,
        WriteTimeout writeTimeout,
        Duration lameDuckDuration,
        Duration lameDuckGracePeriod,
        boolean noHeaderSupport,
        boolean noFastProducerStall,
        Trace trace) {

    static final String LOOPBACK = "127.0.0.1";

    /** The default for a listener that asks for no credentials. */
    public String unguardedHost() {
        return hostIsDefault ? LOOPBACK : host;
    }

    /** What happens to a client whose socket accepts nothing for a whole write deadline. */
    public enum WriteTimeout {
        CLOSE,
        RETRY
    }

    /**
     * Logging of protocol traffic.
     *
     * @param verbose the system account's traffic too
     * @param headersOnly headers without payloads
     * @param maxMessageLength payload bytes shown; 0 means all
     */
    public record Trace(boolean enabled, boolean verbose, boolean headersOnly, int maxMessageLength) {}
}
