package io.millrace.config;

import io.millrace.subject.SubjectTransform;
import io.millrace.subject.Subjects;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What is published to {@code source} goes to one of the destinations instead. */
public record Mapping(String source, List<Destination> destinations) {

    /**
     * Where a share of the messages goes.
     *
     * @param subject may use the wildcards of the source, as {@code $1} or through the functions of a subject transform
     * @param weight the percentage of messages, from 0 to 100
     * @param cluster the only cluster in which it applies; null for those that have no destination of their own
     */
    public record Destination(
            String subject, int weight, @Nullable String cluster) {}

    public static Mapping of(String source, String destination) {
        return new Mapping(source, List.of(new Destination(destination, 100, null)));
    }

    /** Throws {@link IllegalArgumentException}, with the reason, if it cannot be applied. */
    public void check() {
        if (!Subjects.isValidFilter(source)) {
            throw new IllegalArgumentException("invalid subject");
        }
        Set<String> seen = new HashSet<>();
        Map<String, Long> totals = new HashMap<>();
        for (Destination each : destinations) {
            String cluster = Objects.requireNonNullElse(each.cluster(), "");
            if (each.subject().isEmpty()) {
                throw new IllegalArgumentException("invalid subject");
            } else if (!seen.add(each.subject() + " " + cluster)) {
                throw new IllegalArgumentException("duplicate entry for \"" + each.subject() + "\"");
            } else if (each.weight() < 0 || totals.merge(cluster, (long) each.weight(), Long::sum) > 100) {
                throw new IllegalArgumentException("total weight needs to be <= 100");
            }
            SubjectTransform.of(source, each.subject());
        }
    }
}
