package io.millrace.junit;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Loopback ports that stay free while their server is stopped: they lie below those that systems give to outgoing
 * connections, and no two tests of a run hold the same. Any thread may use it.
 */
final class Ports {
    static final String HOST = "127.0.0.1";

    private static final int LOWEST = 10_000;
    private static final int ABOVE_HIGHEST = 32_768;
    private static final int ATTEMPTS = 100;

    private final Set<Integer> held = ConcurrentHashMap.newKeySet();

    int take() throws IOException {
        IOException refusal = null;
        for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
            int port = ThreadLocalRandom.current().nextInt(LOWEST, ABOVE_HIGHEST);
            if (held.add(port)) {
                try (ServerSocket probe = new ServerSocket()) {
                    probe.bind(new InetSocketAddress(InetAddress.getAllByName(HOST)[0], port));
                    return port;
                } catch (IOException taken) {
                    held.remove(port);
                    refusal = taken;
                }
            }
        }
        throw new IOException("Found no free port on " + HOST, refusal);
    }

    void release(int port) {
        held.remove(port);
    }
}
