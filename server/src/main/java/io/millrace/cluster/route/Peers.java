package io.millrace.cluster.route;

import io.millrace.cluster.route.Gossip.Contact;
import io.millrace.io.Nuid;
import io.millrace.io.PeerLink;
import io.millrace.io.Shard;
import io.millrace.net.Topology;
import io.netty.util.NetUtil;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The servers that this one is connected to, and what they and clients are told of each other. Owned by the first shard. */
final class Peers {
    private static final Logger LOG = LoggerFactory.getLogger(Peers.class);

    /** It exists while it has a route or a link. */
    private static final class Peer {
        final Hello hello;

        @Nullable
        Handshake routeOrigin;

        @Nullable
        Route route;

        @Nullable
        Gossip gossip;

        @Nullable
        Handshake linkOrigin;

        @Nullable
        Link link;

        Peer(Hello hello) {
            this.hello = hello;
        }

        List<Wire> wires() {
            return Stream.of(routeOrigin, linkOrigin)
                    .filter(Objects::nonNull)
                    .map(Handshake::wire)
                    .toList();
        }
    }

    private final MeshContext context;
    private final Consumer<List<Contact>> onContacts;
    private final Map<String, Peer> byId = new LinkedHashMap<>();
    private final CompletableFuture<Void> allGone = new CompletableFuture<>();
    private PeerLink.@Nullable Listener linkListener;
    private Consumer<Topology> onTopology = unused -> {};
    private ClusterName cluster;
    private Contact self;
    private List<String> clientUrls = List.of();
    private List<String> leafUrls = List.of();
    private Consumer<List<String>> onLeafUrls = unused -> {};
    private List<String> webSocketUrls = List.of();
    private @Nullable Gossip told;
    private long lastRouteId;
    private boolean stopping;
    private boolean cutOff;
    private volatile Topology topology;
    private volatile List<Route> routes = List.of();

    /** {@code onContacts} is told of every server that is known to be in the cluster. */
    Peers(MeshContext context, Consumer<List<Contact>> onContacts) {
        this.context = context;
        this.onContacts = onContacts;
        String name = context.options().name();
        cluster = name.isEmpty()
                ? new ClusterName(Nuid.next(ThreadLocalRandom.current()), true)
                : new ClusterName(name, false);
        self = new Contact(context.server().id(), "", 0);
        topology = new Topology(cluster.text(), List.of());
    }

    /** For a log line that holds another server's words. */
    static String printable(String text) {
        return text.replaceAll("\\p{Cc}", "?");
    }

    /** Called from any thread, as is the next. */
    Topology topology() {
        return topology;
    }

    List<Route> routes() {
        return routes;
    }

    void start(Contact self, PeerLink.@Nullable Listener linkListener) {
        this.self = self;
        this.linkListener = linkListener;
    }

    void advertise(List<String> clientUrls, List<String> webSocketUrls) {
        this.webSocketUrls = context.options().noAdvertise() ? List.of() : webSocketUrls;
        this.clientUrls = context.options().noAdvertise() ? List.of() : clientUrls;
        changed();
    }

    void shareLeafUrls(List<String> own, Consumer<List<String>> watcher) {
        leafUrls = own;
        onLeafUrls = watcher;
        changed();
    }

    void onTopology(Consumer<Topology> watcher) {
        onTopology = watcher;
        watcher.accept(topology);
    }

    Hello hello(boolean forLink, String nonce) {
        return new Hello(context.server().id(), context.server().name(), cluster, forLink, linkListener != null, nonce);
    }

    boolean lacksRoute(@Nullable String id) {
        Peer peer = byId.get(id);
        return !context.server().id().equals(id) && (peer == null || peer.route == null);
    }

    boolean lacksLink(@Nullable String id) {
        Peer peer = byId.get(id);
        return peer != null && peer.link == null && peer.hello.hasLinks() && linkListener != null;
    }

    /** Whether each route has said where its server takes clients, and whom it knows. */
    boolean hasHeardAll() {
        return byId.values().stream().allMatch(peer -> peer.route == null || peer.gossip != null);
    }

    /** Why that server cannot join, or null if it can. Empty if it only has to try again. */
    @Nullable
    String objectionTo(Hello hello, boolean forLink) {
        if (cutOff) {
            return "";
        } else if (cluster.conflictsWith(hello.cluster())) {
            return "cluster name \"" + hello.cluster().text() + "\" does not match \"" + cluster.text() + "\"";
        } else if (forLink && (linkListener == null || !hello.hasLinks())) {
            return "a link needs JetStream at both ends";
        }
        String duplicate = "duplicate server name \"" + hello.name() + "\"";
        for (Peer peer : byId.values()) {
            if (peer.hello.name().equals(hello.name()) && !peer.hello.id().equals(hello.id())) {
                if (!peer.wires().stream().allMatch(Wire::isQuiet)) {
                    return duplicate;
                }
                // Its machine died without closing its sockets, and it has started again.
                peer.wires().forEach(wire -> wire.close("Stale Connection"));
                return "";
            }
        }
        return hello.name().equals(context.server().name()) ? duplicate : null;
    }

    /** Puts the connection to use, unless the pair has one of its kind. */
    boolean admit(Handshake origin, boolean isJudge) {
        Peer peer = byId.computeIfAbsent(origin.hello().id(), id -> new Peer(origin.hello()));
        Handshake existing = origin.isForLink() ? peer.linkOrigin : peer.routeOrigin;
        if (existing != null) {
            if (!isJudge) {
                // The judge would not have accepted another if it still had this one.
                existing.wire().close("Duplicate Route");
            }
            return false;
        }
        if (origin.isForLink()) {
            openLink(peer, origin);
        } else {
            openRoute(peer, origin);
        }
        return true;
    }

