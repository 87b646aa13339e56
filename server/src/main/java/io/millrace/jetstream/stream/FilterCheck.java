package io.millrace.jetstream.stream;

import io.millrace.io.Slice;
import io.millrace.jetstream.model.Explanation;
import io.millrace.jetstream.model.Json;
import io.millrace.jetstream.model.NearestSubject;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.store.index.SubjectTable;
import io.millrace.subject.SubjectTree;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Tells a consumer whose filter is mistaken from one that has had all of its messages. */
record FilterCheck(Stream stream, ConsumerState state, boolean mayNameSubjects) {
    private static final int MOST_NAMED = 5;
    private static final int LONGEST_NAMED = 256;

    /** Bounds the search for the nearest subject, which runs on the stream's shard. */
    private static final int MOST_CHARACTERS_COMPARED = 16 * 1024;

    /** For a consumer with nothing to deliver. Null if there is no reason to doubt its filters. */
    @Nullable
    Explanation mismatch() {
        List<String> filters = state.config.filters();
        if (filters.isEmpty()) {
            return null;
        }
        if (!canBeCaptured(filters)) {
            List<String> captured = stream.config().subjects();
            return explanation("no subject that the stream captures", "It captures", captured.size(), sample(captured));
        }
        boolean hasMatched = state.deliveredCount > 0 && state.deliveredSequence > state.refilteredAt;
        if (hasMatched || stream.machine.messages.count() == 0 || hasPassedOverMatch(filters)) {
            return null;
        }
        SubjectTable stored = stream.machine.messages.subjects();
        return explanation("no message in the stream", "It has messages on", stored.size(), sample(stored));
    }

    /** The backlog is empty, so there is no need to search unless the consumer started after some message. */
    private boolean hasPassedOverMatch(List<String> filters) {
        return state.cursor() >= stream.machine.messages.first()
                && stream.machine.retention.select(filters).next(1) != 0;
    }

    private boolean canBeCaptured(List<String> filters) {
        StreamConfig config = stream.config();
        // These store messages under subjects that the stream does not capture.
        if (config.mirror() != null || !config.sources().isEmpty() || config.subjectTransform() != null) {
            return true;
        }
        SubjectTree<String> captured = new SubjectTree<>();
        config.subjects().forEach(subject -> captured.add(subject, subject));
        List<String> found = new ArrayList<>();
        for (int i = 0; i < filters.size() && found.isEmpty(); i++) {
            captured.forEachOverlapping(filters.get(i), found::add);
        }
        return !found.isEmpty();
    }

    private Explanation explanation(String unmatched, String has, int subjectCount, List<String> sample) {
        List<String> filters = state.config.filters();
        String detail = "The consumer's filter %s matches %s; correct the filter, or the subject that is published to."
                .formatted(listed(filters, filters.size()), unmatched);
        if (mayNameSubjects && !sample.isEmpty()) {
            String nearest = NearestSubject.among(sample, filters.get(0));
            String among = sample.size() < subjectCount ? " of the first " + sample.size() : "";
            detail += " %s %s%s."
                    .formatted(
                            has,
                            listed(sample, subjectCount),
                            nearest == null || subjectCount == 1
                                    ? ""
                                    : "; the nearest" + among + " is " + Json.quote(nearest));
        }
        return new Explanation(Explanation.Cause.FILTER_MATCHES_NOTHING, detail);
    }

    private static List<String> sample(List<String> subjects) {
        int end = 0;
        for (int characters = 0; end < subjects.size() && characters < MOST_CHARACTERS_COMPARED; end++) {
            characters += subjects.get(end).length();
        }
        return subjects.subList(0, end);
    }

    private static List<String> sample(SubjectTable subjects) {
        List<String> names = new ArrayList<>();
        Slice name = new Slice();
        for (int id = 0, characters = 0; id < subjects.idLimit() && characters < MOST_CHARACTERS_COMPARED; id++) {
            if (subjects.isInUse(id)) {
                names.add(subjects.name(id, name).toString());
                characters += name.length();
            }
        }
        return names;
    }

    private static String listed(List<String> subjects, int total) {
        int named = Math.min(subjects.size(), MOST_NAMED);
        return subjects.stream()
                .limit(named)
                .map(subject ->
                        subject.length() > LONGEST_NAMED ? subject.substring(0, LONGEST_NAMED) + "..." : subject)
                .map(Json::quote)
                .collect(Collectors.joining(", ", "", total > named ? " and " + (total - named) + " more" : ""));
    }
}
