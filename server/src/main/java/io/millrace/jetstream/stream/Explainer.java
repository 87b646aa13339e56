package io.millrace.jetstream.stream;

import io.millrace.io.BucketException;
import io.millrace.io.GoDuration;
import io.millrace.io.Slice;
import io.millrace.jetstream.model.ConsumerConfig;
import io.millrace.jetstream.model.DeadLetterStatus;
import io.millrace.jetstream.model.DeliverPolicy;
import io.millrace.jetstream.model.Explanation;
import io.millrace.jetstream.model.Explanation.Blocker;
import io.millrace.jetstream.model.Explanation.Cause;
import io.millrace.jetstream.model.Json;
import io.millrace.jetstream.model.Timestamp;
import io.millrace.store.MessageStore;
import io.millrace.store.index.SubjectTable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Works out why a consumer delivers nothing, and changes nothing in doing so. It asks first whether there is a message
 * that may be sent, and only then whether anyone would take it.
 */
public final class Explainer {
    private static final long MILLISECOND = 1_000_000;
    private static final long SECOND = 1000 * MILLISECOND;

    /** How long a refused pull is taken to say something about the consumer's clients. */
    private static final long REFUSAL_MATTERS_NANOS = 60 * SECOND;

    /** What the caller could learn by other requests: the stream's subjects, and the consumer's messages. */
    public record Access(boolean toStream, boolean toPulls) {}

    private final Stream stream;
    private final MessageStore messages;
    private final Consumer consumer;
    private final ConsumerState state;
    private final ConsumerConfig config;
    private final Access access;
    private final long now;

    private Explainer(Stream stream, Consumer consumer, Access access) {
        this.stream = stream;
        this.messages = stream.machine.messages;
        this.consumer = consumer;
        this.state = consumer.state;
        this.config = state.config;
        this.access = access;
        this.now = stream.now();
    }

    /** On the stream's shard. An unknown consumer is refused. */
    public static Explanation explain(Stream stream, String consumer, Access access) {
        if (stream.config().isArriving()) {
            return new Explanation(
                    Cause.STREAM_ARRIVING,
                    "The stream is being migrated here, and its consumers are still the origin's; ask there, or complete"
                            + " the move with `millrace migrate finish`.");
        }
        return new Explainer(stream, stream.consumers().named(consumer), access).explain();
    }

    /** Dead letters that cannot be moved hold up no delivery, so they are the cause only if there is no other. */
    private Explanation explain() {
        Explanation found = ofDelivery();
        DeadLetterStatus letters = state.deadLetterCount() == 0 ? null : Mover.statusOf(state);
        if (letters == null || letters.lastRefusal().isEmpty()) {
            return found;
        }
        String stuck =
                "%s cannot be moved to the dead-letter subject %s (%s); see that a stream captures it and has room, and the move is retried."
                        .formatted(count(letters.waiting()), Json.quote(letters.subject()), letters.lastRefusal());
        boolean isCause = switch (found.cause()) {
            case CAUGHT_UP, AWAITING_ACKS, MAX_DELIVERIES -> true;
            case MAX_ACK_PENDING -> !isAtOwnLimit();
            default -> false;
        };
        if (!isCause) {
            return new Explanation(found.cause(), found.detail() + " Besides, " + stuck, found.blocking());
        }
        List<Blocker> oldest = state.deadLetters().all().stream()
                .limit(Explanation.MOST_BLOCKING)
                .map(letter -> blocker(letter.sequence(), letter.deliveries()))
                .toList();
        return new Explanation(Cause.DEAD_LETTER_BLOCKED, stuck, oldest);
    }

