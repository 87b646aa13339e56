package io.millrace.jetstream.stream;

import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import io.millrace.io.Timer;
import io.millrace.jetstream.model.AckPolicy;
import io.millrace.jetstream.model.ApiError;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.stream.origin.DeliveryFacts;
import io.millrace.jetstream.stream.origin.OriginApi;
import io.millrace.protocol.Headers;
import io.millrace.protocol.Message;
import org.jspecify.annotations.Nullable;

/**
 * One unbroken run of deliveries from an origin's consumer. It ends at the first message that is missed or refused, so
 * what it acknowledges has no holes. It holds no message: what the stream cannot take yet stays in the origin.
 */
final class OriginFeed {
    private static final byte[] CONTROL = Slice.of("NATS/1.0 100 ").toBytes();
    private static final long CONGESTION_RETRY_NANOS = 1_000_000;
    /** The origin asks again with each heartbeat. If it goes on, the answers do not reach it. */
    private static final int MAX_REPEATED_ANSWERS = 3;

    interface Owner {
        /** The origin has been heard from. {@code advanced} says whether the stream has come further. */
        void heard(long lag, boolean advanced);

        /** The feed must be closed. Without an error, all that happened is that a delivery went missing. */
        void broke(@Nullable ApiError error);
    }

    private final Stream stream;
    private final Copier copier;
    private final Owner owner;
    private final boolean acknowledges;
    private final DeliveryFacts facts = new DeliveryFacts();
    private final Bus.Registration subscription;
    private final Timer answerTimer;
    private long count;
    private long sequence;
    private long lag;
    private Slice asked = new Slice();
    private boolean answerDue;
    private int repeatedAnswers;
    private long answeredSequence;
    /** Set while the feed, which has stopped storing, waits for a chance to acknowledge what it did store. */
    private @Nullable ApiError refusal;

    private boolean closed;

    OriginFeed(Stream stream, Copier copier, Owner owner, String subject, OriginApi.Reply consumer) {
        this.stream = stream;
        this.copier = copier;
        this.owner = owner;
        this.lag = consumer.numPending();
        this.acknowledges = consumer.config().ackPolicy() == AckPolicy.FLOW_CONTROL;
        this.answerTimer = stream.newTimer(this::answer);
        this.subscription = stream.listen(subject, null, this::receive, stream.storage()::isCongested);
    }

    void close() {
        closed = true;
        subscription.cancel();
        answerTimer.stop();
    }

    private void receive(Message message) {
        if (facts.read(message.reply())) {
            if (refusal == null) {
                delivered(message);
            }
        } else if (message.headers().startsWith(CONTROL)) {
            controlled(message);
        }
    }

    private void delivered(Message message) {
        // A count of 1 after others means that someone has reset the consumer, which may skip or repeat at will.
        if (facts.count() != count + 1 && facts.count() != 1) {
            owner.broke(null);
            return;
        }
        long before = copier.position();
        refusal = copier.copy(message, facts.sequence(), facts.timeNanos());
        if (refusal != null) {
            lag = facts.pending() + 1;
            owner.heard(lag, false);
            if (!acknowledges || answeredSequence == sequence) {
                owner.broke(refusal);
            }
            return;
        }
        count = facts.count();
        sequence = facts.sequence();
        lag = facts.pending();
        owner.heard(lag, sequence > before);
    }

    private void controlled(Message message) {
        Slice request = new Slice().wrap(message.reply());
        boolean isHeartbeat = request.isEmpty();
        if (isHeartbeat) {
            Headers.find(message.headers(), HeaderNames.CONSUMER_STALLED, request);
        }
        if (isHeartbeat && refusal == null) {
            if (FlowControl.numberIn(message, HeaderNames.LAST_CONSUMER) != count) {
                owner.broke(null);
                return;
            }
            // If the consumer has looked past the last delivery, what was pending then has been removed.
            lag = count > 0 && FlowControl.numberIn(message, HeaderNames.LAST_STREAM) > sequence ? 0 : lag;
        }
        if (refusal == null) {
            owner.heard(lag, false);
        }
        if (!request.isEmpty()) {
            requested(request);
        }
    }

    private void requested(Slice request) {
        if (!request.contentEquals(asked)) {
            asked = request.copy();
            repeatedAnswers = 0;
        } else if (answerDue) {
            return;
        } else if (++repeatedAnswers >= MAX_REPEATED_ANSWERS) {
            owner.broke(ErrorCode.SOURCE_CONSUMER_FLOW_CONTROL_STALLED.error());
            return;
        }
        answerDue = true;
        answer();
    }

    /** The answer lets the origin send more and, from a work queue, delete. So it waits for room, and for the disk. */
    private void answer() {
        if (stream.storage().isCongested()) {
            answerTimer.restart(CONGESTION_RETRY_NANOS);
            return;
        }
        Slice to = asked;
        ByteSink headers = Headers.add(Headers.begin(new ByteSink(96)), HeaderNames.LAST_CONSUMER, count);
        Headers.end(Headers.add(headers, HeaderNames.LAST_STREAM, sequence));
        long through = sequence;
        stream.afterCommit(() -> stream.guard(() -> send(to, headers, through)));
    }

    private void send(Slice to, ByteSink headers, long through) {
        if (closed) {
            return;
        }
        answerDue &= !to.contentEquals(asked);
        answeredSequence = through;
        stream.host.send(to, headers.viewIn(new Slice()), Host.NOTHING);
        if (refusal != null && through == sequence) {
            owner.broke(refusal);
        }
    }
}
