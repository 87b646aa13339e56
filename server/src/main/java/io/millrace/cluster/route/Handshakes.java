package io.millrace.cluster.route;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.millrace.net.Loopback;
import io.millrace.net.Tls;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.socket.SocketChannel;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes new connections, and bounds what those that have not proved themselves can cost. Owned by the first shard. */
final class Handshakes {
    static final int MOST_UNPROVEN = 256;

    private static final Logger LOG = LoggerFactory.getLogger(Handshakes.class);
    private static final int NONCE_BYTES = 16;
    private static final int MOST_COMPLAINTS = 32;
    private static final int LONGEST_COMPLAINT = 400;
    private static final long COMPLAINT_PERIOD_NANOS = SECONDS.toNanos(60);
    private static final int SMALLEST_READ = 2 << 10;
    private static final int LARGEST_READ = 256 << 10;

    private final MeshContext context;
    private final Peers peers;
    private final SecureRandom random = new SecureRandom();
    private final Set<Handshake> incoming = new LinkedHashSet<>();
    private final Set<Handshake> outgoing = new HashSet<>();
    private final Set<String> complaints = new HashSet<>();
    private long complaintsSinceNanos;
    private boolean stopped;
    private volatile @Nullable Tls tls;

    Handshakes(MeshContext context, Peers peers) {
        this.context = context;
        this.peers = peers;
    }

    /** For the connections that follow. Called from any thread. */
    void use(@Nullable Tls next) {
        tls = next;
    }

    /** How long a connection has to become a route or a link. */
    Duration timeout() {
        Tls now = tls;
        return context.options()
                .handshakeTimeout()
                .plus(now == null ? Duration.ZERO : now.options().timeout());
    }

    /** Called on the channel's shard, before anything is read. Without an attempt, the other end dialled. */
    @SuppressWarnings("FutureReturnValueIgnored")
    void connected(SocketChannel channel, Handshake.@Nullable Attempt attempt) {
        if (channel.remoteAddress() == null) {
            // It has been reset already.
            channel.close();
            if (attempt != null) {
                context.first().execute(() -> attempt.ended(false));
            }
            return;
        }
        Loopback.stopPacing(channel);
        // One read a turn, so that a busy peer keeps nobody else on the shard waiting.
        channel.config()
                .setTcpNoDelay(true)
                .setRecvByteBufAllocator(new AdaptiveRecvByteBufAllocator(SMALLEST_READ, SMALLEST_READ, LARGEST_READ)
                        .maxMessagesPerRead(1));
        Tls now = tls;
        if (now != null) {
            channel.pipeline()
                    .addLast(
                            attempt == null
                                    ? now.serverHandler(channel.alloc())
                                    : now.clientHandler(
                                            channel.alloc(),
                                            attempt.certifiedHost(),
                                            channel.remoteAddress().getPort()));
        }
        Handshake handshake = new Handshake(channel, context, peers, this, attempt);
        context.first().execute(() -> begin(handshake));
        channel.pipeline().addLast(handshake.wire());
    }

    /** Called from any thread. */
    String newNonce() {
        byte[] nonce = new byte[NONCE_BYTES];
        random.nextBytes(nonce);
        return HexFormat.of().formatHex(nonce);
    }

    void ended(Handshake handshake) {
        (handshake.dialled() ? outgoing : incoming).remove(handshake);
    }

    /** Logs what went wrong, but not over and over. The text may hold a stranger's words. */
    void complain(String text) {
        long nowNanos = context.first().clock().monotonicNanos();
        if (complaints.isEmpty() || nowNanos - complaintsSinceNanos > COMPLAINT_PERIOD_NANOS) {
            complaints.clear();
            complaintsSinceNanos = nowNanos;
        }
        String line = Peers.printable(text.substring(0, Math.min(text.length(), LONGEST_COMPLAINT)));
        if (complaints.size() < MOST_COMPLAINTS && complaints.add(line)) {
            LOG.warn("{}", line);
        }
    }

    void stop() {
        stopped = true;
        incoming.forEach(handshake -> handshake.abandon("Server Shutdown"));
        outgoing.forEach(handshake -> handshake.abandon("Server Shutdown"));
    }

    private void begin(Handshake handshake) {
        if (stopped) {
            handshake.abandon("Server Shutdown");
            return;
        }
        (handshake.dialled() ? outgoing : incoming).add(handshake);
        if (incoming.size() > MOST_UNPROVEN) {
            // The oldest goes, so that idle connections cannot lock a real server out.
            Handshake oldest = incoming.iterator().next();
            incoming.remove(oldest);
            oldest.abandon("Too Many Handshakes");
        }
        handshake.begin();
    }
}
