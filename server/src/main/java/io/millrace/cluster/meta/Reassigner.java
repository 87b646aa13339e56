package io.millrace.cluster.meta;

import io.millrace.cluster.raft.Member;
import io.millrace.jetstream.model.ClusterInfo;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.StreamConfig;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes streams off servers, as edits of the metadata's leader. A server that is online keeps its copy until the others
 * have caught up. One that is down is given up only by a removal, and only while another copy is online.
 */
public final class Reassigner {
    private static final Logger LOG = LoggerFactory.getLogger(Reassigner.class);

    private final Directory directory;
    private final Roster roster;
    private final Assigner assigner;

    /** What becomes of a server that is down. */
    public enum Departure {
        /** Its vote still counts, so a stream without a majority waits for it. */
        EVACUATION,
        /** It is gone for good, and a stream without a majority goes on from the best of the rest. */
        REMOVAL
    }

    public Reassigner(MetaGroup meta, Assigner assigner) {
        this.directory = meta.directory();
        this.roster = meta.roster();
        this.assigner = assigner;
    }

    /** Needs a replacement, unless only this can bring the stream back. */
    public void replacePeer(MetaLeader.Edit edit, Assignment stream, String peer, Departure departure) {
        boolean givesUp = givesUp(peer, departure);
        ErrorCode.PEER_REMAP.throwIf(givesUp && !hasOtherCopyOnline(stream));
        List<String> servers = replacing(stream, peer);
        boolean unsticks = givesUp && !hasMajorityOnline(stream) && !servers.isEmpty();
        ErrorCode.PEER_REMAP.throwIf(servers.size() < stream.servers().size() && !unsticks);
        edit.put(leaving(stream, peer, servers, givesUp));
    }

    /** {@code tags} are what the new server needs beyond the stream's placement. */
    public Assignment move(MetaLeader.Edit edit, Assignment stream, String from, List<String> tags) {
        ErrorCode.CLUSTER_PEER_NOT_MEMBER.throwIf(!stream.holders().contains(from));
        StreamConfig config = stream.config();
        StreamConfig.Placement own = Objects.requireNonNullElse(config.placement(), StreamConfig.Placement.ANYWHERE);
        StreamConfig narrowed =
                config.with(c -> c.placement = new StreamConfig.Placement(own.cluster(), joined(own.tags(), tags), ""));
        List<String> kept = Assignment.without(from, stream.servers());
        Placement.Additions additions = assigner.additions(narrowed, stream.wasTiered(), kept, Set.of(from));
        if (additions.servers().isEmpty() && stream.servers().contains(from)) {
            throw additions.shortfall();
        }
        ErrorCode.STREAM_MOVE_IN_PROGRESS.throwIf(stream.change() != null);
        Assignment moving = assigner.moved(stream, joined(kept, additions.servers()), ClusterInfo.Origin.of(config));
        edit.put(moving);
        return moving;
    }

    /** Takes back a move or a scaling, and the part of the config that asked for it. */
    public Assignment cancel(MetaLeader.Edit edit, Assignment stream) {
        Assignment.Change change = stream.change();
        if (change == null) {
            throw ErrorCode.STREAM_RECONFIGURE_NOT_IN_PROGRESS.exception();
        }
        Registry registry = directory.registry();
        ErrorCode.STREAM_RECONFIGURE_IN_PROGRESS.throwIf(change.earlierServers().stream()
                .anyMatch(server -> !registry.has(server) || registry.isBeingRemoved(server)));
        ClusterInfo.Origin origin = Objects.requireNonNullElse(change.origin(), ClusterInfo.Origin.of(stream.config()));
        Assignment back = stream.withConfig(stream.config().with(c -> {
                    c.numReplicas = origin.replicas();
                    c.placement = origin.placement();
                }))
                .movingTo(change.earlierServers(), change);
        edit.put(back);
        return back;
    }

