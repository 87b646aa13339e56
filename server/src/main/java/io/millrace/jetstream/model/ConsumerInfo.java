package io.millrace.jetstream.model;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A consumer as the API describes it. */
public record ConsumerInfo(
        String streamName,
        String name,
        Timestamp created,
        ConsumerConfig config,
        Position delivered,
        Position ackFloor,
        long numAckPending,
        long numRedelivered,
        long numWaiting,
        @Unsigned long numPending,
        @OmitEmpty @Nullable ClusterInfo cluster,
        @OmitEmpty boolean pushBound,
        @OmitEmpty boolean paused,
        @OmitEmpty long pauseRemaining,
        Timestamp ts,
        @OmitEmpty List<PriorityGroup> priorityGroups,
        @OmitEmpty @Nullable DeadLetterStatus deadLetters) {
    /** As a standalone server describes it. */
    public ConsumerInfo(
            String streamName,
            String name,
            Timestamp created,
            ConsumerConfig config,
            Position delivered,
            Position ackFloor,
            long numAckPending,
            long numRedelivered,
            long numWaiting,
            long numPending,
            boolean pushBound,
            boolean paused,
            long pauseRemaining,
            Timestamp ts,
            List<PriorityGroup> priorityGroups) {
        this(
                streamName,
                name,
                created,
                config,
                delivered,
                ackFloor,
                numAckPending,
                numRedelivered,
                numWaiting,
                numPending,
                null,
                pushBound,
                paused,
                pauseRemaining,
                ts,
                priorityGroups,
                null);
    }

    public ConsumerInfo withCluster(ClusterInfo group) {
        return with(group, deadLetters);
    }

    public ConsumerInfo withDeadLetters(DeadLetterStatus status) {
        return with(cluster, status);
    }

    private ConsumerInfo with(@Nullable ClusterInfo group, @Nullable DeadLetterStatus status) {
        return new ConsumerInfo(
                streamName,
                name,
                created,
                config,
                delivered,
                ackFloor,
                numAckPending,
                numRedelivered,
                numWaiting,
                numPending,
                group,
                pushBound,
                paused,
                pauseRemaining,
                ts,
                priorityGroups,
                status);
    }

    public record Position(
            long consumerSeq,
            long streamSeq,
            @OmitEmpty @Nullable Timestamp lastActive) {}

    /** With nobody pinned, the id is empty and the time is {@link Timestamp#ZERO}. */
    public record PriorityGroup(String group, @OmitEmpty String pinnedClientId, Timestamp pinnedTs) {}
}
