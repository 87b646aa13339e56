package io.millrace.jetstream.stream;

import static io.millrace.jetstream.model.ErrorCode.CONSUMER_STREAM_IDENTITY_MISMATCH;
import static io.millrace.jetstream.model.ErrorCode.MIRROR_CONSUMER_REQUIRES_ACK_FC;
import static io.millrace.jetstream.model.ErrorCode.MIRROR_CONSUMER_SETUP_FAILED;
import static io.millrace.jetstream.model.ErrorCode.SOURCE_CONSUMER_REQUIRES_ACK_FC;
import static io.millrace.jetstream.model.ErrorCode.SOURCE_CONSUMER_SETUP_FAILED;

import io.millrace.io.Nuid;
import io.millrace.io.Slice;
import io.millrace.io.Timer;
import io.millrace.jetstream.model.AckPolicy;
import io.millrace.jetstream.model.ApiError;
import io.millrace.jetstream.model.ApiException;
import io.millrace.jetstream.model.Json;
import io.millrace.jetstream.model.SourceInfo;
import io.millrace.jetstream.model.StreamSource;
import io.millrace.jetstream.stream.origin.DeliveryFacts;
import io.millrace.jetstream.stream.origin.OriginApi;
import io.millrace.jetstream.stream.origin.StreamIdentity;
import io.millrace.protocol.Message;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a stream fed from one origin. It is always doing one of three things: waiting to try, waiting for the origin
 * to set up a consumer, or reading a feed. Every failure leads back to the first, and the stored position.
 */
final class OriginLink implements OriginFeed.Owner {
    private static final Logger LOG = LoggerFactory.getLogger(OriginLink.class);
    private static final long FIRST_RETRY_NANOS = Duration.ofMillis(10).toNanos();
    private static final long LONGEST_RETRY_NANOS = Duration.ofSeconds(2).toNanos();
    private static final long REPLY_WAIT_NANOS = Duration.ofSeconds(10).toNanos();
    private static final long SILENCE_NANOS = 5 * OriginApi.HEARTBEAT_NANOS;
    private static final long LOG_PAUSE_NANOS = Duration.ofMinutes(1).toNanos();
    private static final int UNIQUE_LENGTH = 12;

    final StreamSource source;

    private final Stream stream;
    private final boolean mirrors;
    private final OriginApi api;
    private final Copier copier;
    private final Runnable onCaughtUp;
    private final Timer timer;
    private Bus.@Nullable Registration originEvents;
    private Bus.@Nullable Registration inbox;
    private @Nullable OriginFeed feed;
    private @Nullable ApiError error;
    /** The name of the last consumer, unless that was durable. */
    private String ephemeral = "";

    private long attempt;
    private long retryNanos;
    private long heardNanos;
    private long loggedNanos;
    private long lag;
    private boolean refused;
    private boolean caughtUp;

    OriginLink(Stream stream, StreamSource source, boolean mirrors, Runnable onCaughtUp) {
        this.stream = stream;
        this.source = source;
        this.mirrors = mirrors;
        this.onCaughtUp = onCaughtUp;
        Host host = stream.host;
        this.api = new OriginApi(
                source, new OriginApi.Reader(stream.name(), host.bus.accountName(), host.domain(), mirrors));
        this.copier = new Copier(stream, source, mirrors);
        this.timer = stream.newRealTimer(this::timeUp);
    }

    /** Begins to read. A link that is waiting after a failure tries again at once. */
    void start() {
        if (originEvents == null && source.external() == null) {
            originEvents = stream.listen("$JS.EVENT.ADVISORY.STREAM.*." + source.name(), this::originChanged);
        }
        if (feed == null && inbox == null) {
            connect();
        }
    }

    /** Stops reading. A durable consumer keeps the origin's messages meanwhile. */
    void stop() {
        disconnect();
        if (originEvents != null) {
            originEvents.cancel();
            originEvents = null;
        }
    }

    /** Has the origin drop the consumer made for this link, once it is certain that the link will not be back. */
    void deleteConsumer() {
        if (source.consumer() == null) {
            delete(ephemeral.isEmpty() ? api.consumerName() : ephemeral);
        }
    }

    boolean hasCaughtUp() {
        return caughtUp;
    }

    SourceInfo info() {
        long active = heardNanos == 0 ? -1 : Math.max(1, stream.realNow() - heardNanos);
        return SourceInfo.of(source, lag, mirrors ? 0 : copier.position(), active, error);
    }

    /** Only a shortcut: without it, retries and missing heartbeats lead to the same. */
    private void originChanged(Message advisory) {
        String subject = advisory.subject().toString();
        if (!subject.contains(".SNAPSHOT_")) {
            connect();
        }
    }

    private void connect() {
        disconnect();
        long current = attempt;
        // A consumer made for a position, or a stream, that a crash then undid would be left behind in the origin.
        stream.afterCommit(() -> {
            if (attempt == current) {
                stream.guard(this::request);
            }
        });
    }

