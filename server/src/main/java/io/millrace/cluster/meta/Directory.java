package io.millrace.cluster.meta;

import io.millrace.jetstream.model.Copiers;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.GoneStreams;
import io.millrace.jetstream.model.Json;
import io.millrace.jetstream.model.NearNames;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.StreamName;
import io.millrace.jetstream.model.StreamSource;
import io.millrace.store.Ledger;
import io.millrace.subject.SubjectTree;
import io.millrace.subject.Subjects;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The metadata as far as this server has applied it, which may be out of date. It belongs to the first shard. */
public final class Directory {
    /** Every other key of the ledger is a stream's id. */
    static final long REGISTRY_KEY = 0;

    private final Map<Long, Assignment> byId = new HashMap<>();
    private final TreeMap<StreamName, Assignment> byName = new TreeMap<>();
    private final Map<String, SubjectTree<Assignment>> bySubject = new HashMap<>();
    private final Map<StreamName, Set<String>> mirrorsByOrigin = new HashMap<>();
    private final Map<String, Copiers> copiersByAccount = new HashMap<>();
    private final Loads loads = new Loads();
    private final Epitaphs epitaphs = new Epitaphs();
    /** By account, from its first miss on. */
    private final Map<String, NearNames> nearNames = new HashMap<>();

    private long earliestNanos = Long.MAX_VALUE;
    private Registry registry = Registry.EMPTY;
    private @Nullable Ledger source;

    public Registry registry() {
        return registry;
    }

    Loads loads() {
        return loads;
    }

    Epitaphs epitaphs() {
        return epitaphs;
    }

    public GoneStreams.@Nullable Gone deletionOf(StreamName name) {
        return epitaphs.find(name);
    }

    /** The stream of the same account that was probably meant. */
    public @Nullable String nearest(StreamName typed) {
        return nearNames
                .computeIfAbsent(
                        typed.account(),
                        account -> new NearNames(
                                of(account).stream().map(Assignment::name).toList()))
                .nearest(typed.name());
    }

    /** Whether it has known of a stream that was created or deleted before that time. */
    public boolean reachesBackTo(long nanos) {
        return earliestNanos < nanos;
    }

    /** In order of account and name. */
    public Collection<Assignment> all() {
        return byName.values();
    }

    /** In order of name. */
    public Collection<Assignment> of(String account) {
        return byName.subMap(new StreamName(account, ""), new StreamName(account + '\0', ""))
                .values();
    }

    public List<StreamConfig> configsOf(String account) {
        return of(account).stream().map(Assignment::config).toList();
    }

    public @Nullable Assignment find(long id) {
        return byId.get(id);
    }

    public @Nullable Assignment find(StreamName name) {
        return byName.get(name);
    }

    public Assignment named(StreamName name) {
        Assignment found = byName.get(name);
        if (found == null) {
            throw ErrorCode.STREAM_NOT_FOUND.exception();
        }
        return found;
    }

    public @Nullable StreamConfig configOf(StreamName name) {
        Assignment found = byName.get(name);
        return found == null ? null : found.config();
    }

    /** How the rules of a config find the other streams of its account. */
    Function<String, @Nullable StreamConfig> configsIn(String account) {
        return name -> configOf(new StreamName(account, name));
    }

    /** The names of its mirrors in this cluster, in order. */
    public Set<String> mirrorsOf(StreamName name) {
        return mirrorsByOrigin.getOrDefault(name, Set.of());
    }

    /** The names of the streams that mirror or source it. */
    public Set<String> copiersOf(StreamName origin) {
        return copiersIn(origin.account()).of(origin.name());
    }

    private Copiers copiersIn(String account) {
        return copiersByAccount.computeIfAbsent(account, added -> new Copiers());
    }

    /** False for a stream that it has merely not heard of. */
    public boolean wasDeleted(long id) {
        return registry.hasGiven(id) && !byId.containsKey(id);
    }

    /** The account's streams with a subject that overlaps the filter, in order of name; all of them for an empty filter. */
    public Collection<Assignment> capturing(String account, String filter) {
        if (filter.isEmpty()) {
            return of(account);
        }
        TreeSet<Assignment> found = new TreeSet<>(Comparator.comparing(Assignment::name));
        SubjectTree<Assignment> subjects = bySubject.get(account);
        if (subjects != null && Subjects.isValidFilter(filter)) {
            subjects.forEachOverlapping(filter, found::add);
        }
        return found;
    }

    /** Returns the keys that have changed. */
    Set<Long> follow(Ledger ledger) {
        Set<Long> changed = ledger.takeChanged();
        Set<Long> buried = changed;
        if (!ledger.equals(source)) {
            source = ledger;
            changed = new TreeSet<>(ledger.values().keySet());
            changed.addAll(byId.keySet());
            buried = new TreeSet<>(ledger.epitaphs().keySet());
            buried.addAll(epitaphs.ids());
        }
        if (!buried.isEmpty()) {
            earliestNanos = Math.min(earliestNanos, epitaphs.follow(ledger, buried));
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
        byName.put(assignment.streamName(), assignment);
        earliestNanos = Math.min(earliestNanos, assignment.createdNanos());
        NearNames near = nearNames.get(assignment.account());
        if (near != null) {
            near.add(assignment.name());
        }
        assignment
                .config()
                .eventualSubjects()
                .forEach(subject -> subjectsOf(assignment).add(subject, assignment));
        loads.count(assignment, 1);
        copiersIn(assignment.account()).file(assignment.config(), true);
        StreamSource origin = assignment.config().mirror();
        if (origin != null && origin.external() == null) {
            mirrorsByOrigin
                    .computeIfAbsent(new StreamName(assignment.account(), origin.name()), added -> new TreeSet<>())
                    .add(assignment.name());
        }
    }

    private SubjectTree<Assignment> subjectsOf(Assignment assignment) {
        return bySubject.computeIfAbsent(assignment.account(), account -> new SubjectTree<>());
    }

    private void unfile(long id) {
        Assignment assignment = byId.remove(id);
        if (assignment != null) {
            byName.remove(assignment.streamName());
            NearNames near = nearNames.get(assignment.account());
            if (near != null) {
                near.remove(assignment.name());
            }
            assignment
                    .config()
                    .eventualSubjects()
                    .forEach(subject -> subjectsOf(assignment).remove(subject, assignment));
            loads.count(assignment, -1);
            copiersIn(assignment.account()).file(assignment.config(), false);
            StreamSource origin = assignment.config().mirror();
            if (origin != null) {
                mirrorsByOrigin.computeIfPresent(
                        new StreamName(assignment.account(), origin.name()),
                        (name, mirrors) -> mirrors.remove(assignment.name()) && mirrors.isEmpty() ? null : mirrors);
            }
        }
    }
}
