package io.millrace.jetstream.model;

import static io.millrace.jetstream.model.ErrorCode.MIRROR_DURABLE_CONSUMER_CFG_INVALID;
import static io.millrace.jetstream.model.ErrorCode.MIRROR_INVALID_STREAM_NAME;
import static io.millrace.jetstream.model.ErrorCode.MIRROR_INVALID_SUBJECT_FILTER;
import static io.millrace.jetstream.model.ErrorCode.MIRROR_INVALID_TRANSFORM_DESTINATION;
import static io.millrace.jetstream.model.ErrorCode.MIRROR_MAX_MESSAGE_SIZE_TOO_BIG;
import static io.millrace.jetstream.model.ErrorCode.MIRROR_MULTIPLE_FILTERS_NOT_ALLOWED;
import static io.millrace.jetstream.model.ErrorCode.MIRROR_OVERLAPPING_SUBJECT_FILTERS;
import static io.millrace.jetstream.model.ErrorCode.MIRROR_WITH_ATOMIC_PUBLISH;
import static io.millrace.jetstream.model.ErrorCode.MIRROR_WITH_BATCH_PUBLISH;
import static io.millrace.jetstream.model.ErrorCode.MIRROR_WITH_COUNTERS;
import static io.millrace.jetstream.model.ErrorCode.MIRROR_WITH_FIRST_SEQ;
import static io.millrace.jetstream.model.ErrorCode.MIRROR_WITH_MSG_SCHEDULES;
import static io.millrace.jetstream.model.ErrorCode.MIRROR_WITH_SOURCES;
import static io.millrace.jetstream.model.ErrorCode.MIRROR_WITH_SUBJECTS;
import static io.millrace.jetstream.model.ErrorCode.PEDANTIC;
import static io.millrace.jetstream.model.ErrorCode.SOURCE_DUPLICATE_DETECTED;
import static io.millrace.jetstream.model.ErrorCode.SOURCE_DURABLE_CONSUMER_CFG_INVALID;
import static io.millrace.jetstream.model.ErrorCode.SOURCE_DURABLE_CONSUMER_DUPLICATE_DETECTED;
import static io.millrace.jetstream.model.ErrorCode.SOURCE_INVALID_STREAM_NAME;
import static io.millrace.jetstream.model.ErrorCode.SOURCE_INVALID_SUBJECT_FILTER;
import static io.millrace.jetstream.model.ErrorCode.SOURCE_INVALID_TRANSFORM_DESTINATION;
import static io.millrace.jetstream.model.ErrorCode.SOURCE_MAX_MESSAGE_SIZE_TOO_BIG;
import static io.millrace.jetstream.model.ErrorCode.SOURCE_MULTIPLE_FILTERS_NOT_ALLOWED;
import static io.millrace.jetstream.model.ErrorCode.SOURCE_OVERLAPPING_SUBJECT_FILTERS;
import static io.millrace.jetstream.model.ErrorCode.SOURCE_WITH_MSG_SCHEDULES;
import static io.millrace.jetstream.model.ErrorCode.STREAM_CREATE;
import static io.millrace.jetstream.model.ErrorCode.STREAM_EXTERNAL_API_OVERLAP;
import static io.millrace.jetstream.model.ErrorCode.STREAM_EXTERNAL_DEL_PREFIX_OVERLAPS;
import static io.millrace.jetstream.model.ErrorCode.STREAM_INVALID_CONFIG;
import static io.millrace.jetstream.model.ErrorCode.STREAM_INVALID_EXTERNAL_DELIVERY_SUBJ;
import static io.millrace.jetstream.model.StreamConfigRules.exceeds;

import io.millrace.subject.Subjects;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A stream's mirror or sources. */
final class StreamOriginRules {
    private static final String API_PREFIX = "$JS.API";

    private final StreamConfig.Draft c;
    private final boolean pedantic;
    private final Function<String, @Nullable StreamConfig> streams;

    StreamOriginRules(StreamConfig.Draft c, boolean pedantic, Function<String, @Nullable StreamConfig> streams) {
        this.c = c;
        this.pedantic = pedantic;
        this.streams = streams;
    }

    void apply() {
        if (c.mirror != null) {
            mirror(c.mirror);
        }
        sources();
        deliveriesStayOutOfOrigins();
        noCycle();
    }

