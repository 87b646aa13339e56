package io.millrace.jetstream.model;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A stream as the API describes it. A single server fills {@code cluster} only for an info request. */
public record StreamInfo(
        StreamConfig config,
        Timestamp created,
        StreamState state,
        @OmitEmpty String domain,
        @OmitEmpty @Nullable ClusterInfo cluster,
        @OmitEmpty @Nullable SourceInfo mirror,
        @OmitEmpty List<SourceInfo> sources,
        Timestamp ts) {}
