package io.millrace.jetstream.stream;

import static io.millrace.jetstream.model.ErrorCode.STREAM_SNAPSHOT;

import io.millrace.jetstream.model.ApiLevel;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.StreamState;
import io.millrace.store.Lookahead;
import io.millrace.store.MessagePin;
import io.millrace.store.MessageStore;
import io.millrace.store.record.RecordView;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A stream and its consumers at one moment, to be read bit by bit while the stream goes on. It belongs to the shard. */
public final class StreamSnapshot {
    private static final long SETTLE_NANOS = Duration.ofMillis(2).toNanos();

    private static final Duration FETCH_PATIENCE = Duration.ofSeconds(20);

    /** A long backup is not given up for a moment's outage. */
    private static final int FETCH_RETRIES = 5;

    private static final long RETRY_NANOS = Duration.ofSeconds(1).toNanos();

    private final Stream stream;
    private final MessagePin pin;
    private final Lookahead lookahead;
    private final StreamConfig config;
    private final StreamState state;
    private final Map<String, SavedConsumer> consumers = new TreeMap<>();
    private long next;
    private @Nullable String trouble;

    private StreamSnapshot(Stream stream, MessagePin pin, boolean withConsumers) {
        this.stream = stream;
        this.pin = pin;
        this.lookahead = new Lookahead(stream.storage(), pin::next);
        pin.take();
        this.next = pin.next(1);
        this.config = stream.config().with(c -> c.metadata = ApiLevel.withoutServer(c.metadata));
        for (ConsumerState consumer : stream.machine.consumers.all()) {
            if (withConsumers && !consumer.config.direct()) {
                consumers.put(consumer.name, SavedConsumer.of(consumer));
            }
        }
        StreamState now = stream.info().state();
        this.state = new StreamState(
                now.messages(),
                now.bytes(),
                now.firstSeq(),
                now.firstTs(),
                now.lastSeq(),
                now.lastTs(),
                now.numSubjects(),
                Map.of(),
                now.numDeleted(),
                List.of(),
                null,
                consumers.size());
    }

    /** Completes, on the shard, once the state that it shows is committed. The result must be {@link #close}d. */
    public static CompletableFuture<StreamSnapshot> take(Stream stream, boolean withConsumers) {
        CompletableFuture<StreamSnapshot> taken = new CompletableFuture<>();
        takeOnceSettled(stream, new MessagePin(stream.storage()), withConsumers, taken);
        return taken;
    }

    private static void takeOnceSettled(
            Stream stream, MessagePin pin, boolean withConsumers, CompletableFuture<StreamSnapshot> taken) {
        try {
            refuseIfStopped(stream);
            if (pin.canTake()) {
                StreamSnapshot snapshot = new StreamSnapshot(stream, pin, withConsumers);
                stream.afterCommit(() -> taken.complete(snapshot));
            } else {
                stream.host
                        .shard
                        .newTimer(() -> takeOnceSettled(stream, pin, withConsumers, taken))
                        .restart(SETTLE_NANOS);
            }
        } catch (RuntimeException e) {
            pin.release();
            taken.completeExceptionally(e);
        }
    }

    private static void refuseIfStopped(Stream stream) {
        STREAM_SNAPSHOT.throwIf(stream.storage().isStopped(), "the stream was deleted or has gone offline");
    }

    public StreamConfig config() {
        return config;
    }

    /** Its consumer count is that of {@link #consumers}. */
    public StreamState state() {
        return state;
    }

    public Map<String, SavedConsumer> consumers() {
        return consumers;
    }

    public boolean contains(long sequence) {
        return sequence > 0 && pin.next(sequence) == sequence;
    }

    public boolean hasMore() {
        return next != 0;
    }

    /**
     * Hands on the next messages, until they come to that many bytes, and runs {@code then} on the shard when it is
     * worth calling again. It never waits for the disk or the bucket, and throws once the bucket has failed.
     */
    public void read(int bytes, MessageSink sink, Runnable then) {
        refuseIfStopped(stream);
        if (trouble != null) {
            throw STREAM_SNAPSHOT.exception(trouble);
        }
        MessageStore messages = stream.machine.messages;
        RecordView record = stream.host.record;
        for (long left = bytes; left > 0 && next != 0; next = pin.next(next + 1)) {
            lookahead.at(next);
            if (stream.bucketWaits.mustFetch(next)) {
                fetch(FETCH_RETRIES, stream.realNow(), then);
                return;
            }
            if (!messages.isWarm(next)) {
                messages.warm(next, then);
                return;
            }
            if (!pin.read(next, record)) {
                throw STREAM_SNAPSHOT.exception("message " + next + " was purged, erased or lost meanwhile; try again");
            }
            sink.accept(next, record.timeNanos(), record.subject(), record.headers(), record.payload());
            left -= record.bytes().length();
        }
        // Unlike a plain task, a timer lets the shard serve its sockets first.
        stream.host.shard.newTimer(then).restart(0);
    }

    private void fetch(int retriesLeft, long sinceNanos, Runnable then) {
        stream.bucketWaits.fetch(next, FETCH_PATIENCE, fault -> {
            boolean mayPass = fault != null && BucketWaits.mayPass(fault);
            if (mayPass && retriesLeft > 0 && stream.realNow() - sinceNanos < FETCH_PATIENCE.toNanos()) {
                stream.host
                        .shard
                        .newTimer(() -> fetch(retriesLeft - 1, sinceNanos, then))
                        .restart(RETRY_NANOS);
            } else {
                trouble = fault == null ? null : BucketWaits.cannotRead(next, fault);
                then.run();
            }
        });
    }

    public void close() {
        pin.release();
    }
}