    private void request() {
        String unique = Nuid.next(stream.host.random, UNIQUE_LENGTH);
        String replySubject = "$JSC.R." + unique;
        String deliverSubject = api.deliverSubject(unique);
        Message request = api.subscribe(deliverSubject, copier.position(), copier.expectedIdentity());
        request.reply().wrap(Slice.of(replySubject));
        inbox = stream.listen(replySubject, reply -> answered(reply, deliverSubject));
        timer.restart(REPLY_WAIT_NANOS);
        if (!stream.host.outlet.deliver(request.subject(), request)) {
            // This server's own API is missing only for a moment at a start.
            broke(source.external() == null ? null : noResponders());
        }
    }

    private void answered(Message message, String deliverSubject) {
        OriginApi.Reply reply;
        try {
            reply = Json.read(message.payload(), OriginApi.Reply.class, false);
        } catch (ApiException unreadable) {
            broke(setupFailed("the origin's reply is unreadable"));
            return;
        }
        String identity = Objects.requireNonNullElse(StreamIdentity.in(message.headers()), "");
        if (isRecreated(reply.error(), identity)) {
            LOG.warn("Stream '{}' reads its source '{}' anew, since that was recreated", stream.name(), source.name());
            copier.startOver();
            connect();
        } else if (reply.error() != null) {
            broke(reply.error());
        } else if (reply.delivered() == null) {
            broke(noResponders());
        } else if (source.consumer() != null && reply.config().ackPolicy() != AckPolicy.FLOW_CONTROL) {
            broke((mirrors ? MIRROR_CONSUMER_REQUIRES_ACK_FC : SOURCE_CONSUMER_REQUIRES_ACK_FC).error());
        } else {
            long startsAfter = reply.delivered().streamSeq();
            if (mirrors && copier.cameFromOtherThan(identity)) {
                LOG.warn(
                        "The origin of mirror '{}' was recreated; only its messages after sequence {} will be copied",
                        stream.name(),
                        copier.position());
            }
            copier.begin(identity, DeliveryFacts.isSequence(startsAfter) ? startsAfter : 0);
            read(reply, deliverSubject);
        }
    }

    private boolean isRecreated(@Nullable ApiError refusal, String identity) {
        String expected = copier.expectedIdentity();
        return !expected.isEmpty()
                && (refusal != null
                        ? refusal.is(CONSUMER_STREAM_IDENTITY_MISMATCH)
                        : !identity.isEmpty() && !identity.equals(expected));
    }

    /** The consumer sends nothing before someone listens, so no delivery can overtake the reply. */
    private void read(OriginApi.Reply reply, String deliverSubject) {
        disconnect();
        if (source.consumer() == null && reply.name().startsWith(api.consumerName())) {
            // Not sooner: in an interest stream, a moment without a consumer loses messages.
            if (!ephemeral.isEmpty()) {
                delete(ephemeral);
            }
            ephemeral = reply.name().equals(api.consumerName()) ? "" : reply.name();
        }
        feed = new OriginFeed(stream, copier, this, deliverSubject, reply);
        timer.restart(SILENCE_NANOS);
        if (!refused || reply.numPending() == 0) {
            error = null;
        }
        heard(reply.numPending(), false);
    }

    private void delete(String name) {
        stream.reply(api.deleteSubject(name), Host.NOTHING, Host.NOTHING);
    }

    @Override
    public void heard(long newLag, boolean advanced) {
        heardNanos = stream.realNow();
        lag = newLag;
        if (advanced) {
            retryNanos = 0;
            error = null;
        }
        if (!caughtUp && lag == 0) {
            caughtUp = true;
            onCaughtUp.run();
        }
    }

    @Override
    public void broke(@Nullable ApiError reason) {
        // A refusal by this stream lasts through the next setup, and until the message is taken.
        refused = feed != null && reason != null;
        disconnect();
        if (reason != null) {
            report(reason);
        }
        retryNanos = Math.min(Math.max(FIRST_RETRY_NANOS, 2 * retryNanos), LONGEST_RETRY_NANOS);
        timer.restart(retryNanos / 2 + stream.host.random.nextLong(retryNanos / 2));
    }

    private void report(ApiError reason) {
        if (!reason.equals(error) && (loggedNanos == 0 || stream.realNow() - loggedNanos > LOG_PAUSE_NANOS)) {
            loggedNanos = stream.realNow();
            LOG.warn(
                    "Stream '{}' cannot copy from '{}', and keeps trying: {}",
                    stream.name(),
                    source.name(),
                    reason.description());
        }
        error = reason;
    }

    private void timeUp() {
        long silentNanos = stream.realNow() - heardNanos;
        if (inbox != null) {
            broke(setupFailed("the origin does not answer"));
        } else if (feed != null && silentNanos >= 0 && silentNanos < SILENCE_NANOS) {
            retryNanos = 0;
            timer.restart(SILENCE_NANOS - silentNanos);
        } else {
            connect();
        }
    }

    private void disconnect() {
        attempt++;
        timer.stop();
        if (inbox != null) {
            inbox.cancel();
            inbox = null;
        }
        if (feed != null) {
            feed.close();
            feed = null;
        }
    }

    private ApiError noResponders() {
        return setupFailed("no responders available for the origin's API");
    }

    private ApiError setupFailed(String why) {
        return (mirrors ? MIRROR_CONSUMER_SETUP_FAILED : SOURCE_CONSUMER_SETUP_FAILED).error(why);
    }
}
