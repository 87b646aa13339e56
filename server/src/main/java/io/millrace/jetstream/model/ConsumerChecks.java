package io.millrace.jetstream.model;

import static io.millrace.jetstream.model.ErrorCode.CONSUMER_ACK_FC_REQUIRES_FC;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_ACK_FC_REQUIRES_MAX_ACK_PENDING;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_ACK_FC_REQUIRES_NO_ACK_WAIT;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_ACK_FC_REQUIRES_NO_MAX_DELIVER;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_ACK_FC_REQUIRES_PUSH;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_ACK_WAIT_NEGATIVE;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_BACKOFF_NEGATIVE;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_DELIVER_CYCLE;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_DELIVER_TO_WILDCARDS;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_DESCRIPTION_TOO_LONG;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_DIRECT_REQUIRES_EPHEMERAL;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_DIRECT_REQUIRES_PUSH;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_DUPLICATE_FILTER_SUBJECTS;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_EMPTY_FILTER;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_EMPTY_GROUP_NAME;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_FC_REQUIRES_PUSH;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_HB_REQUIRES_PUSH;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_INACTIVE_THRESHOLD_EXCESS;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_INVALID_DELIVER_SUBJECT;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_INVALID_GROUP_NAME;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_INVALID_POLICY;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_INVALID_SAMPLING;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_MAX_DELIVER_BACKOFF;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_MAX_PENDING_ACK_EXCESS;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_MAX_PENDING_ACK_POLICY_REQUIRED;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_MAX_REQUEST_BATCH_EXCEEDED;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_MAX_REQUEST_EXPIRES_TOO_SMALL;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_METADATA_LENGTH;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_OVERLAPPING_SUBJECT_FILTERS;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_PINNED_TTL_WITHOUT_PRIORITY_POLICY_NONE;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_PRIORITY_GROUP_WITH_POLICY_NONE;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_PRIORITY_POLICY_WITHOUT_GROUP;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_PULL_REQUIRES_ACK;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_PULL_WITH_RATE_LIMIT;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_PUSH_MAX_WAITING;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_PUSH_WITH_PRIORITY_GROUP;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_REPLICAS_EXCEEDS_STREAM;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_REPLICAS_SHOULD_MATCH_STREAM;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_SMALL_HEARTBEAT;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_WITH_FLOW_CONTROL_NEEDS_HEARTBEATS;
import static io.millrace.jetstream.model.ErrorCode.REPLICAS_COUNT_CANNOT_BE_NEGATIVE;
import static io.millrace.jetstream.model.ErrorCode.STREAM_INVALID_CONFIG;
import static io.millrace.jetstream.model.StreamConfigRules.exceeds;

import io.millrace.config.JetStreamOptions.Limits;
import io.millrace.io.GoDuration;
import io.millrace.subject.Subjects;
import java.util.regex.Pattern;

/** What every consumer config must pass once it has its defaults. The order decides which error a client sees. */
final class ConsumerChecks {
    private static final long SHORTEST_HEARTBEAT = 100_000_000L;
    private static final long SHORTEST_EXPIRY = 1_000_000L;
    private static final Pattern GROUP_NAME = Pattern.compile("[A-Za-z0-9/_=-]{1,16}");

    private ConsumerChecks() {}

    static void apply(ConsumerConfig c, StreamConfig stream, Limits limits) {
        name(c.name());
        replicas(c.numReplicas(), stream);
        CONSUMER_BACKOFF_NEGATIVE.throwIf(c.backoff().stream().anyMatch(wait -> wait < 0));
        CONSUMER_ACK_WAIT_NEGATIVE.throwIf(c.ackWait() < 0);
        if (c.ackPolicy() == AckPolicy.FLOW_CONTROL) {
            flowControlAcks(c);
        }
        CONSUMER_MAX_DELIVER_BACKOFF.throwIf(exceeds(c.backoff().size(), c.maxDeliver()));
        CONSUMER_DESCRIPTION_TOO_LONG.throwIf(
                ConfigText.bytes(c.description()) > ConfigText.MAX_DESCRIPTION_BYTES, ConfigText.MAX_DESCRIPTION_BYTES);
        if (c.isPush()) {
            push(c, stream);
        } else {
            pull(c, stream, limits);
        }
        ceilings(c, stream.consumerLimits(), limits);
        CONSUMER_DIRECT_REQUIRES_PUSH.throwIf(c.direct() && !c.isPush());
        CONSUMER_DIRECT_REQUIRES_EPHEMERAL.throwIf(c.direct() && c.isDurable());
        filters(c);
        start(c);
        sampling(c);
        CONSUMER_WITH_FLOW_CONTROL_NEEDS_HEARTBEATS.throwIf(c.flowControl() && c.idleHeartbeat() == 0);
        CONSUMER_METADATA_LENGTH.throwIf(ConfigText.isTooLarge(c.metadata()), "128KB");
        priorityGroups(c);
    }

