package io.millrace.config;

import io.millrace.config.ClientOptions.Trace;
import io.millrace.config.ClientOptions.WriteTimeout;
import io.millrace.config.Node.Entry;
import io.millrace.io.GoDuration;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The defaults and rules of every setting outside the jetstream block. */
final class ServerOptionsReader {
    private static final int DEFAULT_PORT = 4222;
    private static final int MIB = 1 << 20;
    private static final int MAX_MESSAGE_BYTES = 64 * MIB;
    private static final Duration MIN_LAME_DUCK_DURATION = Duration.ofSeconds(30);

    private final Settings settings;

    ServerOptionsReader(Settings settings) {
        this.settings = settings;
    }

    ServerOptions read() {
        AccessOptions access = new AccessOptionsReader(settings).read();
        TlsOptions tls = TlsOptionsReader.forClients(settings);
        boolean allowNonTls = settings.bool(Key.ALLOW_NON_TLS, false);
        boolean guarded = access.isGuarded() || (tls != null && tls.isGuarded() && !allowNonTls);
        ClientOptions client = client(guarded);
        checkPayloadFits(client);
        checkLameDuck(client);
        LeafOptions leaf =
                settings.get(Key.LEAFNODES) == null ? null : new LeafOptionsReader(settings, access, client).read();
        return new ServerOptions(
                serverName(),
                tags(),
                metadata(),
                client,
                access,
                tls,
                allowNonTls,
                new WebSocketOptionsReader(settings, client, access).read(leaf == null ? null : leaf.listener()),
                monitor(client.unguardedHost(), tls != null),
                new ClusterOptionsReader(settings, client).read(),
                leaf,
                settings.get(Key.DEFAULT_JS_DOMAIN) == null
                        ? Map.of()
                        : new LeafOptionsReader(settings, access, client).defaultDomains(),
                new JetStreamOptionsReader(settings).read(),
                log(client.trace()),
                settings.path(Key.PID_FILE),
                settings.path(Key.PORTS_FILE_DIR),
                List.copyOf(new LinkedHashSet<>(settings.notices()))); // PlannedPort may have read some already
    }

    private @Nullable String serverName() {
        Setting name = settings.nonEmpty(Key.SERVER_NAME);
        if (name != null && name.text().contains(" ")) {
            throw name.mustBe("a name without spaces");
        }
        return settings.text(Key.SERVER_NAME);
    }

    private List<String> tags() {
        Setting given = settings.get(Key.SERVER_TAGS);
        if (given == null) {
            return List.of();
        }
        Set<String> tags = new LinkedHashSet<>();
        for (Setting tag : given.items()) {
            tags.add(tag.text().strip().toLowerCase(Locale.ROOT));
        }
        tags.remove("");
        return List.copyOf(tags);
    }

    private Map<String, String> metadata() {
        Setting given = settings.get(Key.SERVER_METADATA);
        if (given == null) {
            return Map.of();
        }
        Map<String, String> metadata = new LinkedHashMap<>();
        for (Entry entry : given.block().entries().values()) {
            metadata.put(entry.key(), Setting.of(entry).text());
        }
        return Collections.unmodifiableMap(metadata);
    }

    ClientOptions client(boolean guarded) {
        String defaultHost = guarded ? "0.0.0.0" : ClientOptions.LOOPBACK;
        String host = settings.host(Key.HOST, settings.environmentVariable("MILLRACE_HOST"));
        int port = settings.port(Key.PORT);
        return new ClientOptions(
                host.isEmpty() ? defaultHost : host,
                port == 0 ? DEFAULT_PORT : Math.max(port, 0),
                host.isEmpty(),
                settings.hostAndPort(Key.CLIENT_ADVERTISE),
                (int) settings.positive(Key.MAX_PAYLOAD, MIB, MAX_MESSAGE_BYTES),
                (int) settings.positive(Key.MAX_CONTROL_LINE, 4096, MAX_MESSAGE_BYTES),
                settings.positive(Key.MAX_PENDING, 64 * MIB, Long.MAX_VALUE),
                maxConnections(),
                settings.limit(Key.MAX_SUBSCRIPTIONS, 0),
                (int) settings.positive(Key.MAX_SUB_TOKENS, 0, 255),
                settings.positive(Key.MAX_CLOSED_CLIENTS, 10_000),
                settings.duration(Key.PING_INTERVAL, Duration.ofMinutes(2)),
                settings.positive(Key.PING_MAX, 2),
                settings.duration(Key.WRITE_DEADLINE, Duration.ofSeconds(10)),
                writeTimeout(),
                settings.duration(Key.LAME_DUCK_DURATION, Duration.ofMinutes(2)),
                settings.duration(Key.LAME_DUCK_GRACE_PERIOD, Duration.ofSeconds(10)),
                settings.bool(Key.NO_HEADER_SUPPORT, false),
                settings.bool(Key.NO_FAST_PRODUCER_STALL, false),
                trace());
    }

