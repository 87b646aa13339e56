package io.millrace.account;

import io.millrace.io.Slice;
import io.millrace.protocol.Message;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A receiver's interest in a filter, made by {@link Account#subscribe}. */
public final class Subscription {
    private static final Logger LOG = LoggerFactory.getLogger(Subscription.class);

    private final Account account;
    private final byte[] filter;
    private final @Nullable String queue;
    private final byte[] sid;
    private final Receiver receiver;
    private volatile boolean active = true;
    private long delivered;
    private long limit = Long.MAX_VALUE;

    Subscription(Account account, byte[] filter, @Nullable String queue, byte[] sid, Receiver receiver) {
        this.account = account;
        this.filter = filter;
        this.queue = queue;
        this.sid = sid;
        this.receiver = receiver;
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

    public Receiver receiver() {
        return receiver;
    }

    /** Ends this once it has had that many messages in all, which may be at once. Call on the receiver's shard. */
    public void endAfter(long messages) {
        limit = messages;
        endIfLimitReached();
    }

    Account account() {
        return account;
    }

    void deactivate() {
        active = false;
    }

    /** Hands the message over on the receiver's shard, unless this has ended. */
    boolean offer(Message message) {
        if (!active) {
            return false;
        }
        // Ending first means that a client cannot see the last message while others still see the interest.
        delivered++;
        endIfLimitReached();
        try {
            receiver.receive(this, message);
        } catch (RuntimeException e) {
            // One receiver's bug must not cost the sender its connection, or other receivers their messages.
            LOG.error("Internal error", e);
        }
        return true;
    }

    private void endIfLimitReached() {
        if (delivered >= limit) {
            account.unsubscribe(this);
            receiver.limitReached(this);
        }
    }
}
