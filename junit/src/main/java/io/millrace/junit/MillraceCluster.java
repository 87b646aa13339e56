package io.millrace.junit;

import io.millrace.jetstream.model.StreamName;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * A test's cluster, which is ready for a replicated stream when the test begins. Any thread may use it. A method that
 * waits throws {@link IllegalStateException} after 30 seconds.
 */
public final class MillraceCluster {
    private final Fixture fixture;

    MillraceCluster(Fixture fixture) {
        this.fixture = fixture;
    }

    /** The client URLs of all nodes, separated by commas. */
    public String clientUrl() {
        return nodes().stream().map(MillraceServer::clientUrl).collect(Collectors.joining(","));
    }

    /** All nodes, whether they run or not. */
    public List<MillraceServer> nodes() {
        return fixture.nodes();
    }

    /** One of the {@link #nodes}, counted from 0. */
    public MillraceServer node(int index) {
        return nodes().get(index);
    }

    /**
     * Cuts a running node off from all others: its routes and consensus links are closed and stay so until
     * {@link #heal}, or until it is restarted. Its clients stay connected.
     */
    public void partition(MillraceServer node) {
        if (!node.belongsTo(fixture)) {
            throw new IllegalArgumentException(node + " is not a node of this cluster");
        }
        fixture.partition(node.node());
    }

    /** Ends every partition, and returns when the running nodes are connected again. */
    public void heal() {
        fixture.heal();
    }

    /**
     * The node that leads the stream and its consumers now. A partitioned node does not count.
     *
     * @throws IllegalArgumentException if several accounts have a stream of that name
     */
    public Optional<MillraceServer> leaderOf(String stream) {
        return fixture.leaderOf(each -> each.name().equals(stream));
    }

    /** As {@link #leaderOf(String)}, for the stream of one account. */
    public Optional<MillraceServer> leaderOf(String account, String stream) {
        return fixture.leaderOf(new StreamName(account, stream)::equals);
    }

    /** Waits until {@link #leaderOf(String)} has an answer. */
    public MillraceServer awaitLeaderOf(String stream) {
        return Await.present("a leader of stream " + stream, () -> leaderOf(stream));
    }

    /** Waits until {@link #leaderOf(String, String)} has an answer. */
    public MillraceServer awaitLeaderOf(String account, String stream) {
        return Await.present("a leader of stream " + stream + " in " + account, () -> leaderOf(account, stream));
    }

    /** See {@link MillraceServer#advance}. The nodes share one clock. */
    public void advance(Duration duration) {
        fixture.advance(duration);
    }

    /** See {@link MillraceServer#now}. */
    public Instant now() {
        return fixture.now();
    }

    @Override
    public String toString() {
        return nodes().toString();
    }
}
