package io.millrace.monitor;

import io.millrace.io.Shard;
import io.millrace.io.Timer;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.handler.codec.http.HttpRequest;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** An HTTP connection: one request and its response, within a deadline. */
@SuppressWarnings("FutureReturnValueIgnored") // Every outcome ends in a close.
final class Exchange extends SimpleChannelInboundHandler<HttpRequest> {
    private static final Logger LOG = LoggerFactory.getLogger(Exchange.class);
    private static final Duration DEADLINE = Duration.ofSeconds(30);

    private final Pages pages;
    private final Timer deadline;
    private boolean asked;

    Exchange(Channel channel, Shard shard, Pages pages) {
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
        if (!asked) {
            asked = true;
            context.channel().config().setAutoRead(false);
            pages.answer(request)
                    .thenAccept(response -> context.writeAndFlush(response).addListener(ChannelFutureListener.CLOSE));
        }
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (event instanceof ChannelInputShutdownEvent && !asked) {
            context.close();
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        LOG.debug("Monitoring connection from {} failed: {}", context.channel().remoteAddress(), cause.toString());
        context.close();
    }
}
