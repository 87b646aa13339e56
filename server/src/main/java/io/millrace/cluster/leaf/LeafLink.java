package io.millrace.cluster.leaf;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.account.Account;
import io.millrace.account.Backpressure;
import io.millrace.account.Interest;
import io.millrace.account.RequestInfo;
import io.millrace.account.Router;
import io.millrace.account.Subscription;
import io.millrace.cluster.route.Tally;
import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import io.millrace.jetstream.model.Json;
import io.millrace.protocol.Message;
import io.millrace.subject.Subjects;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.event.Level;

/** A leaf connection that has joined an account: applies the peer's interest and delivers its messages. On the wire's shard. */
final class LeafLink {
    /** Begins the error of a server that has found a loop. */
    static final String LOOP = "Loop detected";

    /** Keeps sums of weights far from overflow. */
    private static final int MOST_MEMBERS = 1 << 16;

    private static final String CLUSTER_GROUP_PREFIX = "$LEAF.";
    private static final int BYTES_PER_SUBSCRIPTION = 600;
    private static final int BYTES_PER_FILTER_BYTE = 8;

    final LeafWire wire;
    final Peer peer;
    final Account account;

    private final LeafContext context;
    private final Border border;
    private final String origin;
    private final boolean isolated;
    private final LeafSender sender;
    private final Router router;
    private final Router clusterRouter;

    /**
     * Every server of a leaf cluster has the account's imports and mappings. They ask the hub for those subjects as
     * members of this queue group, so that it chooses one of them. Empty if the peer is no hub, or this server is alone.
     */
    private final byte[] clusterGroup;

    private final Tally tally;
    private final Map<LeafFeed.Key, List<Subscription>> subscriptions = new HashMap<>();
    private final Slice address = new Slice();
    private final Slice queue = new Slice();
    private final ByteSink mappedRoom = new ByteSink(0);
    private @Nullable InterestLedger ledger;
    private @Nullable LeafUser user;
    private long mostSubscriptions = Long.MAX_VALUE;
    private long chargedBytes;
    private boolean hasWarned;

    LeafLink(LeafContext context, LeafWire wire, Peer peer, Account account, Border border, boolean isolated) {
        this.context = context;
        this.wire = wire;
        this.peer = peer;
        this.account = account;
        this.border = border;
        this.isolated = isolated;
        this.origin = peer.origin(wire);
        String cluster = context.cluster().get();
        String group = peer.isHub() && !cluster.isEmpty() ? CLUSTER_GROUP_PREFIX + cluster : null;
        this.clusterGroup = group == null ? new byte[0] : group.getBytes(UTF_8);
        this.sender = new LeafSender(context, wire, peer, border, isolated, group);
        this.router = group == null
                ? account.newLeafRouter(wire.shard(), peer.isHub())
                : account.newSharedHubRouter(wire.shard());
        this.clusterRouter = group == null ? router : account.forWholeCluster(router);
        this.tally = new Tally(context.stats().inMessages, context.stats().inBytes, wire.shard());
    }

    /** Begins to tell the peer of the account's interest. */
    void start(InterestLedger joined) {
        ledger = joined;
        wire.writeLine("LS+ " + joined.loopProbe());
        joined.attach(sender.feed);
        sender.flushAll();
    }

    void holdTo(@Nullable LeafUser restricted) {
        user = restricted;
    }

    /** Names a restricted user as the sender of a request to JetStream, which then checks what it is asked to do. */
    private boolean admitsRequest(Slice to, Message message) {
        if (user == null) {
            return true;
        }
        boolean isRequest = Deliveries.isApi(to);
        message.sender(isRequest ? user.identity : null);
        return !isRequest || !user.isDenied(to);
    }

    void limitSubscriptions(long most) {
        mostSubscriptions = most;
    }

    void end() {
        if (ledger != null) {
            ledger.detach(sender.feed);
        }
        subscriptions.values().forEach(parts -> parts.forEach(account::unsubscribe));
        subscriptions.clear();
        charge(-chargedBytes);
        context.links().leave(this);
    }

    void flush() {
        sender.flushAll();
    }

    Backpressure backpressure() {
        return router.backpressure();
    }

    void afterRead() {
        tally.publish();
    }

