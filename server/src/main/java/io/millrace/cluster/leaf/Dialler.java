package io.millrace.cluster.leaf;

import io.millrace.config.LeafOptions;
import io.millrace.config.RouteUrl;
import io.millrace.config.TlsOptions;
import io.millrace.io.Futures;
import io.millrace.io.Timer;
import io.millrace.jwt.Creds;
import io.millrace.net.Advertised;
import io.millrace.net.EventLoopShard;
import io.millrace.net.Tls;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.socket.SocketChannel;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** Keeps one remote connected, by trying its URLs in turn. It and its connection belong to one shard. */
@SuppressWarnings("FutureReturnValueIgnored")
final class Dialler {
    /** The wait after a refusal that only an operator can put right. */
    static final Duration PENALTY = Duration.ofSeconds(30);

    static final String SAME_CLUSTER = "remote leafnode has same cluster name";

    private static final Logger LOG = LoggerFactory.getLogger(Dialler.class);
    private static final int MOST_DISCOVERED = 256;

    /**
     * @param certificateName what the server's certificate must name: for an address that was discovered, the host
     *     that told of it
     */
    record Target(LeafOptions.Url url, String certificateName) {}

    /** All that an attempt needs and that may be slow to get. */
    record Attempt(
            Target target,
            InetSocketAddress address,
            @Nullable Creds creds,
            Supplier<Tls> tls) {}

    final LeafOptions.Remote remote;

    private final LeafContext context;
    private final EventLoopShard shard;
    private final Executor lookups;
    private final Timer timer;
    private final List<Target> given;
    private volatile @Nullable Tls tls;
    private List<Target> discovered = List.of();
    private @Nullable LeafWire wire;
    private String lastProblem = "";
    private int attempts;
    private boolean stopped;

    /** Reads the remote's files, so never call it on a shard. */
    Dialler(LeafContext context, LeafOptions.Remote remote, EventLoopShard shard, Executor lookups) throws IOException {
        this.context = context;
        this.remote = remote;
        this.shard = shard;
        this.lookups = lookups;
        this.timer = shard.newTimer(this::dial);
        this.tls = remote.tls() == null ? null : new Tls(remote.tls());
        this.given = new ArrayList<>(remote.urls().stream()
                .map(url -> new Target(url, url.address().host()))
                .toList());
        if (!remote.inOrder()) {
            Collections.shuffle(given);
        }
        creds();
    }

    /** Any thread may call the methods from here to {@link #stop}. */
    void start() {
        shard.execute(this::dial);
    }

    Runnable prepareReload() throws IOException {
        Tls loaded = tls;
        return loaded == null ? () -> {} : loaded.prepareReload(loaded.options());
    }

    void stop(String reason) {
        shard.execute(() -> {
            stopped = true;
            timer.stop();
            if (wire != null) {
                wire.finish(reason);
            }
        });
    }

    /** The server that was reached by {@code from} has told of its cluster. */
    void discover(Target from, List<String> urls) {
        LeafOptions.Url url = from.url();
        if (!remote.ignoresDiscovered() && !url.webSocket()) {
            discovered = urls.stream()
                    .filter(Objects::nonNull)
                    .limit(MOST_DISCOVERED)
                    .map(Advertised::parse)
                    .filter(each -> each.port() > 0
                            && each.port() <= 0xffff
                            && each.host().matches("[\\w.:%-]+"))
                    .map(each ->
                            new RouteUrl(each.host(), each.port(), url.address().credentials()))
                    .filter(address -> given.stream()
                            .noneMatch(known -> known.url().address().toString().equals(address.toString())))
                    .map(address -> new Target(
                            new LeafOptions.Url(address, url.secure(), false, ""),
                            isAddress(address.host()) ? from.certificateName() : address.host()))
                    .toList();
        }
    }

    private static boolean isAddress(String host) {
        return NetUtil.createByteArrayFromIpAddressString(host) != null;
    }

    void joined() {
        lastProblem = "";
    }

    /** The attempt has failed, or its connection has ended. */
    void ended(Target target, String reason, boolean hadJoined) {
        wire = null;
        if (stopped) {
            return;
        }
        if (!hadJoined) {
            LOG.atLevel(lastProblem.isEmpty() ? Level.ERROR : Level.DEBUG)
                    .log(
                            "Error trying to connect as leafnode to remote server {}, which is tried again: {}",
                            target.url().address(),
                            reason);
            lastProblem = reason;
        }
        boolean isLasting = reason.contains(LeafLink.LOOP)
                || reason.contains(SAME_CLUSTER)
                || reason.contains("Permissions Violation");
        long delay = (isLasting ? PENALTY : context.leaf().reconnect()).toNanos();
        // Many leaf nodes lose a hub at the same moment.
        timer.restart(delay + ThreadLocalRandom.current().nextLong(delay / 10 + 1));
    }

    private void dial() {
        if (stopped) {
            return;
        }
        // A resolver looks up an account once it has been asked for.
        context.accounts().open(remote.account());
        int targets = given.size() + discovered.size();
        int turn = Math.floorMod(attempts++, targets);
        Target target = turn < given.size() ? given.get(turn) : discovered.get(turn - given.size());
        CompletableFuture.supplyAsync(() -> prepare(target), lookups)
                .whenCompleteAsync(
                        (attempt, failure) -> {
                            if (failure != null) {
                                ended(
                                        target,
                                        String.valueOf(Futures.causeOf(failure).getMessage()),
                                        false);
                            } else if (!stopped) {
                                connect(attempt);
                            }
                        },
                        shard);
    }

    /** Off the shard. Credentials are read each time, so that they can be renewed in place. */
    private Attempt prepare(Target target) {
        RouteUrl where = target.url().address();
        try {
            InetAddress[] addresses = InetAddress.getAllByName(where.host());
            InetAddress chosen = addresses[ThreadLocalRandom.current().nextInt(addresses.length)];
            return new Attempt(target, new InetSocketAddress(chosen, where.port()), creds(), this::tls);
        } catch (IOException e) {
            throw new UncheckedIOException(e.getMessage(), e);
        }
    }

    private @Nullable Creds creds() throws IOException {
        Path file = remote.credentials();
        return file != null ? Creds.read(file) : remote.nkey() == null ? null : new Creds("", remote.nkey());
    }

    /** Without a block, this names no file and so may be made on the shard. */
    private Tls tls() {
        Tls loaded = tls;
        try {
            loaded = loaded != null ? loaded : new Tls(TlsOptions.defaults());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        tls = loaded;
        return loaded;
    }

    private void connect(Attempt attempt) {
        ChannelFuture dialled = new Bootstrap()
                .group(shard.eventLoop())
                .channelFactory(context.shards().socketChannels())
                .option(ChannelOption.TCP_NODELAY, true)
                .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, (int)
                        Math.min(remote.dialTimeout().toMillis() + 1, Integer.MAX_VALUE))
                .handler(new ChannelInboundHandlerAdapter())
                .connect(attempt.address());
        dialled.addListener(done -> {
            if (!done.isSuccess()) {
                ended(attempt.target(), String.valueOf(done.cause().getMessage()), false);
            } else if (stopped) {
                dialled.channel().close();
            } else {
                wire = new LeafWire(context, (SocketChannel) dialled.channel(), attempt.address(), false);
                new Dialled(context, this, attempt, wire).begin();
            }
        });
    }
}
