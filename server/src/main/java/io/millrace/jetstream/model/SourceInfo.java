package io.millrace.jetstream.model;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a mirror or source is doing.
 *
 * @param seq how far a source has been read; 0 for a mirror
 * @param active the time since it was heard from, or -1 for never
 */
public record SourceInfo(
        String name,
        @OmitEmpty StreamSource.@Nullable External external,
        long lag,
        @OmitEmpty long seq,
        long active,
        @OmitEmpty @Nullable ApiError error,
        @OmitEmpty String filterSubject,
        @OmitEmpty List<TransformConfig> subjectTransforms) {
    public static SourceInfo of(StreamSource source, long lag, long seq, long active, @Nullable ApiError error) {
        return new SourceInfo(
                source.name(),
                source.external(),
                lag,
                seq,
                active,
                error,
                source.filterSubject(),
                source.subjectTransforms());
    }
}
