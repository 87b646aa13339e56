package io.millrace.account;

import io.millrace.io.Slice;
import io.millrace.protocol.Message;

/** A receiver that needs to know where a message was sent, which for a consumer's delivery is not its subject. */
interface Addressee extends Receiver {
    /** Called on {@link #shard} in place of {@link #receive}. */
    void receiveAt(Slice to, Message message);

    @Override
    default void receive(Subscription subscription, Message message) {
        receiveAt(message.subject(), message);
    }
}
