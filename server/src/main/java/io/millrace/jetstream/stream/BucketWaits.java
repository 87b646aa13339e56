package io.millrace.jetstream.stream;

import io.millrace.io.BucketException.Fault;
import io.millrace.io.Shard;
import io.millrace.io.Timer;
import io.millrace.store.MessageStore;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Fetches a stream's messages from the bucket for requests, which have to be answered also when it fails or hangs. */
public final class BucketWaits {
    /** Most clients wait five seconds for a reply. */
    static final Duration GET_PATIENCE = Duration.ofSeconds(4);

    /** Fewer than the API calls that an account may have in flight, so that a bucket which hangs cannot take them all. */
    private static final int MOST_OVERDUE = 64;

    /** Each holds a list of its messages, and keeps them from being reclaimed. */
    private static final int MOST_BATCHES = 256;

    private final MessageStore messages;
    private final Shard shard;
    private int overdue;
    private int batches;

    BucketWaits(MessageStore messages, Shard shard) {
        this.messages = messages;
        this.shard = shard;
    }

    /** What any account may be told of a fault: its kind, and nothing of the bucket. */
    public static String describe(Fault fault) {
        return switch (fault) {
            case NOT_CONFIGURED -> "this server has no object store configured";
            case OUTAGE -> "the object store is unreachable or does not answer";
            case THROTTLED -> "the object store is throttling requests";
            case DENIED -> "the object store denies access";
            case MISSING_BUCKET -> "the object store's bucket is missing";
            case REFUSED -> "the object store refuses the request";
            case MISSING_OBJECT -> "an object is missing from the object store";
            case DAMAGED_OBJECT -> "an object in the object store is damaged";
        };
    }

    /** Whether it is likely to end without an operator. */
    static boolean mayPass(Fault fault) {
        return fault == Fault.OUTAGE || fault == Fault.THROTTLED;
    }

    static String cannotRead(long sequence, Fault fault) {
        return "message " + sequence + " cannot be read at the moment: " + describe(fault);
    }

    /** Whether reading the message now would block the shard on the bucket. */
    boolean mustFetch(long sequence) {
        return messages.isTiered(sequence) && !messages.isWarm(sequence);
    }

    /** Whether a request that would have to wait should be refused. */
    boolean isCrowded() {
        return overdue >= MOST_OVERDUE || messages.isBucketCrowded();
    }

    boolean hasRoomForBatch() {
        return batches < MOST_BATCHES && !isCrowded();
    }

    void countBatches(int more) {
        batches += more;
    }

    /** Calls back once, later and on the shard. Even without a fault, ask {@link #mustFetch} again. */
    void fetch(long sequence, Duration patience, Consumer<@Nullable Fault> then) {
        boolean[] gaveUp = {false};
        Timer deadline = shard.newTimer(() -> {
            gaveUp[0] = true;
            overdue++;
            then.accept(Fault.OUTAGE);
        });
        deadline.restart(patience.toNanos());
        messages.fetch(sequence, failure -> {
            if (gaveUp[0]) {
                overdue--;
            } else {
                deadline.stop();
                then.accept(failure == null ? null : failure.fault());
            }
        });
    }
}
