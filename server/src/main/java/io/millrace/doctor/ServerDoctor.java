package io.millrace.doctor;

import static io.millrace.doctor.Words.count;

import io.millrace.jetstream.model.Checkup;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** Checks a running server, and the rest of its cluster. */
public final class ServerDoctor {
    private static final List<Function<Checkup.Round, List<Finding>>> CHECKS = List.of(
            ofEachServer(DataChecks::of), ClusterChecks::of, ObjectStoreChecks::of, ofEachServer(ConsumerChecks::of));

    private ServerDoctor() {}

    private static Function<Checkup.Round, List<Finding>> ofEachServer(Function<Checkup, List<Finding>> check) {
        return round -> round.servers().stream()
                .flatMap(server -> check.apply(server).stream())
                .toList();
    }

    /** If it sees what may pass by itself, such as an election or a burst, it pauses and looks again. */
    public static Diagnosis examine(Supplier<Checkup.Round> look, Runnable pause) {
        Checkup.Round round = look.get();
        if (round.unanswered() > 0) {
            // The others answered long ago, perhaps before they had missed that server.
            round = look.get();
        }
        List<Finding> findings = findingsOf(round);
        Set<Object> suspected = findings.stream()
                .map(Finding::evidence)
                .filter(Objects::nonNull)
                .collect(Collectors.toSet());
        if (!suspected.isEmpty()) {
            pause.run();
            round = look.get();
            findings = findingsOf(round).stream()
                    .filter(finding -> finding.evidence() == null || suspected.contains(finding.evidence()))
                    .toList();
        }
        return round.servers().isEmpty()
                ? Diagnosis.unchecked("nothing", List.of(), "No server made its report in time; see their logs.")
                : Diagnosis.of(checked(round), findings, skipped(round));
    }

    private static List<Finding> findingsOf(Checkup.Round round) {
        return CHECKS.stream().flatMap(check -> check.apply(round).stream()).toList();
    }

    private static String checked(Checkup.Round round) {
        List<Checkup> servers = round.servers();
        return count(servers.size(), "server") + ", "
                + count(servers.stream().mapToLong(Checkup::streams).sum(), "stream") + " and "
                + count(servers.stream().mapToLong(Checkup::consumers).sum(), "consumer")
                + (round.seesEverything() ? "" : " of account " + round.account());
    }

    private static List<String> skipped(Checkup.Round round) {
        List<String> skipped = new ArrayList<>();
        if (round.servers().stream().noneMatch(Checkup::jetstream)) {
            skipped.add("Stores, streams and consumers: JetStream is off. The flag -js turns it on.");
        } else if (round.servers().stream().anyMatch(server -> server.jetstream() && server.machine() == null)) {
            skipped.add(
                    "The store's place, permissions and free space, the server's limits, and other accounts. Connect"
                            + " as a user of the system account, or run `millrace doctor <folder>` on the server's machine.");
        }
        for (Checkup server : round.servers()) {
            if (server.omitted() > 0) {
                skipped.add(count(server.omitted(), "further stream") + " or consumers of server " + server.server()
                        + ", which reports at most " + Checkup.MOST_LISTED + " of a kind.");
            }
        }
        return skipped;
    }
}
