package io.millrace.monitor;

import static io.netty.handler.codec.http.HttpHeaderNames.ACCESS_CONTROL_ALLOW_ORIGIN;
import static io.netty.handler.codec.http.HttpHeaderNames.CONTENT_LENGTH;
import static io.netty.handler.codec.http.HttpHeaderNames.CONTENT_TYPE;
import static io.netty.handler.codec.http.HttpResponseStatus.BAD_REQUEST;
import static io.netty.handler.codec.http.HttpResponseStatus.INTERNAL_SERVER_ERROR;
import static io.netty.handler.codec.http.HttpResponseStatus.NOT_FOUND;
import static io.netty.handler.codec.http.HttpResponseStatus.OK;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.stream.Collectors.joining;

import io.millrace.console.Console;
import io.millrace.io.Futures;
import io.millrace.jetstream.model.Json;
import io.netty.buffer.Unpooled;
import io.netty.channel.socket.SocketChannel;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns an HTTP request into a query, and the report into a response. */
final class Pages {
    private static final Logger LOG = LoggerFactory.getLogger(Pages.class);

    private final MonitoredServer server;
    private final String basePath;
    private @Nullable Console console;

    Pages(MonitoredServer server, String basePath) {
        this.server = server;
        this.basePath = basePath;
    }

    /** It never fails. There is no response to a request for a WebSocket that the console will take. */
    CompletableFuture<Optional<FullHttpResponse>> answer(HttpRequest request, SocketChannel channel) {
        if (request.decoderResult().isFailure()) {
            return completedFuture(Optional.of(text(BAD_REQUEST, "400 Bad Request")));
        }
        return completedFuture(new QueryStringDecoder(request.uri()))
                .thenCompose(target -> route(target, request, channel))
                .exceptionally(failure -> Optional.of(failed(failure)));
    }

    /** Made at its first use, so that a start loads none of its classes. */
    Console console() {
        if (console == null) {
            console = new Console(server.config(), server.clients());
        }
        return console;
    }

    private CompletableFuture<Optional<FullHttpResponse>> route(
            QueryStringDecoder target, HttpRequest request, SocketChannel channel) {
        String path;
        Query query;
        try {
            path = target.path();
            query = new Query(target.parameters());
        } catch (IllegalArgumentException badEscape) {
            return completedFuture(Optional.of(text(BAD_REQUEST, "400 Bad Request")));
        }
        String ui = basePath + "/ui";
        return path.equals(ui) || path.startsWith(ui + "/")
                ? completedFuture(Optional.ofNullable(console().answer(path.substring(ui.length()), request, channel)))
                : page(path, query).thenApply(Optional::of);
    }

    private CompletableFuture<FullHttpResponse> page(String path, Query query) {
        if (path.equals(basePath) || path.equals(basePath + "/")) {
            return completedFuture(index(path));
        }
        String name = path.startsWith(basePath + "/") ? path.substring(basePath.length() + 1) : "";
        for (Endpoint endpoint : Endpoint.ALL) {
            if (endpoint.name().equals(name)) {
                server.tally().countRequest("/" + endpoint.name());
                return endpoint.reporter()
                        .apply(server, query)
                        .thenApplyAsync(
                                report -> report.body() instanceof Exposition metrics
                                        ? response(OK, Exposition.CONTENT_TYPE, metrics.toBytes())
                                        : json(report, endpoint.indented()),
                                server.worker());
            }
        }
        return completedFuture(text(NOT_FOUND, "404 page not found"));
    }

    private static FullHttpResponse index(String path) {
        String folder = path.replaceFirst("/?$", "/").replace("&", "&amp;").replace("\"", "&quot;");
        String page = Endpoint.ALL.stream()
                .map(each -> "<li><a href=\"" + folder + each.name() + "\">" + each.name() + "</a>: " + each.summary())
                .collect(joining(
                        "\n",
                        "<!doctype html>\n<title>Millrace</title>\n<h1>Millrace</h1>\n<ul>\n<li><a href=\"" + folder
                                + "ui\">ui</a>: the console\n",
                        "\n</ul>\n"));
        return response(OK, "text/html; charset=utf-8", page.getBytes(UTF_8));
    }

    private static FullHttpResponse json(Report report, boolean indented) {
        byte[] body = indented ? Json.writeIndented(report.body()) : Json.write(report.body());
        FullHttpResponse response = response(HttpResponseStatus.valueOf(report.status()), "application/json", body);
        response.headers().set(ACCESS_CONTROL_ALLOW_ORIGIN, "*"); // dashboards that run in a browser need it
        return response;
    }

    private static FullHttpResponse failed(Throwable failure) {
        if (Futures.causeOf(failure) instanceof Query.BadOption refusal) {
            return text(BAD_REQUEST, String.valueOf(refusal.getMessage()));
        }
        LOG.error("Could not make a monitoring report", Futures.causeOf(failure));
        return text(INTERNAL_SERVER_ERROR, "500 Internal Server Error");
    }

    private static FullHttpResponse text(HttpResponseStatus status, String line) {
        return response(status, "text/plain; charset=utf-8", (line + "\n").getBytes(UTF_8));
    }

    private static FullHttpResponse response(HttpResponseStatus status, String type, byte[] body) {
        FullHttpResponse response =
                new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, status, Unpooled.wrappedBuffer(body));
        response.headers()
                .set(CONTENT_TYPE, type)
                .set(CONTENT_LENGTH, body.length)
                .set("x-content-type-options", "nosniff");
        return response;
    }
}
