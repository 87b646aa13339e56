package io.millrace.jetstream.model;

import static io.millrace.jetstream.model.StreamConfigRules.exceeds;

/** What an origin makes of the consumer that a mirror, or a stream with sources, asks for. */
public final class SourcingConsumerRules {
    private SourcingConsumerRules() {}

    /** Whether the request leaves the kind of consumer to the origin. */
    public static boolean applyTo(ConsumerConfig requested) {
        return requested.direct() && requested.sourcing() && !requested.name().isEmpty() && !requested.isDurable();
    }

    /** For a stream that keeps its messages anyway: a new consumer each time, within whatever limits the stream sets. */
    public static ConsumerConfig ephemeral(ConsumerConfig requested, StreamConfig stream, String suffix) {
        StreamConfig.ConsumerLimits limits = stream.consumerLimits();
        return requested.with(c -> {
            c.name += "-" + suffix;
            if (c.ackPolicy == AckPolicy.NONE && c.maxAckPending == 0 && limits.maxAckPending() > 0) {
                c.maxAckPending = -1;
            }
            if (exceeds(c.inactiveThreshold, limits.inactiveThreshold())) {
                c.inactiveThreshold = limits.inactiveThreshold();
            }
        });
    }

    /** For a stream that drops what has been consumed: one that outlasts its reader's absence, and waits for acks. */
    public static ConsumerConfig durable(ConsumerConfig requested) {
        return requested.with(c -> {
            c.durableName = c.name;
            c.direct = false;
            c.ackPolicy = AckPolicy.FLOW_CONTROL;
            c.maxDeliver = -1;
            c.ackWait = c.inactiveThreshold = 0;
        });
    }

    /** The durable consumer again. It keeps its start, since it resumes at its first unacknowledged message. */
    public static ConsumerConfig resumed(ConsumerConfig requested, ConsumerConfig current) {
        return durable(requested).with(c -> {
            c.deliverPolicy = current.deliverPolicy();
            c.optStartSeq = current.optStartSeq();
            c.optStartTime = current.optStartTime();
        });
    }
}
