package io.millrace.config;

import io.millrace.io.Clock;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The options in force, and their reload: whole or not at all. Any thread may read it, and no shard may reload it. */
public final class LiveConfig {
    /** A part of the server that takes new options while it runs. */
    public interface Part {
        /** Does all that can fail, such as reading files, and changes nothing. The result makes the change. */
        Runnable prepare(ServerOptions next) throws IOException;
    }

    private record Fixed(String name, Function<ServerOptions, @Nullable Object> value) {}

    private final Clock clock;
    private final List<Part> parts = new ArrayList<>();
    private final List<Fixed> fixed = new ArrayList<>();
    private Supplier<ServerOptions> source = () -> {
        throw new ConfigException("the server was not started with a config file");
    };
    private volatile ServerOptions options;
    private volatile Instant loadedAt;

    public LiveConfig(ServerOptions options, Clock clock) {
        this.clock = clock;
        this.options = options;
        this.loadedAt = Instant.ofEpochSecond(0, clock.epochNanos());
        fix("server_name", ServerOptions::serverName);
        fix("server_tags", ServerOptions::tags);
        fix("host", all -> all.client().host());
        fix("port", all -> all.client().port());
        fix("no_header_support", all -> all.client().noHeaderSupport());
        fix("system_account", all -> all.access().systemAccount());
        fix("http", ServerOptions::monitor);
        fix("websocket's address", all -> {
            WebSocketOptions webSocket = all.webSocket();
            return webSocket == null ? null : Arrays.asList(webSocket.host(), webSocket.port(), webSocket.advertise());
        });
        fix("jetstream", ServerOptions::jetStream);
        fix("default_js_domain", ServerOptions::defaultJsDomains);
        fix("the address of the leafnodes listener, or whether it has TLS", all -> {
            LeafOptions.Listener listener =
                    all.leaf() == null ? null : all.leaf().listener();
            return listener == null ? null : listener.fixedPart();
        });
        fix("cluster, other than its routes and tls", all -> {
            ClusterOptions cluster = all.cluster();
            return cluster == null ? null : cluster.fixedPart();
        });
    }

    public ServerOptions options() {
        return options;
    }

    public Instant loadedAt() {
        return loadedAt;
    }

    /** Has a reload that changes the value refused, by that name. */
    public synchronized void fix(String name, Function<ServerOptions, @Nullable Object> value) {
        fixed.add(new Fixed(name, value));
    }

    public synchronized void add(Part part) {
        parts.add(part);
    }

    /** For a part that the others look at as they change, as they do at the log. */
    public synchronized void addFirst(Part part) {
        parts.add(0, part);
    }

    /** Says where {@link #reload()} gets the options. */
    public synchronized void readFrom(Supplier<ServerOptions> file) {
        source = file;
    }

    public synchronized void reload() throws IOException {
        reload(source.get());
    }

    /** Whatever it throws has a message for the operator, and nothing has changed. */
    public synchronized void reload(ServerOptions next) throws IOException {
        List<String> refused = fixed.stream()
                .filter(each -> !Objects.equals(each.value.apply(options), each.value.apply(next)))
                .map(Fixed::name)
                .toList();
        if (!refused.isEmpty()) {
            throw new ConfigException("only a restart can change " + String.join("; ", refused));
        }
        List<Runnable> changes = new ArrayList<>();
        for (Part part : parts) {
            changes.add(part.prepare(next));
        }
        options = next;
        changes.forEach(Runnable::run);
        loadedAt = Instant.ofEpochSecond(0, clock.epochNanos());
    }
}
