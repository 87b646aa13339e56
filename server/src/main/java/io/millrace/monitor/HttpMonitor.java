package io.millrace.monitor;

import io.millrace.config.MonitorOptions;
import io.millrace.config.ServerOptions;
import io.millrace.config.TlsOptions;
import io.millrace.io.Clock;
import io.millrace.io.Shard;
import io.millrace.io.Worker;
import io.millrace.net.EventLoopShard;
import io.millrace.net.Listening;
import io.millrace.net.Shards;
import io.millrace.net.Tls;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.LinkedHashSet;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The HTTP listener. It has a thread of its own, so that writing a large report delays no message. */
public final class HttpMonitor implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(HttpMonitor.class);
    private static final int MAX_CONNECTIONS = 256;
    private static final int MAX_REQUEST_LINE_BYTES = 8 << 10;
    private static final int MAX_HEADER_BYTES = 32 << 10;

    private final Shards loop;
    private final EventLoopShard shard;
    private final Set<Channel> oldestFirst = new LinkedHashSet<>();
    private volatile @Nullable Tls tls;
    private volatile InetSocketAddress address = new InetSocketAddress(0);

    /** Has reports put together on the thread that writes them, which saves waking another. */
    private record OnLoop(Shard loop, Worker others) implements Worker {
        @Override
        public void execute(Runnable task) {
            loop.execute(task);
        }

        @Override
        public void executeAfter(long delayNanos, Runnable task) {
            others.executeAfter(delayNanos, () -> execute(task));
        }

        @Override
        public Executor sideBySide() {
            return others.sideBySide();
        }
    }

    public HttpMonitor(Clock clock) {
        loop = new Shards(1, clock);
        shard = loop.all().get(0);
    }

    /** Starts to serve, and logs where. */
    public void listen(MonitorOptions options, MonitoredServer server) throws IOException {
        Pages pages = new Pages(server.workingOn(new OnLoop(shard, server.worker())), options.basePath());
        prepareTls(server.options()).run();
        ServerBootstrap bootstrap = new ServerBootstrap()
                .group(loop.group())
                .channelFactory(loop.serverChannels())
                .childOption(ChannelOption.ALLOW_HALF_CLOSURE, true)
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        accept(channel, pages);
                    }
                });
        address = (InetSocketAddress)
                Listening.bind(bootstrap, options.host(), options.port()).localAddress();
        LOG.info(
                "Starting {} monitor on {}",
                options.https() ? "https" : "http",
                NetUtil.toSocketAddressString(options.host(), port()));
    }

    /** Reads the client port's certificate again. Probes and scrapers are never asked for one of their own. */
    public Runnable prepareTls(ServerOptions next) throws IOException {
        TlsOptions block = Objects.requireNonNull(next.monitor()).https() ? next.tls() : null;
        Tls fresh = block == null ? null : new Tls(block.verifying(false));
        return () -> tls = fresh;
    }

    public InetSocketAddress address() {
        return address;
    }

    public int port() {
        return address.getPort();
    }

    /** Where the connections' deadlines run. */
    public Shard shard() {
        return shard;
    }

    @Override
    public void close() {
        loop.close();
    }

    /** The oldest connection makes room, so that idle ones cannot lock a health probe out. */
    @SuppressWarnings("FutureReturnValueIgnored")
    private void accept(Channel channel, Pages pages) {
        if (oldestFirst.size() >= MAX_CONNECTIONS) {
            oldestFirst.iterator().next().close();
        }
        oldestFirst.add(channel);
        ChannelFutureListener forget = closed -> oldestFirst.remove(channel);
        channel.closeFuture().addListener(forget);
        Runnable disown = () -> {
            channel.closeFuture().removeListener(forget);
            oldestFirst.remove(channel);
        };
        Tls now = tls;
        if (now != null) {
            channel.pipeline().addLast(now.serverHandler(channel.alloc()));
        }
        HttpDecoderConfig limits = new HttpDecoderConfig()
                .setMaxInitialLineLength(MAX_REQUEST_LINE_BYTES)
                .setMaxHeaderSize(MAX_HEADER_BYTES);
        channel.pipeline().addLast(new HttpServerCodec(limits), new Exchange(channel, shard, pages, disown));
    }
}