    private List<StreamSource> origins() {
        return c.mirror == null ? c.sources : List.of(c.mirror);
    }

    private void mirror(StreamSource mirror) {
        takesNothingElse();
        MIRROR_DURABLE_CONSUMER_CFG_INVALID.throwIf(!hasValidConsumer(mirror));
        MIRROR_MULTIPLE_FILTERS_NOT_ALLOWED.throwIf(hasFilterAndTransforms(mirror));
        STREAM_INVALID_CONFIG.throwIf(c.subjectDeleteMarkerTtl > 0, "subject delete markers forbidden on mirrors");
        List<String> filters =
                transformSources(mirror, MIRROR_INVALID_SUBJECT_FILTER, MIRROR_INVALID_TRANSFORM_DESTINATION);
        MIRROR_OVERLAPPING_SUBJECT_FILTERS.throwIf(
                !FilterSet.overlappingPair(filters).isEmpty());
        if (mirror.external() != null) {
            external(mirror.external());
            return;
        }
        MIRROR_INVALID_STREAM_NAME.throwIf(!ConfigText.isValidName(mirror.name()));
        StreamConfig origin = streams.apply(mirror.name());
        if (origin != null) {
            MIRROR_MAX_MESSAGE_SIZE_TOO_BIG.throwIf(exceeds(origin.maxMsgSize(), c.maxMsgSize));
            PEDANTIC.throwIf(
                    pedantic && c.mirrorDirect != origin.allowDirect(),
                    "origin stream has direct get set, mirror has it disabled");
            c.mirrorDirect = origin.allowDirect();
        }
    }

    /** A mirror keeps its origin's sequences, so no message may reach it another way. */
    private void takesNothingElse() {
        MIRROR_WITH_FIRST_SEQ.throwIf(c.firstSeq > 0);
        MIRROR_WITH_SUBJECTS.throwIf(!c.subjects.isEmpty());
        MIRROR_WITH_SOURCES.throwIf(!c.sources.isEmpty());
        MIRROR_WITH_COUNTERS.throwIf(c.allowMsgCounter);
        MIRROR_WITH_ATOMIC_PUBLISH.throwIf(c.allowAtomic);
        MIRROR_WITH_BATCH_PUBLISH.throwIf(c.allowBatched);
        MIRROR_WITH_MSG_SCHEDULES.throwIf(c.allowMsgSchedules);
    }

    private void sources() {
        SOURCE_WITH_MSG_SCHEDULES.throwIf(c.allowMsgSchedules && !c.sources.isEmpty());
        Set<StreamSource.Identity> seen = new HashSet<>();
        Set<List<String>> consumers = new HashSet<>();
        for (StreamSource source : c.sources) {
            SOURCE_INVALID_STREAM_NAME.throwIf(!ConfigText.isValidName(source.name()));
            SOURCE_DUPLICATE_DETECTED.throwIf(!seen.add(source.identity()));
            SOURCE_MULTIPLE_FILTERS_NOT_ALLOWED.throwIf(hasFilterAndTransforms(source));
            List<String> filters =
                    transformSources(source, SOURCE_INVALID_SUBJECT_FILTER, SOURCE_INVALID_TRANSFORM_DESTINATION);
            SOURCE_OVERLAPPING_SUBJECT_FILTERS.throwIf(FilterSet.hasRedundant(filters));
            SOURCE_DURABLE_CONSUMER_CFG_INVALID.throwIf(!hasValidConsumer(source));
            if (source.consumer() != null) {
                String api = source.external() == null ? "" : source.external().api();
                SOURCE_DURABLE_CONSUMER_DUPLICATE_DETECTED.throwIf(!consumers.add(
                        List.of(api, source.name(), source.consumer().name())));
            }
            reachable(source);
        }
    }

    private void reachable(StreamSource source) {
        if (source.external() != null) {
            external(source.external());
            return;
        }
        StreamConfig origin = streams.apply(source.name());
        SOURCE_MAX_MESSAGE_SIZE_TOO_BIG.throwIf(origin != null && exceeds(origin.maxMsgSize(), c.maxMsgSize));
    }

    private static boolean hasFilterAndTransforms(StreamSource origin) {
        return !origin.filterSubject().isEmpty() && !origin.subjectTransforms().isEmpty();
    }

