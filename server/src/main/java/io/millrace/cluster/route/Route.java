package io.millrace.cluster.route;

import io.millrace.account.Account;
import io.millrace.account.Accounts;
import io.millrace.account.Interest;
import io.millrace.account.Mailbox;
import io.millrace.account.Router;
import io.millrace.account.Subscription;
import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import io.millrace.io.Slice;
import io.millrace.protocol.ClientIdentity;
import io.millrace.protocol.Message;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A route to one server: applies its interest, and delivers its messages. Used on the wire's shard, unless noted. */
final class Route implements Wire.Traffic {
    private static final int LARGEST_KEPT_FRAME = 2 << 20;

    /** One of the peer's accounts. */
    private record Destination(Account account, Router router) {}

    private final long id;
    private final Accounts accounts;
    private final Handshake origin;
    private final Wire wire;
    private final Mailbox mailbox;
    private final BooleanSupplier shardsAreBehind;
    private final RouteSender sender;
    private final Consumer<Gossip> onGossip;
    private final long startEpochNanos;
    private final Tally tally;
    private final List<Destination> destinations = new ArrayList<>();
    private final Map<Interest, Subscription> subscriptions = new HashMap<>();
    private final ArrayDeque<CompletableFuture<Void>> barriers = new ArrayDeque<>();
    private final ByteSink room = new ByteSink(1024);
    private final ByteSource in = new ByteSource(new Slice());
    private final Message message = new Message();
    private final Slice address = new Slice();
    private final Slice queue = new Slice();
    private @Nullable ClientIdentity lastSender;
    private String lastLeafOrigin = "";
    private byte[] lastLeafOriginBytes = new byte[0];
    private boolean closed;

    /** It may be made on any thread. */
    Route(long id, MeshContext context, Handshake origin, Consumer<Gossip> onGossip) {
        this.id = id;
        this.origin = origin;
        this.wire = origin.wire();
        this.mailbox = context.shards().mailboxes().of(wire.shard());
        this.shardsAreBehind = context.shards().mailboxes()::isAnyCongested;
        this.sender = new RouteSender(context, wire);
        this.onGossip = onGossip;
        this.startEpochNanos = wire.shard().clock().epochNanos();
        this.tally = new Tally(context.stats().inMessages, context.stats().inBytes, wire.shard());
        this.accounts = context.accounts();
    }

    /** Any thread may call the methods from here to {@link #report}. */
    void start() {
        whileOpen(sender::start);
    }

    void send(Gossip gossip) {
        whileOpen(() -> sender.send(gossip));
    }

    void flush() {
        whileOpen(sender::flushAll);
    }

    /** The owner of the wire may have heard of its end before this route was put on it. */
    void stop() {
        wire.shard().execute(this::closed);
    }

    /** Completes when the peer has applied every change of interest so far, or the route has closed. */
    CompletableFuture<Void> barrier() {
        CompletableFuture<Void> passed = new CompletableFuture<>();
        wire.shard().execute(() -> {
            if (closed) {
                passed.complete(null);
            } else {
                barriers.add(passed);
                sender.signal(RouteFrames.BARRIER);
            }
        });
        return passed;
    }

    CompletableFuture<RouteReport> report(boolean withSubscriptions) {
        return CompletableFuture.supplyAsync(
                () -> new RouteReport(
                        id,
                        origin.hello().id(),
                        origin.hello().name(),
                        origin.dialled(),
                        origin.dialledSeed(),
                        origin.remote(),
                        startEpochNanos,
                        Math.max(
                                startEpochNanos,
                                Math.max(tally.lastEpochNanos(), sender.tally().lastEpochNanos())),
                        wire.roundTripNanos(),
                        wire.outflow().unsentBytes(),
                        tally.messages(),
                        tally.bytes(),
                        sender.tally().messages(),
                        sender.tally().bytes(),
                        subscriptions.size(),
                        withSubscriptions ? List.copyOf(subscriptions.values()) : List.of()),
                wire.shard());
    }

