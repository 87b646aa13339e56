package io.millrace.cluster.route;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.millrace.account.Accounts;
import io.millrace.cluster.route.Gossip.Contact;
import io.millrace.config.ClusterOptions;
import io.millrace.config.ServerOptions;
import io.millrace.config.TlsOptions;
import io.millrace.io.PeerLink;
import io.millrace.net.Advertised;
import io.millrace.net.Listening;
import io.millrace.net.ServerInfo;
import io.millrace.net.Shards;
import io.millrace.net.Tls;
import io.millrace.net.Topology;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.socket.SocketChannel;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A server's connections to the rest of its cluster. Any thread may use it, but no shard may start or close it. */
public final class Mesh implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Mesh.class);

    /** How long a close waits for peers to take what they are owed. */
    private static final long FAREWELL_MILLIS = 500;

    private static final Duration JOINING_POLL = Duration.ofMillis(2);

    private final MeshContext context;
    private final Peers peers;
    private final Handshakes handshakes;
    private final Dialler dialler;
    private final InterestBarrier barrier;
    private final AtomicBoolean closed = new AtomicBoolean();
    private volatile @Nullable Channel acceptor;
    private volatile InetSocketAddress address;

    /** The accounts must share their interest. It connects to nobody until it is started. */
    public Mesh(ServerOptions options, ServerInfo server, Accounts accounts, Shards shards) {
        this(options, server, accounts, shards, InetAddress::getAllByName);
    }

    Mesh(ServerOptions options, ServerInfo server, Accounts accounts, Shards shards, Dialler.Resolver resolver) {
        ClusterOptions cluster = Objects.requireNonNull(options.cluster());
        address = InetSocketAddress.createUnresolved(cluster.host(), cluster.port());
        context = MeshContext.of(
                cluster, server, accounts, shards, options.client().maxPayload());
        peers = new Peers(context, this::discovered);
        handshakes = new Handshakes(context, peers);
        dialler = new Dialler(context, peers, handshakes, resolver);
        barrier = new InterestBarrier(context, peers::routes);
    }

    /** Listens, and begins to dial. Links open only between servers that both gave a listener. */
    public void start(PeerLink.@Nullable Listener links) throws IOException {
        ClusterOptions options = context.options();
        handshakes.use(tlsOf(options));
        Channel listening = Listening.bind(bootstrap(), options.host(), options.port());
        acceptor = listening;
        address = (InetSocketAddress) listening.localAddress();
        LOG.info("Cluster name is {}", topology().cluster());
        LOG.info(
                "Listening for route connections on {}",
                NetUtil.toSocketAddressString(options.host(), address.getPort()));
        context.first().execute(() -> {
            peers.start(contact(), links);
            listening.config().setAutoRead(true);
            dialler.tick();
        });
    }

    /** Waits for the routes to the servers that are up. One that neither answers nor refuses uses up the patience. */
    public void awaitJoining(Duration patience) {
        CompletableFuture<Void> joined = new CompletableFuture<>();
        context.first().execute(() -> completeOnceJoined(joined));
        joined.completeOnTimeout(null, patience.toMillis(), MILLISECONDS).join();
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void completeOnceJoined(CompletableFuture<Void> joined) {
        if (!dialler.isBusy() && peers.hasHeardAll()) {
            joined.complete(null);
        } else if (!joined.isDone()) {
            context.after(JOINING_POLL, () -> completeOnceJoined(joined));
        }
    }

    /** Of the route listener, once started. */
    public InetSocketAddress address() {
        return address;
    }

    /** Reads the certificates again. The result puts them in force, for the connections that follow. */
    public Runnable prepareTls(ClusterOptions next) throws IOException {
        Tls fresh = tlsOf(next);
        return () -> handshakes.use(fresh);
    }

    private static @Nullable Tls tlsOf(ClusterOptions options) throws IOException {
        TlsOptions block = options.tls();
        return block == null ? null : new Tls(block);
    }

    public void reload(ClusterOptions next) {
        context.first().execute(() -> dialler.setSeeds(next.routes()));
    }

    public SeedState seeds() {
        return dialler.seedState();
    }

    /**
     * Completes, usually on the first shard, once every connected peer has applied all changes of interest made here
     * before the call. A peer gets 250 ms for it, and none while it has not answered an earlier call.
     */
    public CompletableFuture<Void> interestKnownEverywhere() {
        return barrier.pass();
    }

    public Topology topology() {
        return peers.topology();
    }

    /** The one watcher is called on the first shard: now, and after each change. */
    public void watchTopology(Consumer<Topology> watcher) {
        context.first().execute(() -> peers.onTopology(watcher));
    }

    /** Says where this server takes clients, which is nowhere once it is a lame duck. */
    public void advertise(List<String> clientUrls, List<String> webSocketUrls) {
        context.first().execute(() -> peers.advertise(clientUrls, webSocketUrls));
    }

    /** Says where this server takes leaf nodes. The watcher is told, on the first shard, where the others do. */
    public void shareLeafUrls(List<String> own, Consumer<List<String>> watcher) {
        context.first().execute(() -> peers.shareLeafUrls(own, watcher));
    }

    /** For tests of a partition: closes every route and link and refuses new ones, or ends that. */
    public void setCutOff(boolean cutOff) {
        context.first().execute(() -> peers.setCutOff(cutOff));
    }

    /** The names of the servers to which it has a route or a link. */
    public CompletableFuture<Set<String>> peerNames() {
        return CompletableFuture.supplyAsync(peers::names, context.first());
    }

    public int routeCount() {
        return peers.routes().size();
    }

    public RouteStats stats() {
        return context.stats();
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    public CompletableFuture<List<RouteReport>> report(boolean withSubscriptions) {
        List<CompletableFuture<RouteReport>> reports = peers.routes().stream()
                .map(route -> route.report(withSubscriptions))
                .toList();
        return CompletableFuture.allOf(reports.toArray(CompletableFuture<?>[]::new))
                .thenApply(done -> reports.stream().map(CompletableFuture::join).toList());
    }

    /** Sends what has been routed so far, and closes every route and link. Call before closing the shards. */
    @Override
    @SuppressWarnings("FutureReturnValueIgnored")
    public void close() {
        if (!closed.compareAndSet(false, true)) {
            return;
        }
        Channel listening = acceptor;
        if (listening != null) {
            listening.close().syncUninterruptibly();
        }
        barrier.stop();
        for (boolean atOnce : List.of(false, true)) {
            CompletableFuture.supplyAsync(() -> stop(atOnce), context.first())
                    .thenCompose(allGone -> allGone)
                    .completeOnTimeout(null, FAREWELL_MILLIS, MILLISECONDS)
                    .join();
        }
    }

    private CompletableFuture<Void> stop(boolean atOnce) {
        dialler.stop();
        handshakes.stop();
        return peers.stop(atOnce);
    }

    private void discovered(List<Contact> contacts) {
        dialler.know(contacts);
    }

    private Contact contact() {
        String given = context.options().advertise();
        InetAddress bound = address.getAddress();
        Advertised advertised = given != null
                ? Advertised.parse(given)
                : new Advertised(bound.isAnyLocalAddress() ? "" : NetUtil.toAddressString(bound), 0);
        return new Contact(context.server().id(), advertised.host(), advertised.portOr(address.getPort()));
    }

    private ServerBootstrap bootstrap() {
        return new ServerBootstrap()
                .group(context.first().eventLoop(), context.shards().group())
                .channelFactory(context.shards().serverChannels())
                .option(ChannelOption.AUTO_READ, false)
                .childHandler(new ChannelInitializer<SocketChannel>() {
                    @Override
                    protected void initChannel(SocketChannel channel) {
                        handshakes.connected(channel, null);
                    }
                });
    }
}
