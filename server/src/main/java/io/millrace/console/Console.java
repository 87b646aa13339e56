package io.millrace.console;

import static io.netty.handler.codec.http.HttpResponseStatus.BAD_REQUEST;
import static io.netty.handler.codec.http.HttpResponseStatus.FORBIDDEN;
import static io.netty.handler.codec.http.HttpResponseStatus.METHOD_NOT_ALLOWED;
import static io.netty.handler.codec.http.HttpResponseStatus.NOT_FOUND;
import static io.netty.handler.codec.http.HttpResponseStatus.OK;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.config.LiveConfig;
import io.millrace.jetstream.model.Json;
import io.millrace.net.ClientListener;
import io.millrace.net.SideDoor;
import io.netty.buffer.Unpooled;
import io.netty.channel.socket.SocketChannel;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpVersion;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Serves the console's files and its socket. The page is a NATS client, so nothing here reads a message. */
public final class Console {
    private static final Pattern FILE = Pattern.compile("/([a-z-]+\\.(js|css|svg))");
    private static final Map<String, String> TYPES =
            Map.of("js", "text/javascript", "css", "text/css", "svg", "image/svg+xml");
    private static final String POLICY = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
            + " connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
            + " require-trusted-types-for 'script'";

    private final LiveConfig config;
    private final ClientListener clients;
    private final SideDoor door;

    /** What the page asks before it connects, since a browser does not tell it why a socket was refused. */
    private record Access(String refusal, String guestRefusal, boolean asksForCredentials) {}

    public Console(LiveConfig config, ClientListener clients) {
        this.config = config;
        this.clients = clients;
        this.door = clients.sideDoor();
    }

    /**
     * Null for a WebSocket that is to be {@linkplain #connect connected}.
     *
     * @param path what follows {@code /ui}
     */
    public @Nullable FullHttpResponse answer(String path, HttpRequest request, SocketChannel channel) {
        if (!request.method().equals(HttpMethod.GET) && !request.method().equals(HttpMethod.HEAD)) {
            FullHttpResponse response = text(METHOD_NOT_ALLOWED, "405 Method Not Allowed");
            response.headers().set("allow", "GET, HEAD");
            return response;
        }
        return switch (path) {
            case "" -> page("ui/");
            case "/" -> page("./");
            case "/access" -> access(entryOf(Visitor.of(channel, request.headers())));
            case "/socket" -> objection(request, entryOf(Visitor.of(channel, request.headers())));
            default -> file(path);
        };
    }

    /** Makes a client of the connection, on the terms of {@link SideDoor#take}. */
    public void connect(HttpRequest request, SocketChannel channel) {
        Visitor visitor = Visitor.of(channel, request.headers());
        InetSocketAddress webSocket = clients.webSocketAddress();
        door.take(
                channel,
                request,
                new ConsoleUsers(
                        door::usualRules, () -> entryOf(visitor), webSocket == null ? null : webSocket.getAddress()));
    }

    private Entry entryOf(Visitor visitor) {
        return new Entry(config.options(), clients.address().getAddress(), door.requiresTls(), visitor);
    }

    private @Nullable String refusal(Entry entry) {
        return door.isLameDuck() ? "The server is shutting down, and takes no new clients." : entry.refusal();
    }

    private FullHttpResponse access(Entry entry) {
        Access access = new Access(
                Objects.requireNonNullElse(refusal(entry), ""),
                Objects.requireNonNullElse(entry.guestRefusal(), ""),
                door.usualRules().asksForCredentials());
        return response(OK, "application/json", Json.write(access));
    }

    private @Nullable FullHttpResponse objection(HttpRequest request, Entry entry) {
        String refusal = refusal(entry);
        if (refusal != null) {
            return text(FORBIDDEN, refusal);
        }
        return SideDoor.isUpgrade(request) ? null : text(BAD_REQUEST, "This is the console's WebSocket.");
    }

    /** Its links are relative, so that it works below any prefix that a proxy adds. */
    private static FullHttpResponse page(String folder) {
        String page = new String(Objects.requireNonNull(resource("index.html")), UTF_8);
        return response(OK, "text/html", page.replace("{folder}", folder).getBytes(UTF_8));
    }

    private static FullHttpResponse file(String path) {
        Matcher name = FILE.matcher(path);
        byte[] content = name.matches() ? resource(name.group(1)) : null;
        return content == null
                ? text(NOT_FOUND, "404 page not found")
                : response(OK, Objects.requireNonNull(TYPES.get(name.group(2))), content);
    }

    private static byte @Nullable [] resource(String name) {
        try (InputStream content = Console.class.getResourceAsStream(name)) {
            return content == null ? null : content.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static FullHttpResponse text(HttpResponseStatus status, String line) {
        return response(status, "text/plain", (line + "\n").getBytes(UTF_8));
    }

    private static FullHttpResponse response(HttpResponseStatus status, String type, byte[] body) {
        FullHttpResponse response =
                new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, status, Unpooled.wrappedBuffer(body));
        response.headers()
                .set("content-type", type + "; charset=utf-8")
                .set("content-length", body.length)
                .set("content-security-policy", POLICY)
                .set("x-content-type-options", "nosniff")
                .set("x-frame-options", "DENY")
                .set("cross-origin-resource-policy", "same-origin")
                .set("referrer-policy", "no-referrer")
                .set("cache-control", "no-store");
        return response;
    }
}