    void closed(Handshake origin, String reason) {
        for (Peer peer : List.copyOf(byId.values())) {
            if (origin.equals(peer.routeOrigin)) {
                log(origin, "Router connection closed: " + reason);
                Objects.requireNonNull(peer.route).stop();
                peer.routeOrigin = null;
                peer.route = null;
                peer.gossip = null;
                changed();
            } else if (origin.equals(peer.linkOrigin)) {
                log(origin, "Consensus link closed: " + reason);
                Link link = Objects.requireNonNull(peer.link);
                peer.linkOrigin = null;
                peer.link = null;
                Shard.runGuarded(() -> Objects.requireNonNull(linkListener).closed(link));
            }
        }
        byId.values().removeIf(peer -> peer.wires().isEmpty());
        if (stopping && byId.isEmpty()) {
            allGone.complete(null);
        }
    }

    /** Ends every connection, at once or after what it still has to send. Completes when all have closed. */
    CompletableFuture<Void> stop(boolean atOnce) {
        stopping = true;
        routes.forEach(Route::flush);
        for (Peer peer : byId.values()) {
            peer.wires().forEach(atOnce ? wire -> wire.close("Server Shutdown") : Wire::end);
        }
        return byId.isEmpty() ? CompletableFuture.completedFuture(null) : allGone;
    }

    /** While it is cut off, it has no connections and lets no handshake finish. */
    void setCutOff(boolean next) {
        cutOff = next;
        if (cutOff) {
            List.copyOf(byId.values()).forEach(peer -> peer.wires().forEach(wire -> wire.close("Partitioned")));
        }
    }

    /** The names of the servers to which it has a route or a link. */
    Set<String> names() {
        Set<String> names = new LinkedHashSet<>();
        byId.values().forEach(peer -> names.add(peer.hello.name()));
        return names;
    }

    private void openLink(Peer peer, Handshake origin) {
        PeerLink.Listener listener = Objects.requireNonNull(linkListener);
        Link link = new Link(
                peer.hello.name(),
                origin.wire(),
                listener,
                context.shards().all().size());
        peer.linkOrigin = origin;
        peer.link = link;
        log(origin, "Consensus link created");
        Shard.runGuarded(() -> listener.opened(link));
        origin.wire().carry(link);
    }

    private void openRoute(Peer peer, Handshake origin) {
        Route route = new Route(
                ++lastRouteId, context, origin, gossip -> context.first().execute(() -> heard(peer, origin, gossip)));
        peer.routeOrigin = origin;
        peer.route = route;
        log(origin, "Route connection created");
        origin.wire().carry(route);
        route.start();
        told = null;
        changed();
    }

    private void heard(Peer peer, Handshake origin, Gossip gossip) {
        if (cluster.conflictsWith(gossip.cluster())) {
            origin.wire().close("Cluster Name Conflict");
        } else if (origin.equals(peer.routeOrigin)) {
            cluster = cluster.agreedWith(gossip.cluster());
            peer.gossip = gossip;
            changed();
        }
    }

    private void changed() {
        routes = byId.values().stream()
                .map(peer -> peer.route)
                .filter(Objects::nonNull)
                .toList();
        List<Contact> direct = new ArrayList<>();
        List<Contact> known = new ArrayList<>();
        Set<String> urls = new LinkedHashSet<>(clientUrls);
        Set<String> othersLeafUrls = new LinkedHashSet<>();
        Set<String> webUrls = new LinkedHashSet<>(webSocketUrls);
        for (Peer peer : byId.values()) {
            if (peer.gossip != null && peer.routeOrigin != null) {
                Contact said = peer.gossip.self();
                String host = said.host().isEmpty()
                        ? NetUtil.toAddressString(peer.routeOrigin.remote().getAddress())
                        : said.host();
                direct.add(new Contact(peer.hello.id(), host, said.port()));
                known.addAll(peer.gossip.peers());
                urls.addAll(peer.gossip.clientUrls());
                othersLeafUrls.addAll(peer.gossip.leafUrls());
                webUrls.addAll(peer.gossip.webSocketUrls());
            }
        }
        Gossip gossip = new Gossip(cluster, self, clientUrls, direct, webSocketUrls, leafUrls);
        onLeafUrls.accept(List.copyOf(othersLeafUrls));
        if (!gossip.equals(told)) {
            told = gossip;
            routes.forEach(route -> route.send(gossip));
        }
        known.addAll(direct);
        onContacts.accept(known);
        boolean advertised = !direct.isEmpty() && !context.options().noAdvertise();
        // A client that was told of others must also be told when only this server is left.
        boolean wasAdvertised = !topology.connectUrls().isEmpty();
        Topology now = advertised || wasAdvertised
                ? new Topology(cluster.text(), List.copyOf(urls), List.copyOf(webUrls))
                : new Topology(cluster.text(), List.of());
        if (!now.equals(topology)) {
            topology = now;
            onTopology.accept(now);
        }
    }

    private static void log(Handshake origin, String event) {
        LOG.info(
                "{} - {} - Remote: {}",
                NetUtil.toSocketAddressString(origin.remote()),
                event,
                printable(origin.hello().name()));
    }
}