    private int maxConnections() {
        Setting given = settings.get(Key.MAX_CONNECTIONS);
        if (given == null) {
            return 65_536;
        }
        int max = (int) Math.max(0, given.number(Integer.MIN_VALUE, Integer.MAX_VALUE));
        if (max == 0) {
            settings.notice(given.position() + ": with " + given.name() + " below 1, no client can connect");
        }
        return max;
    }

    private WriteTimeout writeTimeout() {
        Setting policy = settings.nonEmpty(Key.WRITE_TIMEOUT);
        if (policy == null) {
            return WriteTimeout.CLOSE;
        }
        return switch (policy.text().toLowerCase(Locale.ROOT)) {
            case "default", "close" -> WriteTimeout.CLOSE;
            case "retry" -> WriteTimeout.RETRY;
            default -> throw policy.mustBe("default, close or retry");
        };
    }

    private Trace trace() {
        boolean verbose = settings.bool(Key.TRACE_VERBOSE, false);
        boolean headersOnly = settings.bool(Key.TRACE_HEADERS, false);
        boolean enabled = settings.bool(Key.TRACE, verbose || headersOnly);
        return new Trace(enabled, enabled && verbose, headersOnly, settings.limit(Key.MAX_TRACED_MSG_LEN, 0));
    }

    private void checkPayloadFits(ClientOptions client) {
        if (client.maxPayload() > client.maxPending()) {
            throw settings.conflict(
                    Key.MAX_PENDING,
                    Key.MAX_PAYLOAD,
                    "max_payload (" + client.maxPayload() + ") cannot be higher than max_pending ("
                            + client.maxPending() + ")");
        }
    }

    private void checkLameDuck(ClientOptions client) {
        Setting duration = settings.get(Key.LAME_DUCK_DURATION);
        if (duration != null && client.lameDuckDuration().compareTo(MIN_LAME_DUCK_DURATION) < 0) {
            throw duration.mustBe("at least " + GoDuration.format(MIN_LAME_DUCK_DURATION.toNanos()));
        }
        if (client.lameDuckGracePeriod().compareTo(client.lameDuckDuration()) >= 0) {
            throw settings.conflict(
                    Key.LAME_DUCK_GRACE_PERIOD,
                    Key.LAME_DUCK_DURATION,
                    "lame_duck_grace_period must be shorter than lame_duck_duration");
        }
    }

    private @Nullable MonitorOptions monitor(String clientHost, boolean hasTls) {
        boolean https = settings.port(Key.HTTPS_PORT) != 0;
        if (https && settings.port(Key.HTTP_PORT) != 0) {
            throw settings.conflict(Key.HTTPS_PORT, Key.HTTP_PORT, "can't specify both HTTP and HTTPS ports");
        } else if (https && !hasTls) {
            throw settings.conflict(Key.HTTPS_PORT, Key.TLS, "TLS cert and key required for HTTPS");
        }
        int port = settings.port(https ? Key.HTTPS_PORT : Key.HTTP_PORT);
        String basePath = basePath();
        return port == 0
                ? null
                : new MonitorOptions(settings.host(Key.HTTP_HOST, clientHost), Math.max(port, 0), basePath, https);
    }

    private String basePath() {
        Setting given = settings.get(Key.HTTP_BASE_PATH);
        if (given == null) {
            return "";
        }
        StringBuilder path = new StringBuilder();
        for (String segment : given.text().split("/", -1)) {
            if (segment.equals("..")) {
                path.setLength(Math.max(0, path.lastIndexOf("/")));
            } else if (!segment.isEmpty() && !segment.equals(".")) {
                path.append('/').append(segment);
            }
        }
        return path.toString();
    }

    private LogOptions log(Trace trace) {
        return new LogOptions(
                settings.bool(Key.DEBUG, false),
                trace.enabled(),
                settings.bool(Key.LOG_TIME, true),
                settings.bool(Key.LOG_TIME_UTC, false),
                settings.path(Key.LOG_FILE),
                settings.positive(Key.LOG_SIZE_LIMIT, 0, Long.MAX_VALUE),
                settings.limit(Key.LOG_MAX_FILES, 0));
    }
}
