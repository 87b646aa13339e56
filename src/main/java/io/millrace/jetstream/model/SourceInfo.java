package io.millrace.jetstream.model;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** How a mirror or source is doing. {@code active} is the time since it was heard from, or -1 for never. */
public record SourceInfo(
        String name,
        @OmitEmpty StreamSource.@Nullable External external,
        long lag,
        long active,
        @OmitEmpty @Nullable ApiError error,
        @OmitEmpty String filterSubject,
        @OmitEmpty List<TransformConfig> subjectTransforms) {
    public static SourceInfo of(StreamSource source, long lag, long active, @Nullable ApiError error) {
        return new SourceInfo(
                source.name(),
                source.external(),
                lag,
                active,
                error,
                source.filterSubject(),
                source.subjectTransforms());
    }
}
