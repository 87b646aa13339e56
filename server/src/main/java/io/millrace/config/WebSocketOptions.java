package io.millrace.config;

import java.time.Duration;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The WebSocket listener.
 *
 * @param port 0 picks a free one
 * @param advertise the host, or host:port, that clients are told in place of the bound address
 * @param tls null with {@code no_tls}
 * @param allowedOrigins empty for any
 * @param handshakeTimeout for TLS and the HTTP upgrade together
 * @param headers added to the response to an upgrade
 */
public record WebSocketOptions(
        String host,
        int port,
        @Nullable String advertise,
        @Nullable TlsOptions tls,
        boolean sameOrigin,
        Set<Origin> allowedOrigins,
        Duration handshakeTimeout,
        boolean compression,
        Entry entry,
        Cookies cookies,
        Map<String, String> headers,
        Duration pingInterval) {

    /**
     * The listener's own rules of entry. With a user or a token, they take the place of the server's.
     *
     * @param noAuthUser the name of the user that a client without credentials becomes
     */
    public record Entry(
            @Nullable String user,
            String password,
            @Nullable String token,
            @Nullable String noAuthUser,
            Duration timeout) {
        @Override
        public String toString() {
            return "hidden";
        }
    }

    /** The names of the cookies that stand in for credentials that a CONNECT leaves out; empty for none. */
    public record Cookies(String user, String password, String token, String jwt) {}
}
