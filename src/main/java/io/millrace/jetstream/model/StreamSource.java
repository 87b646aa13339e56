package io.millrace.jetstream.model;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The origin of a mirror, or one of the origins of a stream with sources. */
public record StreamSource(
        String name,
        @OmitEmpty @Unsigned long optStartSeq,
        @OmitEmpty @Nullable Timestamp optStartTime,
        @OmitEmpty String filterSubject,
        @OmitEmpty List<TransformConfig> subjectTransforms,
        @OmitEmpty @Nullable External external,
        @OmitEmpty @Nullable DurableConsumer consumer) {
    public StreamSource {
        subjectTransforms = List.copyOf(subjectTransforms);
    }

    /** The subject prefixes that reach another account or domain. */
    public record External(String api, String deliver) {}

    /** An existing consumer of the origin to read through. */
    public record DurableConsumer(
            @OmitEmpty String name, @OmitEmpty String deliverSubject) {}
}
