package io.millrace.account;

import io.millrace.io.Shard;
import io.millrace.io.Slice;
import io.millrace.protocol.ClientIdentity;
import io.millrace.protocol.Message;
import org.jspecify.annotations.Nullable;

/** The owner of subscriptions: a client's connection, or a part of the server such as a stream. */
public interface Receiver {
    /** Never changes. */
    Shard shard();

    /** Called on {@link #shard}. Other receivers are shown the same message, so it must be left as it is. */
    void receive(Subscription subscription, Message message);

    /** Asked on {@link #shard} before {@link #receive}, for a subscription that is screened. */
    default boolean admits(Subscription subscription, Slice to, Message message) {
        return true;
    }

    /** Whether senders that can wait should do so. Called from any thread. */
    boolean isCongested();

    /**
     * Whether clients that publish to this receiver are paused: until it is over for a part of the server, and only
     * briefly for another client. Called from any thread.
     */
    default boolean isOverwhelmed() {
        return isCongested();
    }

    /** False for a part of the server. */
    default boolean isClient() {
        return false;
    }

    /** Null for a part of the server. Called from any thread. */
    default @Nullable ClientIdentity identity() {
        return null;
    }

    /** What a service in another account may be told of this sender; null for a part of the server. On its shard. */
    default @Nullable Caller caller() {
        return null;
    }

    /** A stream is shown even a message that is only traced, and says what it makes of it. Never changes. */
    default boolean isStream() {
        return false;
    }

    /**
     * Whether that subscription takes a consumer's delivery, whose subject is not where it was sent. No permission or
     * export has judged that subject, so a part of the server that acts on subjects must not. Never changes.
     */
    default boolean takesDeliveries(Subscription subscription) {
        return isClient();
    }

    /** Whether what it subscribes to is to stay off leaf connections. Never changes. */
    default boolean isLeafBarrier() {
        return false;
    }

    /** Called on {@link #shard} when a subscription has ended by reaching its limit. */
    default void limitReached(Subscription subscription) {}
}
