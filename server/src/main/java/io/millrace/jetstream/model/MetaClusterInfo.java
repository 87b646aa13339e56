package io.millrace.jetstream.model;

import java.util.List;

/**
 * The metadata group as one server sees it: {@code meta_cluster} in {@code /jsz}.
 *
 * @param leader a server's name, or empty while there is none
 * @param peer the leader's id
 * @param replicas the members other than the server that answers
 * @param rescue an operator has lowered the quorum
 * @param pending the API requests that wait on this server: the sum of those that follow
 */
public record MetaClusterInfo(
        String name,
        @OmitEmpty String leader,
        @OmitEmpty String peer,
        @OmitEmpty List<PeerInfo> replicas,
        int clusterSize,
        int quorumNeeded,
        @OmitEmpty boolean rescue,
        int pending,
        int pendingRequests,
        int pendingInfos) {
    public MetaClusterInfo {
        replicas = PeerInfo.byName(replicas);
    }

    /** Of a group that decides by a majority of its members. */
    public static MetaClusterInfo of(
            String cluster, String leader, List<PeerInfo> replicas, int clusterSize, int pendingRequests) {
        String peer = leader.isEmpty() ? "" : PeerInfo.idOf(leader);
        int majority = clusterSize / 2 + 1;
        return new MetaClusterInfo(
                cluster, leader, peer, replicas, clusterSize, majority, false, pendingRequests, pendingRequests, 0);
    }

    public MetaClusterInfo rescuedTo(int quorum) {
        return new MetaClusterInfo(
                name, leader, peer, replicas, clusterSize, quorum, true, pending, pendingRequests, pendingInfos);
    }
}
