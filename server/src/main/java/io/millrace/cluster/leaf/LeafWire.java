package io.millrace.cluster.leaf;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.account.Mailbox;
import io.millrace.cluster.route.Outflow;
import io.millrace.config.ClientOptions;
import io.millrace.io.Slice;
import io.millrace.jetstream.model.ApiException;
import io.millrace.jetstream.model.Json;
import io.millrace.net.EventLoopShard;
import io.millrace.net.KeepAlive;
import io.millrace.net.ReadPacer;
import io.millrace.net.Tls;
import io.millrace.net.TlsSession;
import io.millrace.protocol.Message;
import io.millrace.protocol.Violation;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.SocketChannel;
import io.netty.handler.codec.DecoderException;
import io.netty.handler.codec.http.websocketx.WebSocketHandshakeException;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.NetUtil;
import io.netty.util.internal.PlatformDependent;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** The life of a leaf connection's socket. It is the last handler, so others may decode before it. On its shard. */
@SuppressWarnings("FutureReturnValueIgnored") // The end of a channel is heard of in channelInactive.
final class LeafWire extends ChannelInboundHandlerAdapter implements LeafParser.Operations, KeepAlive.Peer {
    private static final Logger LOG = LoggerFactory.getLogger(LeafWire.class);

    /** A line holds a whole JWT or a user's permissions, or many queue groups. */
    private static final int LINES_OF_A_CLIENT = 16;

    /** A server adds headers to a message of the largest size, as for a direct get or a source. */
    private static final int ADDED_HEADER_BYTES = 16 << 10;

    private static final int FAREWELL_POLLS = 100;
    private static final int FAREWELL_POLL_MILLIS = 5;

    /** The end that this server plays. */
    interface Side {
        /** The peer sent INFO, CONNECT or PING. */
        void heard(String verb, Slice rest);

        /** The rules of entry, or the accounts, have changed. */
        void review();

        /** The cluster's URLs have changed. */
        default void announce() {}

        void closed(String reason);
    }

    private final LeafContext context;
    private final SocketChannel channel;
    private final EventLoopShard shard;
    private final Mailbox mailbox;
    private final long id;
    private final InetSocketAddress remote;
    private final boolean isAccepted;
    private final Outflow outflow;
    private final ReadPacer pacer;
    private final KeepAlive keepAlive;
    private final LeafParser parser;
    private @Nullable Side side;
    private @Nullable LeafLink link;
    private @Nullable TlsSession tls;
    private boolean hasPlainInput;
    private int readBytes;
    private long pingNanos;
    private long roundTripNanos;
    private long joinedEpochNanos;
    private boolean closed;

    LeafWire(LeafContext context, SocketChannel channel, InetSocketAddress remote, boolean isAccepted) {
        this.context = context;
        this.channel = channel;
        this.remote = remote;
        this.isAccepted = isAccepted;
        ClientOptions limits = context.options().client();
        shard = context.shardOf(channel);
        mailbox = context.shards().mailboxes().of(shard);
        id = context.lastId().incrementAndGet();
        outflow = new Outflow(channel, shard, this::tooSlow);
        pacer = new ReadPacer(channel, context.pausedReaders().get(shard.index()));
        keepAlive = new KeepAlive(shard, limits, this);
        parser = new LeafParser(this, LINES_OF_A_CLIENT * Math.max(4096, limits.maxControlLine()));
        channel.config().setRecvByteBufAllocator(pacer);
    }

    void open(Side playing) {
        side = playing;
        context.wires().add(this);
        channel.pipeline().addLast(this);
        long maxPending = context.options().client().maxPending();
        long memory = PlatformDependent.maxDirectMemory() / 8;
        outflow.open(new Outflow.Limits(
                Math.max(maxPending, memory), maxPending, context.leaf().writeDeadline()));
    }

    long id() {
        return id;
    }

    EventLoopShard shard() {
        return shard;
    }

    SocketChannel channel() {
        return channel;
    }

