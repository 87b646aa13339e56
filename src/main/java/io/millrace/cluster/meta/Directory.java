package io.millrace.cluster.meta;

import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.Json;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.StreamSource;
import io.millrace.store.Ledger;
import io.millrace.subject.SubjectTree;
import io.millrace.subject.Subjects;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The metadata as far as this server has applied it, which may be out of date. It belongs to the first shard. */
public final class Directory {
    /** Every other key of the ledger is a stream's id. */
    static final long REGISTRY_KEY = 0;

    private final Map<Long, Assignment> byId = new HashMap<>();
    private final TreeMap<String, Assignment> byName = new TreeMap<>();
    private final SubjectTree<Assignment> bySubject = new SubjectTree<>();
    private final Map<String, Set<String>> mirrorsByOrigin = new HashMap<>();
    private final Loads loads = new Loads();
    private Registry registry = Registry.EMPTY;
    private @Nullable Ledger source;

    public Registry registry() {
        return registry;
    }

    Loads loads() {
        return loads;
    }

    /** In order of name. */
    public Collection<Assignment> all() {
        return byName.values();
    }

    public @Nullable Assignment find(long id) {
        return byId.get(id);
    }

    public @Nullable Assignment find(String name) {
        return byName.get(name);
    }

    public Assignment named(String name) {
        Assignment found = byName.get(name);
        if (found == null) {
            throw ErrorCode.STREAM_NOT_FOUND.exception();
        }
        return found;
    }

    public @Nullable StreamConfig configOf(String name) {
        Assignment found = byName.get(name);
        return found == null ? null : found.config();
    }

    /** The names of its mirrors in this cluster, in order. */
    public Set<String> mirrorsOf(String name) {
        return mirrorsByOrigin.getOrDefault(name, Set.of());
    }

    /** False for a stream that it has merely not heard of. */
    public boolean wasDeleted(long id) {
        return registry.hasGiven(id) && !byId.containsKey(id);
    }

    /** Those with a subject that overlaps the filter, in order of name; all of them for an empty filter. */
    public Collection<Assignment> capturing(String filter) {
        if (filter.isEmpty()) {
            return all();
        }
        TreeSet<Assignment> found = new TreeSet<>(Comparator.comparing(Assignment::name));
        if (Subjects.isValidFilter(filter)) {
            bySubject.forEachOverlapping(filter, found::add);
        }
        return found;
    }

    /** Returns the keys that have changed. */
    Set<Long> follow(Ledger ledger) {
        Set<Long> changed = ledger.takeChanged();
        if (!ledger.equals(source)) {
            source = ledger;
            changed = new TreeSet<>(ledger.values().keySet());
            changed.addAll(byId.keySet());
        }
        // A name may pass from one stream to another.
        changed.forEach(this::unfile);
        for (long key : changed) {
            byte[] value = ledger.values().get(key);
            if (value != null && key == REGISTRY_KEY) {
                registry = Json.read(value, Registry.class, false);
            } else if (value != null) {
                file(Json.read(value, Assignment.class, false));
            }
        }
        return changed;
    }

    private void file(Assignment assignment) {
        byId.put(assignment.id(), assignment);
        byName.put(assignment.name(), assignment);
        assignment.config().eventualSubjects().forEach(subject -> bySubject.add(subject, assignment));
        loads.count(assignment, 1);
        StreamSource origin = assignment.config().mirror();
        if (origin != null && origin.external() == null) {
            mirrorsByOrigin
                    .computeIfAbsent(origin.name(), added -> new TreeSet<>())
                    .add(assignment.name());
        }
    }

    private void unfile(long id) {
        Assignment assignment = byId.remove(id);
        if (assignment != null) {
            byName.remove(assignment.name());
            assignment.config().eventualSubjects().forEach(subject -> bySubject.remove(subject, assignment));
            loads.count(assignment, -1);
            StreamSource origin = assignment.config().mirror();
            if (origin != null) {
                mirrorsByOrigin.computeIfPresent(
                        origin.name(),
                        (name, mirrors) -> mirrors.remove(assignment.name()) && mirrors.isEmpty() ? null : mirrors);
            }
        }
    }
}
