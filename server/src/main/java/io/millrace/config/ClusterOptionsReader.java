package io.millrace.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The defaults and rules of the cluster block. */
final class ClusterOptionsReader {
    private static final int USUAL_PORT = 6222;
    private static final Pattern URL =
            Pattern.compile("[a-zA-Z][a-zA-Z0-9+.-]*://(?:(?<user>[^:]*)(?::(?<password>.*))?@)?"
                    + "(?:\\[(?<ipv6>[^\\]\\s]+)]|(?<host>[^:/@\\[\\s]*))(?::(?<port>-1|[0-9]{1,5}))?/?");
    private static final Pattern LOOPBACK = Pattern.compile("(?i)(.*\\.)?localhost\\.?|127(\\.[0-9]+){3}|[0:]*:0*1");
    private static final Pattern ANY_ADDRESS = Pattern.compile("0\\.0\\.0\\.0|[0:]*:0*");

    private final Settings settings;
    private final ClientOptions client;

    ClusterOptionsReader(Settings settings, ClientOptions client) {
        this.settings = settings;
        this.client = client;
    }

    /** A port of -1 is left as it is, and a missing one is 0. */
    static RouteUrl parseUrl(Setting setting) {
        Matcher url = URL.matcher(setting.text().strip());
        int port = url.matches()
                ? Integer.parseInt(Objects.requireNonNullElse(url.group("port"), "0"))
                : Integer.MAX_VALUE;
        if (port > Settings.MAX_PORT) {
            throw notAUrl(setting);
        }
        String host = Objects.requireNonNullElse(url.group("ipv6"), url.group("host"));
        if (url.group("user") == null) {
            return new RouteUrl(host, port, null);
        }
        try {
            String password = Objects.requireNonNullElse(url.group("password"), "");
            return new RouteUrl(host, port, new Credentials(unescape(url.group("user")), unescape(password)));
        } catch (IllegalArgumentException badEscape) {
            throw setting.mustBe("a URL in which % is written as %25");
        }
    }

    static ConfigException notAUrl(Setting setting) {
        return setting.mustBe("a URL such as nats://host:6222 or nats://user:password@host:6222");
    }

    @Nullable
    ClusterOptions read() {
        List<RouteUrl> routes = routes();
        String name = name();
        int port = settings.port(Key.CLUSTER_PORT);
        if (port == 0) {
            if (!routes.isEmpty()) {
                throw problem(
                        "routes need a route listener: give --cluster nats://host:6222, or a port in the cluster block");
            } else if (!name.isEmpty()) {
                settings.notice("A cluster name is given, but no route listener, so this server stands alone");
            }
            return null;
        }
        if (settings.bool(Key.JETSTREAM_ENABLED, false)) {
            checkFitForJetStream(name, routes);
        }
        return new ClusterOptions(
                name,
                host(routes),
                Math.max(port, 0),
                routes,
                credentials(),
                handshakeTimeout(),
                settings.hostAndPort(Key.CLUSTER_ADVERTISE),
                settings.bool(Key.NO_ADVERTISE, false),
                settings.positive(Key.CONNECT_RETRIES, 0),
                settings.duration(Key.CLUSTER_PING_INTERVAL, Duration.ofSeconds(1)),
                settings.positive(Key.CLUSTER_PING_MAX, 5),
                settings.duration(Key.CLUSTER_WRITE_DEADLINE, client.writeDeadline()),
                tls());
    }

    private @Nullable TlsOptions tls() {
        TlsOptions tls = TlsOptionsReader.forListening(settings, Key.CLUSTER_TLS);
        if (tls != null && tls.verifyAndMap()) {
            throw settings.conflict(Key.CLUSTER_TLS, Key.CLUSTER_TLS, "\"verify_and_map\" is not supported for routes");
        }
        return tls == null ? null : tls.verifying(true);
    }

    private String name() {
        Setting name = settings.nonEmpty(Key.CLUSTER_NAME);
        if (name != null && name.text().contains(" ")) {
            throw name.mustBe("a name without spaces");
        }
        return name == null ? "" : name.text();
    }

    private List<RouteUrl> routes() {
        Setting given = settings.get(Key.ROUTES);
        Map<String, RouteUrl> byAddress = new LinkedHashMap<>();
        for (Setting item : given == null ? List.<Setting>of() : given.items()) {
            RouteUrl url = parseUrl(item);
            if (url.host().isEmpty() || url.port() < 0) {
                throw notAUrl(item);
            }
            RouteUrl route = new RouteUrl(url.host(), url.port() == 0 ? USUAL_PORT : url.port(), url.credentials());
            byAddress.putIfAbsent(route.toString().toLowerCase(Locale.ROOT), route);
        }
        return List.copyOf(byAddress.values());
    }

    private String host(List<RouteUrl> routes) {
        String given = settings.host(Key.CLUSTER_HOST, "");
        if (!given.isEmpty()) {
            return given;
        }
        if (LOOPBACK.matcher(client.unguardedHost()).matches()) {
            for (RouteUrl route : routes) {
                if (!LOOPBACK.matcher(route.host()).matches()
                        && !ANY_ADDRESS.matcher(route.host()).matches()) {
                    throw problem("the route to " + route + " leads to another host, but only this machine can reach"
                            + " the route listener; give it an address: host: 0.0.0.0 in the cluster block,"
                            + " --cluster nats://0.0.0.0:6222, or MILLRACE_HOST=0.0.0.0");
                }
            }
        }
        return client.unguardedHost();
    }

    private @Nullable Credentials credentials() {
        Setting user = settings.get(Key.CLUSTER_USER);
        Setting password = settings.get(Key.CLUSTER_PASSWORD);
        if (user == null) {
            if (password != null) {
                throw password.mustBe("given together with user");
            }
            return null;
        }
        return user.withPassword(password);
    }

    private Duration handshakeTimeout() {
        Setting given = settings.get(Key.CLUSTER_AUTH_TIMEOUT);
        if (given != null && given.text().matches("[0-9]*\\.[0-9]+")) {
            return given.part(given.text() + "s").duration();
        }
        return settings.duration(Key.CLUSTER_AUTH_TIMEOUT, Duration.ofSeconds(2));
    }

    private void checkFitForJetStream(String name, List<RouteUrl> routes) {
        if (settings.text(Key.SERVER_NAME) == null) {
            throw problem("jetstream cluster requires `server_name` to be set");
        } else if (name.isEmpty()) {
            throw problem("jetstream cluster requires `cluster.name` to be set");
        } else if (routes.isEmpty()) {
            throw problem("JetStream cluster requires configured routes");
        }
    }

    private ConfigException problem(String text) {
        return settings.conflict(Key.CLUSTER_PORT, Key.ROUTES, text);
    }

    /** A plus is a space only in a query. */
    private static String unescape(String text) {
        return URLDecoder.decode(text.replace("+", "%2B"), UTF_8);
    }
}
