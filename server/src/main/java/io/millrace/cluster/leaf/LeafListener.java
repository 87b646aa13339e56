package io.millrace.cluster.leaf;

import io.millrace.auth.Access;
import io.millrace.auth.Authenticator;
import io.millrace.auth.CertificateUsers;
import io.millrace.auth.Gate;
import io.millrace.auth.UnmappedUsers;
import io.millrace.config.ConnectionType;
import io.millrace.config.LeafOptions;
import io.millrace.config.ServerOptions;
import io.millrace.config.WebSocketOptions;
import io.millrace.net.ClientUrls;
import io.millrace.net.Listening;
import io.millrace.net.Shards;
import io.millrace.net.Tls;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.socket.SocketChannel;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Accepts leaf nodes. Any thread may use it, but no shard may open or close it. */
final class LeafListener {
    private static final Logger LOG = LoggerFactory.getLogger(LeafListener.class);

    /** Beyond this many connections that have yet to join, the oldest is closed. */
    private static final int MOST_HANDSHAKES = 1024;

    private final LeafContext context;
    private final Access access;
    private final Gate gate;
    private final @Nullable Tls tls;
    private final Set<Accepted> handshakes = new LinkedHashSet<>();
    private final Channel acceptor;
    private final InetSocketAddress address;
    private final List<String> ownUrls;
    private volatile List<String> otherUrls = List.of();

    LeafListener(LeafContext context, Access access) throws IOException {
        this.context = context;
        this.access = access;
        LeafOptions.Listener options = Objects.requireNonNull(context.leaf().listener());
        tls = options.tls() == null ? null : Tls.forListener(options.tls());
        gate = new Gate(entry(options), options.timeout());
        acceptor = Listening.bind(bootstrap(), options.host(), options.port());
        address = (InetSocketAddress) acceptor.localAddress();
        ownUrls = ClientUrls.of(options.advertise(), options.host(), address);
        gate.onReview(() -> context.tellEach(LeafWire::review));

        LOG.info(
                "Listening for leafnode connections on {}",
                NetUtil.toSocketAddressString(options.host(), address.getPort()));
    }

    void start() {
        acceptor.config().setAutoRead(true);
    }

    LeafOptions.Listener options() {
        return Objects.requireNonNull(context.leaf().listener());
    }

    Gate gate() {
        return gate;
    }

    @Nullable
    Tls tls() {
        return tls;
    }

    InetSocketAddress address() {
        return address;
    }

    /** What the other servers of the cluster are told. */
    List<String> advertisedUrls() {
        return options().noAdvertise() ? List.of() : ownUrls;
    }

    /** Where leaf nodes can reach this cluster. */
    List<String> urls() {
        return options().noAdvertise()
                ? List.of()
                : Stream.concat(ownUrls.stream(), otherUrls.stream()).distinct().toList();
    }

    void learnUrls(List<String> ofOthers) {
        if (!ofOthers.equals(otherUrls)) {
            otherUrls = ofOthers;
            context.tellEach(LeafWire::announce);
        }
    }

    Runnable prepareReload(LeafOptions.Listener next) throws IOException {
        Runnable certificates = tls == null ? () -> {} : tls.prepareReload(Objects.requireNonNull(next.tls()));
        return () -> {
            certificates.run();
            gate.replace(entry(next), next.timeout());
        };
    }

    private Authenticator entry(LeafOptions.Listener options) {
        Authenticator own = options.users().isEmpty() ? null : access.authenticatorOf(options.users());
        return new LeafEntry(
                type -> rules(options, own, type), () -> context.accounts().open(options.account()));
    }

    private Authenticator rules(LeafOptions.Listener options, @Nullable Authenticator own, ConnectionType type) {
        ServerOptions server = context.options();
        boolean maps = options.tls() != null && options.tls().verifyAndMap();
        if (own != null) {
            return maps ? CertificateUsers.before(own, options.users()) : own;
        }
        WebSocketOptions webSocket = server.webSocket();
        if (type == ConnectionType.LEAFNODE_WS
                && webSocket != null
                && !server.access().isGuarded()) {
            // Else the path of a request would be a way round the only secret that guards that port.
            Authenticator ofPort = access.authenticatorOf(webSocket.entry());
            if (ofPort != null) {
                return ofPort;
            }
        }
        Authenticator usual = access.gate().authenticator();
        return maps ? CertificateUsers.before(usual, server.access().users()) : UnmappedUsers.before(usual, server);
    }

    void close() {
        acceptor.close().syncUninterruptibly();
    }

    /** Call on the channel's shard. Its handlers so far must pass bytes on. */
    @SuppressWarnings("FutureReturnValueIgnored")
    void accept(SocketChannel channel, ConnectionType type) {
        InetSocketAddress remote = channel.remoteAddress();
        boolean lacksCertificate =
                type == ConnectionType.LEAFNODE_WS && !options().takesWebSockets();
        // Without an address, it was reset while it waited to be accepted.
        if (remote == null || lacksCertificate) {
            channel.close();
            return;
        }
        LeafWire wire = new LeafWire(context, channel, remote, true);
        Accepted accepted = new Accepted(context, this, wire, type);
        makeRoomFor(accepted);
        wire.open(accepted);
        accepted.begin();
    }

    private synchronized void makeRoomFor(Accepted accepted) {
        handshakes.add(accepted);
        if (handshakes.size() > MOST_HANDSHAKES) {
            Accepted oldest = handshakes.iterator().next();
            handshakes.remove(oldest);
            oldest.evict();
        }
    }

    /** It has joined, or closed. */
    synchronized void settled(Accepted accepted) {
        handshakes.remove(accepted);
    }

    private ServerBootstrap bootstrap() {
        Shards shards = context.shards();
        return new ServerBootstrap()
                .group(shards.all().get(0).eventLoop(), shards.group())
                .channelFactory(shards.serverChannels())
                .option(ChannelOption.AUTO_READ, false)
                .childOption(ChannelOption.TCP_NODELAY, true)
                .childHandler(new ChannelInitializer<SocketChannel>() {
                    @Override
                    protected void initChannel(SocketChannel channel) {
                        accept(channel, ConnectionType.LEAFNODE);
                    }
                });
    }
}
