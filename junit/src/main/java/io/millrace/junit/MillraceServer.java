package io.millrace.junit;

import java.time.Duration;
import java.time.Instant;

/** A test's server, or one node of its {@link MillraceCluster}. Any thread may use it. */
public final class MillraceServer {
    private final Fixture fixture;
    private final Node node;

    MillraceServer(Fixture fixture, Node node) {
        this.fixture = fixture;
        this.node = node;
    }

    /** Where clients connect, as {@code nats://127.0.0.1:port}. A restart does not change it. */
    public String clientUrl() {
        return "nats://" + Ports.HOST + ":" + port();
    }

    /** The port of {@link #clientUrl}. */
    public int port() {
        return node.port;
    }

    /** The port of HTTP monitoring while the server runs, or 0 if the config opens none. */
    public int monitorPort() {
        return fixture.monitorPort(node);
    }

    /** {@code n0}, {@code n1} and so on: in a cluster, the name that stream and consumer infos give. */
    public String name() {
        return node.name;
    }

    /** False from {@link #stop} until {@link #start}. */
    public boolean isRunning() {
        return fixture.isRunning(node);
    }

    /** Shuts down cleanly, if it runs, and keeps its store. A node first hands over what it leads. */
    public void stop() {
        fixture.stop(node);
    }

    /**
     * Starts on the same port and store, if it is stopped, so that clients reconnect. A node has rejoined its cluster
     * when this returns, even if it had been partitioned.
     */
    public void start() {
        fixture.start(node);
    }

    /** {@link #stop}, and then {@link #start}. */
    public void restart() {
        stop();
        start();
    }

    /**
     * Puts the time of streams and consumers forward in one jump, on every node of a cluster, and returns when what
     * fell due has happened. Something that repeats, such as a schedule or a redelivery, happens once for each call.
     * Connections, waiting pulls, credentials and elections stay on real time. The jump lasts across restarts.
     *
     * @throws IllegalArgumentException if it is negative, or makes more than 100 years in all
     */
    public void advance(Duration duration) {
        fixture.advance(duration);
    }

    /** The time that a message would be stamped with: real time, and all that it was {@linkplain #advance advanced}. */
    public Instant now() {
        return fixture.now();
    }

    boolean belongsTo(Fixture owner) {
        return fixture.equals(owner);
    }

    Node node() {
        return node;
    }

    @Override
    public String toString() {
        return name() + " at " + clientUrl();
    }
}
