package io.millrace.jetstream.model;

import static io.millrace.jetstream.model.ErrorCode.PEDANTIC;
import static io.millrace.jetstream.model.ErrorCode.STREAM_INVALID_CONFIG;
import static io.millrace.jetstream.model.ErrorCode.STREAM_TRANSFORM_INVALID_DESTINATION;
import static io.millrace.jetstream.model.ErrorCode.STREAM_TRANSFORM_INVALID_SOURCE;

import io.millrace.subject.SubjectTransform;
import io.millrace.subject.Subjects;
import java.util.List;

/** The subjects that a stream listens on, transforms and republishes to. */
final class StreamSubjectRules {
    private static final List<String> JETSTREAM_SUBJECTS = List.of("$JS.>", "$JSC.>", "$NRG.>");

    private StreamSubjectRules() {}

    static void apply(StreamConfig.Draft c, boolean pedantic) {
        if (c.subjects.isEmpty() && c.mirror == null && c.sources.isEmpty()) {
            c.subjects = List.of(c.name);
        }
        STREAM_INVALID_CONFIG.throwIf(!c.subjects.stream().allMatch(Subjects::isValidFilter), "invalid subject");
        distinct(c.subjects);
        c.subjects.forEach(subject -> leavesApiRepliesAlone(subject, c));
        if (c.subjectTransform != null) {
            transform(c.subjectTransform, STREAM_TRANSFORM_INVALID_SOURCE, STREAM_TRANSFORM_INVALID_DESTINATION);
        }
        if (c.republish != null) {
            c.republish = withDefaults(c.republish, c, pedantic);
            republish(c.republish, c.subjects);
        }
    }

    static void transform(TransformConfig transform, ErrorCode badSource, ErrorCode badDestination) {
        badSource.throwIf(
                !transform.src().isEmpty() && !Subjects.isValidFilter(transform.src()),
                "invalid subject " + transform.src());
        try {
            SubjectTransform.of(transform.src(), transform.dest());
        } catch (IllegalArgumentException refusal) {
            throw badDestination.exception(String.valueOf(refusal.getMessage()));
        }
    }

    /** A stream that acknowledged API requests would answer them before the API does. */
    private static void leavesApiRepliesAlone(String subject, StreamConfig.Draft c) {
        if (subject.equals(">")) {
            STREAM_INVALID_CONFIG.throwIf(!c.noAck, "capturing all subjects requires no-ack to be true");
            STREAM_INVALID_CONFIG.throwIf(c.numReplicas != 1, "capturing all subjects requires replicas of 1");
        }
        if (!c.noAck) {
            STREAM_INVALID_CONFIG.throwIf(
                    JETSTREAM_SUBJECTS.stream().anyMatch(api -> Subjects.overlaps(subject, api))
                            && !Subjects.isSubset(subject, "$JS.EVENT.>"),
                    "subjects that overlap with jetstream api require no-ack to be true");
            STREAM_INVALID_CONFIG.throwIf(
                    Subjects.overlaps(subject, "$SYS.>") && !Subjects.isSubset(subject, "$SYS.ACCOUNT.>"),
                    "subjects that overlap with system api require no-ack to be true");
        }
    }

    private static void distinct(List<String> subjects) {
        List<String> pair = FilterSet.overlappingPair(subjects);
        if (!pair.isEmpty()) {
            throw STREAM_INVALID_CONFIG.exception(
                    "subject " + Json.quote(pair.get(0)) + " overlaps with " + Json.quote(pair.get(1)));
        }
    }

    private static StreamConfig.Republish withDefaults(
            StreamConfig.Republish given, StreamConfig.Draft c, boolean pedantic) {
        PEDANTIC.throwIf(pedantic && given.src().isEmpty(), "republish source can not be empty");
        String source = given.src().isEmpty() ? ">" : given.src();
        TransformConfig transform = c.subjectTransform;
        // Republishing everything as it is forms no cycle if every subject has been transformed first.
        if (source.equals(">")
                && given.dest().equals(">")
                && transform != null
                && c.subjects.equals(List.of(transform.src()))) {
            PEDANTIC.throwIf(pedantic, "implicit republish based on subject transform");
            return new StreamConfig.Republish(transform.dest(), transform.dest(), given.headersOnly());
        }
        return new StreamConfig.Republish(source, given.dest(), given.headersOnly());
    }

    private static void republish(StreamConfig.Republish republish, List<String> subjects) {
        STREAM_INVALID_CONFIG.throwIf(
                subjects.stream().anyMatch(subject -> Subjects.overlaps(republish.dest(), subject)),
                "stream configuration for republish destination forms a cycle");
        try {
            SubjectTransform.of(republish.src(), republish.dest());
        } catch (IllegalArgumentException refusal) {
            throw STREAM_INVALID_CONFIG.exception(
                    "stream configuration for republish with transform from '%s' to '%s' not valid"
                            .formatted(republish.src(), republish.dest()));
        }
    }
}
