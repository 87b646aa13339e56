package io.millrace.config;

import io.millrace.io.Slice;
import io.millrace.subject.Subjects;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Finds imports that lead, from account to account, back to themselves. All imports must be valid. */
final class ImportCycles {
    record Edge(String importer, Import wanted) {}

    private final Map<String, AccountOptions> accounts;

    ImportCycles(Map<String, AccountOptions> accounts) {
        this.accounts = accounts;
    }

    boolean leadsInACircle(Edge start) {
        Set<Edge> seen = new HashSet<>();
        ArrayDeque<Edge> reached = new ArrayDeque<>(following(start));
        while (!reached.isEmpty()) {
            Edge edge = reached.remove();
            if (seen.add(edge)) {
                reached.addAll(following(edge));
            }
        }
        return seen.contains(start);
    }

    /** The exporter's own imports that some of the same subjects belong to. */
    private List<Edge> following(Edge edge) {
        AccountOptions exporter = accounts.get(edge.wanted().account());
        Slice subject = Slice.of(edge.wanted().subject());
        return exporter == null
                ? List.of()
                : exporter.imports().stream()
                        .filter(next -> next.kind() == edge.wanted().kind()
                                && Subjects.overlaps(subject, next.toExporter().source()))
                        .map(next -> new Edge(exporter.name(), next))
                        .toList();
    }
}
