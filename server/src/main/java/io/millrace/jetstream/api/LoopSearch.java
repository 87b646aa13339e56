package io.millrace.jetstream.api;

import io.millrace.io.ByteSink;
import io.millrace.io.Futures;
import io.millrace.io.Shard;
import io.millrace.io.Slice;
import io.millrace.jetstream.model.Copiers;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.StreamName;
import io.millrace.jetstream.model.StreamSource;
import io.millrace.jetstream.model.TransformConfig;
import io.millrace.jetstream.stream.DeadLetterRule;
import io.millrace.subject.SubjectTransform;
import io.millrace.subject.Subjects;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Follows a dead letter through transforms, republishing, mirrors, sources and other consumers' dead letters, to see
 * whether it can come back to the consumer that gave it up. It runs on the first shard.
 */
final class LoopSearch {
    /** Transforms can make ever new subjects. A loop that lies further is left to the count of hops. */
    private static final int MOST_STEPS = 20_000;

    private final Neighbours neighbours;
    private final String account;
    private final Shard shard;
    private final Map<String, List<DeadLetterRule>> rules = new HashMap<>();
    private final Set<String> unasked = new TreeSet<>();

    /** In place of the stream of its name. */
    private @Nullable StreamConfig proposed;

    private int steps;

    /** @param streams those that the dead letter passes, ending with the consumer's own */
    record Loop(DeadLetterRule rule, List<String> streams) {}

    /** Messages that the stream stores under that filter. */
    private record Place(String stream, String filter) {}

    private record Step(Place place, @Nullable Step previous) {
        List<String> streams() {
            ArrayDeque<String> names = new ArrayDeque<>();
            for (Step step = this; step != null; step = step.previous) {
                names.addFirst(step.place.stream);
            }
            return List.copyOf(names);
        }
    }

    LoopSearch(Neighbours neighbours, String account, Shard shard) {
        this.neighbours = neighbours;
        this.account = account;
        this.shard = shard;
    }

    CompletableFuture<Optional<Loop>> closedBy(DeadLetterRule rule) {
        return withAllRules(() -> loopOf(rule));
    }

    CompletableFuture<Optional<Loop>> closedBy(StreamConfig config) {
        proposed = config;
        return withAllRules(() -> {
            Set<DeadLetterRule> downstream = new LinkedHashSet<>();
            walk(List.of(new Place(config.name(), ">")), null).forEach(step -> downstream.addAll(rulesAt(step.place)));
            return downstream.stream()
                    .flatMap(rule -> loopOf(rule).stream())
                    .filter(loop -> loop.streams.contains(config.name()))
                    .findFirst();
        });
    }

    /** Only a stream's leader knows its consumers, so the search is repeated until it has met no stream unasked. */
    private CompletableFuture<Optional<Loop>> withAllRules(Supplier<Optional<Loop>> search) {
        steps = 0;
        Optional<Loop> found = search.get();
        if (found.isPresent() || unasked.isEmpty()) {
            return CompletableFuture.completedFuture(found);
        }
        List<CompletableFuture<Void>> answers = unasked.stream()
                .map(name -> neighbours
                        .deadLetterRulesOf(new StreamName(account, name))
                        .exceptionally(unreachable -> List.of())
                        .thenAcceptAsync(answer -> rules.put(name, answer), shard))
                .toList();
        unasked.clear();
        return Futures.all(answers).thenComposeAsync(answered -> withAllRules(search), shard);
    }

    private Optional<Loop> loopOf(DeadLetterRule rule) {
        return walk(published(rule.subject()), rule).stream()
                .filter(step -> takes(rule, step.place))
                .findFirst()
                .map(step -> new Loop(rule, step.streams()));
    }

    /** Nearest first. It does not follow {@code own}, nor an earlier rule of the same consumer. */
    private List<Step> walk(List<Place> starts, @Nullable DeadLetterRule own) {
        List<Step> reached = new ArrayList<>();
        Set<Place> seen = new HashSet<>(starts);
        starts.forEach(place -> reached.add(new Step(place, null)));
        for (int at = 0; at < reached.size() && steps++ < MOST_STEPS; at++) {
            Step step = reached.get(at);
            for (Place next : after(step.place, own)) {
                if (seen.add(next)) {
                    reached.add(new Step(next, step));
                }
            }
        }
        return reached;
    }

