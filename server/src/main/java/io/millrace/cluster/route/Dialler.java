package io.millrace.cluster.route;

import io.millrace.cluster.route.Gossip.Contact;
import io.millrace.config.Credentials;
import io.millrace.config.RouteUrl;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.socket.SocketChannel;
import io.netty.util.NetUtil;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps dialling the seeds, and the servers that peers tell of, until each has its connections. Owned by the first shard. */
@SuppressWarnings("FutureReturnValueIgnored")
final class Dialler {
    /** Finds the addresses of a name. It may block. */
    interface Resolver {
        InetAddress[] resolve(String host) throws UnknownHostException;
    }

    private static final Logger LOG = LoggerFactory.getLogger(Dialler.class);

    // Waits are counted in ticks.
    private static final Duration TICK = Duration.ofMillis(100);
    private static final int SECOND = 10;

    /** A name whose servers are all connected is still looked up, since it may have gained an address. */
    private static final int IDLE_LOOKUP_TICKS = 2 * SECOND;

    private static final int CONNECT_TIMEOUT_MILLIS = 1000;

    private final MeshContext context;
    private final Peers peers;
    private final Handshakes handshakes;
    private final Resolver resolver;
    private final ExecutorService lookups =
            Executors.newCachedThreadPool(new DefaultThreadFactory("millrace-lookup", true));
    private final List<Target> seeds = new ArrayList<>();
    private final Map<Contact, Target> discovered = new HashMap<>();
    private final @Nullable Credentials credentialsForDiscovered;
    private final @Nullable String seedName;
    private long ticks;
    private boolean stopped;
    private volatile SeedState seedState;

    /** A host and port to reach. At most one lookup of it is under way. */
    private final class Target {
        final RouteUrl url;

        /** Null for a seed. */
        final @Nullable String expectedId;

        final Map<InetAddress, Address> addresses = new HashMap<>();
        final Set<String> namesReached = new HashSet<>();
        boolean reachedSelf;
        boolean lookingUp;
        boolean failureLogged;
        long lookedUpAt;
        long forgetAt = Long.MAX_VALUE;

        Target(RouteUrl url, @Nullable String expectedId) {
            this.url = url;
            this.expectedId = expectedId;
        }

        void attend() {
            boolean due = expectedId != null
                    ? (peers.lacksRoute(expectedId) || peers.lacksLink(expectedId)) && hasAddressDue()
                    : hasAddressDue() || ticks - lookedUpAt >= IDLE_LOOKUP_TICKS;
            if (!due || lookingUp || stopped) {
                return;
            }
            lookedUpAt = ticks;
            InetAddress literal = NetUtil.createInetAddressFromIpAddressString(url.host());
            if (literal != null) {
                found(List.of(literal));
            } else {
                lookingUp = true;
                lookups.execute(this::lookUp);
            }
        }

        void failed(String why) {
            if (!failureLogged && expectedId == null) {
                failureLogged = true;
                LOG.info("No route to {} yet, and trying on: {}", url, why);
            }
        }

        boolean isBeingTried() {
            return lookingUp || addresses.values().stream().anyMatch(address -> address.dialling);
        }

        private boolean hasAddressDue() {
            return addresses.isEmpty() || addresses.values().stream().anyMatch(Address::isDue);
        }

        /** Runs off the shards. */
        private void lookUp() {
            try {
                List<InetAddress> all = List.of(resolver.resolve(url.host()));
                context.first().execute(() -> found(all));
            } catch (UnknownHostException e) {
                context.first().execute(() -> {
                    failed("the name does not resolve");
                    // The addresses that it had are the best guess while the name service is down.
                    found(List.copyOf(addresses.keySet()));
                });
            }
        }

        private void found(List<InetAddress> all) {
            lookingUp = false;
            addresses.keySet().retainAll(all);
            for (InetAddress each : all) {
                Address address =
                        addresses.computeIfAbsent(each, ip -> new Address(this, new InetSocketAddress(ip, url.port())));
                if (address.isDue() && !stopped) {
                    address.dial();
                }
            }
        }
    }

    /** One address of a target. At most one attempt on it is under way. */
    private final class Address implements Handshake.Attempt {
        private final Target target;
        private final InetSocketAddress where;
        private @Nullable String serverId;
        private boolean dialling;
        private boolean forLink;
        private long notBefore;
        private boolean asSeed;

        Address(Target target, InetSocketAddress where) {
            this.target = target;
            this.where = where;
            this.serverId = target.expectedId;
        }

        boolean isDue() {
            return !dialling && ticks >= notBefore && (peers.lacksRoute(serverId) || peers.lacksLink(serverId));
        }

