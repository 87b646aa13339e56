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
        long numPending,
        @OmitEmpty boolean pushBound,
        @OmitEmpty boolean paused,
        @OmitEmpty long pauseRemaining,
        Timestamp ts,
        @OmitEmpty List<PriorityGroup> priorityGroups) {
    public record Position(
            long consumerSeq,
            long streamSeq,
            @OmitEmpty @Nullable Timestamp lastActive) {}

    /** With nobody pinned, the id is empty and the time is {@link Timestamp#ZERO}. */
    public record PriorityGroup(String group, @OmitEmpty String pinnedClientId, Timestamp pinnedTs) {}
}
