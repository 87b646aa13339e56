package io.millrace.jetstream.api;

import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import io.millrace.io.Timer;
import io.millrace.jetstream.backup.ArchiveWriter;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.Requests;
import io.millrace.jetstream.stream.Bus;
import io.millrace.jetstream.stream.SavedConsumer;
import io.millrace.jetstream.stream.StreamSnapshot;
import io.millrace.protocol.Headers;
import io.millrace.protocol.Message;
import java.time.Duration;
import java.util.Iterator;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Sends a snapshot as chunks of an archive, no further ahead of their acks than the window. On the stream's shard. */
final class SnapshotSender {
    private static final long PATIENCE_NANOS = Duration.ofSeconds(5).toNanos();
    private static final long RETRY_NANOS = Duration.ofMillis(2).toNanos();
    private static final long SUBSCRIBING_NANOS = Duration.ofSeconds(2).toNanos();
    private static final long TRICKLE_NANOS = Duration.ofSeconds(1).toNanos();
    private static final int BYTES_PER_TURN = 128 * 1024;
    private static final int MIN_CHUNK_BYTES = 1024;
    private static final int DEFAULT_CHUNK_BYTES = 128 * 1024;
    private static final int MAX_CHUNK_BYTES = 1 << 20;
    private static final int DEFAULT_WINDOW_BYTES = 8 << 20;
    private static final int MAX_WINDOW_BYTES = 32 << 20;

    private final StreamSnapshot snapshot;
    private final Iterator<Map.Entry<String, SavedConsumer>> consumers;
    private final AccountBus bus;
    private final Bus.Outlet outlet;
    private final Slice to;
    private final String ackPrefix;
    private final int chunkBytes;
    private final long windowChunks;
    private final ByteSink unsent = new ByteSink(0);
    private final ArchiveWriter archive;
    private final Timer retry;
    private final Timer deadline;
    private final Timer trickle;
    private final CompletableFuture<Void> done = new CompletableFuture<>();
    private final long beganNanos;
    private int sentBytes;
    private long sentChunks;
    private long ackedChunks;
    private boolean reading;
    private boolean archived;

    SnapshotSender(StreamSnapshot snapshot, Requests.Snapshot request, AccountBus bus, String id) {
        this.snapshot = snapshot;
        this.consumers = snapshot.consumers().entrySet().iterator();
        this.bus = bus;
        this.outlet = bus.newOutlet();
        this.to = Slice.of(request.deliverSubject());
        this.ackPrefix = "$JS.SNAPSHOT.ACK." + snapshot.config().name() + "." + id + ".";
        this.chunkBytes = request.chunkSize() == 0
                ? DEFAULT_CHUNK_BYTES
                : (int) Math.max(MIN_CHUNK_BYTES, Math.min(MAX_CHUNK_BYTES, request.chunkSize()));
        long window =
                request.windowSize() == 0 ? DEFAULT_WINDOW_BYTES : Math.min(MAX_WINDOW_BYTES, request.windowSize());
        this.windowChunks = Math.max(1, window / chunkBytes);
        this.archive = new ArchiveWriter(unsent, snapshot.state(), bus.shard().now());
        this.retry = bus.shard().newTimer(this::advance);
        this.deadline = bus.shard().newTimer(this::giveUp);
        this.trickle = bus.shard().newTimer(this::showLife);
        this.beganNanos = bus.shard().clock().monotonicNanos();
    }

    /** Completes, on the shard, when the last message has been sent. */
    CompletableFuture<Void> start() {
        Bus.Registration acks = bus.listen(ackPrefix + "*.*", null, ack -> acknowledged(), () -> false);
        retry.restart(0);
        return done.whenComplete((nothing, failure) -> {
            acks.cancel();
            retry.stop();
            trickle.stop();
            deadline.stop();
            snapshot.close();
        });
    }

    private void acknowledged() {
        if (!done.isDone() && ackedChunks < sentChunks) {
            ackedChunks++;
            retry.startWithin(0);
        }
    }

    private void advance() {
        try {
            while (!done.isDone() && !reading) {
                int waiting = unsent.size() - sentBytes;
                if (waiting < chunkBytes && !archived) {
                    archiveMore();
                } else if (!canSend(waiting)) {
                    deadline.startWithin(PATIENCE_NANOS);
                    return;
                } else {
                    deadline.stop();
                    sendChunk(Math.min(waiting, chunkBytes));
                }
            }
        } catch (RuntimeException e) {
            fail(500, String.valueOf(e.getMessage()), e);
        }
    }

    private void archiveMore() {
        int waiting = unsent.size() - sentBytes;
        System.arraycopy(unsent.array(), sentBytes, unsent.array(), 0, waiting);
        unsent.resize(waiting);
        sentBytes = 0;
        if (consumers.hasNext()) {
            Map.Entry<String, SavedConsumer> consumer = consumers.next();
            archive.consumer(consumer.getKey(), consumer.getValue());
        } else if (snapshot.hasMore()) {
            reading = true;
            trickle.restart(TRICKLE_NANOS);
            snapshot.read(BYTES_PER_TURN, archive, () -> {
                reading = false;
                advance();
            });
        } else {
            archive.end();
            archived = true;
        }
        archive.flush();
    }

    /** The nats CLI gives up after five silent seconds, and would neither outlast a bucket's fault nor hear of it. */
    private void showLife() {
        if (reading) {
            if (sentBytes < unsent.size() && isListenedTo()) {
                sendChunk(1);
            }
            trickle.restart(TRICKLE_NANOS);
        }
    }

    private boolean canSend(int waiting) {
        if (!isListenedTo() || outlet.isCongested(to)) {
            retry.restart(RETRY_NANOS);
            return false;
        }
        return waiting == 0 || sentChunks - ackedChunks < windowChunks;
    }

    /** The nats CLI subscribes after the reply, to a subject that its wildcard for replies matches, and drops. */
    private boolean isListenedTo() {
        return outlet.hasLiteralInterest(to, null)
                || (bus.shard().clock().monotonicNanos() - beganNanos >= SUBSCRIBING_NANOS && outlet.hasInterest(to));
    }

    /** Only full chunks ask for an ack, and an empty one is the end. */
    private void sendChunk(int length) {
        Message chunk = new Message();
        chunk.subject().wrap(to);
        chunk.payload().wrap(unsent.array(), sentBytes, length);
        sentBytes += length;
        if (length == chunkBytes) {
            chunk.reply().wrap(Slice.of(ackPrefix + length + "." + ++sentChunks));
        } else if (length == 0 && sentChunks > 0) {
            chunk.headers().wrap(status(204, ""));
        }
        outlet.deliver(to, chunk);
        if (length == 0) {
            done.complete(null);
        }
    }

    private void giveUp() {
        String reason = outlet.hasInterest(to) ? "No Flow Response" : "No Interest";
        fail(408, reason, ErrorCode.STREAM_SNAPSHOT.exception(reason));
    }

    private void fail(int code, String reason, RuntimeException cause) {
        Message end = new Message();
        end.subject().wrap(to);
        end.headers().wrap(status(code, reason.replaceAll("[\\r\\n]", " ")));
        outlet.deliver(to, end);
        done.completeExceptionally(cause);
    }

    private static Slice status(int code, String description) {
        return Headers.end(Headers.begin(new ByteSink(64), code, description)).viewIn(new Slice());
    }
}
