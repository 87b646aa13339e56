package io.millrace.jetstream.model;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What a stream holds. {@code subjects} and {@code deleted} are filled only on request. */
public record StreamState(
        @Unsigned long messages,
        @Unsigned long bytes,
        @Unsigned long firstSeq,
        Timestamp firstTs,
        @Unsigned long lastSeq,
        Timestamp lastTs,
        @OmitEmpty long numSubjects,
        @OmitEmpty Map<String, Long> subjects,
        @OmitEmpty long numDeleted,
        @OmitEmpty List<Long> deleted,
        @OmitEmpty @Nullable Lost lost,
        int consumerCount) {
    public static final StreamState EMPTY =
            new StreamState(0, 0, 0, Timestamp.ZERO, 0, Timestamp.ZERO, 0, Map.of(), 0, List.of(), null, 0);

    public StreamState {
        firstTs = Objects.requireNonNullElse(firstTs, Timestamp.ZERO);
        lastTs = Objects.requireNonNullElse(lastTs, Timestamp.ZERO);
    }

    /** Messages that damage to the store took. */
    public record Lost(List<Long> msgs, long bytes) {}
}
