package io.millrace.net;

import io.millrace.config.PlannedPort;
import io.netty.channel.ServerChannel;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.unix.Socket;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The client port, opened ahead of the server that will serve it. Tools that start nats-server give its port a fraction
 * of a second to open, and then wait patiently for INFO. Until the listener takes over, connections wait in the kernel.
 */
public final class HeldPort implements AutoCloseable {
    /** A larger store may take longer to recover than a client waits for INFO, and a refusal sends it elsewhere. */
    private static final int MOST_STORE_ENTRIES = 64;

    private @Nullable Socket socket;

    /**
     * Opens the port if it can, and if none is held yet. Otherwise the listener opens it later, or says why it cannot.
     */
    public void open(PlannedPort planned) {
        if (socket != null || !Epoll.isAvailable()) {
            return;
        }
        try {
            if (planned.store() == null || isSmall(planned.store())) {
                InetSocketAddress where = new InetSocketAddress(InetAddress.getByName(planned.host()), planned.port());
                socket = Socket.newSocketStream();
                socket.setReuseAddress(true);
                socket.bind(where);
                socket.listen(NetUtil.SOMAXCONN);
            }
        } catch (IOException | UncheckedIOException e) {
            close();
        }
    }

    private static boolean isSmall(Path store) throws IOException {
        if (Files.notExists(store)) {
            return true;
        }
        try (Stream<Path> entries = Files.walk(store.toRealPath())) {
            return entries.limit(MOST_STORE_ENTRIES + 1).count() <= MOST_STORE_ENTRIES;
        }
    }

    /** The listening channel, which is then the caller's to close. Null if no port is held. */
    @Nullable
    ServerChannel take() {
        Socket held = socket;
        socket = null;
        return held == null ? null : new EpollServerSocketChannel(held.intValue());
    }

    /** Closes the port unless it was taken. */
    @Override
    public void close() {
        Socket held = socket;
        socket = null;
        if (held != null) {
            try {
                held.close();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