    /** Checks the transforms, and returns the filters among them. */
    private static List<String> transformSources(StreamSource origin, ErrorCode badSource, ErrorCode badDestination) {
        origin.subjectTransforms()
                .forEach(transform -> StreamSubjectRules.transform(transform, badSource, badDestination));
        return origin.subjectTransforms().stream()
                .map(TransformConfig::src)
                .filter(filter -> !filter.isEmpty())
                .toList();
    }

    /** An existing consumer has a start and a filter of its own. */
    private static boolean hasValidConsumer(StreamSource origin) {
        StreamSource.DurableConsumer consumer = origin.consumer();
        return consumer == null
                || (ConfigText.isValidName(consumer.name())
                        && Subjects.isValidLiteral(consumer.deliverSubject())
                        && origin.optStartSeq() == 0
                        && origin.optStartTime() == null
                        && origin.filterSubject().isEmpty());
    }

    private static void external(StreamSource.External external) {
        String api = external.api();
        STREAM_INVALID_EXTERNAL_DELIVERY_SUBJ.throwIf(
                !external.deliver().isEmpty() && !Subjects.isValidLiteral(external.deliver()), external.deliver());
        STREAM_INVALID_CONFIG.throwIf(
                !api.isEmpty() && !Subjects.isValidLiteral(api),
                "stream external api prefix " + Json.quote(api) + " must be a valid subject without wildcards");
        STREAM_EXTERNAL_API_OVERLAP.throwIf(api.equals(API_PREFIX), api, API_PREFIX);
    }

    private void deliveriesStayOutOfOrigins() {
        List<String> prefixes = c.sources.stream()
                .map(StreamSource::external)
                .filter(Objects::nonNull)
                .map(StreamSource.External::deliver)
                .filter(prefix -> !prefix.isEmpty())
                .toList();
        if (prefixes.isEmpty()) {
            return;
        }
        FilterSet subjects = new FilterSet(c.sources.stream()
                .filter(source -> source.external() == null)
                .map(StreamSource::name)
                .distinct()
                .map(streams)
                .filter(Objects::nonNull)
                .flatMap(origin -> origin.subjects().stream())
                .toList());
        for (String prefix : prefixes) {
            subjects.covering(prefix + ".*.>").findFirst().ifPresent(subject -> {
                throw STREAM_EXTERNAL_DEL_PREFIX_OVERLAPS.exception(prefix, subject);
            });
        }
    }

    void validFilters() {
        for (StreamSource origin : origins()) {
            String filter = origin.filterSubject();
            STREAM_CREATE.throwIf(
                    !filter.isEmpty() && !Subjects.isValidFilter(filter),
                    "subject filter '" + filter + "' for the " + (c.mirror == null ? "source:" : "mirror")
                            + " invalid subject");
        }
    }

    /** Walks upstream through the account's streams, looking for one that reads from this one. */
    private void noCycle() {
        Set<String> visited = new HashSet<>(Set.of(c.name));
        Deque<Reader> readers = new ArrayDeque<>(List.of(new Reader(origins(), c.mirror != null, c.subjects)));
        while (!readers.isEmpty()) {
            Reader reader = readers.remove();
            STREAM_INVALID_CONFIG.throwIf(reader.closesCycleAt(c.name), "detected cycle");
            for (StreamSource origin : reader.origins()) {
                StreamConfig next =
                        origin.external() == null && visited.add(origin.name()) ? streams.apply(origin.name()) : null;
                if (next != null) {
                    readers.add(new Reader(
                            next.mirror() == null ? next.sources() : List.of(next.mirror()),
                            next.mirror() != null,
                            next.subjects()));
                }
            }
        }
    }

    private record Reader(List<StreamSource> origins, boolean mirrors, List<String> subjects) {
        /** Two streams may source each other if each filters out the subjects that it listens on itself. */
        boolean closesCycleAt(String stream) {
            FilterSet own = new FilterSet(
                    subjects.stream().filter(Subjects::isValidFilter).toList());
            return origins.stream()
                    .filter(origin -> origin.external() == null && origin.name().equals(stream))
                    .anyMatch(origin ->
                            mirrors || origin.filterSubject().isEmpty() || own.overlaps(origin.filterSubject()));
        }
    }
}
