package io.millrace.doctor;

import static io.millrace.doctor.Words.count;
import static io.millrace.doctor.Words.shell;

import io.millrace.config.JetStreamOptions;
import io.millrace.jetstream.api.StoppedStreams;
import io.millrace.jetstream.api.StoppedStreams.Summary;
import io.millrace.jetstream.model.BucketTrouble;
import io.millrace.jetstream.model.Checkup;
import io.millrace.jetstream.model.StorageType;
import io.millrace.jetstream.model.StreamName;
import io.millrace.jetstream.model.StreamState;
import io.millrace.server.OfflineStore;
import io.millrace.store.Findings;
import io.millrace.store.FolderSurvey;
import io.millrace.store.TierCheck;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/**
 * Checks a store's folder, and reads every message. It takes no lock, so a server may be running: the store then reads
 * as after a crash, unless it is written meanwhile, and what looks like damage then is not believed.
 */
public final class StoreDoctor {
    private static final String NEEDS_SERVER =
            "Replicas, leaders and consumers, which only a running server can tell of: millrace doctor --server <url>";

    private static final String WITH_THIS_CONFIG = "A server with this config";

    private StoreDoctor() {}

    private record Content(List<Summary> streams, List<BucketTrouble> bucketTroubles) {}

    /**
     * Reads the bucket too, if the options name one.
     *
     * @param isServersConfig whether the options are from a config file, so that what they lack is lacking
     * @param user the one that this process runs as
     */
    public static Diagnosis examine(JetStreamOptions options, boolean isServersConfig, String user) {
        String checked = "the store " + options.storeDir();
        if (!Files.isDirectory(options.storeDir())) {
            return Diagnosis.unchecked(
                    "nothing", List.of(), "There is no folder " + options.storeDir() + ", or you may not see it.");
        }
        List<Finding> findings = new ArrayList<>();
        try {
            Path root = options.storeDir().toRealPath();
            List<FolderSurvey.Entry> before = FolderSurvey.entries(root);
            findings.addAll(FolderChecks.seenBy(FolderSurvey.of(root, before), user));
            if (!options.syncInterval().isZero()) {
                findings.add(DataChecks.unsynced(
                        WITH_THIS_CONFIG, options.syncInterval().toNanos()));
            }
            if (before.stream().anyMatch(entry -> !Files.isReadable(entry.path()) && Files.exists(entry.path()))) {
                return Diagnosis.unchecked(checked, findings, "Its content, of which you may not read all.");
            }
            return examineContent(options, isServersConfig, root, before, checked, findings);
        } catch (IOException e) {
            return Diagnosis.unchecked(checked, findings, "Its content. " + e.getMessage());
        }
    }

    private static Diagnosis examineContent(
            JetStreamOptions options,
            boolean isServersConfig,
            Path root,
            List<FolderSurvey.Entry> before,
            String checked,
            List<Finding> findings)
            throws IOException {
        try {
            OfflineStore.Result<Content> read = OfflineStore.peek(options, StoreDoctor::read);
            List<Summary> streams = read.value().streams;
            findings.addAll(ObjectStoreChecks.ofBucket(WITH_THIS_CONFIG, read.value().bucketTroubles));
            List<Finding> ofContent = ofContent(streams, read.findings(), options);
            for (Summary stream : streams) {
                if (stream.tier() != null && (isServersConfig || options.objectStore() != null)) {
                    ofContent.addAll(ObjectStoreChecks.ofStream(WITH_THIS_CONFIG, stream.streamName(), stream.tier()));
                }
            }
            if (ofContent.isEmpty() || before.equals(FolderSurvey.entries(root))) {
                findings.addAll(ofContent);
                return Diagnosis.of(
                        checked + " with " + count(streams.size(), "stream"), findings, skipped(streams, options));
            }
        } catch (IOException e) {
            if (before.equals(FolderSurvey.entries(root))) {
                throw e;
            }
        }
        return Diagnosis.of(
                checked,
                findings,
                List.of(
                        "Lost data, since a server wrote to the store while it was read. Ask that server.",
                        NEEDS_SERVER));
    }

    private static CompletableFuture<Content> read(StoppedStreams store) {
        return store.verify(false)
                .thenCompose(streams -> store.bucketTroubles().thenApply(troubles -> new Content(streams, troubles)));
    }

    private static List<String> skipped(List<Summary> streams, JetStreamOptions options) {
        List<String> skipped = new ArrayList<>();
        for (Summary stream : streams) {
            TierCheck.Unchecked left = stream.unchecked();
            if (left != null) {
                skipped.add(count(left.messages(), "message") + " of " + Words.stream(stream.streamName())
                        + " in the bucket"
                        + (options.objectStore() == null
                                ? ", which a config with the object_store lets it read: millrace doctor -c <file>"
                                : "; " + left.reason().describe() + "."));
            }
        }
        if (options.objectStore() != null) {
            skipped.add("Whether the bucket allows uploads and deletions, which only a running server tries.");
        }
        skipped.add(NEEDS_SERVER);
        return skipped;
    }

    private static List<Finding> ofContent(
            List<Summary> streams, List<Findings.Finding> damage, JetStreamOptions options) {
        List<Finding> findings = new ArrayList<>();
        String repair = "millrace store repair " + shell(options.storeDir().toString())
                + (options.objectStore() == null ? "" : " -c <file>");
        for (Findings.Finding found : damage) {
            String what = DataChecks.where(new Checkup.Damage(found.stream(), found.problem(), found.mendable())) + ": "
                    + found.problem() + ".";
            findings.add(
                    found.mendable()
                            ? Finding.warning(
                                    "damage",
                                    "There is damage that costs nothing" + what,
                                    "Check the disk. The server mends it by itself, and so does: " + repair)
                            : Finding.error(
                                    "lost_data",
                                    "There is damage that has lost data" + what,
                                    "Check the disk" + (options.objectStore() == null ? "" : " or the bucket")
                                            + ", and put the files back from a backup. Without one, stop the server"
                                            + " and save the rest: " + repair));
        }
        Set<StreamName> newlyHit = damage.stream()
                .filter(found -> !found.mendable())
                .map(found -> StreamName.parse(found.stream()))
                .collect(Collectors.toSet());
        long fileBytes = 0;
        for (Summary stream : streams) {
            StreamState state = Objects.requireNonNullElse(stream.state(), StreamState.EMPTY);
            if (state.lost() != null && !newlyHit.contains(stream.streamName())) {
                findings.add(DataChecks.lost(new Checkup.Loss(
                        stream.streamName(), stream.lostMessages(), state.lost().bytes(), "", stream.tier() != null)));
            }
            if (stream.unchecked() != null) {
                findings.addAll(ObjectStoreChecks.ofUnchecked(
                        stream.streamName(), stream.unchecked().reason()));
            }
            if (stream.incomplete()) {
                findings.add(Finding.warning(
                        "unusable_replica",
                        "This copy of " + Words.stream(stream.streamName()) + " is incomplete.",
                        "Start the server, and its peers fill it."));
            }
            fileBytes += stream.config() != null && stream.config().storage() == StorageType.FILE ? state.bytes() : 0;
            fileBytes -= stream.tier() == null ? 0 : stream.tier().tieredBytes();
        }
        Checkup.Limit limit = new Checkup.Limit(
                "", "", "max_file_store", fileBytes, options.maxFileStore().orElse(0));
        if (limit.isNear()) {
            findings.add(DataChecks.nearLimit(limit, "the store"));
        }
        return findings;
    }
}
