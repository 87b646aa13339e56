package io.millrace.account;

import io.millrace.io.Slice;
import io.millrace.protocol.Message;

/** Another server of the cluster, as the owner of the subscriptions that stand for its {@link Interest}. */
public interface RemoteServer extends Receiver {
    /** Differs from every stamp, itself included. */
    long NO_STAMP = 0;

    /**
     * Called on {@link #shard} in place of {@link #receive}. Calls in a row with one stamp are about one message, which
     * then needs to travel only once.
     */
    void forward(Subscription subscription, Slice to, Message message, long stamp);

    @Override
    default void receive(Subscription subscription, Message message) {
        forward(subscription, message.subject(), message, NO_STAMP);
    }
}
