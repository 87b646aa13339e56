package io.millrace.store;

import io.millrace.io.ByteSink;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Takes a stopped stream out of the store: first in the journal, then its files. */
final class StreamDeletion {
    private final StreamStorage storage;
    private @Nullable CompletableFuture<Void> removal;

    StreamDeletion(StreamStorage storage) {
        this.storage = storage;
    }

    boolean hasBegun() {
        return removal != null;
    }

    /** Completes, on the shard, when the deletion is durable. */
    CompletableFuture<Void> begin() {
        CompletableFuture<Void> logged = new CompletableFuture<>();
        StreamLog log = storage.log();
        log.replicateTo(null);
        log.setJournaling(!storage.isInMemory());
        ByteSink command = log.local(StoreCommand.DELETE);
        if (storage.tier.folderToSweep != 0) {
            command.putLong(storage.tier.folderToSweep);
        }
        if (storage.isInMemory()) {
            logged.complete(null);
        } else {
            storage.home.lane().afterCommit(log.localBatch(), () -> logged.complete(null));
        }
        log.setJournaling(false);
        CompletableFuture<Void> freed = new CompletableFuture<>();
        removal = logged.thenCompose(done -> {
            try {
                return removeFiles();
            } finally {
                // Only now, so that whoever hears of the deletion finds its space given back.
                freed.complete(null);
            }
        });
        return freed;
    }

    /** For a deletion that has been logged: completes when the files are gone, and tries again if that has failed. */
    CompletableFuture<Void> resume() {
        if (removal == null || removal.isCompletedExceptionally()) {
            removal = removeFiles();
        }
        return removal;
    }

    private CompletableFuture<Void> removeFiles() {
        return storage.letGoOfFiles()
                .thenCompose(
                        idle -> storage.isInMemory() ? CompletableFuture.<Void>completedFuture(null) : removeFolder())
                .thenRunAsync(() -> storage.home.forget(storage), storage.home.shard());
    }

    /** With a sync interval the deletion may be committed and not yet durable, and the manifest still lists it. */
    private CompletableFuture<Void> removeFolder() {
        return storage.home
                .syncJournal()
                .thenCompose(synced -> Blocking.run(storage.home.settings.syncer(), () -> {
                    if (storage.tier.folderToSweep != 0) {
                        storage.home.sweeper.add(storage.tier.folderToSweep);
                    }
                    storage.home.layout.remove(storage.folder.path());
                }));
    }
}