    private Explanation ofDelivery() {
        if (consumer.pauseRemaining() > 0) {
            return new Explanation(
                    Cause.PAUSED,
                    "The consumer is paused until %s, for another %s; end that with `nats consumer resume`."
                            .formatted(config.pauseUntil(), span(consumer.pauseRemaining())));
        }
        long next = consumer.redeliveries.peek();
        if (next == 0 && consumer.isAtAckLimit()) {
            return atAckLimit();
        }
        KeyOrder order = consumer.order;
        if (next == 0 && order != null && order.lackingFromBucket() != 0) {
            return awaitingBucket(order.lackingFromBucket());
        }
        if (next == 0 && order != null && order.isBlocked()) {
            return keysBlocked(order);
        }
        if (next == 0 && order != null && order.hasWork(false)) {
            return new Explanation(
                    Cause.DELIVERING,
                    "The consumer is looking through %s for one whose key is free; ask again in a moment."
                            .formatted(count(consumer.undelivered())));
        }
        // Searching an empty backlog would move the place from which a changed filter applies.
        if (next == 0 && consumer.undelivered() > 0) {
            next = order == null ? consumer.backlog.peek() : order.upcoming();
        }
        if (next == 0) {
            return nothingToSend();
        }
        if (stream.bucketWaits.mustFetch(next)
                && (next == consumer.warming.lackingFromBucket() || messages.bucketTrouble() != null)) {
            return awaitingBucket(next);
        }
        return consumer.destination instanceof PullQueue pulls
                ? toPull(pulls, next)
                : toPush((PushTarget) consumer.destination, next);
    }

    private Explanation awaitingBucket(long sequence) {
        BucketException trouble = messages.bucketTrouble();
        return new Explanation(
                Cause.AWAITING_OBJECT_STORE,
                trouble == null
                        ? "Message %d is being fetched from the object store; ask again in a moment, and if this lasts, have the operator run `millrace doctor`."
                                .formatted(sequence)
                        : "Message %d has to be fetched, but %s; the consumer keeps trying and skips nothing, and `millrace doctor` tells the operator more."
                                .formatted(sequence, BucketWaits.describe(trouble.fault())),
                List.of(blocker(sequence)));
    }

    private boolean isAtOwnLimit() {
        return config.maxAckPending() > 0 && state.pending.size() >= config.maxAckPending();
    }

    private Explanation atAckLimit() {
        boolean isOwnLimit = isAtOwnLimit();
        String limit = isOwnLimit ? "max_ack_pending allows" : "the server has memory for";
        String remedy = isOwnLimit ? "raise max_ack_pending" : "give the server more heap";
        return new Explanation(
                Cause.MAX_ACK_PENDING,
                "The consumer awaits the acks of %s, which is all that %s, and has %d more to deliver; acknowledge or terminate them, or %s.%s"
                        .formatted(
                                count(state.pending.size()),
                                limit,
                                consumer.undelivered(),
                                remedy,
                                fateOfOldest(state.pending.first())),
                oldestPending());
    }

    private Explanation keysBlocked(KeyOrder order) {
        long[] blockers = order.blockers(Explanation.MOST_BLOCKING);
        return new Explanation(
                Cause.KEYS_BLOCKED,
                "The consumer keeps order by key, and holds back %s behind unacknowledged ones with the same keys; acknowledge or terminate those.%s"
                        .formatted(
                                count(order.heldCount()),
                                blockers.length == 0 ? "" : fateOfOldest(state.pending.find(blockers[0]))),
                Arrays.stream(blockers).mapToObj(this::blocker).toList());
    }

    private Explanation nothingToSend() {
        if (!state.pending.isEmpty()) {
            return new Explanation(
                    Cause.AWAITING_ACKS,
                    "Everything has been delivered, and the consumer awaits the acks of %s; acknowledge them, or nak them to have them sent again at once.%s"
                            .formatted(count(state.pending.size()), fateOfOldest(state.pending.first())),
                    oldestPending());
        }
        if (!state.givenUp.isEmpty()) {
            return outOfDeliveries();
        }
        if (state.deliveredSequence > messages.lastSequence()) {
            return new Explanation(
                    Cause.NOT_STARTED,
                    "The consumer starts at sequence %d, and the stream has only reached %d; wait, or create it again with an earlier start."
                            .formatted(state.deliveredSequence + 1, messages.lastSequence()));
        }
        Explanation mismatch = new FilterCheck(stream, state, access.toStream).mismatch();
        if (mismatch != null) {
            return mismatch;
        }
        Timestamp start = config.optStartTime();
        if (start != null && start.nanosAfter(now) > 0 && state.deliveredCount == 0) {
            return new Explanation(
                    Cause.NOT_STARTED,
                    "The consumer's start time %s is in the future, so it passed over all that was stored and gets only new messages; create it again with an earlier start."
                            .formatted(start));
        }
        return new Explanation(Cause.CAUGHT_UP, caughtUp());
    }

