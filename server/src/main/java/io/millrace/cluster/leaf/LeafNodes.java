package io.millrace.cluster.leaf;

import io.millrace.account.Account;
import io.millrace.account.Accounts;
import io.millrace.auth.Access;
import io.millrace.config.ConnectionType;
import io.millrace.config.LeafOptions;
import io.millrace.config.LiveConfig;
import io.millrace.io.Futures;
import io.millrace.jetstream.model.Json;
import io.millrace.net.CloseReasons;
import io.millrace.net.EventLoopShard;
import io.millrace.net.ServerInfo;
import io.millrace.net.Shards;
import io.netty.channel.socket.SocketChannel;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A server's leaf connections, accepted and dialled. Any thread may use it, but no shard may start, reload or close it. */
public final class LeafNodes implements AutoCloseable {
    /** How long a close waits for peers to take what they are owed. */
    private static final long FAREWELL_MILLIS = 500;

    private final LeafContext context;
    private final @Nullable LeafListener listener;
    private final ExecutorService lookups =
            Executors.newCachedThreadPool(new DefaultThreadFactory("millrace-leaf-lookup", true));
    private List<Dialler> diallers = List.of();
    private int nextShard;

    /**
     * Binds the listener, if there is one, but accepts and dials nobody until it is started.
     *
     * @param cluster gives the cluster's name, which is empty for a server that stands alone
     */
    public LeafNodes(
            LiveConfig config,
            ServerInfo server,
            Supplier<String> cluster,
            Accounts accounts,
            Access access,
            Shards shards,
            AtomicLong lastId)
            throws IOException {
        context = LeafContext.of(config, server, cluster, accounts, shards, lastId);
        access.gate().onReview(() -> context.tellEach(LeafWire::review));
        // The first use is slow, and would hold up a shard in the middle of a handshake.
        Json.write(Json.read(new byte[0], Info.class, false));
        Json.write(Json.read(new byte[0], Connect.class, false));
        listener = context.leaf().listener() == null ? null : new LeafListener(context, access);
    }

    public void start() throws IOException {
        context.options().defaultJsDomains().forEach((account, domain) -> {
            if (!domain.isEmpty()) {
                DefaultDomain.serve(
                        context.accounts().open(account),
                        domain,
                        context.shards().all().get(0));
            }
        });
        prepareRemotes(context.leaf().remotes()).run();
        if (listener != null) {
            listener.start();
        }
    }

    /** See {@link LiveConfig.Part}. A remote that has not changed keeps its connection. */
    public Runnable prepareReload(@Nullable LeafOptions next) throws IOException {
        Runnable remotes = prepareRemotes(next == null ? List.of() : next.remotes());
        Runnable entry = listener == null
                ? () -> {}
                : listener.prepareReload(
                        Objects.requireNonNull(Objects.requireNonNull(next).listener()));
        return () -> {
            entry.run();
            remotes.run();
        };
    }

    private synchronized Runnable prepareRemotes(List<LeafOptions.Remote> remotes) throws IOException {
        Map<LeafOptions.Remote, Dialler> gone = new HashMap<>();
        diallers.forEach(dialler -> gone.put(dialler.remote, dialler));
        List<Dialler> next = new ArrayList<>();
        List<Runnable> changes = new ArrayList<>();
        for (LeafOptions.Remote remote : remotes) {
            Dialler dialler = gone.remove(remote);
            if (dialler == null) {
                List<EventLoopShard> shards = context.shards().all();
                dialler = new Dialler(context, remote, shards.get(Math.floorMod(nextShard++, shards.size())), lookups);
                changes.add(dialler::start);
            } else {
                changes.add(dialler.prepareReload());
            }
            next.add(dialler);
        }
        return () -> {
            gone.values().forEach(dialler -> dialler.stop("Removed From Configuration"));
            replace(next);
            changes.forEach(Runnable::run);
        };
    }

    private synchronized List<Dialler> replace(List<Dialler> next) {
        List<Dialler> earlier = diallers;
        diallers = next;
        return earlier;
    }

    /** Takes a WebSocket that is a plain stream of bytes by now. Call on its shard, and only if there is a listener. */
    public void acceptWebSocket(SocketChannel channel) {
        Objects.requireNonNull(listener).accept(channel, ConnectionType.LEAFNODE_WS);
    }

    /** The connections that it has stay, and remotes are still dialled. No shard may call it. */
    public void stopAccepting() {
        if (listener != null) {
            listener.close();
        }
    }

    /** Null without a listener. */
    public @Nullable InetSocketAddress address() {
        return listener == null ? null : listener.address();
    }

    /** Where leaf nodes can reach this server, for the others of its cluster to tell theirs. */
    public List<String> urls() {
        return listener == null ? List.of() : listener.advertisedUrls();
    }

    /** Says where the other servers of the cluster take leaf nodes. It waits for nothing. */
    public void learnUrls(List<String> ofOthers) {
        if (listener != null) {
            listener.learnUrls(ofOthers);
        }
    }

    public int count() {
        return context.links().all().size();
    }

    public int count(Account account) {
        return (int) context.links().all().stream()
                .filter(link -> link.account == account)
                .count();
    }

    /** Returns whether there is such a connection. */
    public boolean kick(long id) {
        Optional<LeafWire> found = context.links().all().stream()
                .map(link -> link.wire)
                .filter(wire -> wire.id() == id)
                .findAny();
        found.ifPresent(wire -> wire.shard().execute(() -> wire.close(CloseReasons.KICKED)));
        return found.isPresent();
    }

    public void watch(LeafWatcher only) {
        context.links().watcher = only;
    }

    public LeafStats stats() {
        return context.stats();
    }

    public CompletableFuture<List<LeafReport>> report(boolean withSubscriptions) {
        return Futures.all(context.links().all().stream()
                .map(link -> CompletableFuture.supplyAsync(() -> link.report(withSubscriptions), link.wire.shard()))
                .toList());
    }

    /** Sends what has been routed so far, and closes every connection. Call before closing the shards. */
    @Override
    @SuppressWarnings("FutureReturnValueIgnored")
    public void close() {
        stopAccepting();
        replace(List.of()).forEach(dialler -> dialler.stop("Server Shutdown"));
        List<CompletableFuture<Boolean>> ends = new ArrayList<>();
        for (LeafWire wire : context.wires()) {
            CompletableFuture<Boolean> end = new CompletableFuture<>();
            wire.channel().closeFuture().addListener(done -> end.complete(true));
            ends.add(end);
        }
        context.tellEach(wire -> wire.finish("Server Shutdown"));
        Futures.all(ends)
                .completeOnTimeout(List.of(), FAREWELL_MILLIS, TimeUnit.MILLISECONDS)
                .join();
        lookups.shutdownNow();
    }
}
