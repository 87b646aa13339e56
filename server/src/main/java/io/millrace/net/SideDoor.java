package io.millrace.net;

import io.millrace.auth.Authenticator;
import io.millrace.auth.Gate;
import io.millrace.config.WebSocketOptions;
import io.millrace.protocol.Login;
import io.netty.channel.ChannelOption;
import io.netty.channel.socket.SocketChannel;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseEncoder;
import io.netty.handler.ssl.SslHandler;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;

/** Makes clients of the WebSockets that another listener was asked for. Any thread may use it. */
public final class SideDoor {
    /** No compression and no cookies. Where a request may come from is for that listener to judge. */
    private static final WebSocketOptions BARE = new WebSocketOptions(
            "",
            0,
            null,
            null,
            false,
            Set.of(),
            Duration.ZERO,
            false,
            new WebSocketOptions.Entry(null, "", null, null, Duration.ZERO),
            new WebSocketOptions.Cookies("", "", "", ""),
            Map.of(),
            Duration.ZERO);

    private final ListenerContext context;
    private final List<ClientShard> homes;
    private final AtomicLong lastClientId;
    private final AtomicBoolean lameDuck;

    SideDoor(ListenerContext context, List<ClientShard> homes, AtomicLong lastClientId, AtomicBoolean lameDuck) {
        this.context = context;
        this.homes = homes;
        this.lastClientId = lastClientId;
        this.lameDuck = lameDuck;
    }

    public static boolean isUpgrade(HttpRequest request) {
        return new WebSocketRequest(request, BARE).objection(false) == null;
    }

    /** The client port's rules of entry, as they are now. */
    public Authenticator usualRules() {
        return context.gate().authenticator();
    }

    public boolean requiresTls() {
        return context.door().tls() != null && !context.door().allowsPlain();
    }

    public boolean isLameDuck() {
        return lameDuck.get();
    }

    /**
     * Moves the channel to a shard, and answers the upgrade there, so that no frame arrives on the way. Call it on the
     * channel's loop, when it is not being read and has no handler left but that of TLS.
     */
    @SuppressWarnings("FutureReturnValueIgnored") // A failure ends in a close.
    public void take(SocketChannel channel, HttpRequest upgrade, Authenticator rules) {
        ClientShard home = homes.get(ThreadLocalRandom.current().nextInt(homes.size()));
        channel.deregister()
                .addListener(left -> home.shard.eventLoop().register(channel).addListener(arrived -> {
                    if (arrived.isSuccess() && channel.isActive()) {
                        serve(channel, home, new WebSocketRequest(upgrade, BARE), rules);
                    } else if (arrived.isSuccess()) {
                        channel.close();
                    }
                }));
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void serve(SocketChannel channel, ClientShard home, WebSocketRequest request, Authenticator rules) {
        channel.config().setOption(ChannelOption.AUTO_CLOSE, false);
        ListenerContext guarded = context.behind(new Gate(rules, context.gate().timeout()));
        ClientConnection client = new ClientConnection(channel, lastClientId.incrementAndGet(), home, guarded);
        HttpResponseEncoder encoder = new HttpResponseEncoder();
        channel.pipeline().addLast(encoder).writeAndFlush(request.acceptance());
        WebSocketFrames frames = new WebSocketFrames(request.isMasked(), null);
        channel.pipeline().remove(encoder).addLast(frames, client);
        if (channel.pipeline().first() instanceof SslHandler handler) {
            client.secured(TlsSession.of(handler));
        }
        channel.config().setAutoRead(true);
        client.start(new WebSocketPort.Upgraded(frames, Login.NONE));
    }
}