    @Override
    public byte[] roomFor(int length) {
        return length > LARGEST_KEPT_FRAME ? new byte[length] : room.reserve(length);
    }

    @Override
    public void beforeRead() {
        mailbox.drain();
    }

    @Override
    public void received(byte[] array, int length) {
        int type = in.wrap(array, 0, length).getByte();
        switch (type) {
            case RouteFrames.MESSAGE -> deliver();
            case RouteFrames.INTEREST -> applyInterest();
            case RouteFrames.ACCOUNT -> {
                Account account = accounts.open(in.getSizedText());
                destinations.add(new Destination(account, account.newRouteRouter(wire.shard())));
            }
            case RouteFrames.GOSSIP -> onGossip.accept(Gossip.read(in));
            case RouteFrames.BARRIER -> sender.signal(RouteFrames.BARRIER_PASSED);
            case RouteFrames.BARRIER_PASSED -> barriers.remove().complete(null);
            default -> throw new IllegalArgumentException("unknown frame type " + type);
        }
    }

    /** A route waits for no receiver, but it must not outrun this server's own threads. */
    @Override
    public void afterRead() {
        tally.publish();
        if (shardsAreBehind.getAsBoolean()) {
            wire.pauseWhile(shardsAreBehind);
        }
    }

    @Override
    public void closed() {
        closed = true;
        sender.stop();
        subscriptions.values().forEach(subscription -> subscription.account().unsubscribe(subscription));
        subscriptions.clear();
        while (!barriers.isEmpty()) {
            barriers.remove().complete(null);
        }
    }

    private void whileOpen(Runnable task) {
        wire.shard().execute(() -> {
            if (!closed) {
                task.run();
            }
        });
    }

    private void deliver() {
        int flags = in.getByte();
        Destination destination = destinations.get(in.getVarintAsInt());
        in.getSized(message.subject());
        in.getSized(message.reply());
        in.getSized(message.headers());
        in.getSized(message.payload());
        Slice to = (flags & RouteFrames.ADDRESSED) != 0 ? in.getSized(address) : message.subject();
        if ((flags & RouteFrames.NEW_SENDER) != 0) {
            lastSender = ClientIdentity.read(in);
        }
        message.sender((flags & (RouteFrames.NEW_SENDER | RouteFrames.SAME_SENDER)) != 0 ? lastSender : null);
        message.routesCrossed((flags & RouteFrames.PASSED_ON) != 0 ? 2 : 1);
        message.leafOrigin((flags & RouteFrames.FROM_LEAF) != 0 ? readLeafOrigin() : null);
        tally.count(message);
        if (destination.account().isDefined()) {
            Router router = destination.router();
            router.deliverRouted(
                    to, message, (flags & RouteFrames.FOR_STREAMS) != 0, (flags & RouteFrames.FOR_OTHERS) != 0);
            while (in.hasMore()) {
                router.deliverRoutedToGroup(in.getSized(queue), to, message);
            }
        }
    }

    private String readLeafOrigin() {
        if (!in.getSized(queue).contentEquals(lastLeafOriginBytes)) {
            lastLeafOriginBytes = queue.toBytes();
            lastLeafOrigin = queue.toString();
        }
        return lastLeafOrigin;
    }

    private void applyInterest() {
        Destination destination = destinations.get(in.getVarintAsInt());

        Account account = destination.account();
        String filter = in.getSized(address).toKey();
        String group = in.getSized(queue).isEmpty() ? null : queue.toString();
        boolean isStream = in.getByte() != 0;
        int members = in.getVarintAsInt();
        Interest interest = new Interest(account, filter, group, isStream, in.hasMore() ? in.getSizedText() : null);
        if (members > 0) {
            subscriptions
                    .computeIfAbsent(interest, added -> account.subscribeRemotely(added, sender))
                    .members(members);
        } else {
            Subscription ended = subscriptions.remove(interest);
            if (ended != null) {
                account.unsubscribe(ended);
            }
        }
    }
}
