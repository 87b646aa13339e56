package io.millrace.net;

import io.millrace.account.Mailbox;
import io.millrace.io.ByteSink;
import java.util.HashSet;
import java.util.Set;

/** What the connections on one shard share, so that an idle one holds no buffer. Used only on that shard. */
final class ClientShard {
    final EventLoopShard shard;
    final Mailbox mailbox;
    final BufferBudget inputBudget;
    final BufferBudget outputBudget;
    final PausedReaders pausedReaders;

    /** Until their sockets are closed. */
    final Set<ClientConnection> connections = new HashSet<>();

    /** Holds one read while it is parsed. */
    final ByteSink input = new ByteSink(0);

    /** Holds one frame while it is rendered. */
    final ByteSink frame = new ByteSink(1024);

    boolean closed;

    ClientShard(EventLoopShard shard, Mailbox mailbox, BufferBudget inputBudget, BufferBudget outputBudget) {
        this.shard = shard;
        this.mailbox = mailbox;
        this.inputBudget = inputBudget;
        this.outputBudget = outputBudget;
        this.pausedReaders = new PausedReaders(shard.eventLoop());
    }
}