    InetSocketAddress remote() {
        return remote;
    }

    boolean isAccepted() {
        return isAccepted;
    }

    boolean isJoined() {
        return link != null;
    }

    Outflow outflow() {
        return outflow;
    }

    long roundTripNanos() {
        return roundTripNanos;
    }

    @Nullable
    TlsSession tls() {
        return tls;
    }

    void review() {
        if (!closed && side != null) {
            side.review();
        }
    }

    void announce() {
        if (!closed && side != null) {
            side.announce();
        }
    }

    /** What has been written so far stays plain, and what has been read but not acted on is dropped. */
    void secure(SslHandler handler, Runnable then) {
        parser.setHeld(true);
        hasPlainInput = true;
        channel.pipeline().addFirst(handler);
        handler.handshakeFuture().addListener(done -> {
            if (!done.isSuccess()) {
                log(Level.ERROR, "TLS leafnode handshake error: " + Tls.describe(done.cause()));
                close("TLS Handshake Failure");
            } else if (!closed) {
                tls = TlsSession.of(handler);
                then.run();
            }
        });
    }

    /** Reads nothing more, and acts on nothing more that has been read, until {@link #resume}. */
    void suspend() {
        parser.setHeld(true);
        pacer.setHeld(true);
    }

    void resume() {
        parser.setHeld(false);
        pacer.setHeld(false);
        act();
    }

    void join(LeafLink joined, InterestLedger ledger) {
        link = joined;
        limit(Long.MAX_VALUE, Long.MAX_VALUE);
        keepAlive.connected();
        log(
                Level.INFO,
                "Leafnode connection created for account: " + joined.account.name() + " - Remote: "
                        + Json.quote(joined.peer.name()));
        String domain = context.server().domain();
        if (domain != null && domain.equals(joined.peer.domain())) {
            log(
                    Level.WARN,
                    "Both ends have the JetStream domain " + Json.quote(domain)
                            + ", but do not share their streams: give each its own");
        }
        joinedEpochNanos = shard().now();
        tellWatcher(joined, null);
        joined.start(ledger);
        ping();
    }

    private void tellWatcher(LeafLink joined, @Nullable String closeReason) {
        LeafWatcher watcher = context.links().watcher;
        if (watcher != null) {
            watcher.changed(shard(), joined.account, joined.report(false), joinedEpochNanos, closeReason);
        }
    }

    void limit(long payloadBytes, long subscriptions) {
        if (link != null) {
            parser.admit(
                    Math.min(payloadBytes, (long) context.options().client().maxPayload() + ADDED_HEADER_BYTES));
            link.limitSubscriptions(subscriptions);
        }
    }

    void writeLine(String line) {
        byte[] bytes = (line + "\r\n").getBytes(UTF_8);
        outflow.append(bytes, 0, bytes.length);
        outflow.flush();
    }

    void writeJson(String verb, Object value) {
        writeLine(verb + " " + new String(Json.write(value), UTF_8));
    }

    /** Null, with the connection closed, if it is malformed. */
    <T> @Nullable T readJson(Slice json, Class<T> type) {
        try {
            return Json.read(json, type, false);
        } catch (ApiException malformed) {
            violation(Violation.MALFORMED_ARGUMENTS);
            return null;
        }
    }

    void log(Level level, String text) {
        LOG.atLevel(level).log("{} - lid:{} - {}", NetUtil.toSocketAddressString(remote), id, text);
    }

    /** Tells the peer why, and closes. */
    void fail(String error) {
        if (!closed) {
            log(Level.ERROR, error);
            writeLine("-ERR '" + error + "'");
            close(error);
        }
    }

    /** Sends what has been routed to the peer, and closes. Never call it from a receiver. */
    void finish(String reason) {
        if (link != null && !closed) {
            link.flush();
        }
        close(reason);
    }

