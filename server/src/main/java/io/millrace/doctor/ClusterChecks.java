package io.millrace.doctor;

import static io.millrace.doctor.Words.shell;
import static io.millrace.doctor.Words.stream;

import io.millrace.jetstream.model.Checkup;
import io.millrace.jetstream.model.MetaClusterInfo;
import io.millrace.jetstream.model.PeerInfo;
import io.millrace.jetstream.model.StreamName;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Servers that are away, groups without a leader, replicas that lag and leaders that flap. */
final class ClusterChecks {
    private static final int CHANGES_WORTH_A_NOTE = 3;

    private final List<Finding> findings = new ArrayList<>();

    /** Streams whose copies need no finding of their own. */
    private final Set<StreamName> unled = new HashSet<>();

    private final Set<List<Object>> lagging = new HashSet<>();

    private ClusterChecks() {}

    static List<Finding> of(Checkup.Round round) {
        ClusterChecks checks = new ClusterChecks();
        round.servers().forEach(checks::checkMetadata);
        round.servers().forEach(server -> server.unled().forEach(checks::noLeader));
        round.servers().forEach(server -> server.lags().forEach(checks::lags));
        round.servers().forEach(checks::checkCopies);
        checks.checkTurnover(round);
        if (round.unanswered() > 0) {
            checks.findings.add(Finding.warning(
                            "silent_server",
                            Words.count(round.unanswered(), "server")
                                    + " of the cluster did not answer. Those that did: "
                                    + String.join(
                                            ", ",
                                            round.servers().stream()
                                                    .map(Checkup::server)
                                                    .toList()) + ".",
                            "See in its log whether it is frozen or overloaded. An earlier release has to be upgraded.")
                    .ifItLasts("silent"));
        }
        return checks.findings;
    }

    private void checkMetadata(Checkup server) {
        MetaClusterInfo meta = server.meta();
        if (meta == null) {
            return;
        }
        if (meta.leader().isEmpty()) {
            findings.add(Finding.error(
                            "no_leader",
                            "Server " + server.server()
                                    + " knows no leader of the cluster's metadata, so no stream can be"
                                    + " created, changed or listed there.",
                            "Start a majority of the servers, and check their routes. If they are gone for good, rescue"
                                    + " the metadata with $JS.API.META.RESCUE.")
                    .ifItLasts("metadata", server.server()));
        }
        for (PeerInfo peer : meta.replicas()) {
            if (peer.offline()) {
                findings.add(Finding.warning(
                                "server_down",
                                "Server " + peer.name() + " is offline, or cut off from others.",
                                "Start it, or mend its routes. If it is gone for good, send {\"peer\":\"<its name>\"} to"
                                        + " $JS.API.SERVER.REMOVE in the system account.")
                        .ifItLasts("down", peer.name()));
            } else if (meta.leader().equals(server.server()) && !peer.current()) {
                findings.add(lag("the cluster's metadata", peer, "").ifItLasts("lag", peer.name()));
            }
        }
    }

    private void noLeader(Checkup.Unled group) {
        if (unled.add(group.stream())) {
            findings.add(Finding.error(
                            "no_leader",
                            "The " + stream(group.stream())
                                    + " has no leader, so it takes and delivers nothing. It is on "
                                    + String.join(", ", group.servers()) + ".",
                            "Start a majority of those servers. Remove any that is gone for good with"
                                    + " $JS.API.SERVER.REMOVE, and the stream goes on from its best copy, if one is left.")
                    .ifItLasts("unled", group.stream()));
        }
    }

    private void lags(Checkup.Lag lag) {
        PeerInfo peer = lag.replica();
        String replace = " Or replace the replica: nats stream cluster peer-remove "
                + shell(lag.stream().name()) + " " + shell(peer.name());
        lagging.add(List.of(lag.stream(), peer.name()));
        findings.add(lag(stream(lag.stream()), peer, replace).ifItLasts("lag", lag.stream(), peer.name()));
    }

    private static Finding lag(String group, PeerInfo peer, String otherFix) {
        String replica = "The replica of " + group + " on server " + peer.name();
        if (peer.pending() && !peer.offline()) {
            return Finding.note("joining_replica", replica + " is still joining.", "Wait for it to be filled.");
        }
        String behind = peer.lag() == 0 ? "" : " by " + peer.lag() + (peer.lag() == 1 ? " entry" : " entries");
        String why = peer.offline()
                ? ": the server is offline"
                : peer.active() == 0 ? "" : ", and last answered " + Words.duration(peer.active()) + " ago";
        return Finding.warning(
                "lagging_replica",
                replica + " is lagging" + behind + why + ".",
                (peer.offline() ? "Start that server." : "Check that server's disk, load and network.") + otherFix);
    }

    private void checkCopies(Checkup server) {
        for (Checkup.Trouble trouble : server.troubles()) {
            if (!trouble.serves()
                    && !unled.contains(trouble.stream())
                    && !lagging.contains(List.<Object>of(trouble.stream(), server.server()))) {
                findings.add(Finding.warning(
                                "unusable_replica",
                                "Server " + server.server() + " cannot use its copy of " + stream(trouble.stream())
                                        + ": " + trouble.reason() + ".",
                                "A replica is filled from its peers by itself. If this lasts, see that server's log.")
                        .ifItLasts("copy", trouble.stream(), server.server()));
            }
        }
    }

    /** A rolling restart moves a leader once for each member at most. A server forgets at its restart what it has seen. */
    private void checkTurnover(Checkup.Round round) {
        Map<Optional<StreamName>, Checkup.Turnover> most = new LinkedHashMap<>();
        round.servers().stream()
                .flatMap(server -> server.turnovers().stream())
                .forEach(seen -> most.merge(
                        Optional.ofNullable(seen.stream()),
                        seen,
                        (one, other) -> one.changes() >= other.changes() ? one : other));
        most.forEach((stream, seen) -> {
            String changes = "The leader of " + stream.map(Words::stream).orElse("the cluster's metadata")
                    + " has changed " + seen.changes() + " times in " + Checkup.TURNOVER_MINUTES + " minutes";
            String fix = "Unless restarts or step-downs explain it, look for a server that pauses, swaps, has a slow or"
                    + " full disk, or drops its routes; the logs tell of each election.";
            if (seen.changes() > Math.max(CHANGES_WORTH_A_NOTE, seen.voters())) {
                findings.add(Finding.warning("flapping_leader", changes + ": it is flapping.", fix));
            } else if (seen.changes() >= CHANGES_WORTH_A_NOTE) {
                findings.add(Finding.note("leader_changes", changes + ".", fix));
            }
        });
    }
}
