package io.millrace.net;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.millrace.config.TlsOptions;
import io.millrace.io.Timer;
import io.millrace.protocol.ServerEncoder;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.ssl.SslHandler;
import java.nio.channels.ClosedChannelException;
import org.slf4j.event.Level;

/**
 * Takes a client from its accept into TLS. Its very first byte decides, once and for all, so nothing that came in the
 * clear can be taken for part of an encrypted connection.
 */
@SuppressWarnings("FutureReturnValueIgnored")
final class TlsUpgrade extends ChannelInboundHandlerAdapter {
    private static final String FAILURE = "TLS Handshake Failure";

    private final ClientConnection connection;
    private final Channel channel;
    private final Tls tls;
    private final TlsOptions options;
    private final boolean allowsPlain;
    private final Timer deadline;
    private final Timer fallback;
    private boolean greeted;

    TlsUpgrade(ClientConnection connection, Tls tls, boolean allowsPlain) {
        this.connection = connection;
        this.channel = connection.channel();
        this.tls = tls;
        this.options = tls.options();
        this.allowsPlain = allowsPlain;
        this.deadline = connection.shard().newTimer(() -> fail("it did not finish in time"));
        this.fallback = connection.shard().newTimer(this::greetInTheClear);
    }

    void start() {
        channel.pipeline().addFirst(this);
        if (!options.handshakeFirst()) {
            greetInTheClear();
        } else if (options.fallbackDelay().isZero()) {
            deadline.restart(NANOSECONDS.convert(options.timeout()));
        } else {
            fallback.restart(NANOSECONDS.convert(options.fallbackDelay()));
        }
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object read) {
        ByteBuf first = (ByteBuf) read;
        fallback.stop();
        if (!connection.isOpen() || !first.isReadable()) {
            first.release();
        } else if (first.getByte(first.readerIndex()) == Tls.HANDSHAKE_RECORD) {
            handshake(context);
            channel.pipeline().fireChannelRead(first);
        } else if (allowsPlain) {
            greetInTheClear();
            channel.pipeline().remove(this).fireChannelRead(first);
        } else {
            first.release();
            if (greeted) {
                connection.outbound().writeLine(ServerEncoder.error("Secure Connection - TLS Required"));
            }
            fail("the client does not speak TLS");
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        deadline.stop();
        fallback.stop();
        context.fireChannelInactive();
    }

    private void greetInTheClear() {
        if (greeted || !connection.isOpen()) {
            return;
        }
        greeted = true;
        connection.greet();
        connection.outbound().flush();
        if (allowsPlain) {
            connection.begin();
        } else {
            deadline.restart(NANOSECONDS.convert(options.timeout()));
        }
    }

    private void handshake(ChannelHandlerContext context) {
        deadline.startWithin(NANOSECONDS.convert(options.timeout()));
        SslHandler handler = tls.serverHandler(context.alloc());
        channel.pipeline().replace(this, null, handler);
        handler.handshakeFuture().addListener(done -> {
            if (done.isSuccess()) {
                secured(handler);
            } else if (done.cause() instanceof ClosedChannelException) {
                deadline.stop();
            } else {
                fail(Tls.describe(done.cause()));
            }
        });
    }

    private void secured(SslHandler handler) {
        deadline.stop();
        // In a later turn, so that what came before the client's goodbye is acted on.
        handler.sslCloseFuture()
                .addListener(done -> connection.shard().execute(() -> connection.close("Client Closed")));
        connection.secured(TlsSession.of(handler));
        if (!greeted) {
            connection.greet();
        }
        if (connection.isOpen() && !(greeted && allowsPlain)) {
            connection.begin();
        }
    }

    private void fail(String why) {
        deadline.stop();
        if (connection.isOpen()) {
            connection.log().log(Level.ERROR, "TLS handshake error: " + why);
            connection.close(FAILURE);
        }
        channel.close();
    }
}