    void close(String reason) {
        if (closed) {
            return;
        }
        closed = true;
        log(link == null ? Level.DEBUG : Level.INFO, "Leafnode connection closed: " + reason);
        parser.stop();
        keepAlive.stop();
        if (link != null) {
            link.end();
            tellWatcher(link, reason);
        }
        Objects.requireNonNull(side).closed(reason);
        closeWhenWritten(FAREWELL_POLLS);
    }

    private void closeWhenWritten(int pollsLeft) {
        if (outflow.unsentBytes() == 0 || pollsLeft == 0) {
            channel.close();
        } else {
            channel.eventLoop()
                    .schedule(() -> closeWhenWritten(pollsLeft - 1), FAREWELL_POLL_MILLIS, TimeUnit.MILLISECONDS);
        }
    }

    private void tooSlow(String why) {
        context.stats().slowConsumers.increment();
        log(Level.INFO, "Slow Consumer Detected: " + why);
        outflow.discard();
        close("Slow Consumer");
    }

    @Override
    public void channelRead(ChannelHandlerContext handlers, Object read) {
        ByteBuf bytes = (ByteBuf) read;
        try {
            readBytes += bytes.readableBytes();
            if (hasPlainInput) {
                hasPlainInput = false;
                parser.dropInput();
                parser.setHeld(false);
            }
            parser.append(bytes);
        } finally {
            bytes.release();
        }
    }

    /** TLS and WebSocket pass one read on in many pieces. */
    @Override
    public void channelReadComplete(ChannelHandlerContext handlers) {
        if (readBytes > 0) {
            act();
        }
    }

    private void act() {
        LeafLink joined = link;
        mailbox.drain();
        if (joined != null) {
            joined.backpressure().beginRound();
        }
        parser.parse();
        if (joined != null) {
            joined.afterRead();
            boolean stall = joined.backpressure().metSlowClient()
                    && !context.options().client().noFastProducerStall();
            pacer.afterRead(readBytes, joined.backpressure(), stall);
        }
        readBytes = 0;
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext handlers, Object event) {
        if (event instanceof ChannelInputShutdownEvent) {
            close("Client Closed");
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext handlers, Throwable cause) {
        if (cause instanceof IOException
                || cause instanceof DecoderException
                || cause instanceof WebSocketHandshakeException) {
            close("Read Error: " + Tls.describe(cause));
        } else {
            LOG.error("Internal error", cause);
            close("Read Error");
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext handlers) {
        channelReadComplete(handlers);
        outflow.discard();
        close("Client Closed");
        context.wires().remove(this);
    }

    @Override
    public void message(Message message, int queues) {
        Objects.requireNonNull(link).deliver(message, parser, queues);
        // Its answer to a ping may be far back in the queue.
        keepAlive.answered();
    }

    @Override
    public void interest(Slice filter, @Nullable String queue, int members) {
        Objects.requireNonNull(link).applyInterest(filter, queue, members);
    }

    @Override
    public void command(String verb, Slice rest) {
        if (verb.equals("-ERR")) {
            log(
                    isAccepted && link == null ? Level.DEBUG : Level.ERROR,
                    "Leafnode Error " + Json.quote(rest.toString()));
            close("Remote Error " + Json.quote(rest.toString()));
        } else if (verb.equals("PONG")) {
            keepAlive.answered();
            roundTripNanos =
                    pingNanos == 0 ? roundTripNanos : Math.max(1, shard.clock().monotonicNanos() - pingNanos);
            pingNanos = 0;
        } else if (verb.equals("PING") && link != null) {
            link.flush();
            writeLine("PONG");
        } else {
            Objects.requireNonNull(side).heard(verb, rest);
        }
    }

    @Override
    public void violation(Violation violation) {
        fail(violation.text());
    }

    @Override
    public void ping() {
        pingNanos = shard.clock().monotonicNanos();
        writeLine("PING");
    }

    @Override
    public void stale() {
        context.stats().staleConnections.increment();
        violation(Violation.STALE);
    }

    @Override
    public boolean isPaused() {
        return pacer.isPaused();
    }
}
