package io.millrace.jetstream.model;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where a stream or consumer lives, as the server that answers sees it.
 *
 * @param leader a server's name, or empty while there is none
 * @param leaderSince known only to the leader
 * @param replicas the members other than the leader that answers
 * @param desired present during a move or a change of the number of replicas
 */
public record ClusterInfo(
        @OmitEmpty String name,
        @OmitEmpty String raftGroup,
        @OmitEmpty String leader,
        @OmitEmpty @Nullable Timestamp leaderSince,
        @OmitEmpty boolean systemAccount,
        @OmitEmpty String trafficAccount,
        @OmitEmpty List<PeerInfo> replicas,
        @OmitEmpty @Nullable Desired desired) {
    private static final String SYSTEM_ACCOUNT = "$SYS";

    public ClusterInfo {
        replicas = PeerInfo.byName(replicas);
    }

    /** A standalone server names itself as the leader. */
    public ClusterInfo(String leader) {
        this("", "", leader, null, false, "", List.of(), null);
    }

    /** Of a stream that one server of a cluster holds. */
    public static ClusterInfo unreplicated(String cluster, String server) {
        return new ClusterInfo(cluster, "", server, null, false, "", List.of(), null);
    }

    public static ClusterInfo replicated(
            String cluster, String raftGroup, String leader, @Nullable Timestamp leaderSince, List<PeerInfo> replicas) {
        return new ClusterInfo(cluster, raftGroup, leader, leaderSince, true, SYSTEM_ACCOUNT, replicas, null);
    }

    public ClusterInfo withDesired(@Nullable Desired next) {
        return new ClusterInfo(name, raftGroup, leader, leaderSince, systemAccount, trafficAccount, replicas, next);
    }

    /**
     * The members that a group is on its way to.
     *
     * @param name of the cluster
     */
    public record Desired(
            Timestamp created,
            String name,
            @OmitEmpty List<Member> replicas,
            @OmitEmpty @Nullable Origin origin,
            @OmitEmpty @Nullable Status status) {
        public Desired {
            replicas = List.copyOf(replicas);
        }
    }

    public record Member(String name, @OmitEmpty boolean offline, String peer) {
        public static Member of(String server, boolean offline) {
            return new Member(server, offline, PeerInfo.idOf(server));
        }
    }

    /** What cancelling the change goes back to. */
    public record Origin(int replicas, @OmitEmpty StreamConfig.@Nullable Placement placement) {
        public static Origin of(StreamConfig before) {
            return new Origin(before.numReplicas(), before.placement());
        }
    }

    /** What the change is waiting for. */
    public record Status(String description, String type) {
        public static final Status CATCHING_UP = new Status("waiting for desired peers to catch up", "catchup");
        public static final Status AWAITING_QUORUM = new Status("waiting for quorum to add peer", "quorum");
        public static final Status CHANGING_MEMBERS =
                new Status("waiting for membership change to commit", "membership");
    }
}
