package io.millrace.cluster.meta;

import io.millrace.cluster.raft.Member;
import io.millrace.config.JetStreamOptions;
import io.millrace.jetstream.model.AccountRules;
import io.millrace.jetstream.model.ApiException;
import io.millrace.jetstream.model.ClusterInfo;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.StorageType;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.StreamConfigRules;
import io.millrace.jetstream.model.StreamName;
import io.millrace.jetstream.model.TierOptions;
import io.millrace.jetstream.model.Topology;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The rules between a cluster's streams: names, subjects, room and where each goes. For the leader's edits. */
public final class Assigner {
    private final Directory directory;
    private final Roster roster;
    private final JetStreamOptions options;
    private final Supplier<String> clusterName;
    private final LongSupplier nowNanos;

    public Assigner(MetaGroup meta, JetStreamOptions options, Supplier<String> clusterName, LongSupplier nowNanos) {
        this.directory = meta.directory();
        this.roster = meta.roster();
        this.options = options;
        this.clusterName = clusterName;
        this.nowNanos = nowNanos;
    }

    /** The new stream, or the one that has that name and config already. */
    public Assignment create(MetaLeader.Edit edit, Owner owner, StreamConfig requested, boolean pedantic) {
        StreamConfig config = StreamConfigRules.forCreate(
                requested, pedantic, options.limits(), directory.configsIn(owner.account()), Topology.CLUSTERED);
        Assignment existing = directory.find(owner.stream(config.name()));
        if (existing != null) {
            ErrorCode.STREAM_NAME_EXIST.throwIf(!existing.config().equals(config));
            return existing;
        }
        checkFits(owner, config, null);
        List<String> servers = new ArrayList<>(place(config, List.of(), Set.of()));
        // With as many replicas as servers, only this spreads the leaders.
        servers.sort(Comparator.comparing((String server) -> !isAtHand(server))
                .thenComparingInt(server -> directory.loads().of(server).led));
        Assignment.Generation first = new Assignment.Generation(1, foundersAmong(servers), null);
        Assignment created = new Assignment(
                edit.newId(), 1, nowNanos.getAsLong(), owner.account(), config, servers, servers, first, null, false);
        edit.put(created);
        return created;
    }

    /** The processes of those servers that are online. */
    public List<Member> foundersAmong(List<String> servers) {
        return servers.stream()
                .flatMap(server -> Stream.ofNullable(roster.of(server)))
                .map(Roster.Status::asProcess)
                .toList();
    }

    /** Checks an update, and gives the config that would come of it. */
    public StreamConfig configAfter(Owner owner, StreamConfig requested, boolean pedantic) {
        StreamConfig normal = StreamConfigRules.normalize(
                requested, pedantic, options.limits(), directory.configsIn(owner.account()));
        return StreamConfigRules.forUpdate(
                directory.named(owner.stream(normal.name())).config(), normal, Topology.CLUSTERED);
    }

    /** {@code leader} serves the stream now, if anyone does, and stays if it can. */
    public Assignment update(
            MetaLeader.Edit edit, Owner owner, StreamConfig requested, boolean pedantic, @Nullable String leader) {
        StreamConfig next = configAfter(owner, requested, pedantic);
        Assignment current = directory.named(owner.stream(next.name()));
        checkFits(owner, next, current.config());
        checkRoom(current, next);
        boolean moves = StreamConfigRules.asksForMove(current.config(), next);
        boolean scales = next.numReplicas() != current.config().numReplicas();
        ErrorCode.STREAM_MOVE_IN_PROGRESS.throwIf((moves || scales) && isMoving(current));
        Assignment updated = current.withConfig(next);
        if (moves || scales) {
            List<String> servers = place(next, current.wasTiered(), keepersOf(current, leader), Set.of());
            updated = moved(updated, servers, ClusterInfo.Origin.of(current.config()));
        }
        checkObjectStores(updated, current.config());
        edit.put(updated);
        return updated;
    }

    /** Whether it is on its way to other servers, rather than to more or fewer. */
    public static boolean isMoving(Assignment assignment) {
        Assignment.Change change = assignment.change();
        return change != null
                && !change.earlierServers().containsAll(assignment.servers())
                && !assignment.servers().containsAll(change.earlierServers());
    }

    /** Its servers, those first that are best kept. */
    public List<String> keepersOf(Assignment assignment, @Nullable String leader) {
        return assignment.servers().stream()
                .sorted(Comparator.comparing((String server) -> !server.equals(leader))
                        .thenComparing(server -> !roster.isOnline(server)))
                .toList();
    }

    public Assignment moved(Assignment assignment, List<String> servers, ClusterInfo.@Nullable Origin origin) {
        if (Set.copyOf(servers).equals(Set.copyOf(assignment.servers()))) {
            return assignment;
        }
        Assignment.Change underWay = assignment.change();
        ClusterInfo.Origin first = underWay == null || underWay.origin() == null ? origin : underWay.origin();
        return assignment.movingTo(
                servers, new Assignment.Change(nowNanos.getAsLong(), assignment.settledServers(), first));
    }

