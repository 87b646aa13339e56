package io.millrace.account;

import io.millrace.io.Shard;
import io.millrace.io.Slice;
import io.millrace.protocol.Message;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Where a shard's messages leave for other shards and theirs arrive, in batches. Used on that shard. */
public final class Mailbox {
    private static final int CONGESTED_BYTES = 4 << 20;

    /** A batch this large leaves before the turn ends, so that both shards work at once. */
    private static final int FULL_BATCH_BYTES = 128 << 10;

    private static final int LARGEST_SPARE_BYTES = 4 * FULL_BATCH_BYTES;
    private static final int MOST_SPARES = 16;

    /** Spreads messages over the members of queue groups, which takes no unpredictability. */
    final SplittableRandom random;

    private final Shard shard;
    private final Mailbox[] peers;

    private final Queue<MessageBatch> arrived = new ConcurrentLinkedQueue<>();
    private final Queue<MessageBatch> spares = new ArrayBlockingQueue<>(MOST_SPARES);
    private final AtomicLong arrivedBytes = new AtomicLong();
    private final AtomicBoolean drainRequested = new AtomicBoolean();
    private final Runnable requestedDrain = this::requestedDrain;

    private final @Nullable MessageBatch[] leaving;
    private final Runnable handOff = this::handOff;
    private boolean handOffDue;
    private long stamps;

    Mailbox(Shard shard, Mailbox[] peers) {
        this.shard = shard;
        this.random = new SplittableRandom(shard.index());
        this.peers = peers;
        this.leaving = new MessageBatch[peers.length];
    }

    /**
     * Delivers what has arrived so far. Doing so before acting on a client's input keeps cause before effect: the
     * client may have learnt of these messages from their sender. Never call it from within a receiver.
     */
    public void drain() {
        long left = arrivedBytes.get();
        MessageBatch batch;
        while (left > 0 && (batch = arrived.poll()) != null) {
            int size = batch.size();
            batch.deliver(this);
            left -= size;
            arrivedBytes.addAndGet(-size);
            if (batch.capacity() <= LARGEST_SPARE_BYTES) {
                spares.offer(batch.clear());
            }
        }
    }

    /** Sends off what is waiting for the end of the turn. It must precede any write to a client, for the same reason. */
    public void handOff() {
        if (handOffDue) {
            handOffDue = false;
            for (int target = 0; target < leaving.length; target++) {
                send(target);
            }
        }
    }

    Shard shard() {
        return shard;
    }

    Mailbox peer(int shardIndex) {
        return peers[shardIndex];
    }

    /** Called from any thread. */
    boolean isCongested() {
        return arrivedBytes.get() > CONGESTED_BYTES;
    }

    /** Posts that share a stamp are of one message, which then is copied only once for each shard. */
    long nextStamp() {
        return ++stamps;
    }

    void post(
            int target, Subscription subscription, Slice to, Message message, @Nullable Receiver excluded, long stamp) {
        MessageBatch batch = leaving[target];
        if (batch != null && batch.endsWith(stamp)) {
            batch.addRecipient(subscription);
            return;
        }
        if (batch == null || batch.size() >= FULL_BATCH_BYTES) {
            batch = startBatch(target);
        }
        batch.addMessage(to, message, excluded, stamp);
        batch.addRecipient(subscription);
    }

    private MessageBatch startBatch(int target) {
        send(target);
        MessageBatch spare = peers[target].spares.poll();
        MessageBatch batch = spare != null ? spare : new MessageBatch();
        leaving[target] = batch;
        if (!handOffDue) {
            handOffDue = true;
            shard.atEndOfTurn(Shard.Phase.HAND_OFF, handOff);
        }
        return batch;
    }

    private void send(int target) {
        MessageBatch batch = leaving[target];
        if (batch != null) {
            leaving[target] = null;
            peers[target].accept(batch);
        }
    }

    /** Called on the sender's shard. */
    private void accept(MessageBatch batch) {
        arrivedBytes.addAndGet(batch.size());
        arrived.add(batch);
        if (drainRequested.compareAndSet(false, true)) {
            shard.execute(requestedDrain);
        }
    }

    private void requestedDrain() {
        drainRequested.set(false);
        drain();
    }
}