    void deliver(Message message, LeafParser parser, int queues) {
        tally.count(message);
        Slice to = Deliveries.unpack(message, address);
        if (!border.letsIn(to)) {
            warnOnce("Publish Violation on " + Json.quote(to.toString()));
            return;
        } else if (Deliveries.isApi(message.reply())) {
            warnOnce("Publish Violation with Reply of "
                    + Json.quote(message.reply().toString()));
            return;
        }
        if (!message.headers().isEmpty() && account.exportsServices()) {
            message.headers().wrap(RequestInfo.removedFrom(message.headers()));
        }
        message.leafOrigin(origin);
        byte[] sentIn = to.array();
        boolean isShared = clusterGroup.length > 0;
        boolean isChosen = isShared && namesClusterGroup(parser, queues);
        // One server draws the lot of a weighted mapping for all, even if that leaves the subject as it is.
        boolean isForCluster = isShared && account.maps(to, wire.shard());
        if ((isForCluster && !isChosen) || !account.map(to, mappedRoom, wire.shard())) {
            return;
        } else if (!admitsRequest(to, message)) {
            warnOnce("Publish Violation on " + Json.quote(to.toString()));
            return;
        } else if (to == message.subject() && border.forbidsErrand(message, router, sender)) {
            warnOnce("Publish Violation by the reply subject or schedule of " + Json.quote(to.toString()));
            return;
        } else if (to.array() != sentIn) {
            // The peer could not choose among the queue groups of a subject that it does not know of.
            if (border.letsInMapped(to) && (to == message.subject() || border.letsInMapped(message.subject()))) {
                clusterRouter.deliver(to, message);
            }
            return;
        } else if (isForCluster) {
            if (to == message.subject() || border.letsIn(message.subject())) {
                clusterRouter.deliver(to, message);
            }
            return;
        }
        // A stream stores a message under the subject that it shows.
        router.deliverRouted(to, message, to == message.subject() || border.letsIn(message.subject()), true);
        for (int index = 0; index < queues; index++) {
            router.deliverRoutedToGroup(parser.queue(index, queue), to, message);
        }
        if (isChosen) {
            clusterRouter.deliverToImports(to, message);
        }
    }

    private boolean namesClusterGroup(LeafParser parser, int queues) {
        for (int index = 0; index < queues; index++) {
            if (parser.queue(index, queue).contentEquals(clusterGroup)) {
                return true;
            }
        }
        return false;
    }

    void applyInterest(Slice filter, @Nullable String group, int members) {
        LeafFeed.Key key = new LeafFeed.Key(filter.toKey(), group);
        List<Subscription> parts = members == 0 ? subscriptions.remove(key) : subscriptions.get(key);
        if (members == 0) {
            if (parts != null) {
                parts.forEach(account::unsubscribe);
                charge(-cost(key, parts.size()));
            }
        } else if (ledger != null && key.filterKey().equals(ledger.loopProbe())) {
            wire.fail(LOOP + " for leafnode account=" + Json.quote(account.name())
                    + ". Delaying attempt to reconnect for " + Dialler.PENALTY.toSeconds() + "s");
        } else if (Subjects.isValidFilter(filter)) {
            for (Subscription part : parts != null ? parts : subscribe(key, filter)) {
                part.members(Math.min(members, MOST_MEMBERS));
            }
        }
    }

    private List<Subscription> subscribe(LeafFeed.Key key, Slice filter) {
        boolean isProbe = InterestLedger.isLoopProbe(filter);
        List<Slice> allowed = isProbe ? List.of(filter) : border.given(filter, key.queue());
        if (allowed.isEmpty()) {
            return List.of();
        } else if ((!isProbe && subscriptions.size() >= mostSubscriptions)
                || context.subscriptionRoom().get() <= 0) {
            wire.fail("maximum subscriptions exceeded");
            return List.of();
        }
        List<Subscription> parts = new ArrayList<>(allowed.size());
        for (Slice part : allowed) {
            Subscription added = account.subscribeAcrossLeaf(
                    new Interest(account, part.toKey(), key.queue(), false, origin), sender, peer.isHub());
            added.setScreened(border.needsScreening(part, key.queue()));
            parts.add(added);
        }
        subscriptions.put(key, parts);
        charge(cost(key, parts.size()));
        return parts;
    }

    private static long cost(LeafFeed.Key key, int parts) {
        long length = (long) key.filterKey().length()
                + Objects.toString(key.queue(), "").length();
        long tokens = key.filterKey().chars().filter(letter -> letter == '.').count();
        return parts * (BYTES_PER_SUBSCRIPTION + tokens * BYTES_PER_SUBSCRIPTION / 4 + length * BYTES_PER_FILTER_BYTE);
    }

    private void charge(long bytes) {
        chargedBytes += bytes;
        context.subscriptionRoom().addAndGet(-bytes);
    }

    /** A wildcard that the peer was told of can match what is denied, so this may happen at any rate. */
    private void warnOnce(String what) {
        if (!hasWarned) {
            hasWarned = true;
            wire.log(Level.WARN, what + "; such messages are dropped");
        }
    }

    LeafReport report(boolean withSubscriptions) {
        return new LeafReport(
                wire.id(),
                peer.name(),
                peer.isHub(),
                isolated,
                account.name(),
                wire.remote(),
                wire.roundTripNanos(),
                tally.messages(),
                tally.bytes(),
                sender.tally.messages(),
                sender.tally.bytes(),
                subscriptions.size(),
                withSubscriptions
                        ? subscriptions.values().stream()
                                .flatMap(List::stream)
                                .map(each -> each.filter().toString())
                                .toList()
                        : List.of());
    }
}
