package io.millrace.net;

import io.millrace.auth.Applicant;
import io.millrace.auth.Grant;
import io.millrace.config.ConnectionType;
import io.millrace.io.Shard;
import io.millrace.protocol.ClientIdentity;
import io.millrace.protocol.Login;
import io.millrace.protocol.ServerEncoder;
import io.millrace.protocol.Violation;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.SocketChannel;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.time.Instant;
import java.util.List;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import org.slf4j.event.Level;

/** The life of a client's socket, from greeting to close. It is the last handler, so others may decode before it. */
final class ClientConnection extends ChannelInboundHandlerAdapter implements KeepAlive.Peer, BufferBudget.Holder {
    private final SocketChannel channel;
    private final ClientShard home;
    private final ListenerContext listener;
    private final int localPort;
    private final ClientLog log;
    private final ClientMeter meter;
    private final Outbound outbound;
    private final KeepAlive keepAlive;
    private final ReadPacer pacer;
    private final ClientSession session;
    private @Nullable TlsSession tls;
    private WebSocketPort.@Nullable Upgraded webSocket;
    private int chargedInputBytes;
    private boolean admitted;
    private boolean lameDuck;
    private boolean closed;

    ClientConnection(SocketChannel channel, long id, ClientShard home, ListenerContext listener) {
        this.channel = channel;
        this.home = home;
        this.listener = listener;
        localPort = channel.localAddress().getPort();
        InetSocketAddress remote = channel.remoteAddress();
        Instant now = Instant.ofEpochSecond(0, home.shard.now());
        ClientIdentity identity =
                new ClientIdentity(id, NetUtil.toAddressString(remote.getAddress()), remote.getPort(), now, "", "", "");
        log = new ClientLog(identity, listener.options().trace());
        meter = new ClientMeter(home.shard, listener.stats());
        outbound = new Outbound(channel, home, listener, log, meter, this::close);
        keepAlive = new KeepAlive(
                home.shard, listener.door().pingInterval(), listener.options().pingMax(), this);
        pacer = new ReadPacer(channel, home.pausedReaders);
        session = new ClientSession(this, listener, identity);
        channel.config().setRecvByteBufAllocator(pacer);
        Loopback.stopPacing(channel);
    }

    Channel channel() {
        return channel;
    }

    Shard shard() {
        return home.shard;
    }

    Outbound outbound() {
        return outbound;
    }

    KeepAlive keepAlive() {
        return keepAlive;
    }

    ClientLog log() {
        return log;
    }

    ClientMeter meter() {
        return meter;
    }

    long id() {
        return session.identity().id();
    }

    boolean isOpen() {
        return !closed;
    }

    boolean isIn(String account) {
        Grant grant = session.grant();
        return grant != null && grant.account().name().equals(account);
    }

    ClientReport.Transport transport() {
        return tls == null && webSocket == null
                ? ClientReport.Transport.PLAIN
                : new ClientReport.Transport(
                        webSocket != null, tls == null ? "" : tls.version(), tls == null ? "" : tls.cipherSuite());
    }

    ReadPacer pacer() {
        return pacer;
    }

    void secured(TlsSession agreed) {
        tls = agreed;
    }

    /** Adds to a login what the way of connecting says of the client. */
    Applicant applicant(ClientIdentity identity, Login login, String nonce) {
        return new Applicant(
                identity,
                webSocket == null ? ConnectionType.STANDARD : ConnectionType.WEBSOCKET,
                webSocket == null ? login : webSocket.complete(login),
                nonce,
                tls == null ? List.of() : tls.certificates());
    }

    ClientReport report(int mostSubscriptions, ClientReport.@Nullable End end) {
        return session.report(mostSubscriptions, end);
    }

    int localPort() {
        return localPort;
    }

    boolean isLameDuck() {
        return lameDuck;
    }

    void enterLameDuck() {
        lameDuck = true;
        sendInfo();
    }

    void sendInfo() {
        session.sendInfo();
    }

    /** Tells the client why, and closes. */
    void fail(Violation violation) {
        if (!closed) {
            log.log(violation == Violation.STALE ? Level.DEBUG : Level.ERROR, violation.text());
            outbound.writeLine(ServerEncoder.error(violation.text()));
            close(CloseReasons.of(violation));
        }
    }

