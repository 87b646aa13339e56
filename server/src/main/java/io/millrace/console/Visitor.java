package io.millrace.console;

import static io.netty.handler.codec.http.HttpHeaderNames.HOST;
import static io.netty.handler.codec.http.HttpHeaderNames.ORIGIN;

import io.millrace.config.Origin;
import io.netty.channel.socket.SocketChannel;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.ssl.SslHandler;
import java.net.InetAddress;
import java.util.stream.Stream;

/**
 * How a request has reached the monitoring port.
 *
 * @param isLocal it comes from this machine, and no proxy says that it passed it on
 * @param reached the server's own address on the connection
 * @param host the name in its Host header, in lower case, or empty
 * @param isCrossSite a browser sent it for a page of another origin
 */
record Visitor(boolean isLocal, InetAddress reached, boolean isSecure, String host, boolean isCrossSite) {
    static Visitor of(SocketChannel channel, HttpHeaders headers) {
        boolean isSecure = channel.pipeline().first() instanceof SslHandler;
        boolean isRelayed = Stream.of("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP", "Via")
                .anyMatch(headers::contains);
        String authority = headers.get(HOST, "");
        String origin = headers.get(ORIGIN);
        // A proxy may have ended TLS, so a secure page may use a plain port. The reverse is another site.
        boolean isOwn = origin == null
                || origin.equalsIgnoreCase("https://" + authority)
                || (!isSecure && origin.equalsIgnoreCase("http://" + authority));
        Origin named = Origin.parse("http://" + authority);
        return new Visitor(
                channel.remoteAddress().getAddress().isLoopbackAddress() && !isRelayed,
                channel.localAddress().getAddress(),
                isSecure,
                named == null ? "" : named.host(),
                !isOwn);
    }
}
