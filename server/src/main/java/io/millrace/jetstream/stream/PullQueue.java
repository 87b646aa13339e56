package io.millrace.jetstream.stream;

import io.millrace.io.ByteSink;
import io.millrace.io.Bytes;
import io.millrace.io.GoDuration;
import io.millrace.io.Slice;
import io.millrace.io.Timer;
import io.millrace.jetstream.model.ApiException;
import io.millrace.jetstream.model.ConsumerConfig;
import io.millrace.jetstream.model.Json;
import io.millrace.jetstream.model.Requests;
import io.millrace.protocol.Headers;
import io.millrace.protocol.Message;
import io.millrace.store.HeapSlots;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** The waiting requests of a pull consumer, which take turns message by message. */
final class PullQueue implements Destination {
    private static final String WRONG_PIN = "Nats-Wrong-Pin-Id";
    private static final int LONGEST_KEPT_TEXT = 256;

    final Priorities priorities;
    final ArrayDeque<Pull> waiting = new ArrayDeque<>(2);

    /** The latest message that was more than a pull's whole {@code max_bytes}. */
    @Nullable
    Oversized oversized;

    private final Consumer consumer;
    private final Stream stream;
    private final Timer timer;
    private final HeapSlots slots;
    private ConsumerConfig config = ConsumerConfig.EMPTY;
    private int impatient;

    /** How many messages the waiting requests have yet to get. */
    private long promised;

    private long latestBatch;

    /** Clients send the same request again and again, so the last one is kept with its text. */
    private Slice lastText = Host.NOTHING;

    private Requests.@Nullable Pull lastParsed;
    /** What the message being sent counts for. A client cannot foresee the pin header, so that is left out. */
    private int offeredBytes;

    record Oversized(long sequence, int bytes, long allowed, long nanos) {}

    PullQueue(Consumer consumer, Stream stream) {
        this.consumer = consumer;
        this.stream = stream;
        this.slots = stream.storage().newHeapSlots();
        this.timer = stream.newRealTimer(this::tick);
        this.priorities = new Priorities(consumer, stream);
    }

    @Override
    public void configure(ConsumerConfig next) {
        config = next;
        priorities.configure(next);
    }

    /** Takes a pull request, or answers at once why not. */
    void request(Slice reply, Slice body) {
        Slice text = withoutLeadingSpace(body);
        boolean isBare = text.isEmpty() || text.at(0) != '{';
        Requests.Pull request;
        try {
            request = isBare ? bare(text) : parse(text);
        } catch (ApiException e) {
            consumer.statuses.send(reply, 400, "Bad Request - " + e.error().description());
            return;
        }
        if (refuses(reply, request, priorities.fault(request, isBare))) {
            return;
        }
        long now = stream.realNow();
        Pull pull = new Pull(reply.copy(), request, now);
        waiting.add(pull);
        latestBatch = owedTo(pull);
        promised += latestBatch;
        priorities.added(pull);
        impatient += request.noWait() ? 1 : 0;
        schedule(pull, now);
        consumer.wake();
    }

    private Requests.Pull parse(Slice text) {
        if (lastParsed != null && text.contentEquals(lastText)) {
            return lastParsed;
        }
        Requests.Pull request = Json.read(text, Requests.Pull.class, false);
        if (text.length() <= LONGEST_KEPT_TEXT) {
            lastText = text.copy();
            lastParsed = request;
        }
        return request;
    }

    private static Slice withoutLeadingSpace(Slice body) {
        int at = body.offset();
        while (at < body.end() && body.array()[at] <= ' ') {
            at++;
        }
        return new Slice().wrap(body.array(), at, body.end() - at);
    }

    private static Requests.Pull bare(Slice count) {
        long batch = Bytes.parseDecimal(count.array(), count.offset(), count.end());
        return new Requests.Pull(0, batch, 0, false, 0, "", 0, 0, "", 0);
    }

    private boolean refuses(Slice reply, Requests.Pull request, @Nullable String priorityFault) {
        if (request.idleHeartbeat() > 0 && request.idleHeartbeat() > request.expires() / 2) {
            consumer.statuses.send(reply, 400, "Bad Request - heartbeat value too large");
        } else if (config.maxBatch() > 0 && request.batch() > config.maxBatch()) {
            consumer.statuses.send(reply, 409, "Exceeded MaxRequestBatch of " + config.maxBatch());
        } else if (config.maxExpires() > 0 && request.expires() > config.maxExpires()) {
            consumer.statuses.send(
                    reply, 409, "Exceeded MaxRequestExpires of " + GoDuration.format(config.maxExpires()));
        } else if (config.maxBytes() > 0 && request.maxBytes() > config.maxBytes()) {
            consumer.statuses.send(reply, 409, "Exceeded MaxRequestMaxBytes of " + config.maxBytes());
        } else if (priorityFault != null) {
            consumer.statuses.send(reply, 400, "Bad Request - " + priorityFault);
        } else if (!priorities.acceptsPin(request)) {
            consumer.statuses.send(reply, 423, "Nats-Pin-Id mismatch");
        } else if (request.noWait() && request.expires() == 0 && deliverable() <= promised) {
            boolean none = deliverable() == 0;
            consumer.statuses.send(reply, none ? 404 : 408, none ? "No Messages" : "Requests Pending");
        } else if ((waiting.size() >= config.maxWaiting() && size() >= config.maxWaiting())
                || !slots.hasRoomAfter(waiting.size())) {
            // A client that asked for heartbeats learns of it from their absence, and would only ask again at once.
            if (request.idleHeartbeat() == 0) {
                consumer.statuses.send(reply, 409, "Exceeded MaxWaiting");
            }
        } else {
            return false;
        }
        return true;
    }

