package io.millrace.net;

import io.millrace.protocol.Login;
import io.netty.channel.socket.SocketChannel;
import io.netty.handler.ssl.SslHandler;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.zip.Deflater;
import org.jspecify.annotations.Nullable;

/** Makes clients, or leaf nodes, of the connections to the WebSocket port. Each is dealt with on its own shard. */
final class WebSocketPort {
    /** What the upgrade left for a client's connection. */
    record Upgraded(WebSocketFrames frames, Login cookies) {
        /** A cookie stands in only for what the CONNECT leaves out. */
        Login complete(Login given) {
            return new Login(
                    given.user().isEmpty() ? cookies.user() : given.user(),
                    given.password().isEmpty() ? cookies.password() : given.password(),
                    given.token().isEmpty() ? cookies.token() : given.token(),
                    given.nkey(),
                    given.jwt().isEmpty() ? cookies.jwt() : given.jwt(),
                    given.signature());
        }
    }

    private final ListenerContext context;
    private final AtomicLong lastClientId;
    private final Map<ClientShard, Deflater> deflaters = new ConcurrentHashMap<>();
    private volatile @Nullable Consumer<SocketChannel> leaves;

    WebSocketPort(ListenerContext context, AtomicLong lastClientId) {
        this.context = context;
        this.lastClientId = lastClientId;
    }

    void passLeavesTo(Consumer<SocketChannel> taker) {
        leaves = taker;
    }

    void accept(SocketChannel channel, ClientShard home) {
        Consumer<SocketChannel> taker = leaves;
        Consumer<WebSocketRequest> onUpgrade = request -> {
            if (taker != null && request.isLeaf()) {
                channel.pipeline().addLast(new WebSocketFrames(request.isMasked(), null));
                taker.accept(channel);
            } else {
                serve(channel, home, request);
            }
        };
        Door door = context.door();
        new WebSocketUpgrade(channel, home.shard, door.webSocket(), taker != null, onUpgrade).start(door.tls());
    }

    private void serve(SocketChannel channel, ClientShard home, WebSocketRequest request) {
        ClientConnection client = new ClientConnection(channel, lastClientId.incrementAndGet(), home, context);
        WebSocketFrames.Compression compression = request.isCompressed()
                ? new WebSocketFrames.Compression(
                        new Deflation(deflaters.computeIfAbsent(home, any -> Deflation.newDeflater())), client.pacer())
                : null;
        WebSocketFrames frames = new WebSocketFrames(request.isMasked(), compression);
        channel.pipeline().addLast(frames, client);
        if (channel.pipeline().first() instanceof SslHandler handler) {
            client.secured(TlsSession.of(handler));
        }
        client.start(new Upgraded(frames, request.cookies()));
    }
}
