package io.millrace.jetstream.model;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** Which of an account's streams mirror or source which, whether or not the origin exists. */
public final class Copiers {
    private final Map<String, Set<String>> byOrigin = new HashMap<>();

    /** Those in the same account and domain. */
    public static List<StreamSource> originsOf(StreamConfig config) {
        List<StreamSource> all = config.mirror() == null ? config.sources() : List.of(config.mirror());
        return all.isEmpty()
                ? all
                : all.stream().filter(origin -> origin.external() == null).toList();
    }

    public void file(StreamConfig config, boolean exists) {
        for (StreamSource origin : originsOf(config)) {
            Set<String> names = byOrigin.computeIfAbsent(origin.name(), added -> new TreeSet<>());
            if (exists) {
                names.add(config.name());
            } else {
                names.remove(config.name());
            }
            if (names.isEmpty()) {
                byOrigin.remove(origin.name());
            }
        }
    }

    /** In order of name. */
    public Set<String> of(String origin) {
        return byOrigin.getOrDefault(origin, Set.of());
    }
}
