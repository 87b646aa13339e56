package io.millrace.store;

import io.millrace.io.Futures;
import io.millrace.io.Slice;
import io.millrace.io.Worker;
import io.millrace.journal.Epoch;
import io.millrace.journal.JournalFolder;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The order of a start: a worker reads one file at a time, and every shard takes its part of it. */
final class Recovery {

    private final Store store;
    private final StoreLayout layout;
    private final Worker worker;
    private final Parking parking;
    private final List<ShardRecovery> shards;
    private boolean journalHasRecords;
    private boolean hasManifest;

    private record Survey(Manifest manifest, JournalFolder journal, List<String> folders, List<String> parked) {}

    Recovery(Store store, boolean salvage) {
        this.store = store;
        this.layout = store.layout;
        this.worker = store.settings.journal();
        this.parking = new Parking(layout, store.encryption);
        this.shards = store.shards().stream()
                .map(home -> new ShardRecovery(home, salvage))
                .toList();
    }

    CompletableFuture<List<StreamStorage>> run() {
        return Blocking.call(worker, this::survey)
                .thenCompose(survey -> Futures.all(shards.stream()
                                .map(shard -> Futures.begin(
                                        shard.home().shard(),
                                        () -> shard.load(survey.manifest.streams(), survey.folders)))
                                .toList())
                        .thenCompose(loaded -> replayParked(survey.parked))
                        .thenCompose(replayed -> replayFrom(survey, survey.manifest.firstEpoch(), null)))
                .thenCompose(resumed -> finish());
    }

    private Survey survey() throws IOException {
        layout.syncNames();
        layout.finishRemovals();
        Manifest.filesIn(layout).sync();
        Manifest manifest = Manifest.read(layout, store.encryption);
        JournalFolder journal =
                JournalFolder.scan(layout.disk(), layout.journal(), manifest == null ? 0 : manifest.firstEpoch());
        List<String> folders = layout.streamFolders();
        if (Manifest.filesIn(layout).read().size() < 2 && (!folders.isEmpty() || journal.lastEpoch() > 1)) {
            store.findings().mendable("", "a copy of the manifest in " + layout.root() + " is damaged or missing");
        }
        hasManifest = manifest != null;
        if (manifest == null) {
            manifest = new Manifest(journal.firstOfNewestRun(), journal.lastEpoch(), List.of());
        }
        return new Survey(manifest, journal, folders, parking.list());
    }

    private CompletableFuture<Void> replayParked(List<String> files) {
        CompletableFuture<Void> replayed = CompletableFuture.completedFuture(null);
        for (String file : files) {
            journalHasRecords = true;
            String path = layout.parked().resolve(file).toString();
            replayed = replayed.thenCompose(done -> Blocking.call(worker, () -> parking.read(file)))
                    .thenCompose((Slice records) -> onEveryShard(shard -> shard.replayParked(records, path)));
        }
        return replayed;
    }

    private CompletableFuture<Void> replayFrom(Survey survey, long number, @Nullable Epoch previous) {
        long lastKnown = Math.max(survey.manifest.lastEpoch(), survey.journal.lastEpoch());
        if (number > lastKnown && (previous == null || !previous.isSucceeded())) {
            return store.resume(survey.journal, survey.manifest, number - 1, previous == null ? 0 : previous.end());
        }
        return Blocking.call(worker, () -> read(survey.journal, number, previous))
                .thenCompose(epoch -> onEveryShard(shard -> shard.replay(epoch)).thenApply(replayed -> epoch))
                .thenCompose(epoch -> replayFrom(survey, number + 1, epoch));
    }

    private Epoch read(JournalFolder journal, long number, @Nullable Epoch previous) throws IOException {
        journalHasRecords = true;
        Epoch epoch = previous == null
                ? Epoch.read(journal, number, store.encryption)
                : previous.readNext(journal, store.encryption);
        if (!epoch.isIntact()) {
            store.findings().mendable("", "the journal is damaged: " + epoch.name());
            journal.setAsideWhenReleased(number, layout::setAside);
        }
        return epoch;
    }

    private CompletableFuture<List<StreamStorage>> finish() {
        List<CompletableFuture<List<StreamStorage>>> parts = shards.stream()
                .map(shard -> CompletableFuture.supplyAsync(
                        () -> shard.finish(hasManifest), shard.home().shard()))
                .toList();
        return Futures.all(parts).thenApply(streams -> {
            store.start(journalHasRecords);
            return streams.stream().flatMap(List::stream).toList();
        });
    }

    private CompletableFuture<Void> onEveryShard(Consumer<ShardRecovery> task) {
        return CompletableFuture.allOf(shards.stream()
                .map(shard -> CompletableFuture.runAsync(
                        () -> task.accept(shard), shard.home().shard()))
                .toArray(CompletableFuture<?>[]::new));
    }
}
