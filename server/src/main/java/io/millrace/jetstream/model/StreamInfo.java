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
        @OmitEmpty List<Alternate> alternates,
        Timestamp ts) {
    public StreamInfo(
            StreamConfig config,
            Timestamp created,
            StreamState state,
            String domain,
            @Nullable ClusterInfo cluster,
            @Nullable SourceInfo mirror,
            List<SourceInfo> sources,
            Timestamp ts) {
        this(config, created, state, domain, cluster, mirror, sources, List.of(), ts);
    }

    public StreamInfo withCluster(ClusterInfo group) {
        return new StreamInfo(config, created, state, domain, group, mirror, sources, alternates, ts);
    }

    public StreamInfo withAlternates(List<Alternate> copies) {
        return new StreamInfo(config, created, state, domain, cluster, mirror, sources, copies, ts);
    }

    /** In a cluster, a stream that has mirrors lists itself and each of them. */
    public record Alternate(String name, @OmitEmpty String domain, String cluster) {}
}