    /** Stops serving the client at once, and closes the socket when what it is owed has been written. */
    void close(String reason) {
        if (closed) {
            return;
        }
        closed = true;
        log.log(Level.DEBUG, "Client connection closed: " + reason);
        keepAlive.stop();
        ClientReport last = report(
                ClosedClients.MOST_SUBSCRIPTIONS,
                new ClientReport.End(Instant.ofEpochSecond(0, home.shard.now()), reason));
        session.end();
        meter.leave();
        chargeForInput(true);
        if (admitted) {
            listener.stats().connections.decrementAndGet();
        }
        listener.stats().closed().add(last);
        if (webSocket != null) {
            webSocket.frames().closingBecause(reason);
        }
        outbound.closeWhenWritten();
        ClientWatcher watcher = listener.stats().watcher;
        if (watcher != null) {
            watcher.closed(home.shard, last);
        }
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
        start(null);
    }

    /** From here on it counts against the server's limit, though it may have a handshake to go through. */
    void start(WebSocketPort.@Nullable Upgraded upgraded) {
        webSocket = upgraded;
        home.connections.add(this);
        if (home.closed) {
            close("Server Shutdown");
            return;
        }
        log.log(Level.DEBUG, "Client connection created");

        int most = listener.options().maxConnections();
        admitted = listener.stats().connections.getAndUpdate(count -> count < most ? count + 1 : count) < most;
        Tls offered = upgraded == null ? listener.door().tls() : null;
        if (offered == null) {
            greet();
            begin();
        } else {
            new TlsUpgrade(this, offered, listener.door().allowsPlain()).start();
        }
    }

    void greet() {
        session.greet();
    }

    /** It has been greeted, and may speak. */
    void begin() {
        if (admitted) {
            listener.stats().totalConnections.incrementAndGet();
            keepAlive.start();
            session.begin();
        } else {
            fail(Violation.TOO_MANY_CONNECTIONS);
        }
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object read) {
        ByteBuf buffer = (ByteBuf) read;
        int length = buffer.readableBytes();
        byte[] input;
        try {
            // Scanning an array is much cheaper than scanning a buffer, and repays the copy.
            input = home.input.reserve(length);
            buffer.readBytes(input, 0, length);
        } finally {
            buffer.release();
        }
        if (closed) {
            return;
        }
        act(input, length);
    }

    /** Reads nothing more, and acts on nothing more that has been read, until {@link #resume}. */
    void suspend() {
        pacer.setHeld(true);
    }

    void resume(byte[] kept) {
        if (!closed) {
            pacer.setHeld(false);
            act(kept, kept.length);
        }
    }

    void reload() {
        outbound.reload(listener.options());
        log.reload(listener.options().trace());
        session.reload();
    }

    void review() {
        session.review();
    }

    private void act(byte[] input, int length) {
        home.mailbox.drain();
        chargeForInput(session.read(input, length));
        home.inputBudget.enforce();
        boolean stall =
                session.backpressure().metSlowClient() && !listener.options().noFastProducerStall();
        if (stall) {
            meter.stalled();
        }
        pacer.afterRead(length, session.backpressure(), stall);
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (event instanceof ChannelInputShutdownEvent) {
            close("Client Closed");
        }
        context.fireUserEventTriggered(event);
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        if (cause instanceof ProtocolException) {
            log.log(Level.ERROR, "read error: " + cause.getMessage());
        } else if (!(cause instanceof IOException || cause.getCause() instanceof SSLException)) {
            log.internalError(cause);
        }
        close("Read Error");
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        outbound.discard();
        close("Client Closed");
        home.connections.remove(this);
    }

    @Override
    public void ping() {
        meter.pinged();
        outbound.writeLine(ServerEncoder.PING);
    }

    @Override
    public void stale() {
        listener.stats().staleConnections.increment();
        fail(Violation.STALE);
    }

    @Override
    public boolean isPaused() {
        return pacer.isPaused();
    }

    @Override
    public void evict() {
        fail(Violation.TOO_MUCH_UNFINISHED_INPUT);
    }

    private void chargeForInput(boolean progressed) {
        int held = session.heldInputBytes();
        if (held == 0 && chargedInputBytes == 0) {
            return;
        }
        home.inputBudget.charge(held - chargedInputBytes);
        chargedInputBytes = held;
        if (progressed) {
            home.inputBudget.progressed(this);
        }
        if (held > 0) {
            home.inputBudget.stuck(this);
        }
    }
}
