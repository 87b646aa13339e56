package io.millrace.jetstream.stream;

import io.millrace.io.Slice;
import io.millrace.protocol.Message;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The messaging of an account, as the streams of one shard use it. Every callback comes on that shard. */
public interface Bus {
    /** Ends what was begun. */
    interface Registration {
        void cancel();

        /** Ends it for other servers only. */
        default void withdraw() {}
    }

    interface Listener {
        void receive(Message message);
    }

    /** The listener for a stream's own subjects, which answers for each message that is traced. */
    interface StreamListener extends Listener {}

    /** Takes no interest in the messages, but keeps them from crossing a leaf connection. */
    interface LeafBarrier extends Listener {}

    /** A way to send that remembers where its last few subjects led. Sending never re-enters a stream. */
    interface Outlet {
        /** Sends to those who subscribe to {@code to}, and returns whether there were any. */
        boolean deliver(Slice to, Message message);

        /** Sends only to the stream that captures the message's subject, and returns whether one does. */
        boolean deliverToStreams(Message message);

        boolean hasInterest(Slice subject);

        /** Whether a member of that queue group or, given null, someone outside any subscribes without a wildcard. */
        boolean hasLiteralInterest(Slice subject, @Nullable String queue);

        boolean isCongested(Slice to);
    }

    String accountName();

    Outlet newOutlet();

    /** While {@code congested}, which any thread may ask, clients that send here are made to wait. */
    Registration listen(String filter, @Nullable String queue, Listener listener, BooleanSupplier congested);

    /** Runs the task soon after a subscription to the subject comes or goes. */
    Registration watchInterest(String subject, Runnable onChange);
}
