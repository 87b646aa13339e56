package io.millrace.config;

import io.millrace.config.Node.Block;
import io.millrace.config.Node.Entry;
import io.millrace.config.Node.Scalar;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What the user set, by {@link Key}: first a config, then flags over it. Every method throws {@link ConfigException} for
 * what it cannot use.
 */
public final class Settings {
    static final int MAX_PORT = 65_535;
    private static final int ANY_FREE_PORT = -1;

    private final Map<String, String> environment;
    private final Map<Key, Setting> given = new EnumMap<>(Key.class);
    private final List<String> notices = new ArrayList<>();

    public Settings(Map<String, String> environment) {
        this.environment = environment;
    }

    /** Returns false if the file holds no key at all. */
    public boolean readFile(Path file) {
        Block document = new Parser(environment, notices).parseFile(file, Position.of("config"));
        read(document);
        return !document.entries().isEmpty();
    }

    public void readText(String config) {
        read(new Parser(environment, notices).parseText(config));
    }

    /** Sets a key from the command line. The text is taken as it is, without quotes, escapes or variables. */
    public void override(Key key, String text, String flag) {
        override(key, text, flag, "command line");
    }

    /** The same, from elsewhere. An error names the source and the option. */
    public void override(Key key, String text, String option, String source) {
        Node value = key == Key.ROUTES
                ? new Node.Array(Arrays.stream(text.split(","))
                        .<Node>map(url -> new Scalar(url, false))
                        .toList())
                : new Scalar(text, false);
        set(key, new Setting(option, value, Position.of(source)));
    }

    /** Replaces the defaults of a process that has the machine to itself. The store is asked for only if needed. */
    public void defaultToEmbedded(Supplier<Path> store) {
        if (text(Key.HOST) == null) {
            override(Key.HOST, ClientOptions.LOOPBACK, "host", "default");
        }
        if (port(Key.PORT) == 0) {
            override(Key.PORT, Integer.toString(ANY_FREE_PORT), "port", "default");
        }
        if (get(Key.JETSTREAM_ENABLED) == null) {
            override(Key.JETSTREAM_ENABLED, "true", "jetstream", "default");
        }
        if (bool(Key.JETSTREAM_ENABLED, true) && path(Key.STORE_DIR) == null) {
            override(Key.STORE_DIR, store.get().toString(), "store_dir", "default");
        }
    }

    public ServerOptions toOptions() {
        return new ServerOptionsReader(this).read();
    }

    private void read(Block document) {
        read(Section.TOP, document);
        Setting outer = given.remove(Key.TOP_LEVEL_STORE_DIR);
        Setting inner = given.get(Key.STORE_DIR);
        if (outer != null && inner != null && !outer.path().equals(inner.path())) {
            throw inner.mustBe("given once, but " + outer.position() + " names another folder");
        } else if (outer != null) {
            given.put(Key.STORE_DIR, outer);
        }
    }

    private void read(Section section, Block block) {
        for (Entry entry : block.entries().values()) {
            String name = entry.key().toLowerCase(Locale.ROOT);
            Key key = Key.find(section, name);
            if (key != null) {
                if (key != Key.AUTH_PASSWORD || !isOnlyAVariable(entry, block)) {
                    set(key, Setting.of(entry));
                }
            } else if (section.unsupported().contains(name)) {
                if (!Setting.of(entry).isFalse()) {
                    throw entry.keyAt().error("\"" + name + "\" is not supported yet");
                }
            } else if (section.withoutEffect().contains(name)) {
                notice(entry.keyAt() + ": \"" + name + "\" has no effect in Millrace");
            } else if (!block.variables().contains(entry.key())) {
                throw entry.keyAt()
                        .error(
                                continuesASecret(entry, block)
                                        ? "unknown field; a secret with ',' or ';' needs quotes"
                                        : Spelling.unknownKey(section, entry.key()));
            }
        }
    }

    /** A list of users often shares a password through a variable named PASS, which is also the name of a key. */
    private static boolean isOnlyAVariable(Entry password, Block block) {
        return block.variables().contains(password.key())
                && block.entries().keySet().stream()
                        .anyMatch(name ->
                                Key.find(Section.AUTHORIZATION, name.toLowerCase(Locale.ROOT)) == Key.AUTH_USERS);
    }

    /** Whether only a separator stands between an unquoted secret and the key, which may then be the rest of it. */
    private static boolean continuesASecret(Entry entry, Block block) {
        return block.entries().values().stream()
                .anyMatch(other -> Key.holdsSecret(other.key())
                        && other.value() instanceof Scalar value
                        && !value.quoted()
                        && other.valueAt().line() == entry.keyAt().line()
                        && other.valueAt().column() + value.text().length() + 1
                                == entry.keyAt().column());
    }

    private void set(Key key, Setting setting) {
        switch (key) {
            case LISTEN -> setAddress(Key.HOST, Key.PORT, setting);
            case HTTP -> setAddress(Key.HTTP_HOST, Key.HTTP_PORT, setting);
            case HTTPS -> setAddress(Key.HTTP_HOST, Key.HTTPS_PORT, setting);
            case TLS -> setSwitchOrBlock(Key.TLS, Section.TLS, setting);
            case WEBSOCKET -> readUnlessFalse(Section.WEBSOCKET, setting);
            case WS_LISTEN -> setAddress(Key.WS_HOST, Key.WS_PORT, setting);
            case WS_AUTHORIZATION -> read(Section.WEBSOCKET_AUTHORIZATION, setting.block());
            case JETSTREAM -> setSwitchOrBlock(Key.JETSTREAM_ENABLED, Section.JETSTREAM, setting);
            case CLUSTER -> readUnlessFalse(Section.CLUSTER, setting);
            case CLUSTER_LISTEN -> setAddress(Key.CLUSTER_HOST, Key.CLUSTER_PORT, setting);
            case LEAF_LISTEN -> setAddress(Key.LEAF_HOST, Key.LEAF_PORT, setting);
            case CLUSTER_URL -> setClusterUrl(setting);
            case CLUSTER_AUTHORIZATION -> read(Section.CLUSTER_AUTHORIZATION, setting.block());
            case AUTHORIZATION -> readUnlessFalse(Section.AUTHORIZATION, setting);
            case LIMITS -> read(Section.LIMITS, setting.block());
            case BATCH -> read(Section.BATCH, setting.block());
            case FEATURE_FLAGS -> read(Section.FEATURE_FLAGS, setting.block());
            default -> given.put(key, setting);
        }
    }

