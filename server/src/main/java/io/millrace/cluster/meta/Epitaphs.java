package io.millrace.cluster.meta;

import io.millrace.jetstream.model.GoneStreams;
import io.millrace.jetstream.model.GoneStreams.Gone;
import io.millrace.jetstream.model.Json;
import io.millrace.jetstream.model.StreamName;
import io.millrace.store.Ledger;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** When the cluster's last streams were deleted, as the ledger has it under their ids. It belongs to the first shard. */
final class Epitaphs {
    /** Its JSON is part of the storage format. */
    record Epitaph(String account, String name, long deletedNanos) {}

    private final Map<Long, Gone> byId = new HashMap<>();
    private final GoneStreams remembered = new GoneStreams();
    /** Ids whose epitaphs have been displaced, and are still in the ledger. */
    private final Set<Long> displaced = new TreeSet<>();

    @Nullable
    Gone find(StreamName stream) {
        return remembered.find(stream);
    }

    Set<Long> ids() {
        return byId.keySet();
    }

    /** Returns the earliest time among those that it took in. */
    long follow(Ledger ledger, Set<Long> changed) {
        List<Gone> added = new ArrayList<>();
        for (long id : changed) {
            Gone earlier = byId.remove(id);
            if (earlier != null && !displaced.remove(id)) {
                remembered.remove(earlier.stream());
            }
            byte[] json = ledger.epitaphs().get(id);
            if (json != null) {
                Epitaph epitaph = Json.read(json, Epitaph.class, false);
                added.add(new Gone(new StreamName(epitaph.account, epitaph.name), epitaph.deletedNanos, id));
            }
        }
        added.sort(Comparator.comparingLong(Gone::atNanos));
        for (Gone gone : added) {
            Gone other = remembered.displacedBy(gone.stream());
            if (other != null) {
                displaced.add(other.id());
            }
            remembered.add(gone);
            byId.put(gone.id(), gone);
        }
        return added.isEmpty() ? Long.MAX_VALUE : added.get(0).atNanos();
    }

    /** For the leader. Each deletion also clears what earlier ones have displaced, which keeps the ledger bounded. */
    void proposeDeletions(Ledger ledger, List<Assignment> doomed, long nowNanos) {
        if (!doomed.isEmpty()) {
            displaced.forEach(id -> ledger.proposeRemoval(id, new byte[0]));
        }
        for (Assignment stream : doomed) {
            ledger.proposeRemoval(stream.id(), Json.write(new Epitaph(stream.account(), stream.name(), nowNanos)));
        }
    }
}
