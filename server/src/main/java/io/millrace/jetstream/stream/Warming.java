package io.millrace.jetstream.stream;

import io.millrace.store.MessageStore;
import io.millrace.store.tier.Parcel;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.Objects;

/**
 * Brings in cold messages for one reader that never gives up. The reader may ask again at any time, and for another
 * message, so a request that hangs at the bucket holds up only what it is for.
 */
final class Warming {
    private static final int MOST_PARTS = 4;

    private final MessageStore messages;
    private final Runnable wake;

    /** The last sequence of each part that has been asked for. */
    private final LongArrayList awaitedParts = new LongArrayList(0);

    private boolean awaitsDisk;
    private long lackingFromBucket;

    Warming(MessageStore messages, Runnable wake) {
        this.messages = messages;
        this.wake = wake;
    }

    /** Whether the message can be read now. If not, the reader is woken when it is worth asking again. */
    boolean isAtHand(long sequence) {
        lackingFromBucket = 0;
        if (awaitsDisk) {
            return false;
        } else if (messages.isWarm(sequence)) {
            return true;
        } else if (messages.isTiered(sequence)) {
            lackingFromBucket = sequence;
            awaitPartOf(sequence);
        } else {
            awaitsDisk = true;
            messages.warm(sequence, () -> {
                awaitsDisk = false;
                wake.run();
            });
        }
        return false;
    }

    /** The message that was last asked for, if it has yet to come from the bucket; otherwise 0. */
    long lackingFromBucket() {
        return lackingFromBucket;
    }

    private void awaitPartOf(long sequence) {
        Parcel parcel = Objects.requireNonNull(messages.parcels().holding(sequence));
        long part = parcel.lastOf(parcel.partOf(sequence));
        if (awaitedParts.size() < MOST_PARTS && !awaitedParts.contains(part)) {
            awaitedParts.add(part);
            messages.warm(sequence, () -> {
                awaitedParts.rem(part);
                wake.run();
            });
        }
    }
}
