package io.millrace.account;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.io.Slice;
import io.millrace.protocol.Message;
import io.millrace.protocol.ServerEncoder;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A receiver's interest in a filter, made by {@link Account#subscribe}. */
public final class Subscription {
    enum Scope {
        /** Known to every server of the cluster. */
        CLUSTER,
        /** For messages that are sent on this server. */
        LOCAL,
        /** As {@link #LOCAL}, but only for those that match no stream. */
        FALLBACK,
        /** As {@link #LOCAL}, but only for those that match nothing else. */
        LAST_RESORT,
        /** As {@link #LOCAL}: leads to a service of another account. */
        IMPORT,
        /** Takes no message. It marks the source of a mapping, for leaf nodes. */
        MAPPED,
        /** Stands for the subscriptions of a {@link RemoteServer}. */
        REMOTE,
        /** Stands for those of a leaf node, and is known to every server of the cluster. */
        LEAF,
        /** Stands for those of a hub, to which each server of the cluster has a connection of its own. */
        HUB
    }

    private static final Logger LOG = LoggerFactory.getLogger(Subscription.class);
    private static final byte[] NO_QUEUE = new byte[0];

    private final Account account;
    private final byte[] filter;
    private final @Nullable String queue;
    private final byte[] sid;
    private final long packedSid;
    private final Receiver receiver;
    private final byte[] queueBytes;
    private final Scope scope;
    private final boolean stream;
    private final boolean isAddressee;
    private final long number;
    private final @Nullable String leafOrigin;
    private volatile int members = 1;
    private volatile boolean active = true;
    private volatile boolean withdrawn;
    private boolean screened;

    /** Set, before it joins its account, on one that stands for a subscription of an importing account. */
    @Nullable
    Shadow shadow;

    private long delivered;
    private long limit = Long.MAX_VALUE;

    Subscription(
            Account account,
            byte[] filter,
            @Nullable String queue,
            byte[] sid,
            Receiver receiver,
            Scope scope,
            boolean stream) {
        this(account, filter, queue, sid, receiver, scope, stream, null);
    }

    Subscription(
            Account account,
            byte[] filter,
            @Nullable String queue,
            byte[] sid,
            Receiver receiver,
            Scope scope,
            boolean stream,
            @Nullable String leafOrigin) {
        this.leafOrigin = leafOrigin;
        this.account = account;
        this.filter = filter;
        this.queue = queue;
        this.sid = sid;
        this.packedSid = ServerEncoder.packSid(sid);
        this.receiver = receiver;
        this.isAddressee = receiver instanceof Addressee;
        this.queueBytes = queue == null ? NO_QUEUE : queue.getBytes(UTF_8);
        this.scope = scope;
        this.stream = stream && queue == null;
        this.number = this.stream ? account.nextStreamSubscription() : 0;
    }

    public Slice filter() {
        return Slice.of(filter);
    }

    public @Nullable String queue() {
        return queue;
    }

    /** The client's name for this subscription, not to be changed. Empty for the server's own. */
    public byte[] sid() {
        return sid;
    }

    /** See {@link ServerEncoder#packSid}. */
    public long packedSid() {
        return packedSid;
    }

    public Receiver receiver() {
        return receiver;
    }

    /** Ends this once it has had that many messages in all, which may be at once. Call on the receiver's shard. */
    public void endAfter(long messages) {
        limit = messages;
        endIfLimitReached();
    }

    /** Whether the receiver is asked if it {@link Receiver#admits} each message. Call on the receiver's shard. */
    public void setScreened(boolean screened) {
        this.screened = screened;
    }

    public long delivered() {
        return delivered;
    }

    /** 0 unless it is to end after that many messages. */
    public long limit() {
        return limit == Long.MAX_VALUE ? 0 : limit;
    }

    public Account account() {
        return account;
    }

    /** The queue group's name, not to be changed. Empty outside one. */
    public byte[] queueBytes() {
        return queueBytes;
    }

    /** Whether a stream is behind this, here or on another server. */
    public boolean isStream() {
        return stream;
    }

    /** Whether its receiver is a {@link RemoteServer}, at the end of a route or of a leaf connection. */
    public boolean isRemote() {
        return scope == Scope.REMOTE || scope == Scope.LEAF || scope == Scope.HUB;
    }

    public boolean isRouted() {
        return scope == Scope.REMOTE;
    }

    public boolean isFromHub() {
        return scope == Scope.HUB;
    }

    /** Whether each server of a cluster has its own such subscription, though only one may act on a message. */
    public boolean isOnEveryServer() {
        return scope == Scope.IMPORT || scope == Scope.MAPPED || (scope == Scope.LOCAL && isShadow() && queue == null);
    }

    /** See {@link Message#leafOrigin}. */
    public @Nullable String leafOrigin() {
        return leafOrigin;
    }

    /** How many subscribers leaf nodes are told that it stands for: none once it has ended, or if it only stands in. */
    public int weight() {
        return active && !withdrawn && scope != Scope.FALLBACK && scope != Scope.LAST_RESORT ? members : 0;
    }

    /** Whether it stands for a subscription of an account that imports a stream. */
    public boolean isShadow() {
        return shadow != null;
    }

    /** How many members of the queue group a remote subscription stands for. Above 0. */
    public int members() {
        return members;
    }

    /** Call on the receiver's shard. */
    public void members(int count) {
        int change = count - members;
        members = count;
        if (change != 0 && active) {
            account.countInterest(this, change);
        }
    }

    /** Of two subscriptions of streams, the later one has the greater. */
    long number() {
        return number;
    }

    Scope scope() {
        return scope;
    }

    boolean isAdvertised() {
        return (scope == Scope.CLUSTER || scope == Scope.LEAF) && !withdrawn;
    }

    void withdraw() {
        withdrawn = true;
    }

    boolean isActive() {
        return active;
    }

    void deactivate() {
        active = false;
    }

    /** Hands the message over on the receiver's shard, unless this has ended. */
    boolean offer(Slice to, Message message, long stamp) {
        Shadow standsFor = shadow;
        if (standsFor != null) {
            return active && standsFor.offer(to, message, stamp);
        } else if (!active || (screened && !receiver.admits(this, to, message))) {
            return false;
        } else if (to != message.subject() && !takesDelivery(to, message)) {
            return false;
        }
        // Ending first means that a client cannot see the last message while others still see the interest.
        delivered++;
        endIfLimitReached();
        try {
            if (isRemote()) {
                ((RemoteServer) receiver).forward(this, to, message, stamp);
            } else if (isAddressee) {
                ((Addressee) receiver).receiveAt(to, message);
            } else {
                receiver.receive(this, message);
            }
        } catch (RuntimeException e) {
            // One receiver's bug must not cost the sender its connection, or other receivers their messages.
            LOG.error("Internal error", e);
        }
        return true;
    }

    private boolean takesDelivery(Slice to, Message message) {
        return receiver.takesDeliveries(this) || isRemote() || isAddressee || to.contentEquals(message.subject());
    }

    private void endIfLimitReached() {
        if (delivered >= limit) {
            account.unsubscribe(this);
            receiver.limitReached(this);
        }
    }
}
