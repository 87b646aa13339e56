package io.millrace.jetstream.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.io.Sha256;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;

/**
 * A member of a Raft group.
 *
 * @param active the time since it was last heard from, or zero if it never was
 * @param lag how many entries it is behind
 * @param peer its {@link #idOf id}
 * @param pending it is assigned to the group, but is still joining or already leaving
 */
public record PeerInfo(
        String name,
        boolean current,
        @OmitEmpty boolean offline,
        long active,
        @OmitEmpty long lag,
        String peer,
        @OmitEmpty boolean pending) {
    private static final int ID_BYTES = 4;

    public static PeerInfo of(String server, boolean current, boolean offline, long active, long lag) {
        return new PeerInfo(server, current, offline, active, lag, idOf(server), false);
    }

    public PeerInfo asPending() {
        return new PeerInfo(name, current, offline, active, lag, peer, true);
    }

    /** The eight characters that stand for a server's name. Operators pass them back, so they must never change. */
    public static String idOf(String server) {
        return HexFormat.of().formatHex(Sha256.newDigest().digest(server.getBytes(UTF_8)), 0, ID_BYTES);
    }

    static List<PeerInfo> byName(List<PeerInfo> peers) {
        return peers.stream().sorted(Comparator.comparing(PeerInfo::name)).toList();
    }
}
