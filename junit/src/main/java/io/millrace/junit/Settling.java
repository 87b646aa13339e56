package io.millrace.junit;

import io.millrace.io.Shard;
import io.millrace.jetstream.api.Clustering.Copy;
import io.millrace.jetstream.model.StreamName;
import io.millrace.jetstream.stream.Stream;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/** Waits until running servers show the effect of what a test has done to them. */
final class Settling {
    private Settling() {}

    /** Until each is connected to exactly those that it should be, and knows their subscriptions. */
    static void awaitLinks(List<Node> running) {
        for (Node node : running) {
            Set<String> peers = running.stream()
                    .filter(other -> !other.equals(node) && other.isConnected() && node.isConnected())
                    .map(other -> other.name)
                    .collect(Collectors.toSet());
            Await.until(
                    node.name + " to be connected to exactly " + peers,
                    () -> Await.result(node.mesh().peerNames()).equals(peers)
                            && node.mesh().routeCount() == peers.size()
                            && node.metadata(meta -> meta.roster().names().size() == peers.size() + 1));
        }
        running.forEach(node -> Await.result(node.mesh().interestKnownEverywhere()));
    }

    /** Until a stream can be created, if enough of the servers are connected for that. */
    static void awaitMetadata(List<Node> running, int size) {
        List<Node> connected = running.stream().filter(Node::isConnected).toList();
        if (connected.size() <= size / 2) {
            return;
        }
        for (Node node : connected) {
            Await.until(
                    node.name + " to follow a leader of the cluster",
                    () -> node.metadata(meta -> meta.hasSynced()
                            && meta.view().isCurrent()
                            && meta.view().voters() == size
                            && meta.directory().registry().serverNames().size() == size));
        }
    }

    /** Until all that fell due by then is done, on the followers too, since they answer direct gets. */
    static void awaitDueWork(List<Node> running, long dataNanos) {
        for (Node node : running) {
            for (Shard shard : node.server().shards()) {
                Await.result(CompletableFuture.runAsync(shard::runDueTimers, shard));
            }
        }
        for (Node node : running) {
            Await.until(
                    "the streams of " + node.name + " to catch up with the clock",
                    () -> node.copies(name -> true, stream -> stream.isBehind(dataNanos)).stream()
                            .noneMatch(copy -> copy.isLedHere() && Boolean.TRUE.equals(copy.answer())));
        }
        List<Node> connected = running.stream().filter(Node::isConnected).toList();
        if (connected.size() > 1) {
            awaitFollowers(connected);
        }
    }

    private static void awaitFollowers(List<Node> connected) {
        Map<StreamName, Long> led = new HashMap<>();
        for (Node node : connected) {
            for (Copy<Long> copy : node.copies(name -> true, Settling::applied)) {
                if (copy.isLedHere()) {
                    led.put(nameOf(copy), Objects.requireNonNull(copy.answer()));
                }
            }
        }
        for (Node node : connected) {
            Await.until(
                    "the replicas on " + node.name + " to catch up with their leaders",
                    () -> node.copies(led::containsKey, Settling::applied).stream()
                            .allMatch(copy ->
                                    Objects.requireNonNull(copy.answer()) >= led.getOrDefault(nameOf(copy), 0L)));
        }
    }

    private static long applied(Stream stream) {
        return stream.storage().isReplicated() ? stream.storage().replica().applied() : 0;
    }

    private static StreamName nameOf(Copy<?> copy) {
        return new StreamName(copy.account(), copy.name());
    }
}
