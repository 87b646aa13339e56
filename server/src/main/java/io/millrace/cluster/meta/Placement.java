package io.millrace.cluster.meta;

import static java.util.stream.Collectors.joining;

import io.millrace.jetstream.model.ApiException;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.StorageType;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.TierOptions;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Chooses the servers for a stream. The same input always gives the same choice. Tags match in any case. */
public final class Placement {
    private static final String NO_NEW_STREAMS_TAG = "!jetstream";

    private final StreamConfig config;
    private final boolean needsObjectStore;
    private final StreamConfig.Placement wanted;
    private final String uniquePrefix;
    private final List<Server> chosen = new ArrayList<>();
    private final Set<String> uniqueTagsTaken = new HashSet<>();
    private final Set<Obstacle> obstacles = EnumSet.noneOf(Obstacle.class);
    private final Set<String> unmatchedTags = new TreeSet<>();
    private int room;

    /**
     * A member of the cluster.
     *
     * @param freeFileBytes what streams may still reserve with {@code max_bytes}; negative if it keeps no files
     * @param maxHaAssets the most replicated streams it takes, if positive
     */
    public record Server(
            String name,
            List<String> tags,
            boolean online,
            boolean evacuating,
            long freeFileBytes,
            long freeMemoryBytes,
            int streams,
            int replicatedStreams,
            int maxHaAssets,
            boolean hasObjectStore) {
        public Server {
            tags = tags.stream().map(Placement::lowerCase).toList();
        }
    }

    /** Why a server was passed over, in the order in which a refusal lists the reasons. */
    private enum Obstacle {
        OFFLINE("peer offline"),
        EXCLUDED("exclude tag set"),
        NO_OBJECT_STORE("no object_store"),
        FULL("insufficient storage"),
        NOT_UNIQUE("server tag not unique"),
        TOO_MANY_REPLICATED_STREAMS("miscellaneous issue");

        private final String text;

        Obstacle(String text) {
            this.text = text;
        }
    }

    private Placement(StreamConfig config, boolean wasTiered, String uniqueTag) {
        this.needsObjectStore = wasTiered || TierOptions.of(config).isSet();
        this.config = config;
        this.room = config.numReplicas();
        this.wanted = Objects.requireNonNullElse(config.placement(), StreamConfig.Placement.ANYWHERE);
        String prefix = lowerCase(uniqueTag);
        // Asking for one zone by its tag cannot also mean a different zone for each replica.
        boolean asksForOneZone =
                wanted.tags().stream().anyMatch(tag -> lowerCase(tag).startsWith(prefix));
        this.uniquePrefix = asksForOneZone ? "" : prefix;
    }

    /**
     * The names of {@code config.numReplicas()} servers, best first. Offline servers make up the number when no others
     * can, as long as a majority of the choice is online.
     *
     * @param uniqueTag each replica needs a different tag that starts with this, unless it is empty
     * @param config has passed the config rules
     * @param wasTiered whether an earlier config may have left messages in the bucket
     * @param holders have the stream now, and keep it in this order where their tags fit. They need no more room.
     * @param avoided are not chosen, even if they are holders; nor is a server that is being evacuated
     * @throws ApiException {@link ErrorCode#CLUSTER_NO_PEERS}, with the reasons
     */
    public static List<String> choose(
            Collection<Server> servers,
            String cluster,
            String uniqueTag,
            StreamConfig config,
            boolean wasTiered,
            List<String> holders,
            Set<String> avoided) {
        Placement placement = new Placement(config, wasTiered, uniqueTag);
        placement.considerAll(servers.stream().filter(server -> !avoided.contains(server.name())), cluster, holders);
        return placement.result();
    }

    /** The servers that can be added, and the refusal for whoever needed more. */
    record Additions(List<String> servers, ApiException shortfall) {}

