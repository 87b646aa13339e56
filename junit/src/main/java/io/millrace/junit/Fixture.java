package io.millrace.junit;

import io.millrace.io.LocalDisk;
import io.millrace.jetstream.model.StreamName;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** The servers of one test or class, with their folder and their clock. Any thread may use it. */
final class Fixture {
    private final SkippingClock clock = new SkippingClock();
    private final List<Node> nodes = new ArrayList<>();
    private final List<MillraceServer> servers = new ArrayList<>();
    private final List<Integer> heldPorts = new ArrayList<>();
    private final Ports ports;
    private final Path folder;
    private boolean closed;

    private Fixture(Ports ports) throws IOException {
        this.ports = ports;
        this.folder = Files.createTempDirectory("millrace-test-");
    }

    /** If it fails, nothing is left behind. */
    static Fixture start(int size, String config, Ports ports) {
        try {
            Fixture fixture = new Fixture(ports);
            try {
                fixture.found(size, config);
                return fixture;
            } catch (IOException | RuntimeException | Error e) {
                fixture.close();
                throw e;
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e.getMessage(), e);
        }
    }

    private synchronized void found(int size, String config) throws IOException {
        for (int index = 0; index < size; index++) {
            String name = "n" + index;
            Node node = new Node(name, takePort(), size > 1 ? takePort() : 0, folder.resolve(name), config, clock);
            nodes.add(node);
            servers.add(new MillraceServer(this, node));
            // Only those that listen already are seeds, so that none has to be dialled again after a pause.
            node.start(nodes);
        }
        awaitCluster();
    }

    private int takePort() throws IOException {
        int port = ports.take();
        heldPorts.add(port);
        return port;
    }

    synchronized boolean isCluster() {
        return nodes.size() > 1;
    }

    synchronized List<MillraceServer> nodes() {
        return List.copyOf(servers);
    }

    synchronized boolean isRunning(Node node) {
        return node.isRunning();
    }

    synchronized int monitorPort(Node node) {
        return node.server().monitorPort();
    }

    synchronized void stop(Node node) {
        node.stop();
        awaitLinks();
    }

    synchronized void start(Node node) {
        if (closed) {
            throw new IllegalStateException("The test that server " + node.name + " belonged to is over");
        }
        if (!node.isRunning()) {
            try {
                node.start(nodes);
            } catch (IOException e) {
                throw new UncheckedIOException(e.getMessage(), e);
            }
            awaitCluster();
        }
    }

    synchronized void partition(Node node) {
        node.setPartitioned(true);
        awaitLinks();
    }

    synchronized void heal() {
        running().forEach(node -> node.setPartitioned(false));
        awaitCluster();
    }

    Instant now() {
        return clock.now();
    }

    synchronized void advance(Duration duration) {
        clock.skip(duration);
        Settling.awaitDueWork(running(), clock.dataNanos());
    }

    synchronized Optional<MillraceServer> leaderOf(Predicate<StreamName> wanted) {
        List<Node> leaders = new ArrayList<>();
        List<String> accounts = new ArrayList<>();
        for (Node node : nodes) {
            if (node.isConnected()) {
                node.copies(wanted, stream -> !stream.isClosed()).forEach(copy -> {
                    accounts.add(copy.account());
                    if (copy.isLedHere() && Boolean.TRUE.equals(copy.answer())) {
                        leaders.add(node);
                    }
                });
            }
        }
        if (accounts.stream().distinct().count() > 1) {
            throw new IllegalArgumentException("Several accounts have a stream of that name, so name the account");
        }
        // Two are found only while one hands over to the other.
        if (leaders.size() != 1) {
            return Optional.empty();
        }
        Await.result(leaders.get(0).mesh().interestKnownEverywhere());
        return Optional.of(servers.get(nodes.indexOf(leaders.get(0))));
    }

    synchronized void close() {
        closed = true;
        if (isCluster()) {
            // With nobody to hand its streams to, a server stops at once.
            running().forEach(node -> node.setPartitioned(true));
        }
        nodes.forEach(Node::stop);
        heldPorts.forEach(ports::release);
        heldPorts.clear();
        try {
            new LocalDisk().delete(folder);
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot delete " + folder, e);
        }
    }

    private List<Node> running() {
        return nodes.stream().filter(Node::isRunning).toList();
    }

    private void awaitLinks() {
        if (isCluster()) {
            Settling.awaitLinks(running());
        }
    }

    private void awaitCluster() {
        if (isCluster()) {
            Settling.awaitLinks(running());
            Settling.awaitMetadata(running(), nodes.size());
        }
    }
}