    private long deliverable() {
        return consumer.pauseRemaining() > 0 ? 0 : consumer.available();
    }

    private static long owedTo(Pull pull) {
        return Math.min(pull.messagesLeft, Integer.MAX_VALUE);
    }

    /** How many requests wait, not counting those whose senders have gone. */
    int size() {
        for (int turn = waiting.size(); turn > 0; turn--) {
            if (consumer.outlet.hasInterest(waiting.getFirst().reply)) {
                rotate();
            } else {
                dropFirst();
            }
        }
        return waiting.size();
    }

    @Override
    public boolean hasDemand() {
        return !waiting.isEmpty();
    }

    /** A client that keeps two batches requested asks again when only the later one is still to come. */
    @Override
    public boolean isDueToAskAgain() {
        return promised == latestBatch;
    }

    @Override
    public @Nullable Slice choose() {
        for (int turn = waiting.size(); turn > 0; turn--) {
            Pull pull = waiting.getFirst();
            if (pull.expiresNanos <= stream.realNow()) {
                end(408, "Request Timeout");
                // Those that were passed over may have stood behind this one.
                turn = waiting.size() + 1;
            } else if (priorities.hasLostPin(pull)) {
                end(423, WRONG_PIN);
            } else if (!priorities.mayServe(pull) || pull.pace.mustWait(consumer, pull.reply)) {
                rotate();
            } else {
                return pull.reply;
            }
        }
        return null;
    }

    @Override
    public boolean accepts(Message message) {
        Pull pull = waiting.getFirst();
        offeredBytes = Pace.sizeOf(message);
        if (pull.request.maxBytes() > 0 && offeredBytes > pull.bytesLeft) {
            if (!pull.served) {
                oversized = new Oversized(stream.host.record.sequence(), offeredBytes, pull.bytesLeft, stream.now());
            }
            end(409, "Message Size Exceeds MaxBytes");
            return false;
        }
        priorities.stamp(message);
        return true;
    }

    @Override
    public void sent(Message message, boolean received) {
        Pull pull = waiting.getFirst();
        if (!received) {
            dropFirst();
            return;
        }
        boolean countsBytes = pull.request.maxBytes() > 0;
        pull.served = true;
        pull.pace.sent(message);
        pull.bytesLeft -= countsBytes ? offeredBytes : 0;
        boolean isNewlyPinned = priorities.served(pull);
        promised -= pull.messagesLeft <= Integer.MAX_VALUE ? 1 : 0;
        if (--pull.messagesLeft == 0 && pull.bytesLeft > 0) {
            end(409, "Batch Completed");
        } else if (pull.messagesLeft == 0 || (countsBytes && pull.bytesLeft == 0)) {
            dropFirst();
        } else {
            if (pull.heartbeatNanos != Pull.NEVER) {
                pull.putOffHeartbeat(stream.realNow());
            }
            if (!priorities.keepsTurn(pull)) {
                rotate();
            }
        }
        for (int turn = isNewlyPinned ? waiting.size() : 0; turn > 0; turn--) {
            if (priorities.hasLostPin(waiting.getFirst())) {
                end(423, WRONG_PIN);
            } else {
                rotate();
            }
        }
    }

    @Override
    public void drained() {
        for (int turn = impatient > 0 ? waiting.size() : 0; turn > 0; turn--) {
            if (waiting.getFirst().endsWhenDrained()) {
                consumer.statuses.send(dropFirst().reply, 404, "No Messages");
            } else {
                rotate();
            }
        }
    }

    @Override
    public boolean isAttended() {
        return size() > 0;
    }

    @Override
    public void close(String reason) {
        timer.stop();
        priorities.dropPin();
        while (!waiting.isEmpty()) {
            if (reason.equals(SERVER_SHUTDOWN)) {
                end(409, reason);
            } else {
                consumer.statuses.send(dropFirst().reply, 409, reason);
            }
        }
    }

    private void tick() {
        long now = stream.realNow();
        for (int turn = waiting.size(); turn > 0; turn--) {
            Pull pull = waiting.getFirst();
            if (pull.expiresNanos <= now) {
                end(408, "Request Timeout");
            } else if (pull.heartbeatNanos <= now && !heartbeat(pull, now)) {
                dropFirst();
            } else {
                schedule(pull, now);
                rotate();
            }
        }
    }

    private boolean heartbeat(Pull pull, long now) {
        pull.putOffHeartbeat(now);
        return consumer.statuses.control(pull.reply, consumer.statuses.heartbeat(), Host.NOTHING);
    }

    private void schedule(Pull pull, long now) {
        long next = Math.min(pull.expiresNanos, pull.heartbeatNanos);
        if (next != Pull.NEVER) {
            timer.startWithin(next - now);
        }
    }

    /** Ends the first request, telling it what it did not get. */
    private void end(int status, String description) {
        Pull pull = dropFirst();
        ByteSink headers = Headers.begin(new ByteSink(128), status, description);
        Headers.add(headers, HeaderNames.PENDING_MESSAGES, pull.request.batch() > 0 ? pull.messagesLeft : 0);
        Headers.add(headers, HeaderNames.PENDING_BYTES, pull.bytesLeft);
        consumer.statuses.control(pull.reply, headers, Host.NOTHING);
    }

    private Pull dropFirst() {
        Pull pull = waiting.removeFirst();
        promised -= owedTo(pull);
        slots.shrinkTo(waiting.size());
        priorities.dropped(pull);
        impatient -= pull.request.noWait() ? 1 : 0;
        consumer.noteActivity();
        return pull;
    }

    private void rotate() {
        if (waiting.size() > 1) {
            waiting.addLast(waiting.removeFirst());
        }
    }
}
