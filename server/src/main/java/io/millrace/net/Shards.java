package io.millrace.net;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.millrace.account.Mailboxes;
import io.millrace.io.Clock;
import io.netty.channel.ChannelFactory;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.IoEventLoop;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SelectStrategyFactory;
import io.netty.channel.ServerChannel;
import io.netty.channel.SingleThreadIoEventLoop;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.netty.util.concurrent.EventExecutor;
import io.netty.util.concurrent.RejectedExecutionHandlers;
import java.nio.channels.spi.SelectorProvider;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;

/** A server's event loops. A thread starts when its shard is first used. */
public final class Shards implements AutoCloseable {
    /** How long queued tasks may keep a loop from its sockets. Netty's own default is a second. */
    private static final long TASK_QUANTUM_MILLIS = 1;

    private static final long CLOSE_TIMEOUT_SECONDS = 5;

    private final EventLoopGroup group;
    private final List<EventLoopShard> shards;
    private final Mailboxes mailboxes;

    public Shards(int count, Clock clock) {
        List<Lookout> lookouts = new ArrayList<>();
        SelectStrategyFactory strategies = () -> {
            lookouts.add(new Lookout(System::nanoTime));
            return lookouts.get(lookouts.size() - 1);
        };
        group = new Loops(
                count,
                Epoll.isAvailable()
                        ? EpollIoHandler.newFactory(0, strategies)
                        : NioIoHandler.newFactory(SelectorProvider.provider(), strategies));
        List<EventLoopShard> made = new ArrayList<>();
        for (EventExecutor loop : group) {
            made.add(new EventLoopShard(made.size(), clock, (IoEventLoop) loop, lookouts.get(made.size())));
        }
        shards = List.copyOf(made);
        mailboxes = new Mailboxes(shards);
    }

    /** In order of index. */
    public List<EventLoopShard> all() {
        return shards;
    }

    public Mailboxes mailboxes() {
        return mailboxes;
    }

    /** For other listeners to share. */
    public EventLoopGroup group() {
        return group;
    }

    /** Makes listening channels of the kind that {@link #group} can serve. */
    public ChannelFactory<ServerChannel> serverChannels() {
        return Epoll.isAvailable() ? EpollServerSocketChannel::new : NioServerSocketChannel::new;
    }

    /** Makes channels for dialling, of the same kind. */
    public ChannelFactory<SocketChannel> socketChannels() {
        return Epoll.isAvailable() ? EpollSocketChannel::new : NioSocketChannel::new;
    }

    /** Runs the tasks that are queued, closes every channel and waits for the threads. Never call it on a shard. */
    @Override
    public void close() {
        group.shutdownGracefully(0, CLOSE_TIMEOUT_SECONDS, SECONDS).syncUninterruptibly();
    }

    private static final class Loops extends MultiThreadIoEventLoopGroup {
        Loops(int count, IoHandlerFactory transport) {
            super(count, new DefaultThreadFactory("millrace-shard"), transport);
        }

        @Override
        protected IoEventLoop newChild(Executor executor, IoHandlerFactory transport, Object... args) {
            return new SingleThreadIoEventLoop(
                    this,
                    executor,
                    transport,
                    Integer.MAX_VALUE,
                    RejectedExecutionHandlers.reject(),
                    TASK_QUANTUM_MILLIS);
        }
    }
}
