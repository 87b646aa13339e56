package io.millrace.jetstream.model;

import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.function.IntPredicate;

/** How many streams there are, and what they have set aside with {@code max_bytes}, once each. It is immutable. */
public final class StreamTally {
    public static final StreamTally NONE = new StreamTally(Map.of());

    private final Map<Integer, Figures> byReplicas;

    record Figures(int streams, long reservedMemory, long reservedStorage, long reservedDisk) {
        static final Figures ZERO = new Figures(0, 0, 0, 0);

        Figures plus(Figures more) {
            return new Figures(
                    streams + more.streams,
                    reservedMemory + more.reservedMemory,
                    reservedStorage + more.reservedStorage,
                    reservedDisk + more.reservedDisk);
        }
    }

    private StreamTally(Map<Integer, Figures> byReplicas) {
        this.byReplicas = byReplicas;
    }

    public static StreamTally of(Collection<StreamConfig> streams) {
        Map<Integer, Figures> byReplicas = new HashMap<>();
        streams.forEach(config -> count(config, 1, byReplicas));
        return new StreamTally(byReplicas);
    }

    /** With one stream more or, for a sign of -1, one fewer. */
    public StreamTally with(StreamConfig config, int sign) {
        Map<Integer, Figures> changed = new HashMap<>(byReplicas);
        count(config, sign, changed);
        return new StreamTally(changed);
    }

    public StreamTally plus(StreamTally more) {
        Map<Integer, Figures> sum = new HashMap<>(byReplicas);
        more.byReplicas.forEach((replicas, figures) -> sum.merge(replicas, figures, Figures::plus));
        return new StreamTally(sum);
    }

    /** As a server counts them, which sets nothing aside for what goes to the bucket. */
    public StreamTally onDisk() {
        Map<Integer, Figures> local = new HashMap<>(byReplicas);
        local.replaceAll(
                (replicas, all) -> new Figures(all.streams, all.reservedMemory, all.reservedDisk, all.reservedDisk));
        return new StreamTally(local);
    }

    private static void count(StreamConfig config, int sign, Map<Integer, Figures> byReplicas) {
        long bytes = sign * Math.max(0, config.maxBytes());
        Figures figures = config.storage() == StorageType.FILE
                ? new Figures(sign, 0, bytes, sign * TierOptions.reservedBytes(config))
                : new Figures(sign, bytes, 0, 0);
        byReplicas.merge(config.numReplicas(), figures, Figures::plus);
    }

    Figures total() {
        return sum(replicas -> true);
    }

    Figures inTier(String name) {
        return sum(replicas -> AccountRules.tierName(replicas).equals(name));
    }

    private Figures sum(IntPredicate ofReplicas) {
        Figures sum = Figures.ZERO;
        for (Map.Entry<Integer, Figures> each : byReplicas.entrySet()) {
            sum = ofReplicas.test(each.getKey()) ? sum.plus(each.getValue()) : sum;
        }
        return sum;
    }
}