    private Explanation outOfDeliveries() {
        List<Blocker> oldest = new ArrayList<>();
        long sequence = state.givenUp.next(1);
        for (;
                sequence != 0 && oldest.size() < Explanation.MOST_BLOCKING;
                sequence = state.givenUp.next(sequence + 1)) {
            oldest.add(blocker(sequence, Math.max(1, config.maxDeliver())));
        }
        return new Explanation(
                Cause.MAX_DELIVERIES,
                "There is nothing new, and %s ran out of deliveries (max_deliver) and will not be sent again; delete or republish them, and set millrace.dead_letter to collect such messages."
                        .formatted(count(state.givenUp.size())),
                oldest);
    }

    private String caughtUp() {
        String refusal = stream.storage().refusal();
        if (refusal != null) {
            return "The consumer has had every message, and no more can be stored until this is put right: " + refusal
                    + ".";
        }
        if (stream.config().sealed()) {
            return "The consumer has had every message, and the stream is sealed, so no more will come.";
        }
        if (state.deliveredCount == 0 && messages.count() > 0 && config.deliverPolicy() != DeliverPolicy.ALL) {
            return "Nothing has been stored for the consumer since its start (deliver_policy %s); publish a message, or create it again with an earlier start."
                    .formatted(config.deliverPolicy().wireName());
        }
        return (messages.count() == 0 ? "The stream is empty" : "The consumer has had every message")
                + "; if you expect more, check the publisher's subject with `millrace explain <subject>`.";
    }

    private Explanation toPull(PullQueue pulls, long next) {
        Explanation paced = paced(next);
        if (paced != null) {
            return paced;
        }
        List<Pull> present = pulls.waiting.stream()
                .filter(pull -> pull.expiresNanos > stream.realNow()
                        && !pulls.priorities.hasLostPin(pull)
                        && consumer.outlet.hasInterest(pull.reply))
                .toList();
        List<Pull> eligible = present.stream().filter(pulls.priorities::admits).toList();
        if (!eligible.isEmpty()) {
            return eligible.stream().allMatch(pull -> consumer.outlet.isCongested(pull.reply))
                    ? slowClient()
                    : delivering();
        }
        PullQueue.Oversized oversized = pulls.oversized;
        if (oversized != null && oversized.sequence() == next && now - oversized.nanos() < REFUSAL_MATTERS_NANOS) {
            return new Explanation(
                    Cause.MAX_BYTES,
                    "The next message takes %d bytes, and a pull with max_bytes %d was turned away %s ago; pull with a larger max_bytes."
                            .formatted(oversized.bytes(), oversized.allowed(), span(now - oversized.nanos())),
                    List.of(blocker(next)));
        }
        if (pulls.priorities.isPinned()) {
            return new Explanation(
                    Cause.PINNED_CLIENT,
                    "The consumer has %s for its pinned client, which is not pulling, while %d other pull(s) stand by; wait for priority_timeout (%s), or use `nats consumer unpin`."
                            .formatted(unsent(), present.size(), span(config.priorityTimeout())));
        }
        if (!present.isEmpty()) {
            return new Explanation(
                    Cause.OVERFLOW,
                    "Every waiting pull asks for a higher min_pending or min_ack_pending than the consumer's %d undelivered and %d unacknowledged; lower those, or pull without them."
                            .formatted(consumer.undelivered(), state.pending.size()));
        }
        return new Explanation(
                Cause.NO_PULL_REQUESTS,
                "The consumer has %s to deliver, and no client is pulling; start a worker, or check that it names this stream and consumer.%s"
                        .formatted(unsent(), refusedPull()));
    }

