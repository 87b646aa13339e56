package io.millrace.jetstream.model;

import static io.millrace.jetstream.model.ErrorCode.PEDANTIC;
import static io.millrace.jetstream.model.StreamConfigRules.exceeds;

import io.millrace.config.JetStreamOptions.Limits;

/** Fills in what a consumer config leaves out. In pedantic mode it refuses to override or inherit instead. */
final class ConsumerDefaults {
    static final long FLOW_CONTROL_HEARTBEAT = 1_000_000_000L;

    private static final long ACK_WAIT = 30_000_000_000L;
    private static final long PIN_TIMEOUT = 120_000_000_000L;
    private static final int MAX_WAITING = 512;
    private static final int MAX_ACK_PENDING = 1000;

    private ConsumerDefaults() {}

    static void apply(ConsumerConfig.Draft c, StreamConfig stream, Limits limits, boolean pedantic) {
        negatives(c, pedantic);
        ackWait(c, pedantic);
        inherit(c, stream.consumerLimits(), pedantic);
        if (c.maxAckPending == 0 && c.ackPolicy != AckPolicy.NONE) {
            c.maxAckPending =
                    exceeds(MAX_ACK_PENDING, limits.maxAckPending()) ? limits.maxAckPending() : MAX_ACK_PENDING;
        }
        if (c.deliverSubject.isEmpty()) {
            pull(c, limits, pedantic);
        }
        if (c.priorityPolicy == PriorityPolicy.PINNED_CLIENT && c.priorityTimeout == 0) {
            c.priorityTimeout = PIN_TIMEOUT;
        }
        if (c.ackPolicy == AckPolicy.FLOW_CONTROL && !pedantic) {
            c.flowControl = true;
            c.idleHeartbeat = FLOW_CONTROL_HEARTBEAT;
        }
    }

    private static void negatives(ConsumerConfig.Draft c, boolean pedantic) {
        c.maxDeliver = StreamLimitRules.limit(c.maxDeliver, "max_deliver", pedantic);
        c.maxWaiting = notNegative(c.maxWaiting, "max_waiting", pedantic);
        if (c.maxAckPending != 0) {
            c.maxAckPending = StreamLimitRules.limit(c.maxAckPending, "max_ack_pending", pedantic);
        }
        c.maxBatch = notNegative(c.maxBatch, "max_batch", pedantic);
        c.maxExpires = notNegative(c.maxExpires, "max_expires", pedantic);
        c.maxBytes = notNegative(c.maxBytes, "max_bytes", pedantic);
        c.idleHeartbeat = notNegative(c.idleHeartbeat, "idle_heartbeat", pedantic);
        c.inactiveThreshold = notNegative(c.inactiveThreshold, "inactive_threshold", pedantic);
        c.priorityTimeout = notNegative(c.priorityTimeout, "priority_timeout", pedantic);
    }

    private static long notNegative(long value, String member, boolean pedantic) {
        PEDANTIC.throwIf(pedantic && value < 0, member + " must not be negative");
        return Math.max(0, value);
    }

    private static void ackWait(ConsumerConfig.Draft c, boolean pedantic) {
        if (c.ackWait == 0 && (c.ackPolicy == AckPolicy.EXPLICIT || c.ackPolicy == AckPolicy.ALL)) {
            c.ackWait = ACK_WAIT;
        }
        if (!c.backoff.isEmpty()) {
            PEDANTIC.throwIf(
                    pedantic && c.ackWait != c.backoff.get(0), "first backoff value has to equal batch AckWait");
            c.ackWait = c.backoff.get(0);
        }
    }

    private static void inherit(ConsumerConfig.Draft c, StreamConfig.ConsumerLimits limits, boolean pedantic) {
        if (c.maxAckPending == 0) {
            PEDANTIC.throwIf(
                    pedantic && limits.maxAckPending() > 0,
                    "max_ack_pending must be set if it's configured in stream limits");
            c.maxAckPending = Math.max(-1, limits.maxAckPending());
        }
        if (c.inactiveThreshold == 0 && limits.inactiveThreshold() > 0) {
            PEDANTIC.throwIf(pedantic, "inactive_threshold must be set if it's configured in stream limits");
            c.inactiveThreshold = limits.inactiveThreshold();
        }
    }

    private static void pull(ConsumerConfig.Draft c, Limits limits, boolean pedantic) {
        if (c.maxWaiting == 0) {
            c.maxWaiting = MAX_WAITING;
        }
        if (c.maxBatch == 0 && limits.maxRequestBatch() > 0) {
            PEDANTIC.throwIf(pedantic, "max_request_batch must be set if it's JetStream limits are set");
            c.maxBatch = limits.maxRequestBatch();
        }
    }
}