    /** A stream with no replacement goes on with fewer replicas, or stays if it has no other. */
    public void vacate(MetaLeader.Edit edit, String server, Departure departure) {
        boolean givesUp = givesUp(server, departure);
        List<Assignment> held = directory.all().stream()
                .filter(stream -> stream.holders().contains(server))
                .toList();
        spreading(held, stream -> {
                    List<String> servers = replacing(stream, server);
                    if (servers.isEmpty() || (givesUp && stream.settledServers().equals(List.of(server)))) {
                        LOG.warn(
                                "Stream '{}' stays assigned to server {}, since it cannot be moved off it",
                                stream.streamName(),
                                server);
                        return stream;
                    }
                    return leaving(stream, server, servers, givesUp && hasOtherCopyOnline(stream));
                })
                .forEach(edit::put);
        Roster.Status status = roster.of(server);
        Registry registry = edit.registry();
        if (status != null) {
            edit.setRegistry(
                    departure == Departure.REMOVAL
                            ? registry.removing(status.asProcess())
                            : registry.evacuating(status.asProcess()));
        } else if (givesUp) {
            edit.setRegistry(registry.without(server));
        }
    }

    /** Those of the streams that lack replicas and can have more now, as they are to be. */
    public List<Assignment> toppedUp(List<Assignment> streams) {
        Set<String> evacuated = roster.all().stream()
                .map(Roster.Status::asProcess)
                .filter(directory.registry().evacuated()::contains)
                .map(Member::server)
                .collect(Collectors.toSet());
        return spreading(streams, stream -> {
            List<String> added = assigner.additions(stream.config(), stream.wasTiered(), stream.servers(), evacuated)
                    .servers();
            return assigner.moved(stream, joined(stream.servers(), added), null);
        });
    }

    /** The servers that are being removed, and that no stream is still on its way from. */
    public List<String> drained() {
        return directory.registry().serverNames().stream()
                .filter(directory.registry()::isBeingRemoved)
                .filter(server -> directory.all().stream().noneMatch(stream -> stream.isLeaving(server)))
                .toList();
    }

    public void completeRemovals(MetaLeader.Edit edit) {
        for (String server : drained()) {
            Roster.Status status = roster.of(server);
            // It may have restarted meanwhile.
            edit.setRegistry(
                    (status == null ? edit.registry() : edit.registry().removing(status.asProcess())).without(server));
        }
    }

    public boolean hasMajorityOnline(Assignment stream) {
        List<String> voters = stream.settledServers();
        return voters.stream().filter(roster::isOnline).count() > voters.size() / 2;
    }

    /** Gives those that change. Each counts towards the servers' loads while the next is placed, as it will once committed. */
    private List<Assignment> spreading(List<Assignment> streams, UnaryOperator<Assignment> reassign) {
        List<Assignment> changed = new ArrayList<>();
        Loads loads = directory.loads();
        try {
            for (Assignment stream : streams) {
                Assignment next = reassign.apply(stream);
                if (next.version() != stream.version()) {
                    changed.add(next);
                    loads.count(stream, -1);
                    loads.count(next, 1);
                }
            }
            return changed;
        } finally {
            for (Assignment next : changed) {
                loads.count(next, -1);
                loads.count(directory.named(next.streamName()), 1);
            }
        }
    }

    private boolean hasOtherCopyOnline(Assignment stream) {
        return stream.settledServers().stream().anyMatch(roster::isOnline);
    }

    private boolean givesUp(String server, Departure departure) {
        return departure == Departure.REMOVAL && !roster.isOnline(server);
    }

    private List<String> replacing(Assignment stream, String server) {
        List<String> kept = Assignment.without(server, stream.servers());
        return joined(
                kept,
                assigner.additions(stream.config(), stream.wasTiered(), kept, Set.of(server))
                        .servers());
    }

    private Assignment leaving(Assignment stream, String server, List<String> servers, boolean givesUp) {
        Assignment moving = assigner.moved(stream, servers, null);
        return givesUp ? moving.withoutHolder(server) : moving;
    }

    private static List<String> joined(List<String> first, List<String> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }
}