    private Explanation toPush(PushTarget target, long next) {
        Slice subject = Slice.of(config.deliverSubject());
        String group = config.deliverGroup();
        if (!consumer.outlet.hasLiteralInterest(subject, group.isEmpty() ? null : group)) {
            return new Explanation(
                    Cause.NO_SUBSCRIBER,
                    "The push consumer has %s to deliver, and no subscriber; subscribe to %s, without wildcards and %s.%s"
                            .formatted(
                                    unsent(),
                                    access.toStream ? Json.quote(config.deliverSubject()) : "its deliver subject",
                                    group.isEmpty()
                                            ? "outside any queue group"
                                            : "in the queue group " + Json.quote(group),
                                    refusedPull()));
        }
        if (!target.hasDemand()) {
            return new Explanation(
                    Cause.FLOW_CONTROL,
                    "The subscriber has not answered a flow control request; have it work through what it has been sent, and reply to those requests.");
        }
        if (consumer.outlet.isCongested(subject)) {
            return slowClient();
        }
        if (target.isHeldByRate()) {
            return new Explanation(
                    Cause.RATE_LIMIT,
                    "Delivery is held to %d bits a second, with %s to go; raise or remove rate_limit_bps."
                            .formatted(config.rateLimitBps(), unsent()));
        }
        Explanation paced = paced(next);
        return paced != null ? paced : delivering();
    }

    private @Nullable Explanation paced(long next) {
        long wait = consumer.replay.waitNanos(next);
        return wait == 0
                ? null
                : new Explanation(
                        Cause.REPLAY_PACE,
                        "Messages are replayed at their original pace, which holds the next back for %s; wait, or use a consumer with replay_policy instant."
                                .formatted(span(wait)),
                        List.of(blocker(next)));
    }

    private Explanation slowClient() {
        return new Explanation(
                Cause.SLOW_CLIENT,
                "The consumer has %s to deliver, but its client is not reading what it has been sent; check that client and its network."
                        .formatted(unsent()));
    }

    private Explanation delivering() {
        return new Explanation(
                Cause.DELIVERING, "Nothing is wrong: messages are being delivered, with %s to go.".formatted(unsent()));
    }

    /** A sentence to add, or nothing. */
    private String refusedPull() {
        Statuses.Refusal refusal = consumer.statuses.lastRefusal;
        return refusal == null
                        || refusal.nanos() < state.lastDeliveryNanos
                        || now - refusal.nanos() > REFUSAL_MATTERS_NANOS
                ? ""
                : " A pull was refused %s ago with %s."
                        .formatted(span(now - refusal.nanos()), Json.quote(refusal.description()));
    }

    /** A sentence to add, or nothing. */
    private String fateOfOldest(int slot) {
        long remaining = slot < 0 ? Long.MAX_VALUE : consumer.redeliveries.deadline(slot) - now;
        if (remaining > Consumer.FOREVER_NANOS / 2) {
            return "";
        }
        boolean isLast = config.maxDeliver() > 0 && state.pending.deliveries(slot) >= config.maxDeliver();
        return " Otherwise the oldest %s in %s, when its ack_wait, backoff or nak delay ends."
                .formatted(isLast ? "runs out of deliveries" : "is sent again", span(remaining));
    }

    private List<Blocker> oldestPending() {
        List<Blocker> oldest = new ArrayList<>();
        PendingAcks pending = state.pending;
        for (int slot = pending.first();
                slot >= 0 && oldest.size() < Explanation.MOST_BLOCKING;
                slot = pending.next(slot)) {
            oldest.add(blocker(pending.sequence(slot), pending.deliveries(slot)));
        }
        return oldest;
    }

    private Blocker blocker(long sequence) {
        int slot = state.pending.find(sequence);
        return blocker(sequence, slot < 0 ? 0 : state.pending.deliveries(slot));
    }

    private Blocker blocker(long sequence, long deliveries) {
        boolean mayName = access.toStream || (access.toPulls && !config.isPush());
        int subject = mayName ? messages.subjectOf(sequence) : SubjectTable.NONE;
        long storedNanos = messages.timeOf(sequence);
        return new Blocker(
                sequence,
                subject == SubjectTable.NONE
                        ? ""
                        : messages.subjects().name(subject, new Slice()).toString(),
                deliveries,
                storedNanos == 0 ? 0 : Math.max(0, now - storedNanos));
    }

    private String unsent() {
        return count(consumer.undelivered() + consumer.redeliveries.dueCount());
    }

    private static String count(long messages) {
        return messages + (messages == 1 ? " message" : " messages");
    }

    /** A duration no more exact than a reader wants it. */
    public static String span(long nanos) {
        long unit = nanos >= 10 * SECOND ? SECOND : MILLISECOND;
        return GoDuration.format(Math.max(0, nanos) / unit * unit);
    }
}
