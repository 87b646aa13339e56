package io.millrace.cluster.route;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.millrace.io.ByteSink;
import io.millrace.io.Bytes;
import io.millrace.io.PeerLink;
import io.millrace.io.Timer;
import io.millrace.net.EventLoopShard;
import io.millrace.net.Tls;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.socket.SocketChannel;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One connection between two servers, on one shard. Each end sends {@link #PREAMBLE} and then frames: a 32-bit length,
 * low byte first, and that many bytes. Two negative lengths stand for a ping and its answer.
 *
 * <p>The first frames are the {@link Handshake}'s. Once an end has said {@link Handshake#ACCEPT} it is ready for
 * traffic, and it sends its own only after hearing the same.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Whatever fails closes the channel, and that is reported.
final class Wire extends ChannelInboundHandlerAdapter {
    static final int HEADER_BYTES = Integer.BYTES;

    /** A client or a nats-server that comes here by mistake shows this to its user. */
    static final String PREAMBLE = "-ERR 'This port is for routes between Millrace servers'\r\n";

    private static final Logger LOG = LoggerFactory.getLogger(Wire.class);
    private static final int PING = -1;
    private static final int PONG = -2;
    private static final int MOST_HANDSHAKE_FRAMES = 4;
    private static final int LARGEST_HANDSHAKE_FRAME = 16 << 10;
    private static final int QUIET_PINGS = 2;

    /** What the connection carries after the handshake. Called on the wire's shard. */
    interface Traffic {
        /** An array of at least that length, for the next frame. */
        byte[] roomFor(int length);

        void received(byte[] array, int length);

        default void beforeRead() {}

        default void afterRead() {}

        default void closed() {}
    }

    /** Called on the first shard. */
    interface Owner {
        void handshakeFrame(byte[] frame);

        void notAPeer(String what);

        /** Called once, and after the last of the traffic. */
        void closed(String reason);
    }

    private final SocketChannel channel;
    private final EventLoopShard shard;
    private final MeshContext context;
    private final Owner owner;
    private final Outflow outflow;
    private final Timer pingTimer;
    private volatile @Nullable Traffic traffic;
    private volatile int unansweredPings;
    private long pingSentNanos;
    private long roundTripNanos;
    private boolean pongAwaited;
    private boolean closed;

    private int preambleRead;
    private int handshakeFrames;
    private boolean accepted;
    private int header;
    private int headerRead;
    private byte @Nullable [] frame;
    private int frameRead;

    Wire(SocketChannel channel, MeshContext context, Owner owner) {
        this.channel = channel;
        this.shard = context.shardOf(channel);
        this.context = context;
        this.owner = owner;
        this.outflow = new Outflow(channel, shard, this::tooSlow);
        this.pingTimer = shard.newTimer(this::pingOrGiveUp);
    }

    static void putHeader(byte[] array, int at, int length) {
        Bytes.putInt(array, at, length);
    }

    EventLoopShard shard() {
        return shard;
    }

    Outflow outflow() {
        return outflow;
    }

    long roundTripNanos() {
        return roundTripNanos;
    }

    /** Any thread may call the methods from here to {@link #end}. Whether the peer has missed a ping or two. */
    boolean isQuiet() {
        return unansweredPings > QUIET_PINGS;
    }

    void sendPreamble() {
        channel.write(Unpooled.copiedBuffer(PREAMBLE, US_ASCII));
    }

    void sendHandshakeFrame(ByteSink body) {
        channel.writeAndFlush(Unpooled.wrappedBuffer(new ByteSink(HEADER_BYTES + body.size())
                .putInt(body.size())
                .put(body.array(), 0, body.size())
                .toBytes()));
    }

    /** Must precede this end's {@link Handshake#ACCEPT}. */
    void carry(Traffic traffic) {
        this.traffic = traffic;
    }

    /** Lets traffic out, once both ends have accepted. */
    void open(Outflow.Limits limits) {
        shard.execute(() -> {
            if (!closed) {
                outflow.open(limits);
                pingOrGiveUp();
            }
        });
    }

    void close(String reason) {
        shard.execute(() -> closeNow(reason));
    }

    /** Closes once the peer has been sent all that waits. */
    void end() {
        shard.execute(outflow::end);
    }

    /** Stops reading for as long as the condition holds, which another thread ends. */
    void pauseWhile(BooleanSupplier condition) {
        boolean pause = !closed && condition.getAsBoolean();
        if (pause) {
            unansweredPings = 0;
            shard.eventLoop().schedule(() -> pauseWhile(condition), 1, MILLISECONDS);
        }
        channel.config().setAutoRead(!pause);
    }

    @Override
    public void channelRead(ChannelHandlerContext unused, Object read) {
        ByteBuf buffer = (ByteBuf) read;
        try {
            unansweredPings = 0;
            Traffic carried = closed ? null : traffic;
            if (carried != null) {
                carried.beforeRead();
            }
            ByteBuffer bytes = buffer.nioBuffer();
            while (!closed && bytes.hasRemaining()) {
                if (preambleRead < PREAMBLE.length()) {
                    readPreamble(bytes.get());
                } else {
                    readFrame(bytes);
                }
            }
            if (carried != null) {
                carried.afterRead();
            }
        } finally {
            buffer.release();
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext unused, Throwable cause) {
        if (cause.getCause() instanceof SSLException) {
            if (!accepted && !closed) {
                context.first().execute(() -> owner.notAPeer("TLS handshake error: " + Tls.describe(cause)));
            }
        } else if (!(cause instanceof IOException)) {
            LOG.error("{} - Cannot handle what another server sent", channel.remoteAddress(), cause);
        }
        closeNow("Read Error");
    }

    @Override
    public void channelInactive(ChannelHandlerContext unused) {
        closeNow("Remote Closed");
    }

    private void readPreamble(byte next) {
        if (next != PREAMBLE.charAt(preambleRead++)) {
            String what = switch (next) {
                case 'I' -> "it is a nats-server or a port for clients, and routes join only Millrace's route ports";
                case 'C' -> "it is a client or a nats-server, and routes join only Millrace's route ports";
                case Tls.HANDSHAKE_RECORD -> "it speaks TLS, and this server's cluster block has none";
                default -> "it does not speak Millrace's route protocol";
            };
            context.first().execute(() -> owner.notAPeer(what));
            closeNow("Protocol Violation");
        }
    }

    private void readFrame(ByteBuffer bytes) {
        byte[] array = frame != null ? frame : readHeader(bytes);
        if (array == null) {
            return;
        }
        int count = Math.min(header - frameRead, bytes.remaining());
        bytes.get(array, frameRead, count);
        frameRead += count;
        if (frameRead < header) {
            frame = array;
            return;
        }
        frame = null;
        frameRead = 0;
        if (accepted) {
            Objects.requireNonNull(traffic).received(array, header);
        } else {
            accepted = array[0] == Handshake.ACCEPT;
            context.first().execute(() -> owner.handshakeFrame(array));
        }
    }

    /** Returns the room for the frame, if one has begun. */
    private byte @Nullable [] readHeader(ByteBuffer bytes) {
        if (headerRead == 0 && bytes.remaining() >= HEADER_BYTES) {
            header = Integer.reverseBytes(bytes.getInt());
        } else {
            header = (header >>> Byte.SIZE) | (bytes.get() << (Integer.SIZE - Byte.SIZE));
            headerRead = (headerRead + 1) % HEADER_BYTES;
            if (headerRead != 0) {
                return null;
            }
        }
        Traffic carried = accepted ? traffic : null;
        if (carried != null && header >= 0 && header <= PeerLink.MAX_FRAME_BYTES) {
            return carried.roomFor(header);
        } else if (!accepted
                && header > 0
                && header <= LARGEST_HANDSHAKE_FRAME
                && ++handshakeFrames <= MOST_HANDSHAKE_FRAMES) {
            return new byte[header];
        } else if (carried != null && header == PING) {
            signal(PONG);
        } else if (carried != null && header == PONG) {
            roundTripNanos = pongAwaited ? shard.clock().monotonicNanos() - pingSentNanos : roundTripNanos;
            pongAwaited = false;
        } else {
            closeNow("Protocol Violation");
        }
        return null;
    }

    private void pingOrGiveUp() {
        int unanswered = unansweredPings + 1;
        unansweredPings = unanswered;
        if (unanswered > context.options().pingMax()) {
            context.stats().staleConnections.increment();
            closeNow("Stale Connection");
            return;
        }
        if (!pongAwaited) {
            pongAwaited = true;
            pingSentNanos = shard.clock().monotonicNanos();
        }
        pingTimer.restart(NANOSECONDS.convert(context.options().pingInterval()));
        signal(PING);
    }

    private void signal(int which) {
        byte[] bytes = new byte[HEADER_BYTES];
        putHeader(bytes, 0, which);
        outflow.append(bytes, 0, bytes.length);
        outflow.flush();
    }

    private void tooSlow(String why) {
        context.stats().slowConsumers.increment();
        closeNow("Slow Consumer (" + why + ")");
    }

    private void closeNow(String reason) {
        if (closed) {
            return;
        }
        closed = true;
        frame = null;
        pingTimer.stop();
        outflow.discard();
        channel.close();
        // This may be in the middle of a delivery, which is no time to change subscriptions.
        shard.execute(() -> {
            Traffic carried = traffic;
            if (carried != null) {
                carried.closed();
            }
            context.first().execute(() -> owner.closed(reason));
        });
    }
}
