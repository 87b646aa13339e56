package io.millrace.account;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.account.Subscription.Scope;
import io.millrace.config.AccountOptions;
import io.millrace.config.Export;
import io.millrace.io.ByteSink;
import io.millrace.io.Shard;
import io.millrace.io.Slice;
import io.millrace.subject.SubjectTree;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A space of subjects and the subscriptions in it. Any thread may use it, and all shards see a change on return. */
public final class Account {
    /** The account of clients that name none. */
    public static final String GLOBAL = AccountOptions.GLOBAL;

    private static final byte[] NO_SID = new byte[0];

    /** See {@link #watchInterest}. */
    public final class Watch {
        private final String subject;
        private final Runnable onChange;

        private Watch(String subject, Runnable onChange) {
            this.subject = subject;
            this.onChange = onChange;
        }

        /** A call that another thread has begun may still arrive. */
        public void cancel() {
            watches.remove(subject, this);
        }
    }

    private final String name;
    private final Mailboxes mailboxes;
    private final SubjectTree<Subscription> subscriptions = new SubjectTree<>();
    private final SubjectTree<Watch> watches = new SubjectTree<>();
    private final AtomicLong streamSubscriptions = new AtomicLong();
    private final @Nullable SharedInterest shared;
    private volatile @Nullable AccountOptions options;
    private volatile @Nullable Consumer<Subscription> observer;
    private volatile @Nullable StreamImports streamImports;
    private volatile @Nullable Mappings mappings;
    private volatile boolean exportsServices;

    public Account(String name, Mailboxes mailboxes) {
        this(name, mailboxes, false);
    }

    Account(String name, Mailboxes mailboxes, boolean sharesInterest) {
        this.shared = sharesInterest ? new SharedInterest() : null;
        this.name = name;
        this.mailboxes = mailboxes;
    }

    public String name() {
        return name;
    }

    /** Null while it is undefined. */
    public @Nullable AccountOptions options() {
        return options;
    }

    public boolean isDefined() {
        return options != null;
    }

    /** Whether others may call a service here, which then trusts what a request says of its sender. */
    public boolean exportsServices() {
        return exportsServices;
    }

    /** Returns whether that made a difference. */
    boolean setOptions(@Nullable AccountOptions next) {
        boolean differs = !Objects.equals(options, next);
        exportsServices = next != null
                && !next.exports().isEmpty()
                && next.exports().stream().anyMatch(export -> export.kind() == Export.Kind.SERVICE);
        options = next;
        return differs;
    }

    /**
     * Applies the account's mappings to a subject that was published on that shard: the slice may be pointed at the
     * room, which it must not point at before. Returns false if the message is to be dropped.
     */
    public boolean map(Slice subject, ByteSink room, Shard shard) {
        Mappings inForce = mappings;
        return inForce == null || inForce.apply(subject, room, shard);
    }

    /** Whether a mapping has the subject among its sources. Call on that shard. */
    public boolean maps(Slice subject, Shard shard) {
        Mappings inForce = mappings;
        return inForce != null && inForce.covers(subject, shard);
    }

    /** Counts the server's own subscriptions too, and those that stand for other servers'. */
    public int subscriptionCount() {
        return subscriptions.size();
    }

    /** The filter must be valid. */
    public Subscription subscribe(Slice filter, @Nullable String queue, byte[] sid, Receiver receiver) {
        return add(new Subscription(this, filter.toBytes(), queue, sid, receiver, Scope.CLUSTER, receiver.isStream()));
    }

    public Subscription subscribe(String filter, @Nullable String queue, Receiver receiver) {
        return subscribe(Slice.of(filter), queue, NO_SID, receiver);
    }

    public Subscription subscribe(String filter, Receiver receiver) {
        return subscribe(filter, null, receiver);
    }

    /** Other servers are not told of it, and it is offered no message that came by route. */
    public Subscription subscribeLocally(String filter, @Nullable String queue, Receiver receiver) {
        return add(new Subscription(
                this, filter.getBytes(UTF_8), queue, NO_SID, receiver, Scope.LOCAL, receiver.isStream()));
    }

    /**
     * As {@link #subscribeLocally}, but for messages that no stream on any server subscribes to. It never counts as a
     * stream itself. {@link Router#deliverToStreams} sends such a message on later.
     */
    public Subscription subscribeAsFallback(String filter, Receiver receiver) {
        return add(new Subscription(this, filter.getBytes(UTF_8), null, NO_SID, receiver, Scope.FALLBACK, false));
    }

    /** As {@link #subscribeLocally}, but for messages that nobody else, on any server, subscribes to. */
    public Subscription subscribeAsLastResort(String filter, Receiver receiver) {
        return add(new Subscription(this, filter.getBytes(UTF_8), null, NO_SID, receiver, Scope.LAST_RESORT, false));
    }

    /** Notes what another server has told of its subscriptions. */
    public Subscription subscribeRemotely(Interest interest, RemoteServer server) {
        return add(new Subscription(
                this,
                interest.filter(),
                interest.queue(),
                NO_SID,
                server,
                Scope.REMOTE,
                interest.stream(),
                interest.leafOrigin()));
    }

    /** Notes what the far side of a leaf connection has told of its subscriptions. */
    public Subscription subscribeAcrossLeaf(Interest interest, RemoteServer server, boolean isHub) {
        return add(new Subscription(
                this,
                interest.filter(),
                interest.queue(),
                NO_SID,
                server,
                isHub ? Scope.HUB : Scope.LEAF,
                false,
                interest.leafOrigin()));
    }

