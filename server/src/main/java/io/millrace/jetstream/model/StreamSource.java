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

    /** What tells this source from the stream's others. An update that keeps it continues the source where it was. */
    public Identity identity() {
        List<TransformConfig> selection =
                subjectTransforms.isEmpty() ? List.of(new TransformConfig(filterSubject, "")) : subjectTransforms;
        return new Identity(
                name,
                external == null ? null : external.api(),
                consumer == null ? "" : consumer.name(),
                selection.stream()
                        .map(one -> new TransformConfig(orAll(one.src()), orAll(one.dest())))
                        .toList());
    }

    private static String orAll(String subject) {
        return subject.isEmpty() ? ">" : subject;
    }

    public record Identity(
            String stream, @Nullable String externalApi, String consumer, List<TransformConfig> selection) {}

    /** The subject prefixes that reach another account or domain. */
    public record External(String api, String deliver) {}

    /** An existing consumer of the origin to read through. */
    public record DurableConsumer(
            @OmitEmpty String name, @OmitEmpty String deliverSubject) {}
}
