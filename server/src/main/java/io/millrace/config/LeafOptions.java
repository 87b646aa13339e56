package io.millrace.config;

import io.millrace.jwt.Signer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The leafnodes block.
 *
 * @param listener null for a server that only dials
 * @param isolate no leaf connection is told of the subscriptions behind another
 */
public record LeafOptions(
        @Nullable Listener listener,
        List<Remote> remotes,
        Duration reconnect,
        Duration writeDeadline,
        boolean isolate) {
    public List<TlsOptions> tlsBlocks() {
        return Stream.concat(
                        Stream.ofNullable(listener).map(Listener::tls),
                        remotes.stream().map(Remote::tls))
                .filter(Objects::nonNull)
                .toList();
    }

    /**
     * Where leaf nodes connect, and who may.
     *
     * @param port 0 picks a free one
     * @param users if there are none, leaf nodes log in as clients do
     * @param account for a leaf node that logs in as nobody
     * @param minVersion major, minor and patch; empty for any
     */
    public record Listener(
            String host,
            int port,
            @Nullable TlsOptions tls,
            List<UserOptions> users,
            String account,
            Duration timeout,
            @Nullable String advertise,
            boolean noAdvertise,
            List<Integer> minVersion) {
        /** Whether it lets in those who come by the WebSocket port, and so show it no certificate. */
        public boolean takesWebSockets() {
            return tls == null || !tls.verify();
        }

        /** What only a restart changes. */
        public List<Object> fixedPart() {
            return List.of(host, port, tls != null, String.valueOf(advertise), noAdvertise);
        }
    }

    /**
     * One connection to keep up, to any of the URLs.
     *
     * @param isHub this end is the hub, though it dials
     */
    public record Remote(
            List<Url> urls,
            String account,
            @Nullable Path credentials,
            @Nullable Signer nkey,
            @Nullable TlsOptions tls,
            boolean isHub,
            List<String> denyImports,
            List<String> denyExports,
            boolean inOrder,
            boolean ignoresDiscovered,
            boolean isolate,
            boolean requestsIsolation,
            Duration dialTimeout,
            Duration firstInfoTimeout) {}

    /** {@code secure} is for tls:// and wss://, and {@code path} is only for WebSocket. */
    public record Url(RouteUrl address, boolean secure, boolean webSocket, String path) {}
}