    private static void name(String name) {
        STREAM_INVALID_CONFIG.throwIf(
                !name.isEmpty() && !ConfigText.isValidName(name), "consumer name " + ConfigText.NAME_RULE);
    }

    /** Zero follows the stream. */
    private static void replicas(int replicas, StreamConfig stream) {
        REPLICAS_COUNT_CANNOT_BE_NEGATIVE.throwIf(replicas < 0);
        CONSUMER_REPLICAS_EXCEEDS_STREAM.throwIf(exceeds(replicas, stream.numReplicas()));
        CONSUMER_REPLICAS_SHOULD_MATCH_STREAM.throwIf(
                stream.retention() != RetentionPolicy.LIMITS && replicas != 0 && replicas != stream.numReplicas());
    }

    private static void flowControlAcks(ConsumerConfig c) {
        CONSUMER_ACK_FC_REQUIRES_PUSH.throwIf(!c.isPush());
        CONSUMER_ACK_FC_REQUIRES_FC.throwIf(!c.flowControl());
        STREAM_INVALID_CONFIG.throwIf(
                c.idleHeartbeat() != ConsumerDefaults.FLOW_CONTROL_HEARTBEAT,
                "flow control ack policy heartbeat needs to be 1s");
        CONSUMER_ACK_FC_REQUIRES_MAX_ACK_PENDING.throwIf(c.maxAckPending() <= 0);
        CONSUMER_ACK_FC_REQUIRES_NO_ACK_WAIT.throwIf(
                c.ackWait() != 0 || !c.backoff().isEmpty());
        CONSUMER_ACK_FC_REQUIRES_NO_MAX_DELIVER.throwIf(c.maxDeliver() > 0);
    }

    private static void push(ConsumerConfig c, StreamConfig stream) {
        String target = c.deliverSubject();
        CONSUMER_DELIVER_TO_WILDCARDS.throwIf(Subjects.hasWildcard(target));
        CONSUMER_INVALID_DELIVER_SUBJECT.throwIf(!Subjects.isValidFilter(target) || DeliverSubjects.isReserved(target));
        CONSUMER_DELIVER_CYCLE.throwIf(
                stream.subjects().stream().anyMatch(subject -> Subjects.matches(subject, target)));
        CONSUMER_PUSH_MAX_WAITING.throwIf(c.maxWaiting() != 0);
        CONSUMER_MAX_PENDING_ACK_POLICY_REQUIRED.throwIf(c.maxAckPending() > 0 && c.ackPolicy() == AckPolicy.NONE);
        CONSUMER_SMALL_HEARTBEAT.throwIf(c.idleHeartbeat() > 0 && c.idleHeartbeat() < SHORTEST_HEARTBEAT);
    }

    private static void pull(ConsumerConfig c, StreamConfig stream, Limits limits) {
        CONSUMER_PULL_REQUIRES_ACK.throwIf(
                c.ackPolicy() == AckPolicy.NONE && stream.retention() == RetentionPolicy.WORKQUEUE);
        CONSUMER_PULL_WITH_RATE_LIMIT.throwIf(c.rateLimitBps() > 0);
        CONSUMER_HB_REQUIRES_PUSH.throwIf(c.idleHeartbeat() > 0);
        CONSUMER_FC_REQUIRES_PUSH.throwIf(c.flowControl());
        CONSUMER_MAX_REQUEST_EXPIRES_TOO_SMALL.throwIf(c.maxExpires() > 0 && c.maxExpires() < SHORTEST_EXPIRY);
        CONSUMER_MAX_REQUEST_BATCH_EXCEEDED.throwIf(
                exceeds(c.maxBatch(), limits.maxRequestBatch()), limits.maxRequestBatch());
    }

