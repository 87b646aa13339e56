package io.millrace.migrate;

import io.millrace.client.ClientException;
import io.millrace.jetstream.model.RetentionPolicy;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.StreamSource;
import io.millrace.jetstream.model.StreamState;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Which streams are to move, in which order, and what stands in their way. Making it changes nothing. */
final class Plan {
    private final Servers servers;
    private final int replicas;
    private final Map<String, Move.Standing> all = new TreeMap<>();
    private final Map<String, Move> ordered = new LinkedHashMap<>();
    private final Map<String, String> obstacles = new HashMap<>();
    private final Set<String> chosen;

    /** No names mean every stream. */
    Plan(Servers servers, List<String> names, int replicas) {
        this.servers = servers;
        this.replicas = replicas;
        servers.origin()
                .names("STREAM.NAMES")
                .forEach(name -> all.put(name, new Move(servers, name, replicas).standing()));
        for (String name : names) {
            if (!all.containsKey(name)) {
                throw new ClientException("the origin has no stream named '" + name + "'");
            }
        }
        this.chosen = names.isEmpty() ? all.keySet() : Set.copyOf(names);
        all.keySet().stream().filter(chosen::contains).forEach(name -> add(name, new HashSet<>()));
    }

    /** A stream comes after those that it reads. */
    List<Move> moves() {
        return List.copyOf(ordered.values());
    }

    @Nullable
    String obstacleOf(Move move) {
        return obstacles.get(move.name);
    }

    private void add(String name, Set<String> readers) {
        Move.Standing standing = all.get(name);
        if (standing == null || ordered.containsKey(name)) {
            return;
        }
        if (!readers.add(name)) {
            obstacles.put(name, "it is one of several streams that source each other");
            return;
        }
        for (String upstream : upstreamsOf(standing.origin().config())) {
            Move.Standing read = all.get(upstream);
            if (chosen.contains(upstream)) {
                add(upstream, readers);
            } else if (read != null && read.phase() != Move.Phase.MOVED) {
                obstacles.put(name, "it reads '" + upstream + "', which must be moved first or with it");
            }
        }
        readers.remove(name);
        ordered.put(name, new Move(servers, name, replicas));
        String obstacle = standing.obstacle() != null ? standing.obstacle() : misfitOf(standing);
        if (obstacle != null) {
            obstacles.put(name, obstacle);
        }
    }

    private @Nullable String misfitOf(Move.Standing standing) {
        StreamConfig config = standing.origin().config();
        if (standing.phase() == Move.Phase.MOVED) {
            return null;
        }
        if (standing.copy() == null
                && (replicas > 0 ? replicas : config.numReplicas()) > 1
                && servers.target().server().getCluster() == null) {
            return "it has several replicas, and Millrace stands alone; add --replicas 1";
        }
        if (servers.isOrigin29()
                && (config.republish() != null || !config.sources().isEmpty())) {
            return "sources and republishing can be moved only from nats-server 2.10 or later";
        }
        StreamState state = standing.origin().state();
        boolean emptied = state.messages() == 0 && state.lastSeq() > 0;
        if ((config.retention() != RetentionPolicy.LIMITS || emptied)
                && !config.sources().isEmpty()
                && !servers.reportsSourcePositions()) {
            return "the origin does not say how far its sources are read, so removed messages would return; it needs 2.15";
        }
        if (config.retention() == RetentionPolicy.INTEREST
                && all.values().stream()
                        .anyMatch(other -> upstreamsOf(other.origin().config()).contains(config.name()))) {
            return "another stream reads this interest stream, and would miss messages; give it limits retention first";
        }
        return null;
    }

    private static List<String> upstreamsOf(StreamConfig config) {
        List<StreamSource> origins = new ArrayList<>(config.sources());
        if (config.mirror() != null) {
            origins.add(config.mirror());
        }
        return origins.stream()
                .filter(each -> each.external() == null)
                .map(StreamSource::name)
                .toList();
    }
}