    /** As {@link #choose}, for a stream that stays on the {@code kept} servers whether or not they still fit. */
    static Additions add(
            Collection<Server> servers,
            String cluster,
            String uniqueTag,
            StreamConfig config,
            boolean wasTiered,
            List<String> kept,
            Set<String> avoided) {
        Placement placement = new Placement(config, wasTiered, uniqueTag);
        placement.room -= kept.size();
        servers.stream().filter(server -> kept.contains(server.name())).forEach(placement::takesUniqueTag);
        placement.considerAll(
                servers.stream()
                        .filter(server ->
                                server.online() && !kept.contains(server.name()) && !avoided.contains(server.name())),
                cluster,
                List.of());
        return new Additions(placement.names(), placement.refusal());
    }

    private void considerAll(Stream<Server> servers, String cluster, List<String> holders) {
        servers.filter(server -> allows(cluster) && !server.evacuating())
                .sorted(bestFirst(holders))
                .forEachOrdered(server -> consider(server, holders.contains(server.name())));
    }

    private boolean allows(String cluster) {
        return wanted.cluster().isEmpty() || wanted.cluster().equals(cluster);
    }

    private Comparator<Server> bestFirst(List<String> holders) {
        return Comparator.<Server>comparingInt(
                        server -> holders.contains(server.name()) ? holders.indexOf(server.name()) : holders.size())
                .thenComparing(server -> !server.online())
                .thenComparingInt(Server::streams)
                .thenComparing(this::freeBytes, Comparator.reverseOrder())
                .thenComparing(Server::name);
    }

    private void consider(Server server, boolean holds) {
        if (chosen.size() < room
                && (holds || passes(!server.tags().contains(NO_NEW_STREAMS_TAG), Obstacle.EXCLUDED))
                && hasWantedTags(server)
                && (holds || canTakeIt(server))
                && passes(takesUniqueTag(server), Obstacle.NOT_UNIQUE)) {
            chosen.add(server);
        }
    }

    private boolean hasWantedTags(Server server) {
        Optional<String> missing = wanted.tags().stream()
                .filter(tag -> !server.tags().contains(lowerCase(tag)))
                .findFirst();
        missing.ifPresent(unmatchedTags::add);
        return missing.isEmpty();
    }

    private boolean canTakeIt(Server server) {
        boolean atLimit = server.maxHaAssets() > 0 && server.replicatedStreams() >= server.maxHaAssets();
        return passes(server.hasObjectStore() || !needsObjectStore, Obstacle.NO_OBJECT_STORE)
                && passes(TierOptions.reservedBytes(config) <= freeBytes(server), Obstacle.FULL)
                && passes(config.numReplicas() == 1 || !atLimit, Obstacle.TOO_MANY_REPLICATED_STREAMS);
    }

    private boolean takesUniqueTag(Server server) {
        if (uniquePrefix.isEmpty()) {
            return true;
        }
        Optional<String> tag =
                server.tags().stream().filter(it -> it.startsWith(uniquePrefix)).findFirst();
        return tag.isPresent() && uniqueTagsTaken.add(tag.get());
    }

    private boolean passes(boolean test, Obstacle otherwise) {
        if (!test) {
            obstacles.add(otherwise);
        }
        return test;
    }

    private long freeBytes(Server server) {
        return config.storage() == StorageType.MEMORY ? server.freeMemoryBytes() : server.freeFileBytes();
    }

    private List<String> result() {
        long online = chosen.stream().filter(Server::online).count();
        if (chosen.size() == config.numReplicas() && passes(online > chosen.size() / 2, Obstacle.OFFLINE)) {
            return names();
        }
        throw refusal();
    }

    private List<String> names() {
        return chosen.stream().map(Server::name).toList();
    }

    private ApiException refusal() {
        StringBuilder text = new StringBuilder("no suitable peers for placement");
        obstacles.forEach(obstacle -> text.append(", ").append(obstacle.text));
        if (!unmatchedTags.isEmpty()) {
            text.append(unmatchedTags.stream().collect(joining("', '", ", tags not matched ['", "']")));
        }
        return ErrorCode.CLUSTER_NO_PEERS.exception(text);
    }

    private static String lowerCase(String tag) {
        return tag.toLowerCase(Locale.ROOT);
    }
}