    private List<Place> after(Place place, @Nullable DeadLetterRule own) {
        List<Place> next = new ArrayList<>();
        for (DeadLetterRule rule : rulesAt(place)) {
            if (own == null
                    || !(own.stream().equals(rule.stream()) && own.consumer().equals(rule.consumer()))) {
                next.addAll(published(rule.subject()));
            }
        }
        StreamConfig config = configOf(place.stream);
        StreamConfig.Republish republish = config == null ? null : config.republish();
        if (republish != null && !republish.dest().isEmpty()) {
            mapped(place.filter, republish.src(), republish.dest()).ifPresent(to -> next.addAll(published(to)));
        }
        Set<String> copiers = new TreeSet<>(neighbours.copiersOf(new StreamName(account, place.stream)));
        if (proposed != null) {
            copiers.add(proposed.name());
        }
        for (String name : copiers) {
            StreamConfig copier = configOf(name);
            if (copier != null) {
                Copiers.originsOf(copier).stream()
                        .filter(origin -> origin.name().equals(place.stream))
                        .flatMap(origin -> copied(place.filter, origin).stream())
                        .forEach(filter -> next.addAll(stored(copier, filter)));
            }
        }
        return next;
    }

    private List<DeadLetterRule> rulesAt(Place place) {
        List<DeadLetterRule> known = rules.get(place.stream);
        if (known == null && neighbours.configOf(new StreamName(account, place.stream)) != null) {
            unasked.add(place.stream);
        }
        return known == null
                ? List.of()
                : known.stream().filter(rule -> takes(rule, place)).toList();
    }

    private static boolean takes(DeadLetterRule rule, Place place) {
        return rule.stream().equals(place.stream)
                && (rule.filters().isEmpty() || rule.filters().stream().anyMatch(own -> overlaps(own, place.filter)));
    }

    private @Nullable StreamConfig configOf(String name) {
        return proposed != null && proposed.name().equals(name)
                ? proposed
                : neighbours.configOf(new StreamName(account, name));
    }

    private List<Place> published(String filter) {
        List<Place> places = new ArrayList<>();
        for (StreamConfig config : neighbours.capturing(account, filter)) {
            if (proposed == null || !proposed.name().equals(config.name())) {
                places.addAll(stored(config, filter));
            }
        }
        if (proposed != null && subjectsOf(proposed).stream().anyMatch(own -> overlaps(own, filter))) {
            places.addAll(stored(proposed, filter));
        }
        return places;
    }

    /** A proposed config has yet to be given its defaults. */
    private static List<String> subjectsOf(StreamConfig config) {
        boolean takesItsName = config.subjects().isEmpty()
                && config.mirror() == null
                && config.sources().isEmpty();
        return takesItsName ? List.of(config.name()) : config.subjects();
    }

    private static List<Place> stored(StreamConfig config, String filter) {
        TransformConfig transform = config.subjectTransform();
        List<Place> places = new ArrayList<>(2);
        if (transform != null) {
            mapped(filter, transform.src(), transform.dest()).ifPresent(to -> places.add(new Place(config.name(), to)));
        }
        if (transform == null || places.isEmpty() || !Subjects.isSubset(filter, orAll(transform.src()))) {
            places.add(new Place(config.name(), filter));
        }
        return places;
    }

    private static List<String> copied(String filter, StreamSource origin) {
        List<TransformConfig> selection = origin.subjectTransforms().isEmpty()
                ? List.of(new TransformConfig(origin.filterSubject(), ""))
                : origin.subjectTransforms();
        return selection.stream()
                .flatMap(each -> mapped(filter, each.src(), each.dest()).stream())
                .toList();
    }

    /** What becomes of those subjects of the filter that the source selects. An empty destination keeps them. */
    private static Optional<String> mapped(String filter, String source, String destination) {
        if (!overlaps(orAll(source), filter)) {
            return Optional.empty();
        }
        if (destination.isEmpty()) {
            return Optional.of(filter);
        }
        if (Subjects.hasWildcard(filter) || destination.toLowerCase(Locale.ROOT).contains("random")) {
            return Optional.of(Errands.filterOf(destination)).filter(Subjects::isValidFilter);
        }
        try {
            ByteSink out = new ByteSink(64);
            return SubjectTransform.of(orAll(source), destination).apply(Slice.of(filter), out)
                    ? Optional.of(out.viewIn(new Slice()).toString())
                    : Optional.empty();
        } catch (IllegalArgumentException invalid) {
            // The rules of the config will refuse it.
            return Optional.empty();
        }
    }

    private static boolean overlaps(String unchecked, String filter) {
        return Subjects.isValidFilter(unchecked) && Subjects.overlaps(unchecked, filter);
    }

    private static String orAll(String filter) {
        return filter.isEmpty() ? ">" : filter;
    }
}
