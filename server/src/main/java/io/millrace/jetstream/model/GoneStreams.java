package io.millrace.jetstream.model;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The last streams that each account has deleted. One account's deletions never push out another's. */
public final class GoneStreams {
    public static final int MOST_PER_ACCOUNT = 1024;

    /** The id is the one that it had in a cluster, or 0. */
    public record Gone(StreamName stream, long atNanos, long id) {}

    /** Oldest first. */
    private final Map<String, Map<String, Gone>> byAccount = new HashMap<>();

    private int size;

    public @Nullable Gone find(StreamName stream) {
        Map<String, Gone> ofAccount = byAccount.get(stream.account());
        return ofAccount == null ? null : ofAccount.get(stream.name());
    }

    /** What has to go if that stream is added: an earlier one of its name, or else the oldest of a full list. */
    public @Nullable Gone displacedBy(StreamName stream) {
        Map<String, Gone> ofAccount = byAccount.getOrDefault(stream.account(), Map.of());
        Gone namesake = ofAccount.get(stream.name());
        return namesake != null || ofAccount.size() < MOST_PER_ACCOUNT
                ? namesake
                : ofAccount.values().iterator().next();
    }

    public void add(Gone gone) {
        Gone displaced = displacedBy(gone.stream);
        if (displaced != null) {
            remove(displaced.stream);
        }
        byAccount
                .computeIfAbsent(gone.stream.account(), account -> new LinkedHashMap<>())
                .put(gone.stream.name(), gone);
        size++;
    }

    /** Returns whether it was there. */
    public boolean remove(StreamName stream) {
        Map<String, Gone> ofAccount = byAccount.get(stream.account());
        boolean wasThere = ofAccount != null && ofAccount.remove(stream.name()) != null;
        size -= wasThere ? 1 : 0;
        return wasThere;
    }

    public int size() {
        return size;
    }

    /** Each account's oldest first. */
    public List<Gone> all() {
        List<Gone> all = new ArrayList<>(size);
        byAccount.values().forEach(ofAccount -> all.addAll(ofAccount.values()));
        return all;
    }
}
