package io.millrace.net;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.millrace.config.WebSocketOptions;
import io.millrace.io.Shard;
import io.millrace.io.Timer;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.SocketChannel;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpRequestDecoder;
import io.netty.handler.codec.http.HttpResponseEncoder;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.NetUtil;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes a connection through TLS and its one HTTP request, within a deadline, and leaves the pipeline. */
@SuppressWarnings("FutureReturnValueIgnored")
final class WebSocketUpgrade extends SimpleChannelInboundHandler<HttpObject> {
    private static final Logger LOG = LoggerFactory.getLogger(WebSocketUpgrade.class);
    private static final int MAX_REQUEST_LINE_BYTES = 8 << 10;
    private static final int MAX_HEADER_BYTES = 32 << 10;

    private final SocketChannel channel;
    private final String peer;
    private final WebSocketOptions options;
    private final boolean takesLeaves;
    private final Consumer<WebSocketRequest> onUpgrade;
    private final Timer deadline;
    private @Nullable WebSocketRequest accepted;
    private boolean failed;

    WebSocketUpgrade(
            SocketChannel channel,
            Shard shard,
            WebSocketOptions options,
            boolean takesLeaves,
            Consumer<WebSocketRequest> onUpgrade) {
        this.channel = channel;
        this.peer = NetUtil.toSocketAddressString(channel.remoteAddress());
        this.options = options;
        this.takesLeaves = takesLeaves;
        this.onUpgrade = onUpgrade;
        this.deadline = shard.newTimer(() -> fail("it did not finish in time"));
    }

    void start(@Nullable Tls tls) {
        if (tls != null) {
            channel.pipeline().addLast(tls.serverHandler(channel.alloc()));
        }
        HttpDecoderConfig limits = new HttpDecoderConfig()
                .setMaxInitialLineLength(MAX_REQUEST_LINE_BYTES)
                .setMaxHeaderSize(MAX_HEADER_BYTES);
        channel.pipeline().addLast(new HttpRequestDecoder(limits), new HttpResponseEncoder(), this);
        deadline.restart(NANOSECONDS.convert(options.handshakeTimeout()));
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, HttpObject part) {
        if (!failed && part instanceof HttpRequest head) {
            WebSocketRequest request = new WebSocketRequest(head, options);
            WebSocketRequest.Objection objection = request.objection(takesLeaves);
            if (objection == null) {
                accepted = request;
            } else {
                refuse(objection);
            }
        }
        if (!failed && accepted != null && part instanceof LastHttpContent) {
            upgrade(accepted);
        }
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (event instanceof ChannelInputShutdownEvent) {
            channel.close();
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        fail(Tls.describe(cause));
    }

    @Override
    public void handlerRemoved(ChannelHandlerContext context) {
        deadline.stop();
    }

    private void upgrade(WebSocketRequest request) {
        channel.writeAndFlush(request.acceptance());
        ChannelPipeline pipeline = channel.pipeline();
        pipeline.remove(HttpResponseEncoder.class);
        pipeline.remove(this);
        onUpgrade.accept(request);
        // Last, since it passes on whatever followed the request.
        pipeline.remove(HttpRequestDecoder.class);
    }

    private void refuse(WebSocketRequest.Objection objection) {
        FullHttpResponse response = new DefaultFullHttpResponse(
                HttpVersion.HTTP_1_1,
                objection.status(),
                Unpooled.copiedBuffer(objection.status().reasonPhrase() + "\n", US_ASCII));
        response.headers()
                .add("Content-Type", "text/plain; charset=utf-8")
                .add("Sec-WebSocket-Version", "13")
                .add("Connection", "close")
                .addInt("Content-Length", response.content().readableBytes());
        channel.writeAndFlush(response);
        fail(objection.reason());
    }

    private void fail(String why) {
        if (!failed) {
            failed = true;
            LOG.error("{} - websocket handshake error: {}", peer, why);
            channel.close();
        }
    }
}
