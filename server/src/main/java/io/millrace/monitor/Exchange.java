package io.millrace.monitor;

import io.millrace.io.Shard;
import io.millrace.io.Timer;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.SocketChannel;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.HttpUtil;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** An HTTP connection: one request at a time, each with a deadline. */
@SuppressWarnings("FutureReturnValueIgnored") // A failure ends in a close.
final class Exchange extends SimpleChannelInboundHandler<HttpRequest> {
    private static final Logger LOG = LoggerFactory.getLogger(Exchange.class);
    private static final Duration DEADLINE = Duration.ofSeconds(30);

    private final Pages pages;
    private final Runnable disown;
    private final Timer deadline;
    private boolean isAnswering;
    private boolean isLast;

    /** {@code disown} tells the listener that the connection has become a client's. */
    Exchange(Channel channel, Shard shard, Pages pages, Runnable disown) {
        this.disown = disown;
        this.pages = pages;
        this.deadline = shard.newTimer(channel::close);
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
        deadline.restart(DEADLINE.toNanos());
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        deadline.stop();
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, HttpRequest request) {
        if (isAnswering) {
            // Rather than queue without bound, it has the client ask again on a new connection, as HTTP allows.
            endAfterThis(context);
            return;
        }
        isAnswering = true;
        deadline.restart(DEADLINE.toNanos());
        if (request.decoderResult().isFailure()
                || !request.protocolVersion().isKeepAliveDefault()
                || !HttpUtil.isKeepAlive(request)) {
            endAfterThis(context);
        }
        pages.answer(request, (SocketChannel) context.channel())
                .thenAcceptAsync(
                        response -> {
                            if (response.isPresent()) {
                                send(context, response.get());
                            } else {
                                handToConsole(context, request);
                            }
                        },
                        context.executor());
    }

    private void handToConsole(ChannelHandlerContext context, HttpRequest upgrade) {
        SocketChannel channel = (SocketChannel) context.channel();
        if (isLast || !channel.isActive()) {
            context.close();
            return;
        }
        deadline.stop();
        disown.run();
        channel.config().setAutoRead(false);
        channel.pipeline().remove(this).remove(HttpServerCodec.class);
        pages.console().connect(upgrade, channel);
    }

    private void endAfterThis(ChannelHandlerContext context) {
        isLast = true;
        context.channel().config().setAutoRead(false);
    }

    private void send(ChannelHandlerContext context, FullHttpResponse response) {
        HttpUtil.setKeepAlive(response, !isLast);
        context.writeAndFlush(response).addListener(written -> {
            if (isLast || !written.isSuccess()) {
                context.close();
            } else {
                isAnswering = false;
            }
        });
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (event instanceof ChannelInputShutdownEvent) {
            isLast = true;
            if (!isAnswering) {
                context.close();
            }
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        LOG.debug("Monitoring connection from {} failed: {}", context.channel().remoteAddress(), cause.toString());
        context.close();
    }
}