    /**
     * Takes in a stream that a server has and the metadata does not.
     *
     * @param id 0 for one that was never in a cluster
     * @param holders where its replicas are
     */
    public Assignment adopt(
            MetaLeader.Edit edit,
            long id,
            long generation,
            long createdNanos,
            String account,
            StreamConfig config,
            List<String> holders) {
        Assignment existing = directory.find(new StreamName(account, config.name()));
        if (existing != null) {
            ErrorCode.STREAM_NAME_EXIST.throwIf(existing.createdNanos() != createdNanos);
            return existing;
        }
        ErrorCode.STREAM_NOT_FOUND.throwIf(id != 0 && edit.registry().hasGiven(id));
        checkSubjects(account, config);
        List<String> known = holders.stream()
                .filter(directory.registry().serverNames()::contains)
                .toList();
        ErrorCode.CLUSTER_NOT_AVAIL.throwIf(known.isEmpty());
        if (id != 0) {
            edit.setRegistry(edit.registry().withId(id));
        }
        Assignment.Generation same = new Assignment.Generation(Math.max(1, generation), List.of(), null);
        Assignment adopted = new Assignment(
                id != 0 ? id : edit.newId(), 1, createdNanos, account, config, known, known, same, null, false);
        if (id == 0) {
            adopted = moved(adopted, placeOrKeep(config, known), null);
        }
        edit.put(adopted);
        return adopted;
    }

    /** A stream that exists is better served where it is than not at all. */
    private List<String> placeOrKeep(StreamConfig config, List<String> holders) {
        try {
            return place(config, holders, Set.of());
        } catch (ApiException noPeers) {
            return holders;
        }
    }

    /** Checks a stream that is to be restored, and gives its config. */
    public StreamConfig admit(Owner owner, StreamConfig saved) {
        StreamConfig config = StreamConfigRules.forRestore(
                saved, options.limits(), directory.configsIn(owner.account()), Topology.CLUSTERED);
        ErrorCode.STREAM_NAME_EXIST_RESTORE_FAILED.throwIf(directory.find(owner.stream(config.name())) != null);
        checkFits(owner, config, null);
        return config;
    }

    public List<String> place(StreamConfig config, List<String> holders, Set<String> avoided) {
        return place(config, false, holders, avoided);
    }

    private List<String> place(StreamConfig config, boolean wasTiered, List<String> holders, Set<String> avoided) {
        return Placement.choose(describeAll(), clusterName.get(), uniqueTag(), config, wasTiered, holders, avoided);
    }

    Placement.Additions additions(StreamConfig config, boolean wasTiered, List<String> kept, Set<String> avoided) {
        return Placement.add(describeAll(), clusterName.get(), uniqueTag(), config, wasTiered, kept, avoided);
    }

    private String uniqueTag() {
        return Objects.requireNonNullElse(options.uniqueTag(), "");
    }

    private List<Placement.Server> describeAll() {
        return directory.registry().servers().stream().map(this::describe).toList();
    }

    private Placement.Server describe(Registry.Server server) {
        Loads.Load load = directory.loads().of(server.name());
        return new Placement.Server(
                server.name(),
                server.tags(),
                isAtHand(server.name()),
                directory.registry().isBeingRemoved(server.name()),
                free(server.fileBytes(), load.fileBytes),
                free(server.memoryBytes(), load.memoryBytes),
                load.streams,
                load.replicatedStreams,
                server.maxHaAssets(),
                server.hasObjectStore());
    }

    private static long free(long limit, long reserved) {
        return limit == 0 ? -1 : Math.max(0, limit - reserved);
    }

    private boolean isAtHand(String server) {
        Roster.Status status = roster.of(server);
        return status != null && !status.isLeaving();
    }

    private void checkFits(Owner owner, StreamConfig config, @Nullable StreamConfig current) {
        AccountRules.check(
                owner.limits(), config, current, () -> directory.configsOf(owner.account()), Topology.CLUSTERED);
        checkSubjects(owner.account(), config);
        boolean isUpgraded = directory.registry().format() >= Formats.CONSUMER_OPTIONS;
        TierOptions.checkChange(
                config, current, isUpgraded ? null : "needs every server of the cluster to be upgraded");
    }

    private void checkObjectStores(Assignment updated, StreamConfig earlier) {
        List<String> lacking = directory.registry().servers().stream()
                .filter(server -> !server.hasObjectStore())
                .map(Registry.Server::name)
                .filter(updated.servers()::contains)
                .sorted()
                .toList();
        TierOptions.checkChange(
                updated.config(),
                earlier,
                lacking.isEmpty()
                        ? null
                        : "needs jetstream.object_store in the config of " + String.join(", ", lacking));
    }

    /** Refuses subjects that another stream of the account captures. */
    private void checkSubjects(String account, StreamConfig config) {
        for (String subject : config.eventualSubjects()) {
            ErrorCode.STREAM_SUBJECT_OVERLAP.throwIf(directory.capturing(account, subject).stream()
                    .anyMatch(other -> !other.name().equals(config.name())));
        }
    }

    private void checkRoom(Assignment current, StreamConfig next) {
        long more = TierOptions.reservedBytes(next) - TierOptions.reservedBytes(current.config());
        boolean inFiles = next.storage() == StorageType.FILE;
        for (Registry.Server server : directory.registry().servers()) {
            long room = (inFiles ? server.fileBytes() : server.memoryBytes())
                    - directory.loads().of(server.name()).reserved(next.storage());
            (inFiles ? ErrorCode.STORAGE_RESOURCES_EXCEEDED : ErrorCode.MEMORY_RESOURCES_EXCEEDED)
                    .throwIf(more > 0 && more > room && current.servers().contains(server.name()));
        }
    }
}
