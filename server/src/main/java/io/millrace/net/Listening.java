package io.millrace.net;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFactory;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ServerChannel;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/** Opens a listening socket. */
public final class Listening {
    private Listening() {}

    /** Waits for the outcome, so never call it on a shard. A failure names the address. */
    public static Channel bind(ServerBootstrap bootstrap, String host, int port) throws IOException {
        InetSocketAddress where = new InetSocketAddress(InetAddress.getByName(host), port);
        return await(bootstrap.bind(where), where);
    }

    /** Serves a channel that already listens. */
    static Channel adopt(ServerBootstrap bootstrap, ServerChannel listening) throws IOException {
        ChannelFactory<ServerChannel> given = () -> listening;
        return await(bootstrap.channelFactory(given).register(), (InetSocketAddress) listening.localAddress());
    }

    private static Channel await(ChannelFuture bound, InetSocketAddress where) throws IOException {
        if (!bound.awaitUninterruptibly().isSuccess()) {
            throw new IOException(
                    "Cannot listen on " + NetUtil.toSocketAddressString(where) + ": "
                            + bound.cause().getMessage(),
                    bound.cause());
        }
        return bound.channel();
    }
}
