package io.millrace.config;

import io.millrace.config.WebSocketOptions.Cookies;
import io.millrace.config.WebSocketOptions.Entry;
import java.time.Duration;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The defaults and rules of the websocket block. */
final class WebSocketOptionsReader {
    private static final String HEADER_NAME = "[A-Za-z0-9!#$%&'*+.^_`|~-]+";
    private static final String RESERVED_HEADER =
            "(?i)host|content-length|transfer-encoding|connection|upgrade|nats-no-masking|sec-websocket-.*";

    private final Settings settings;
    private final ClientOptions client;
    private final AccessOptions access;

    WebSocketOptionsReader(Settings settings, ClientOptions client, AccessOptions access) {
        this.settings = settings;
        this.client = client;
        this.access = access;
    }

    @Nullable
    WebSocketOptions read(LeafOptions.@Nullable Listener leaves) {
        int port = settings.port(Key.WS_PORT);
        if (port == 0) {
            return null;
        }
        TlsOptions tls = TlsOptionsReader.forListening(settings, Key.WS_TLS);
        if (tls == null && !settings.bool(Key.WS_NO_TLS, false)) {
            throw settings.conflict(
                    Key.WS_NO_TLS,
                    Key.WS_PORT,
                    "websocket requires TLS configuration: give a tls block, or no_tls: true");
        }
        Entry entry = entry();
        Setting jwtCookie = settings.nonEmpty(Key.WS_JWT_COOKIE);
        if (jwtCookie != null && access.operator() == null) {
            throw jwtCookie.mustBe("given together with an operator");
        }
        return new WebSocketOptions(
                settings.host(
                        Key.WS_HOST,
                        isGuarded(entry, tls, leaves) && client.hostIsDefault() ? "0.0.0.0" : client.unguardedHost()),
                Math.max(port, 0),
                settings.hostAndPort(Key.WS_ADVERTISE),
                tls,
                settings.bool(Key.WS_SAME_ORIGIN, false),
                origins(),
                settings.duration(
                        Key.WS_HANDSHAKE_TIMEOUT,
                        Duration.ofSeconds(2).plus(tls == null ? Duration.ZERO : tls.timeout())),
                settings.bool(Key.WS_COMPRESSION, false),
                entry,
                new Cookies(
                        cookie(Key.WS_USER_COOKIE),
                        cookie(Key.WS_PASSWORD_COOKIE),
                        cookie(Key.WS_TOKEN_COOKIE),
                        cookie(Key.WS_JWT_COOKIE)),
                headers(),
                settings.duration(Key.WS_PING_INTERVAL, client.pingInterval()));
    }

    private boolean isGuarded(Entry entry, @Nullable TlsOptions tls, LeafOptions.@Nullable Listener leaves) {
        boolean guardsClients =
                entry.user() != null || entry.token() != null || (access.isGuarded() && entry.noAuthUser() == null);
        boolean guardsLeaves = leaves == null
                || !leaves.takesWebSockets()
                || leaves.users().stream().allMatch(UserOptions::hasSecret);
        return (guardsClients && guardsLeaves) || (tls != null && tls.isGuarded());
    }

    private Entry entry() {
        Setting user = settings.get(Key.WS_USER);
        Setting password = settings.get(Key.WS_PASSWORD);
        Setting token = settings.get(Key.WS_TOKEN);
        Setting own = user != null ? user : token;
        if ((user == null) != (password == null) || (user != null && user.text().isEmpty())) {
            throw settings.conflict(Key.WS_USER, Key.WS_PASSWORD, "a user and a password must be given together");
        } else if (user != null && token != null) {
            throw token.position().error("a token cannot be given together with a user");
        } else if (own != null && !access.users().isEmpty() && settings.get(Key.AUTH_USER) == null) {
            throw own.position().error("websocket authentication is not compatible with a list of users");
        } else if (own != null && access.usesJwts()) {
            throw own.position().error("websocket authentication is not compatible with an operator or auth_callout");
        }
        Setting noAuthUser = settings.nonEmpty(Key.WS_NO_AUTH_USER);
        if (noAuthUser != null
                && (own != null
                        || access.users().stream().noneMatch(each -> each.name().equals(noAuthUser.text())))) {
            throw noAuthUser.mustBe("the name of one of the users");
        }
        return new Entry(
                settings.text(Key.WS_USER),
                password == null ? "" : password.secret(),
                token == null ? null : token.secret(),
                settings.text(Key.WS_NO_AUTH_USER),
                settings.duration(Key.WS_AUTH_TIMEOUT, access.timeout()));
    }

    private String cookie(Key key) {
        return Objects.requireNonNullElse(settings.text(key), "");
    }

    private Set<Origin> origins() {
        Setting given = settings.get(Key.WS_ALLOWED_ORIGINS);
        Set<Origin> origins = new HashSet<>();
        for (Setting item : given == null ? List.<Setting>of() : given.items()) {
            Origin origin = Origin.parse(item.text());
            if (origin == null) {
                throw item.mustBe("a URL such as https://example.com");
            }
            origins.add(origin);
        }
        return Set.copyOf(origins);
    }

    private Map<String, String> headers() {
        Setting given = settings.get(Key.WS_HEADERS);
        if (given == null) {
            return Map.of();
        }
        Map<String, String> headers = new LinkedHashMap<>();
        for (Node.Entry entry : given.block().entries().values()) {
            Setting value = Setting.of(entry);
            if (!entry.key().matches(HEADER_NAME) || entry.key().matches(RESERVED_HEADER)) {
                throw entry.keyAt().error("websocket: invalid header \"" + entry.key() + "\" not allowed");
            } else if (!value.text().matches("[ -~]*")) {
                throw value.mustBe("one line of printable ASCII");
            }
            headers.put(entry.key(), value.text().strip());
        }
        return Collections.unmodifiableMap(headers);
    }
}
