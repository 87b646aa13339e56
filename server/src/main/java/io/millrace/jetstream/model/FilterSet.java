package io.millrace.jetstream.model;

import io.millrace.subject.SubjectTree;
import io.millrace.subject.Subjects;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.stream.Stream;

/** Comparisons among valid filters, made through a tree so that a config with thousands is not checked pair by pair. */
final class FilterSet {
    private final SubjectTree<String> tree = new SubjectTree<>();

    FilterSet(Collection<String> filters) {
        filters.forEach(filter -> tree.add(filter, filter));
    }

    /** Two of the filters that some subject matches both of, in the order of the list; or none. */
    static List<String> overlappingPair(List<String> filters) {
        FilterSet seen = new FilterSet(List.of());
        // Searching for a wildcard visits every branch below it, so literals join the tree last.
        for (String filter : filters.stream()
                .sorted(Comparator.comparing(one -> !Subjects.hasWildcard(one)))
                .toList()) {
            List<String> others = seen.overlapping(filter);
            if (!others.isEmpty()) {
                String other = others.get(0);
                return filters.indexOf(other) < filters.indexOf(filter)
                        ? List.of(other, filter)
                        : List.of(filter, other);
            }
            seen.tree.add(filter, filter);
        }
        return List.of();
    }

    /** Whether one of the filters takes in all that another one does. */
    static boolean hasRedundant(List<String> filters) {
        FilterSet wildcards =
                new FilterSet(filters.stream().filter(Subjects::hasWildcard).toList());
        return new HashSet<>(filters).size() < filters.size()
                || filters.stream()
                        .anyMatch(filter -> wildcards.covering(filter).anyMatch(wide -> !wide.equals(filter)));
    }

    boolean overlaps(String filter) {
        return !overlapping(filter).isEmpty();
    }

    /** The filters that take in all that the given one does. */
    Stream<String> covering(String filter) {
        return overlapping(filter).stream().filter(wide -> Subjects.isSubset(filter, wide));
    }

    private List<String> overlapping(String filter) {
        List<String> found = new ArrayList<>();
        tree.forEachOverlapping(filter, found::add);
        return found;
    }
}