    private static void ceilings(ConsumerConfig c, StreamConfig.ConsumerLimits stream, Limits server) {
        CONSUMER_MAX_PENDING_ACK_EXCESS.throwIf(
                exceeds(c.maxAckPending(), server.maxAckPending()), server.maxAckPending());
        CONSUMER_MAX_PENDING_ACK_EXCESS.throwIf(
                exceeds(c.maxAckPending(), stream.maxAckPending()), stream.maxAckPending());
        CONSUMER_INACTIVE_THRESHOLD_EXCESS.throwIf(
                exceeds(c.inactiveThreshold(), stream.inactiveThreshold()),
                GoDuration.format(stream.inactiveThreshold()));
    }

    private static void filters(ConsumerConfig c) {
        CONSUMER_DUPLICATE_FILTER_SUBJECTS.throwIf(
                !c.filterSubject().isEmpty() && !c.filterSubjects().isEmpty());
        CONSUMER_EMPTY_FILTER.throwIf(c.filterSubjects().contains(""));
        CONSUMER_OVERLAPPING_SUBJECT_FILTERS.throwIf(FilterSet.hasRedundant(
                c.filterSubjects().stream().filter(Subjects::isValidFilter).toList()));
        STREAM_INVALID_CONFIG.throwIf(!c.filters().stream().allMatch(Subjects::isValidFilter), "invalid subject");
    }

    private static void start(ConsumerConfig c) {
        boolean bySequence = c.optStartSeq() > 0;
        boolean byTime = c.optStartTime() != null;
        switch (c.deliverPolicy()) {
            case BY_START_SEQUENCE -> {
                conflict(!bySequence, c, "start sequence is not set");
                conflict(byTime, c, "start time is also set");
            }
            case BY_START_TIME -> {
                conflict(!byTime, c, "start time is not set");
                conflict(bySequence, c, "start start sequence is also set"); // The doubled word is on the wire.
            }
            default -> {
                conflict(bySequence, c, "start sequence is also set");
                conflict(byTime, c, "start time is also set");
                conflict(
                        c.deliverPolicy() == DeliverPolicy.LAST_PER_SUBJECT
                                && c.filters().isEmpty(),
                        c,
                        "filter subject is not set");
            }
        }
    }

    private static void conflict(boolean found, ConsumerConfig c, String option) {
        if (found) {
            String policy = c.deliverPolicy().wireName().replace('_', ' ');
            throw CONSUMER_INVALID_POLICY.exception(
                    "consumer delivery policy is deliver " + policy + ", but optional " + option);
        }
    }

    private static void sampling(ConsumerConfig c) {
        try {
            CONSUMER_INVALID_SAMPLING.throwIf(c.samplePercent() < 0, "<nil>");
        } catch (NumberFormatException notANumber) {
            throw CONSUMER_INVALID_SAMPLING.exception(
                    "strconv.Atoi: parsing " + Json.quote(c.sampleFreq().replaceFirst("%$", "")) + ": invalid syntax");
        }
    }

    private static void priorityGroups(ConsumerConfig c) {
        if (c.priorityPolicy() == PriorityPolicy.NONE) {
            CONSUMER_PRIORITY_GROUP_WITH_POLICY_NONE.throwIf(!c.priorityGroups().isEmpty());
            CONSUMER_PINNED_TTL_WITHOUT_PRIORITY_POLICY_NONE.throwIf(c.priorityTimeout() > 0);
            return;
        }
        CONSUMER_PUSH_WITH_PRIORITY_GROUP.throwIf(c.isPush());
        CONSUMER_PRIORITY_POLICY_WITHOUT_GROUP.throwIf(c.priorityGroups().isEmpty());
        for (String group : c.priorityGroups()) {
            CONSUMER_EMPTY_GROUP_NAME.throwIf(group.isEmpty());
            groupName(group);
        }
    }

    static void groupName(String group) {
        CONSUMER_INVALID_GROUP_NAME.throwIf(!GROUP_NAME.matcher(group).matches());
    }
}
