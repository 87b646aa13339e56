package io.millrace.account;

import io.millrace.io.Shard;
import io.millrace.protocol.Message;

/** The owner of subscriptions that a {@link Router} acts on itself, on the sender's shard. It is handed no message. */
class Signpost implements Receiver {
    private final Shard nominalShard;

    Signpost(Shard nominalShard) {
        this.nominalShard = nominalShard;
    }

    @Override
    public final Shard shard() {
        return nominalShard;
    }

    @Override
    public final void receive(Subscription subscription, Message message) {
        throw new IllegalStateException("a router delivered to a signpost");
    }

    @Override
    public final boolean isCongested() {
        return false;
    }
}
