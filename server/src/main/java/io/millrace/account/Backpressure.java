package io.millrace.account;

import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The reasons for a publishing client to pause. A receiver is looked at once in a round, which is one read from the
 * client's socket, rather than for every message.
 */
public final class Backpressure {
    private Set<Receiver> receivers = Set.of();
    private Set<Mailbox> mailboxes = Set.of();
    private boolean metSlowClient;
    private int round = 1;

    public void beginRound() {
        round = round == Integer.MAX_VALUE ? 1 : round + 1;
        metSlowClient = false;
    }

    /** Whether a message of this round went to a client that is far behind. */
    public boolean metSlowClient() {
        return metSlowClient;
    }

    /** Whether a part of the server that was sent to while it was overwhelmed still is. */
    public boolean mustWait() {
        if (!receivers.isEmpty() && receivers.stream().noneMatch(Receiver::isOverwhelmed)) {
            receivers = Set.of();
        }
        if (!mailboxes.isEmpty() && mailboxes.stream().noneMatch(Mailbox::isCongested)) {
            mailboxes = Set.of();
        }
        return !receivers.isEmpty() || !mailboxes.isEmpty();
    }

    int round() {
        return round;
    }

    void inspect(Receiver receiver, @Nullable Mailbox via) {
        if (via != null && via.isCongested()) {
            mailboxes = with(mailboxes, via);
        }
        if (receiver.isOverwhelmed()) {
            if (receiver.isClient()) {
                metSlowClient = true;
            } else {
                receivers = with(receivers, receiver);
            }
        }
    }

    private static <T> Set<T> with(Set<T> set, T element) {
        Set<T> grown = set.isEmpty() ? new HashSet<>() : set;
        grown.add(element);
        return grown;
    }
}
