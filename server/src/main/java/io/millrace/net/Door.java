package io.millrace.net;

import io.millrace.account.Accounts;
import io.millrace.auth.Authenticator;
import io.millrace.auth.CertificateUsers;
import io.millrace.auth.Gate;
import io.millrace.auth.Secrets;
import io.millrace.auth.UnmappedUsers;
import io.millrace.auth.WebSocketUsers;
import io.millrace.config.LiveConfig;
import io.millrace.config.ServerOptions;
import io.millrace.config.TlsOptions;
import io.millrace.config.WebSocketOptions;
import java.io.IOException;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What differs between the client port and the WebSocket port: address, TLS and rules of entry. For any thread. */
final class Door implements AutoCloseable {
    private final LiveConfig config;
    private final Accounts accounts;
    private final Gate servers;
    private final Gate gate;

    /** Only the WebSocket port has secrets of its own. */
    private final @Nullable Secrets secrets;

    private volatile @Nullable Tls tls;

    Door(boolean webSocket, LiveConfig config, Accounts accounts, Gate servers) throws IOException {
        this.config = config;
        this.accounts = accounts;
        this.servers = servers;
        this.secrets = webSocket ? new Secrets() : null;
        this.tls = load(config.options());
        this.gate = new Gate(authenticator(), timeout());
        servers.onReview(this::follow);
    }

    boolean isWebSocket() {
        return secrets != null;
    }

    Gate gate() {
        return gate;
    }

    @Nullable
    Tls tls() {
        return tls;
    }

    /** Whether a client may go on without the TLS that it is offered. */
    boolean allowsPlain() {
        TlsOptions block = config.options().tls();
        boolean onlyFirst =
                block != null && block.handshakeFirst() && block.fallbackDelay().isZero();
        return config.options().allowNonTls() && !isWebSocket() && !onlyFirst;
    }

    WebSocketOptions webSocket() {
        return Objects.requireNonNull(config.options().webSocket());
    }

    String host() {
        return isWebSocket() ? webSocket().host() : config.options().client().host();
    }

    @Nullable
    String advertise() {
        return isWebSocket()
                ? webSocket().advertise()
                : config.options().client().clientAdvertise();
    }

    Duration pingInterval() {
        return isWebSocket()
                ? webSocket().pingInterval()
                : config.options().client().pingInterval();
    }

    Runnable prepareReload(ServerOptions next) throws IOException {
        Tls fresh = load(next);
        return () -> tls = fresh;
    }

    @Override
    public void close() {
        if (secrets != null) {
            secrets.close();
        }
    }

    private @Nullable Tls load(ServerOptions options) throws IOException {
        TlsOptions block = tlsIn(options);
        return block == null ? null : Tls.forListener(block);
    }

    private @Nullable TlsOptions tlsIn(ServerOptions options) {
        return isWebSocket() ? Objects.requireNonNull(options.webSocket()).tls() : options.tls();
    }

    private synchronized void follow() {
        gate.replace(authenticator(), timeout());
    }

    private Authenticator authenticator() {
        ServerOptions options = config.options();
        TlsOptions block = tlsIn(options);
        boolean maps = block != null && block.verifyAndMap();
        Authenticator rules = maps ? servers.authenticator() : UnmappedUsers.before(servers.authenticator(), options);
        if (secrets != null) {
            rules = WebSocketUsers.before(rules, webSocket().entry(), options.access(), accounts, secrets);
        }
        return maps ? CertificateUsers.before(rules, options.access().users()) : rules;
    }

    private Duration timeout() {
        return isWebSocket() ? webSocket().entry().timeout() : servers.timeout();
    }
}
