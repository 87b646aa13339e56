package io.millrace.jetstream.stream;

import io.millrace.io.Slice;
import io.millrace.jetstream.model.ConsumerConfig;
import io.millrace.protocol.Message;
import org.jspecify.annotations.Nullable;

/** Where a consumer's messages go: to pull requests, or to a push subject. */
interface Destination {
    String CONSUMER_DELETED = "Consumer Deleted";
    String LEADERSHIP_CHANGE = "Leadership Change";
    String SERVER_SHUTDOWN = "Server Shutdown";

    /** Takes up a new config, or the first. */
    void configure(ConsumerConfig config);

    /** Whether anyone might take a message now. */
    boolean hasDemand();

    /** Whether the receiver is likely to ask for more once it sees what has been sent, which so should not wait. */
    default boolean isDueToAskAgain() {
        return false;
    }

    /** The subject that the next message is to go to, or null if it must wait. Whatever ends the wait wakes the consumer. */
    @Nullable
    Slice choose();

    /** Whether the chosen receiver takes this message, to which it may add headers. If not, it is chosen anew. */
    boolean accepts(Message message);

    /** The message went to the chosen receiver, or nobody was there any more. */
    void sent(Message message, boolean received);

    /** A run of first deliveries has ended. */
    default void paused() {}

    /** The consumer has been reset, and counts its deliveries from 1 again. */
    default void restart() {}

    /** The consumer has nothing more to send. */
    void drained();

    /** Whether a client is there, which keeps an ephemeral consumer alive. */
    boolean isAttended();

    /** Ends, telling those who wait why, in the words of a 409 status. */
    void close(String reason);
}
