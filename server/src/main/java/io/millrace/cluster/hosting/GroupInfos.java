package io.millrace.cluster.hosting;

import io.millrace.cluster.meta.Assignment;
import io.millrace.cluster.peer.Links;
import io.millrace.cluster.raft.GroupView;
import io.millrace.jetstream.model.ClusterInfo;
import io.millrace.jetstream.model.PeerInfo;
import io.millrace.jetstream.model.StorageType;
import io.millrace.jetstream.model.Timestamp;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Groups as the API shows them. Any thread may use it. */
public record GroupInfos(Links links, Fabric fabric) {
    /** The other members, and those of {@code expected} that are not members yet. */
    public List<PeerInfo> peersOf(GroupView view, List<String> expected) {
        List<PeerInfo> peers = new ArrayList<>();
        for (GroupView.Peer peer : view.others()) {
            boolean isOffline = !links.reaches(peer.server());
            PeerInfo info = PeerInfo.of(peer.server(), peer.isCurrent(), isOffline, peer.silentNanos(), peer.lag());
            peers.add(peer.isVoter() ? info : info.asPending());
        }
        for (String server : expected) {
            if (!server.equals(links.self())
                    && peers.stream().noneMatch(peer -> peer.name().equals(server))) {
                peers.add(unheardOf(server).asPending());
            }
        }
        return peers;
    }

    private PeerInfo unheardOf(String server) {
        return PeerInfo.of(server, false, !links.reaches(server), 0, 0);
    }

    /** {@code view} is null for a stream that this server holds alone. */
    ClusterInfo of(@Nullable Assignment assignment, @Nullable GroupView view) {
        String cluster = fabric.clusterName();
        if (assignment == null || (view == null && assignment.isOnlyOn(links.self()))) {
            return ClusterInfo.unreplicated(cluster, links.self());
        }
        GroupView seen = view != null ? view : new GroupView(links.self(), 0, List.of(), true, 1);
        long since = seen.leadingSinceEpochNanos();
        return ClusterInfo.replicated(
                        cluster,
                        groupName(assignment),
                        Objects.requireNonNullElse(seen.leader(), ""),
                        since == 0 ? null : Timestamp.of(since),
                        peersOf(seen, assignment.servers()))
                .withDesired(desiredOf(assignment));
    }

    /** For a stream whose leader has not answered. */
    public ClusterInfo leaderless(Assignment assignment) {
        List<PeerInfo> members =
                assignment.holders().stream().map(this::unheardOf).toList();
        return ClusterInfo.replicated(fabric.clusterName(), groupName(assignment), "", null, members)
                .withDesired(desiredOf(assignment));
    }

    public static String groupName(Assignment assignment) {
        return "S-R" + assignment.config().numReplicas()
                + (assignment.config().storage() == StorageType.FILE ? "F-" : "M-")
                + HexFormat.of().toHexDigits((int) assignment.id());
    }

    private ClusterInfo.@Nullable Desired desiredOf(Assignment assignment) {
        Assignment.Change change = assignment.change();
        if (change == null) {
            return null;
        }
        boolean onlyShrinks = change.earlierServers().containsAll(assignment.servers())
                && change.earlierServers().size() > assignment.servers().size();
        List<ClusterInfo.Member> members = assignment.servers().stream()
                .filter(server -> !onlyShrinks)
                .map(server -> ClusterInfo.Member.of(server, !links.reaches(server)))
                .toList();
        return new ClusterInfo.Desired(
                Timestamp.of(change.askedNanos()),
                fabric.clusterName(),
                members,
                change.origin(),
                onlyShrinks ? ClusterInfo.Status.CHANGING_MEMBERS : ClusterInfo.Status.CATCHING_UP);
    }
}