    /**
     * Shows the one observer every subscription now, and again after each change of its {@link Subscription#weight}, on
     * the thread that made the change. It may be shown one more often than that.
     */
    public void observe(@Nullable Consumer<Subscription> next) {
        observer = next;
        if (next != null) {
            subscriptions.forEachOverlapping(">", next);
        }
    }

    /** Only for an account of a server in a cluster. */
    public SharedInterest sharedInterest() {
        return Objects.requireNonNull(shared);
    }

    /** Called on the receiver's shard, nothing more arrives after it. It does no harm to call it twice. */
    public void unsubscribe(Subscription subscription) {
        subscription.deactivate();
        Slice filter = subscription.filter();
        if (subscriptions.remove(filter, subscription)) {
            interestChanged(subscription, filter, -subscription.members());
            StreamImports imported = streamImports;
            if (imported != null && !subscription.isShadow()) {
                imported.removed(subscription);
            }
        }
    }

    /** Tells other servers that it has ended, though it still takes what comes. Call on the receiver's shard. */
    public void withdraw(Subscription subscription) {
        SharedInterest interest = shared;
        if (interest != null && subscription.isAdvertised()) {
            interest.count(Interest.of(subscription), -1);
            subscription.withdraw();
            countInterest(subscription, 0);
            StreamImports imported = streamImports;
            if (imported != null && !subscription.isShadow()) {
                imported.withdrawn(subscription);
            }
        }
    }

    /**
     * Runs {@code onChange} after a subscription that matches the subject is added or removed. It runs on whichever
     * thread made the change, perhaps in the middle of a delivery, so it should only pass word to its own shard.
     */
    public Watch watchInterest(String literalSubject, Runnable onChange) {
        Watch watch = new Watch(literalSubject, onChange);
        watches.add(literalSubject, watch);
        return watch;
    }

    /** A router for a part of the server that runs on that shard. It may be made on any thread. */
    public Router newRouter(Shard shard) {
        return new Router(subscriptions, mailboxes.of(shard), Router.Role.SERVER, null);
    }

    /** A router for a client. Without {@code echo}, the client's own subscriptions are passed over. */
    public Router newClientRouter(Receiver client, boolean echo) {
        return new Router(subscriptions, mailboxes.of(client.shard()), Router.Role.CLIENT, echo ? null : client)
                .of(client);
    }

    /** A router for the messages that a route brings to that shard. See {@link Router#deliverRouted}. */
    public Router newRouteRouter(Shard shard) {
        return new Router(subscriptions, mailboxes.of(shard), Router.Role.ROUTE, null);
    }

    /** As {@link #newRouteRouter}, for a leaf connection. What a hub sends stays off the routes. */
    public Router newLeafRouter(Shard shard, boolean fromHub) {
        return new Router(subscriptions, mailboxes.of(shard), fromHub ? Router.Role.HUB : Router.Role.LEAF, null);
    }

    /** For a hub that every server of a cluster is connected to. It passes over what is on every server. */
    public Router newSharedHubRouter(Shard shard) {
        return new Router(subscriptions, mailboxes.of(shard), Router.Role.SHARED_HUB, null);
    }

    /** See {@link Router#forWholeCluster}. */
    public Router forWholeCluster(Router ofHub) {
        return ofHub.forWholeCluster(subscriptions);
    }

    void countInterest(Subscription subscription, int change) {
        SharedInterest interest = shared;
        if (interest != null && subscription.isAdvertised()) {
            interest.count(Interest.of(subscription), change);
        }
        Consumer<Subscription> watching = observer;
        if (watching != null) {
            watching.accept(subscription);
        }
    }

    long nextStreamSubscription() {
        return streamSubscriptions.incrementAndGet();
    }

    Router newForwarder(Mailbox mailbox, @Nullable Receiver excluded, boolean routed) {
        return new Router(subscriptions, mailbox, routed ? Router.Role.ROUTE : Router.Role.FORWARDER, excluded);
    }

    Router continuing(Router sender, Crossings further) {
        return sender.into(subscriptions, further);
    }

    Subscription subscribeAs(Scope scope, Slice filter, Receiver receiver) {
        return add(new Subscription(this, filter.toBytes(), null, NO_SID, receiver, scope, false));
    }

    List<Subscription> overlapping(Slice filter) {
        List<Subscription> found = new ArrayList<>();
        subscriptions.forEachOverlapping(filter, found::add);
        return found;
    }

    /** Called under the lock of {@link Accounts}. */
    StreamImports streamImports() {
        StreamImports imported = streamImports;
        if (imported == null) {
            imported = new StreamImports(this, mailboxes.count());
            streamImports = imported;
        }
        return imported;
    }

    void setMappings(@Nullable Mappings next) {
        mappings = next;
    }

    Subscription add(Subscription subscription) {
        Slice filter = subscription.filter();
        subscriptions.add(filter, subscription);
        interestChanged(subscription, filter, 1);
        StreamImports imported = streamImports;
        if (imported != null && !subscription.isShadow()) {
            imported.added(subscription);
        }
        return subscription;
    }

    private void interestChanged(Subscription subscription, Slice filter, int change) {
        countInterest(subscription, change);
        if (!watches.isEmpty()) {
            watches.forEachOverlapping(filter, watch -> watch.onChange.run());
        }
    }
}
