package io.millrace.account;

import io.millrace.io.Shard;
import io.millrace.io.Slice;
import io.millrace.subject.SubjectTree;
import org.jspecify.annotations.Nullable;

/** A space of subjects and the subscriptions in it. Any thread may use it, and all shards see a change on return. */
public final class Account {
    /** The account of clients that name none. */
    public static final String GLOBAL = "$G";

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

    public Account(String name, Mailboxes mailboxes) {
        this.name = name;
        this.mailboxes = mailboxes;
    }

    public String name() {
        return name;
    }

    /** Counts the server's own subscriptions too. */
    public int subscriptionCount() {
        return subscriptions.size();
    }

    /** The filter must be valid. */
    public Subscription subscribe(Slice filter, @Nullable String queue, byte[] sid, Receiver receiver) {
        Subscription subscription = new Subscription(this, filter.toBytes(), queue, sid, receiver);
        subscriptions.add(filter, subscription);
        interestChanged(filter);
        return subscription;
    }

    public Subscription subscribe(String filter, @Nullable String queue, Receiver receiver) {
        return subscribe(Slice.of(filter), queue, NO_SID, receiver);
    }

    public Subscription subscribe(String filter, Receiver receiver) {
        return subscribe(filter, null, receiver);
    }

    /** Called on the receiver's shard, nothing more arrives after it. It does no harm to call it twice. */
    public void unsubscribe(Subscription subscription) {
        subscription.deactivate();
        Slice filter = subscription.filter();
        if (subscriptions.remove(filter, subscription)) {
            interestChanged(filter);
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
        return new Router(subscriptions, mailboxes.of(client.shard()), Router.Role.CLIENT, echo ? null : client);
    }

    Router newForwarder(Mailbox mailbox, @Nullable Receiver excluded) {
        return new Router(subscriptions, mailbox, Router.Role.FORWARDER, excluded);
    }

    private void interestChanged(Slice filter) {
        if (!watches.isEmpty()) {
            watches.forEachOverlapping(filter, watch -> watch.onChange.run());
        }
    }
}