    private void setAddress(Key hostKey, Key portKey, Setting setting) {
        String address = setting.text();
        int colon = address.lastIndexOf(':');
        String host = address.substring(0, Math.max(colon, 0));
        String port = address.substring(colon + 1);
        boolean bareIpv6 = host.contains(":") && !(host.startsWith("[") && host.endsWith("]"));
        if (bareIpv6 || !port.matches("-?[0-9]+")) {
            throw setting.mustBe("a port, host:port or \"[IPv6 address]:port\"");
        }
        if (!host.isEmpty()) {
            given.put(hostKey, setting.part(host));
        }
        given.put(portKey, setting.part(port));
    }

    private void readUnlessFalse(Section section, Setting setting) {
        if (!setting.isFalse()) {
            read(section, setting.block());
        }
    }

    private void setClusterUrl(Setting setting) {
        RouteUrl url = ClusterOptionsReader.parseUrl(setting);
        if (url.port() == 0) {
            throw ClusterOptionsReader.notAUrl(setting);
        }
        given.put(Key.CLUSTER_HOST, setting.part(url.host()));
        given.put(Key.CLUSTER_PORT, setting.part(Integer.toString(url.port())));
        Credentials credentials = url.credentials();
        if (credentials != null) {
            given.put(Key.CLUSTER_USER, setting.part(credentials.user()));
            given.put(Key.CLUSTER_PASSWORD, setting.part(credentials.password()));
        }
    }

    private void setSwitchOrBlock(Key enabled, Section section, Setting setting) {
        if (setting.node() instanceof Block block) {
            given.put(enabled, setting.part("true"));
            read(section, block);
        } else {
            given.put(enabled, setting);
        }
    }

    /** The settings of a block of which there can be many. */
    Settings nested(Section section, Setting block) {
        Settings nested = new Settings(environment);
        nested.read(section, block.block());
        notices.addAll(nested.notices);
        return nested;
    }

    void notice(String line) {
        notices.add(line);
    }

    List<String> notices() {
        return List.copyOf(notices);
    }

    /** Empty when it is not set. */
    String environmentVariable(String name) {
        return environment.getOrDefault(name, "");
    }

    @Nullable
    Setting get(Key key) {
        return given.get(key);
    }

    /** Null for the empty string too, which templates write for "not set". */
    @Nullable
    Setting nonEmpty(Key key) {
        Setting setting = given.get(key);
        return setting == null || setting.text().isEmpty() ? null : setting;
    }

    @Nullable
    String text(Key key) {
        Setting setting = nonEmpty(key);
        return setting == null ? null : setting.text();
    }

    @Nullable
    Path path(Key key) {
        Setting setting = nonEmpty(key);
        return setting == null ? null : setting.path();
    }

    /** Without brackets. */
    String host(Key key, String byDefault) {
        String host = Objects.requireNonNullElse(text(key), byDefault);
        return host.startsWith("[") && host.endsWith("]") ? host.substring(1, host.length() - 1) : host;
    }

    /** As the user wrote it, so 0 when absent. */
    int port(Key key) {
        Setting port = given.get(key);
        return port == null ? 0 : (int) port.number(ANY_FREE_PORT, MAX_PORT);
    }

    /** The port may be left out. */
    @Nullable
    String hostAndPort(Key key) {
        Setting address = nonEmpty(key);
        if (address != null && !address.text().matches("(\\[[^\\]\\s]+\\]|[^:/\\[\\s]+)(:(-1|[0-9]{1,5}))?")) {
            throw address.mustBe("a host, host:port or \"[IPv6 address]:port\"");
        }
        return text(key);
    }

    boolean bool(Key key, boolean byDefault) {
        Setting setting = given.get(key);
        return setting == null ? byDefault : setting.bool();
    }

    /** Zero asks for the default, as it does in nats-server. */
    long positive(Key key, long byDefault, long max) {
        Setting setting = given.get(key);
        long number = setting == null ? 0 : setting.number(0, max);
        return number == 0 ? byDefault : number;
    }

    int positive(Key key, int byDefault) {
        return (int) positive(key, byDefault, Integer.MAX_VALUE);
    }

    /** Zero asks for the default, and a negative number for no limit, which is returned as zero. */
    int limit(Key key, int byDefault) {
        Setting setting = given.get(key);
        int number = setting == null ? 0 : (int) setting.number(Integer.MIN_VALUE, Integer.MAX_VALUE);
        return number == 0 ? byDefault : Math.max(number, 0);
    }

    /** Zero asks for the default. */
    Duration duration(Key key, Duration byDefault) {
        Setting setting = given.get(key);
        Duration duration = setting == null ? Duration.ZERO : setting.duration();
        return duration.isZero() ? byDefault : duration;
    }

    /** For two settings that contradict each other, of which the user gave at least one. */
    ConfigException conflict(Key first, Key second, String problem) {
        Setting blamed = given.getOrDefault(first, given.get(second));
        return blamed == null ? new ConfigException(problem) : blamed.position().error(problem);
    }
}
