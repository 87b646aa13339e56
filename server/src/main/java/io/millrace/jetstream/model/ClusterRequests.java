package io.millrace.jetstream.model;

import static io.millrace.jetstream.model.ErrorCode.BAD_REQUEST;

import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;

/** The bodies of the API requests that only a cluster serves, for {@link Json#read}. */
public final class ClusterRequests {
    private ClusterRequests() {}

    /** Asks the leader of a stream, a consumer or the metadata to hand over, to a server that fits the placement. */
    public record StepDown(StreamConfig.Placement placement) {
        public StepDown {
            placement = Objects.requireNonNullElse(placement, StreamConfig.Placement.ANYWHERE);
        }
    }

    /**
     * Removes or evacuates a member of a stream or consumer. Reading one that names no peer fails as a bad request.
     *
     * @param peer a server's name or its id
     */
    public record Peer(String peer) {
        public Peer {
            BAD_REQUEST.throwIf(peer.isEmpty());
        }

        /** The name of the member that is meant, or throws {@link ErrorCode#CLUSTER_PEER_NOT_MEMBER}. */
        public String among(Collection<String> members) {
            return find(
                    members,
                    name -> name.equals(peer) || PeerInfo.idOf(name).equals(peer),
                    ErrorCode.CLUSTER_PEER_NOT_MEMBER);
        }
    }

    /** Removes or evacuates a server, by its id or else its name. Reading one with neither fails as a bad request. */
    public record Server(String peer, String peerId) {
        public Server {
            BAD_REQUEST.throwIf(peer.isEmpty() && peerId.isEmpty());
        }

        /** The name of the server that is meant, or throws {@link ErrorCode#CLUSTER_SERVER_NOT_MEMBER}. */
        public String among(Collection<String> servers) {
            return find(
                    servers,
                    name -> peerId.isEmpty()
                            ? name.equals(peer)
                            : PeerInfo.idOf(name).equals(peerId),
                    ErrorCode.CLUSTER_SERVER_NOT_MEMBER);
        }
    }

    /**
     * Moves a replica of a stream off one server.
     *
     * @param server the one to leave, which {@code cluster} and {@code domain} qualify; if empty, any
     * @param tags what the new server needs, on top of the stream's own placement
     */
    public record Move(String server, String cluster, String domain, List<String> tags) {}

    /** Lowers the quorum of a metadata group that has lost its majority. */
    public record Rescue(int quorumNeeded) {}

    private static String find(Collection<String> names, Predicate<String> meant, ErrorCode otherwise) {
        return names.stream().filter(meant).findFirst().orElseThrow(otherwise::exception);
    }
}
