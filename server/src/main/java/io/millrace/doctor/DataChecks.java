package io.millrace.doctor;

import static io.millrace.doctor.Words.bytes;
import static io.millrace.doctor.Words.count;
import static io.millrace.doctor.Words.shell;
import static io.millrace.doctor.Words.stream;

import io.millrace.jetstream.model.Checkup;
import io.millrace.jetstream.model.StoreFolder;
import io.millrace.jetstream.model.StreamName;
import java.util.ArrayList;
import java.util.List;

/** What a server has lost, cannot serve or cannot store. */
final class DataChecks {
    private DataChecks() {}

    static List<Finding> of(Checkup server) {
        List<Finding> findings = new ArrayList<>();
        Checkup.Machine machine = server.machine();
        if (machine != null) {
            StoreFolder folder = machine.folder();
            findings.addAll(
                    folder == null
                            ? List.of(vanished(machine, server.server()))
                            : FolderChecks.ofServer(folder, server.server()));
            // What has cost a stream something shows in its state, for as long as that is so.
            machine.damage().stream()
                    .filter(Checkup.Damage::mendable)
                    .forEach(damage -> findings.add(mended(damage, server.server())));
        }
        if (!server.refusal().isEmpty()) {
            findings.add(Finding.error(
                    "cannot_store",
                    "Server " + server.server() + " refuses publishes to file streams: " + server.refusal() + ".",
                    "Free disk space, and publishes resume. If the server's log tells of a failed sync, check the disk"
                            + " and restart."));
        }
        if (server.syncInterval() > 0) {
            findings.add(unsynced("Server " + server.server(), server.syncInterval()));
        }
        server.losses().forEach(loss -> findings.add(lost(loss)));
        server.limits().forEach(limit -> findings.add(nearLimit(limit, "server " + server.server())));
        for (Checkup.Trouble trouble : server.troubles()) {
            if (trouble.serves()) {
                Finding offline = offline(trouble.stream(), trouble.reason());
                findings.add(server.meta() == null ? offline : offline.ifItLasts("offline", trouble));
            }
        }
        return findings;
    }

    private static Finding vanished(Checkup.Machine machine, String server) {
        return Finding.error(
                "lost_data",
                "Server " + server + " can no longer find its store " + machine.path()
                        + ", so a restart would lose it.",
                "Put the folder back, or restore the server's permission to reach it. If it was deleted, save what the"
                        + " server can still read with `nats account backup` before it stops.");
    }

    static Finding unsynced(String who, long intervalNanos) {
        return Finding.note(
                "unsynced_acks",
                who + " acknowledges before it syncs, so a power cut can lose the last " + Words.duration(intervalNanos)
                        + " of acknowledged messages.",
                "Remove sync_interval from the config, unless that is meant.");
    }

    static Finding lost(Checkup.Loss loss) {
        String what = loss.messages() == 0
                ? "up to " + bytes(loss.bytes()) + " of its journal"
                : count(loss.messages(), "message")
                        + (loss.sequences().isEmpty() ? "" : " (sequences " + loss.sequences() + ")");
        return Finding.error(
                "lost_data",
                "Damage to the store has lost data of " + stream(loss.stream()) + ": " + what + ".",
                loss.tiered()
                        ? "Check the disk or the bucket: the server's log names the file or the object. Publish the"
                                + " messages again. The loss stays on record until the stream is purged."
                        : "Check the disk. Put the damaged segment files, which the server's log names, back from a"
                                + " backup, or publish the messages again. The loss stays on record until they are back"
                                + " or the stream is purged.");
    }

    static Finding offline(StreamName stream, String reason) {
        return Finding.error(
                "offline_stream",
                "The " + stream(stream) + " is offline: " + reason + ".",
                "Put its folder back or fix its permissions, and restart. Or stop the server and run `millrace store"
                        + " repair`. Or delete the stream and create it again.");
    }

    private static Finding mended(Checkup.Damage damage, String server) {
        return Finding.note(
                "damage",
                "Server " + server + " has met damage that it mends by itself" + where(damage) + ": " + damage.problem()
                        + ".",
                "Check the disk, unless the files were changed by hand.");
    }

    static String where(Checkup.Damage damage) {
        return damage.stream().isEmpty() ? "" : ", in " + stream(StreamName.parse(damage.stream()));
    }

    static Finding nearLimit(Checkup.Limit limit, String server) {
        String holder = server;
        String fix = "Raise " + limit.setting() + " in the jetstream block, or purge streams.";
        if (!limit.stream().isEmpty()) {
            holder = stream(new StreamName(limit.account(), limit.stream())) + ", which discards new messages,";
            fix = "Consume or purge its messages, or raise the limit: nats stream edit " + shell(limit.stream()) + " --"
                    + limit.setting().replace('_', '-') + " <more>";
        } else if (!limit.account().isEmpty()) {
            holder = "account " + limit.account();
            fix = "Purge streams, or have the operator raise the account's " + limit.setting() + ".";
        }
        String figures = limit.setting().equals("max_msgs")
                ? limit.used() + " of " + limit.most()
                : bytes(limit.used()) + " of " + bytes(limit.most());
        return Finding.warning(
                "near_limit",
                "Space is running out: " + holder + " has used " + figures + " (" + limit.setting()
                        + "). At the limit, publishes are refused.",
                fix);
    }
}
