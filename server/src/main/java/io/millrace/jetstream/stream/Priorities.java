package io.millrace.jetstream.stream;

import io.millrace.io.ByteSink;
import io.millrace.io.Nuid;
import io.millrace.io.Slice;
import io.millrace.io.Timer;
import io.millrace.jetstream.model.Advisory;
import io.millrace.jetstream.model.ConsumerConfig;
import io.millrace.jetstream.model.ConsumerInfo;
import io.millrace.jetstream.model.PriorityPolicy;
import io.millrace.jetstream.model.Requests;
import io.millrace.jetstream.model.Timestamp;
import io.millrace.protocol.Headers;
import io.millrace.protocol.Message;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Which of a consumer's waiting pulls its priority policy lets have the next message. Like the pulls themselves, the
 * pin is not stored: after a restart, a client that still bears it is told so and stands by again.
 */
final class Priorities {
    private static final int LEVELS = 10;

    private final Consumer consumer;
    private final Stream stream;
    private final Timer pinTimer;
    private final int[] waitingAt = new int[LEVELS];
    private final ByteSink stamped = new ByteSink(0);
    private ConsumerConfig config = ConsumerConfig.EMPTY;
    /** While nobody is pinned, the id that is on offer, if any. */
    private String pinId = "";

    private Slice pinIdBytes = Host.NOTHING;
    private @Nullable Timestamp pinnedAt;
    private String pinnedGroup = "";

    Priorities(Consumer consumer, Stream stream) {
        this.consumer = consumer;
        this.stream = stream;
        this.pinTimer = stream.newTimer(() -> unpin(pinnedGroup, "timeout"));
    }

    void configure(ConsumerConfig next) {
        config = next;
        if (!pins()) {
            dropPin();
        }
    }

    /** What makes it a bad request, if anything. One that is a bare number has no way to name a group. */
    @Nullable
    String fault(Requests.Pull request, boolean isBare) {
        if (request.priority() < 0 || request.priority() >= LEVELS) {
            return "Priority must be between 0 and 9";
        }
        boolean hasThreshold = request.minPending() != 0 || request.minAckPending() != 0;
        if (hasThreshold && config.priorityPolicy() != PriorityPolicy.OVERFLOW) {
            return "Not a Overflow Priority consumer";
        }
        if (!request.id().isEmpty() && !pins()) {
            return "Not a Pinned Client Priority consumer";
        }
        if (isBare || config.priorityPolicy() == PriorityPolicy.NONE) {
            return null;
        }
        if (request.group().isEmpty()) {
            return "Priority Group missing";
        }
        return config.priorityGroups().contains(request.group()) ? null : "Invalid Priority Group";
    }

    /** Returns false if the request bears a pin while another is pinned. The pinned client's request renews its pin. */
    boolean acceptsPin(Requests.Pull request) {
        if (pinnedAt == null || request.id().isEmpty()) {
            return true;
        }
        boolean isPinned = request.id().equals(pinId);
        if (isPinned) {
            pinTimer.restart(config.priorityTimeout());
        }
        return isPinned;
    }

    void added(Pull pull) {
        waitingAt[pull.priority()]++;
    }

    void dropped(Pull pull) {
        waitingAt[pull.priority()]--;
    }

    boolean hasLostPin(Pull pull) {
        return pins() && !pull.pinId.isEmpty() && (pinnedAt == null || !pull.pinId.equals(pinId));
    }

    boolean isPinned() {
        return pinnedAt != null;
    }

    /** As {@link #mayServe}, but for giving way to other pulls. */
    boolean admits(Pull pull) {
        return config.priorityPolicy() == PriorityPolicy.PRIORITIZED || mayServe(pull);
    }

    boolean mayServe(Pull pull) {
        return switch (config.priorityPolicy()) {
            case NONE -> true;
            case OVERFLOW -> overflows(pull.request);
            case PINNED_CLIENT -> pinnedAt == null || !pull.pinId.isEmpty();
            case PRIORITIZED -> isForemost(pull.priority());
        };
    }

    /** Whether nobody else is to have a turn, so that going round the queue would be wasted. */
    boolean keepsTurn(Pull pull) {
        return pins() || (config.priorityPolicy() == PriorityPolicy.PRIORITIZED && waitingAt[pull.priority()] == 1);
    }

    private boolean overflows(Requests.Pull request) {
        long pending = request.minPending();
        long unacknowledged = request.minAckPending();
        return (pending <= 0 && unacknowledged <= 0)
                || (pending > 0 && consumer.undelivered() >= pending)
                || (unacknowledged > 0 && consumer.state.pending.size() >= unacknowledged);
    }

    private boolean isForemost(int priority) {
        for (int level = 0; level < priority; level++) {
            if (waitingAt[level] > 0) {
                return false;
            }
        }
        return true;
    }

    /** Gives a message that is about to be sent the pin's header. */
    void stamp(Message message) {
        if (!pins()) {
            return;
        }
        if (pinId.isEmpty()) {
            pinId = Nuid.next(stream.host.random);
            pinIdBytes = Slice.of(pinId);
        }
        Headers.beginCopy(stamped.clear(), message.headers(), HeaderNames.PIN_ID);
        Headers.end(Headers.add(stamped, HeaderNames.PIN_ID, pinIdBytes)).viewIn(message.headers());
    }

    /** Returns whether the pull is pinned by this. It follows the delivery, so a client that has gone never is. */
    boolean served(Pull pull) {
        if (!pins() || pinnedAt != null) {
            return false;
        }
        pull.pinId = pinId;
        pinnedAt = Timestamp.of(stream.now());
        pinnedGroup = pull.request.group().isEmpty() ? config.priorityGroups().get(0) : pull.request.group();
        pinTimer.restart(config.priorityTimeout());
        stream.advise(Advisory.pinned(account(), stream.name(), consumer.name(), pinnedGroup, pinId));
        return true;
    }

    void unpin(String group, String reason) {
        dropPin();
        stream.advise(Advisory.unpinned(account(), stream.name(), consumer.name(), group, reason));
        consumer.wake();
    }

    void dropPin() {
        pinTimer.stop();
        pinId = "";
        pinnedAt = null;
    }

    /** All groups share one pin, which is reported under the first. */
    List<ConsumerInfo.PriorityGroup> report() {
        return config.priorityGroups().stream()
                .limit(1)
                .map(group -> pinnedAt == null
                        ? new ConsumerInfo.PriorityGroup(group, "", Timestamp.ZERO)
                        : new ConsumerInfo.PriorityGroup(group, pinId, pinnedAt))
                .toList();
    }

    private boolean pins() {
        return config.priorityPolicy() == PriorityPolicy.PINNED_CLIENT;
    }

    private String account() {
        return stream.host.bus.accountName();
    }
}
