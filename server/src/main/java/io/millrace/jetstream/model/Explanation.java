package io.millrace.jetstream.model;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.List;

/**
 * The answer to "why is nothing arriving?" for one consumer.
 *
 * @param detail what is the matter and what to do about it. It may quote users' text.
 * @param blocking the oldest messages that hold the consumer up, at most {@link #MOST_BLOCKING}
 */
public record Explanation(Cause cause, String detail, List<Blocker> blocking) {
    /** Followed by the stream and the consumer. */
    public static final String PREFIX = "$JS.API.MILLRACE.EXPLAIN.";

    public static final int MOST_BLOCKING = 10;

    public Explanation(Cause cause, String detail) {
        this(cause, detail, List.of());
    }

    /**
     * A message that holds the consumer up.
     *
     * @param subject empty if the caller may not learn it
     * @param age in nanoseconds, since the message was stored
     */
    public record Blocker(long seq, String subject, long deliveries, long age) {}

    public enum Cause implements WireEnum {
        DELIVERING,
        CAUGHT_UP,
        NO_LEADER,
        STREAM_OFFLINE,
        STREAM_ARRIVING,
        PAUSED,
        MAX_ACK_PENDING,
        KEYS_BLOCKED,
        DEAD_LETTER_BLOCKED,
        AWAITING_ACKS,
        MAX_DELIVERIES,
        NOT_STARTED,
        FILTER_MATCHES_NOTHING,
        AWAITING_OBJECT_STORE,
        REPLAY_PACE,
        NO_PULL_REQUESTS,
        MAX_BYTES,
        PINNED_CLIENT,
        OVERFLOW,
        NO_SUBSCRIBER,
        FLOW_CONTROL,
        RATE_LIMIT,
        SLOW_CLIENT;

        @JsonValue
        @Override
        public String wireName() {
            return WireEnum.super.wireName();
        }
    }
}