        void dial() {
            dialling = true;
            forLink = !peers.lacksRoute(serverId);
            ChannelFuture connecting = new Bootstrap()
                    .group(context.shards().group())
                    .channelFactory(context.shards().socketChannels())
                    .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, CONNECT_TIMEOUT_MILLIS)
                    .disableResolver()
                    .handler(new ChannelInboundHandlerAdapter() {
                        @Override
                        public void channelActive(ChannelHandlerContext channel) {
                            handshakes.connected((SocketChannel) channel.channel(), Address.this);
                        }
                    })
                    .connect(where);
            connecting.addListener(done -> {
                if (!done.isSuccess()) {
                    context.first().execute(() -> unreachable(done.cause()));
                }
            });
        }

        @Override
        public boolean forLink() {
            return forLink;
        }

        @Override
        public boolean isSeed() {
            return target.expectedId == null;
        }

        /** A peer tells of a server by its address, which few certificates name, so a seed's name is tried in turn. */
        @Override
        public String certifiedHost() {
            return asSeed && !isSeed() && seedName != null ? seedName : target.url.host();
        }

        @Override
        public @Nullable Credentials credentials() {
            return target.url.credentials();
        }

        @Override
        public void reached(Hello server) {
            serverId = server.id();
            if (serverId.equals(context.server().id())) {
                target.reachedSelf = true;
            } else {
                target.namesReached.add(server.name());
            }
            seedState = countSeeds();
        }

        @Override
        public void ended(boolean refused) {
            dialling = false;
            notBefore = refused ? ticks + SECOND : 0;
            asSeed ^= refused;
            if (!forLink && !peers.lacksRoute(serverId)) {
                // The link follows its route at once.
                target.attend();
            }
        }

        private void unreachable(Throwable cause) {
            dialling = false;
            target.failed(String.valueOf(cause.getMessage()));
            // Such as the IPv6 address of a name whose server listens only on IPv4.
            boolean spare = serverId == null
                    && target.addresses.values().stream().anyMatch(other -> !peers.lacksRoute(other.serverId));
            notBefore = spare ? ticks + SECOND : 0;
        }
    }

    Dialler(MeshContext context, Peers peers, Handshakes handshakes, Resolver resolver) {
        this.context = context;
        this.peers = peers;
        this.handshakes = handshakes;
        this.resolver = resolver;
        List<RouteUrl> urls = context.options().routes();
        urls.forEach(url -> seeds.add(new Target(url, null)));
        credentialsForDiscovered = Stream.concat(
                        Stream.of(context.options().credentials()),
                        urls.stream().map(RouteUrl::credentials))
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
        seedName = urls.stream()
                .map(RouteUrl::host)
                .filter(host -> NetUtil.createByteArrayFromIpAddressString(host) == null)
                .findFirst()
                .orElse(null);
        seedState = new SeedState(urls.size(), 0, urls.size(), Set.of());
    }

    /** Called from any thread. */
    SeedState seedState() {
        return seedState;
    }

    /** The routes that a dropped seed led to stay. */
    void setSeeds(List<RouteUrl> urls) {
        seeds.removeIf(seed -> !urls.contains(seed.url));
        for (RouteUrl url : urls) {
            if (seeds.stream().noneMatch(seed -> seed.url.equals(url))) {
                seeds.add(new Target(url, null));
            }
        }
        seedState = countSeeds();
    }

    void tick() {
        if (!stopped) {
            context.after(TICK, this::tick);
            ticks++;
            discovered.values().removeIf(target -> ticks > target.forgetAt);
            seeds.forEach(Target::attend);
            discovered.values().forEach(Target::attend);
        }
    }

    /** A server that is no longer among them is tried for {@code connect_retries} seconds more. */
    void know(List<Contact> contacts) {
        long forgetAt = ticks + (context.options().connectRetries() + 1L) * SECOND;
        discovered.forEach((contact, target) ->
                target.forgetAt = contacts.contains(contact) ? Long.MAX_VALUE : Math.min(target.forgetAt, forgetAt));
        for (Contact contact : contacts) {
            if (!discovered.containsKey(contact)) {
                Target target = new Target(
                        new RouteUrl(contact.host(), contact.port(), credentialsForDiscovered), contact.id());
                discovered.put(contact, target);
                target.attend();
            }
        }
    }

    /** Whether a lookup, a connect or a handshake is under way. */
    boolean isBusy() {
        return Stream.concat(seeds.stream(), discovered.values().stream()).anyMatch(Target::isBeingTried);
    }

    void stop() {
        stopped = true;
        lookups.shutdownNow();
    }

    private SeedState countSeeds() {
        int self = 0;
        int unanswered = 0;
        Set<String> servers = new HashSet<>();
        for (Target seed : seeds) {
            servers.addAll(seed.namesReached);
            if (seed.namesReached.isEmpty()) {
                self += seed.reachedSelf ? 1 : 0;
                unanswered += seed.reachedSelf ? 0 : 1;
            }
        }
        return new SeedState(seeds.size(), self, unanswered, Set.copyOf(servers));
    }
}
