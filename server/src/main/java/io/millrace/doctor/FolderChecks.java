package io.millrace.doctor;

import static io.millrace.doctor.Words.bytes;
import static io.millrace.doctor.Words.shell;

import io.millrace.jetstream.model.StoreFolder;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** A store's place, permissions and free space. */
final class FolderChecks {
    private static final Set<String> IN_MEMORY = Set.of("tmpfs", "ramfs");
    private static final long AMPLE_BYTES = 10L << 30;
    private static final String MOVE = "Stop the server, move the folder to a lasting disk, such as /var/lib/millrace,"
            + " and start with --store_dir set to that.";

    private final StoreFolder folder;
    private final String store;
    private final String path;
    private final List<Finding> findings = new ArrayList<>();

    private FolderChecks(StoreFolder folder, String whose) {
        this.folder = folder;
        this.store = "The store " + folder.path() + whose;
        this.path = shell(folder.path());
    }

    /** As that server sees its own. */
    static List<Finding> ofServer(StoreFolder folder, String server) {
        return new FolderChecks(folder, " of server " + server).all(true);
    }

    /** As that user sees it, who need not be the one that the server runs as. */
    static List<Finding> seenBy(StoreFolder folder, String user) {
        FolderChecks checks = new FolderChecks(folder, "");
        boolean isOwner = folder.owner().isEmpty() || folder.owner().equals(user);
        if (!isOwner) {
            checks.findings.add(Finding.note(
                    "permissions",
                    checks.store + " belongs to user " + folder.owner() + ", and you are " + user + ".",
                    "Run the server, and `millrace store repair`, as " + folder.owner() + "."));
        }
        return checks.all(isOwner);
    }

    private List<Finding> all(boolean isSeenByServer) {
        checkPlace();
        checkAccess(isSeenByServer);
        checkPrivacy();
        checkSpace();
        return findings;
    }

    private void checkPlace() {
        if (IN_MEMORY.contains(folder.fileSystem())) {
            findings.add(Finding.warning(
                    "temporary_store",
                    store + " is on " + folder.fileSystem() + ", a temporary file system in memory: a reboot loses it.",
                    MOVE));
        } else if (!folder.temporaryRoot().isEmpty()) {
            findings.add(Finding.warning(
                    "temporary_store",
                    store + " is in the temporary folder " + folder.temporaryRoot()
                            + ", which the system may empty at a reboot or as files age.",
                    MOVE));
        }
    }

    private void checkAccess(boolean isSeenByServer) {
        String chown = "Stop the server, and give the store to the user that it runs as: chown -R <user> " + path;
        if (folder.readOnly()) {
            findings.add(Finding.error(
                    "permissions",
                    store + " is not writable: its volume is mounted read-only.",
                    "Look for disk errors in the kernel's log, mount the volume read-write, and restart the server."));
        } else if (folder.locked().count() > 0) {
            findings.add(Finding.error(
                    "permissions",
                    store + " is not writable, or not readable: permissions keep the owner from "
                            + some(folder.locked()) + ".",
                    "Run: chmod -R u+rwX " + path));
        } else if (isSeenByServer && folder.denied().count() > 0) {
            findings.add(Finding.error(
                    "permissions",
                    store + " is not writable: the server's user has no permission for " + some(folder.denied()) + ".",
                    chown));
        }
        if (folder.foreign().count() > 0) {
            findings.add(Finding.warning(
                    "permissions",
                    store + " has mixed owners, as after a run with sudo: its streams belong to " + folder.owner()
                            + ", but not " + some(folder.foreign()) + ". The server may lack permission for them.",
                    chown));
        }
    }

    private void checkPrivacy() {
        String close = "Run: chmod -R o-rwx " + path;
        if (folder.unguarded().count() > 0) {
            findings.add(Finding.warning(
                    "permissions",
                    store + " is writable by others: permissions let every user of the machine change "
                            + some(folder.unguarded()) + ".",
                    close));
        }
        if (folder.exposed().count() > 0) {
            findings.add(Finding.warning(
                    "permissions",
                    store + " is readable by others: permissions let every user of the machine into "
                            + some(folder.exposed()) + ", where the messages are.",
                    close));
        }
    }

    private void checkSpace() {
        long free = folder.freeBytes();
        long margin = folder.marginBytes();
        String figures = bytes(free) + " of " + bytes(folder.totalBytes())
                + " is free, and publishes are refused below " + bytes(margin) + ".";
        String fix = "Free or add disk space, purge streams, or limit them with max_bytes or max_age.";
        if (free < margin) {
            findings.add(Finding.error("free_space", store + " is on a full disk: " + figures, fix));
        } else if (free < Math.max(margin + margin / 2, Math.min(AMPLE_BYTES, folder.totalBytes() / 20))) {
            findings.add(Finding.warning("free_space", store + " is low on free space: " + figures, fix));
        }
    }

    private static String some(StoreFolder.Paths paths) {
        return paths.first() + (paths.count() == 1 ? "" : " and " + (paths.count() - 1) + " more");
    }
}
