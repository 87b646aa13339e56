package io.millrace.net;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.millrace.account.Accounts;
import io.millrace.auth.Gate;
import io.millrace.config.ClientOptions;
import io.millrace.config.LiveConfig;
import io.millrace.config.ServerOptions;
import io.millrace.config.WebSocketOptions;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.channel.ServerChannel;
import io.netty.channel.socket.SocketChannel;
import io.netty.util.NetUtil;
import io.netty.util.internal.PlatformDependent;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.core.json.JsonFactory;

/** Accepts clients and spreads them over the shards. Its methods wait for shards, so never call them on one. */
public final class ClientListener implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ClientListener.class);

    /** How long a close waits for clients to take what they are owed. */
    private static final long FAREWELL_MILLIS = 1000;

    /** Server-wide bounds on the bytes that clients can make the server hold. See {@link BufferBudget}. */
    record MemoryLimits(long unfinishedInput, long unsentOutput, long subscriptions) {
        static MemoryLimits ofThisJvm() {
            long heap = Runtime.getRuntime().maxMemory();
            return new MemoryLimits(heap / 16, PlatformDependent.maxDirectMemory() / 4, heap / 3);
        }
    }

    private final ListenerContext context;
    private final Shards shards;
    private final Map<EventLoop, ClientShard> homes = new HashMap<>();
    private final AtomicLong lastClientId = new AtomicLong();
    private final AtomicBoolean lameDuckBegun = new AtomicBoolean();
    private final AtomicBoolean closed = new AtomicBoolean();
    private final CompletableFuture<Void> lameDuckDone = new CompletableFuture<>();
    private final List<Channel> acceptors = new ArrayList<>();
    private final List<Door> doors = new ArrayList<>();
    private final @Nullable WebSocketPort webSockets;
    private final @Nullable InetSocketAddress webSocketAddress;
    private final InetSocketAddress address;

    /** What other servers have been told, and a lame duck must not tell its own clients. */
    private volatile List<String> ownUrls = List.of();

    ClientListener(
            LiveConfig config,
            ServerInfo server,
            Accounts accounts,
            Gate gate,
            Topology topology,
            Shards shards,
            MemoryLimits memory,
            HeldPort held)
            throws IOException {
        ClientOptions options = config.options().client();
        WebSocketOptions webSocket = config.options().webSocket();
        doors.add(new Door(false, config, accounts, gate));
        if (webSocket != null) {
            doors.add(new Door(true, config, accounts, gate));
        }
        JsonFactory json = new JsonFactory();
        this.context = new ListenerContext(
                new AtomicReference<>(options),
                accounts,
                doors.get(0),
                doors.get(0).gate(),
                new InfoLine(json, server, options, accounts, topology),
                json,
                new ClientStats(),
                new AtomicLong(memory.subscriptions()),
                new Tracer(server, options));
        this.shards = shards;
        makeHomes(memory);
        // The doors have asked first, so they have the new rules by then.
        gate.onReview(() -> tellEachClient(ClientConnection::review));
        address = listen(options, held);
        LOG.info("Listening for client connections on {}", NetUtil.toSocketAddressString(options.host(), port()));
        if (doors.get(0).tls() != null) {
            LOG.info("TLS {} for client connections", doors.get(0).allowsPlain() ? "available" : "required");
        }
        webSockets = webSocket == null ? null : new WebSocketPort(context.through(doors.get(1)), lastClientId);
        webSocketAddress = webSocket == null || webSockets == null ? null : listen(webSocket, webSockets);
    }

    /** Starts to accept clients into their accounts, and logs where. */
    public static ClientListener bind(
            LiveConfig config,
            ServerInfo server,
            Accounts accounts,
            Gate gate,
            Topology topology,
            Shards shards,
            HeldPort held)
            throws IOException {
        return new ClientListener(config, server, accounts, gate, topology, shards, MemoryLimits.ofThisJvm(), held);
    }

    public InetSocketAddress address() {
        return address;
    }

    public int port() {
        return address.getPort();
    }

    /** Where clients can reach this listener, for other servers to tell theirs. */
    public List<String> urls() throws IOException {
        List<String> urls = ClientUrls.of(doors.get(0), address);
        ownUrls = Stream.concat(urls.stream(), webSocketUrls().stream()).toList();
        return urls;
    }

    public List<String> webSocketUrls() throws IOException {
        return webSocketAddress == null ? List.of() : ClientUrls.of(doors.get(1), webSocketAddress);
    }

    /** Null without a WebSocket listener. */
    public @Nullable InetSocketAddress webSocketAddress() {
        return webSocketAddress;
    }

    /**
     * Hands over the WebSockets that ask for the path /leafnode, each on its shard. The channel is active, and to a
     * handler that is added last it is a plain stream of bytes.
     */
    public void passWebSocketLeavesTo(Consumer<SocketChannel> taker) {
        if (webSockets != null) {
            webSockets.passLeavesTo(taker);
        }
    }

    public SideDoor sideDoor() {
        return new SideDoor(context, List.copyOf(homes.values()), lastClientId, lameDuckBegun);
    }

    /** Tells the clients that take news. It waits for nothing, so a shard may call it. */
    public void announce(Topology topology) {
        if (context.info().update(old -> lameDuckBegun.get() ? topology.without(ownUrls) : topology)) {
            tellEachClient(ClientConnection::sendInfo);
        }
    }

    /** Reads the certificates again. The result puts them in force, for the handshakes that follow. */
    public Runnable prepareTls(ServerOptions next) throws IOException {
        List<Runnable> changes = new ArrayList<>();
        for (Door door : doors) {
            changes.add(door.prepareReload(next));
        }
        return () -> changes.forEach(Runnable::run);
    }

    /** Connections take the new limits at once, but keep their ping settings. None is closed for being one too many. */
    public void reload(ClientOptions next) {
        context.inForce().set(next);
        context.info().reload(next);
        tellEachClient(ClientConnection::reload);
    }

    private void tellEachClient(Consumer<ClientConnection> action) {
        for (ClientShard home : homes.values()) {
            home.shard.execute(() -> List.copyOf(home.connections).forEach(action));
        }
    }

    /** Leaf connections draw their ids from it too, so that an id names one connection. */
    public AtomicLong lastConnectionId() {
        return lastClientId;
    }

    public Clients clients() {
        return new Clients(homes.values());
    }

    public ClientStats stats() {
        return context.stats();
    }

    /**
     * Stops accepting, tells clients to move, and closes them gradually after the grace period. The future completes,
     * usually on a shard, when the last has been told to close; the server should then shut down.
     */
    public CompletableFuture<Void> enterLameDuckMode() {
        if (!closed.get() && lameDuckBegun.compareAndSet(false, true)) {
            LOG.info("Entering lame duck mode, stop accepting new clients");
            stopAccepting();
            context.info().update(topology -> topology.without(ownUrls));
            List<ClientConnection> clients = forEachClient(ClientConnection::enterLameDuck);
            EventLoopShard shard = shards.all().get(0);
            shard.execute(new LameDuck(shard, context, clients, lameDuckDone)::start);
        }
        return lameDuckDone;
    }

    /** Stops accepting and closes every client, after writing what has been routed to it. Call before closing the shards. */
    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // A channel closes at once on its own shard.
    public void close() {
        if (!closed.compareAndSet(false, true)) {
            return;
        }
        stopAccepting();
        onEachShard(home -> {
            home.closed = true;
            home.mailbox.handOff();
        });
        onEachShard(home -> home.mailbox.drain());
        List<ClientConnection> clients = forEachClient(client -> client.close("Server Shutdown"));
        CompletableFuture<?>[] farewells =
                clients.stream().map(client -> whenClosed(client.channel())).toArray(CompletableFuture<?>[]::new);
        CompletableFuture.allOf(farewells)
                .completeOnTimeout(null, FAREWELL_MILLIS, MILLISECONDS)
                .join();
        forEachClient(client -> client.channel().close());
        doors.forEach(Door::close);
        lameDuckDone.complete(null);
    }

    private void stopAccepting() {
        acceptors.forEach(acceptor -> acceptor.close().syncUninterruptibly());
    }

    private InetSocketAddress listen(WebSocketOptions options, WebSocketPort port) throws IOException {
        InetSocketAddress bound = listen(options.host(), options.port(), port::accept);
        LOG.info(
                "Listening for websocket clients on {}://{}",
                options.tls() == null ? "ws" : "wss",
                NetUtil.toSocketAddressString(options.host(), bound.getPort()));
        if (options.tls() == null) {
            LOG.warn("WebSocket has no TLS, so credentials and messages travel in the clear");
        }
        return bound;
    }

    private InetSocketAddress listen(ClientOptions options, HeldPort held) throws IOException {
        ServerChannel listening = held.take();
        return listening == null
                ? listen(options.host(), options.port(), this::serve)
                : keep(Listening.adopt(bootstrap(this::serve), listening));
    }

    private InetSocketAddress listen(String host, int port, BiConsumer<SocketChannel, ClientShard> taker)
            throws IOException {
        return keep(Listening.bind(bootstrap(taker).channelFactory(shards.serverChannels()), host, port));
    }

    private InetSocketAddress keep(Channel acceptor) {
        acceptors.add(acceptor);
        return (InetSocketAddress) acceptor.localAddress();
    }

    private void makeHomes(MemoryLimits memory) {
        AtomicLong inputBytes = new AtomicLong();
        AtomicLong outputBytes = new AtomicLong();
        for (EventLoopShard shard : shards.all()) {
            BufferBudget input = newBudget(inputBytes, memory.unfinishedInput());
            BufferBudget output = newBudget(outputBytes, memory.unsentOutput());
            homes.put(
                    shard.eventLoop(), new ClientShard(shard, shards.mailboxes().of(shard), input, output));
        }
    }

    private BufferBudget newBudget(AtomicLong serverBytes, long limit) {
        // However little memory there is, a message of the largest size must get through.
        long largestMessage =
                (long) context.options().maxPayload() + context.options().maxControlLine();
        return new BufferBudget(
                serverBytes, limit, Math.max(limit / shards.all().size(), 2 * largestMessage));
    }

    private ServerBootstrap bootstrap(BiConsumer<SocketChannel, ClientShard> taker) {
        return new ServerBootstrap()
                .group(shards.all().get(0).eventLoop(), shards.group())
                .childOption(ChannelOption.TCP_NODELAY, true)
                // A client that has stopped sending is still answered, and one that has stopped reading is still heard.
                .childOption(ChannelOption.ALLOW_HALF_CLOSURE, true)
                .childOption(ChannelOption.AUTO_CLOSE, false)
                .childHandler(new ChannelInitializer<SocketChannel>() {
                    @Override
                    protected void initChannel(SocketChannel channel) {
                        accept(channel, taker);
                    }
                });
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void accept(SocketChannel channel, BiConsumer<SocketChannel, ClientShard> taker) {
        if (channel.remoteAddress() == null || channel.localAddress() == null) {
            // It was reset while it waited to be accepted.
            channel.close();
            return;
        }
        taker.accept(channel, Objects.requireNonNull(homes.get(channel.eventLoop())));
    }

    private void serve(SocketChannel channel, ClientShard home) {
        channel.pipeline().addLast(new ClientConnection(channel, lastClientId.incrementAndGet(), home, context));
    }

    /** Acts on every client, on its own shard, and returns them all. */
    private List<ClientConnection> forEachClient(Consumer<ClientConnection> action) {
        Queue<ClientConnection> all = new ConcurrentLinkedQueue<>();
        onEachShard(home -> {
            List<ClientConnection> clients = List.copyOf(home.connections);
            clients.forEach(action);
            all.addAll(clients);
        });
        return new ArrayList<>(all);
    }

    private void onEachShard(Consumer<ClientShard> action) {
        homes.forEach((loop, home) -> loop.submit(() -> action.accept(home)).syncUninterruptibly());
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private static CompletableFuture<Void> whenClosed(Channel channel) {
        CompletableFuture<Void> closed = new CompletableFuture<>();
        channel.closeFuture().addListener(done -> closed.complete(null));
        return closed;
    }
}
