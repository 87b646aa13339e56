package io.millrace.net;

import static io.netty.handler.codec.http.HttpHeaderNames.CONNECTION;
import static io.netty.handler.codec.http.HttpHeaderNames.COOKIE;
import static io.netty.handler.codec.http.HttpHeaderNames.HOST;
import static io.netty.handler.codec.http.HttpHeaderNames.ORIGIN;
import static io.netty.handler.codec.http.HttpHeaderNames.SEC_WEBSOCKET_EXTENSIONS;
import static io.netty.handler.codec.http.HttpHeaderNames.SEC_WEBSOCKET_KEY;
import static io.netty.handler.codec.http.HttpHeaderNames.SEC_WEBSOCKET_VERSION;
import static io.netty.handler.codec.http.HttpHeaderNames.UPGRADE;
import static io.netty.handler.codec.http.HttpResponseStatus.BAD_REQUEST;
import static io.netty.handler.codec.http.HttpResponseStatus.FORBIDDEN;
import static io.netty.handler.codec.http.HttpResponseStatus.METHOD_NOT_ALLOWED;
import static io.netty.handler.codec.http.HttpResponseStatus.NOT_FOUND;
import static io.netty.handler.codec.http.HttpResponseStatus.SWITCHING_PROTOCOLS;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.millrace.config.Origin;
import io.millrace.config.WebSocketOptions;
import io.millrace.protocol.Login;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.QueryStringDecoder;
import io.netty.handler.codec.http.cookie.ServerCookieDecoder;
import io.netty.handler.codec.http.websocketx.extensions.WebSocketExtensionUtil;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What an HTTP request for an upgrade asks for, and the answer to it. */
final class WebSocketRequest {
    private static final String ACCEPT_SUFFIX = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
    private static final String DEFLATE = "permessage-deflate";
    private static final String NO_MASKING = "Nats-No-Masking";

    /** The reason is for the log, and holds nothing that the client wrote. */
    record Objection(HttpResponseStatus status, String reason) {}

    private final HttpRequest request;
    private final HttpHeaders headers;
    private final WebSocketOptions options;
    private final String path;

    WebSocketRequest(HttpRequest request, WebSocketOptions options) {
        this.request = request;
        this.headers = request.headers();
        this.options = options;
        this.path = new QueryStringDecoder(request.uri()).rawPath();
    }

    @Nullable
    Objection objection(boolean takesLeaves) {
        if (request.decoderResult().isFailure()) {
            return new Objection(BAD_REQUEST, "the request is malformed or too large");
        } else if (!request.method().equals(HttpMethod.GET)) {
            return new Objection(METHOD_NOT_ALLOWED, "request method must be GET");
        } else if (path.endsWith("/mqtt") || (isLeaf() && !takesLeaves)) {
            return new Objection(NOT_FOUND, "nothing is served at that path");
        } else if (!headers.contains(HOST)
                || !headers.containsValue(UPGRADE, "websocket", true)
                || !headers.containsValue(CONNECTION, "upgrade", true)
                || headers.get(SEC_WEBSOCKET_KEY, "").isEmpty()
                || !headers.containsValue(SEC_WEBSOCKET_VERSION, "13", false)
                || HttpUtil.getContentLength(request, 0L) != 0
                || HttpUtil.isTransferEncodingChunked(request)) {
            return new Objection(BAD_REQUEST, "the request is not for an upgrade to WebSocket version 13");
        }
        return isOriginAllowed() ? null : new Objection(FORBIDDEN, "origin not allowed");
    }

    boolean isLeaf() {
        return path.endsWith("/leafnode");
    }

    /** An offer that asks for a smaller window is passed over, since the JDK's is fixed. */
    boolean isCompressed() {
        return options.compression()
                && !isLeaf()
                && headers.getAll(SEC_WEBSOCKET_EXTENSIONS).stream()
                        .flatMap(line -> WebSocketExtensionUtil.extractExtensions(line).stream())
                        .anyMatch(offer -> offer.name().equalsIgnoreCase(DEFLATE)
                                && !offer.parameters().containsKey("server_max_window_bits"));
    }

    boolean isMasked() {
        return !headers.contains(NO_MASKING, "true", true);
    }

    Login cookies() {
        Map<String, String> values = new HashMap<>();
        for (String line : headers.getAll(COOKIE)) {
            ServerCookieDecoder.LAX
                    .decodeAll(line)
                    .forEach(cookie -> values.putIfAbsent(cookie.name(), cookie.value()));
        }
        WebSocketOptions.Cookies names = options.cookies();
        return new Login(
                values.getOrDefault(names.user(), ""),
                values.getOrDefault(names.password(), ""),
                values.getOrDefault(names.token(), ""),
                "",
                values.getOrDefault(names.jwt(), ""),
                "");
    }

    FullHttpResponse acceptance() {
        FullHttpResponse response = new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, SWITCHING_PROTOCOLS);
        HttpHeaders out = response.headers()
                .add("Upgrade", "websocket")
                .add("Connection", "Upgrade")
                .add("Sec-WebSocket-Accept", digest(headers.get(SEC_WEBSOCKET_KEY) + ACCEPT_SUFFIX));
        if (isCompressed()) {
            out.add("Sec-WebSocket-Extensions", DEFLATE + "; server_no_context_takeover; client_no_context_takeover");
        }
        if (!isMasked()) {
            out.add(NO_MASKING, "true");
        }
        options.headers().forEach(out::add);
        return response;
    }

    /** Only browsers name an origin, and only they need the check: anything else could name any. */
    private boolean isOriginAllowed() {
        String named = headers.get(ORIGIN);
        if (named == null || (!options.sameOrigin() && options.allowedOrigins().isEmpty())) {
            return true;
        }
        Origin origin = Origin.parse(named);
        Origin own = Origin.parse((options.tls() == null ? "http://" : "https://") + headers.get(HOST));
        return origin != null
                && (!options.sameOrigin() || origin.equals(own))
                && (options.allowedOrigins().isEmpty()
                        || options.allowedOrigins().contains(origin));
    }

    private static String digest(String text) {
        try {
            return Base64.getEncoder()
                    .encodeToString(MessageDigest.getInstance("SHA-1").digest(text.getBytes(ISO_8859_1)));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("every Java platform has SHA-1", e);
        }
    }
}
