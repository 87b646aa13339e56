package io.millrace.store;

import io.millrace.io.Futures;
import io.millrace.io.Turns;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Takes a shard's deposed leaders back to what is committed, by recovering them as a start would. Those that are
 * deposed together share one reading of the journal.
 */
final class Rollbacks {
    private record Request(StreamStorage ahead, CompletableFuture<StreamStorage> done) {}

    private final Store store;
    private final ShardStore home;
    private final Turns turns;
    private List<Request> waiting = new ArrayList<>();

    Rollbacks(Store store, ShardStore home) {
        this.store = store;
        this.home = home;
        this.turns = new Turns(home.shard());
    }

    /** Nothing may be at work on the storage's files, and all that it has logged must be in the journal. */
    CompletableFuture<StreamStorage> add(StreamStorage ahead) {
        Request request = new Request(ahead, new CompletableFuture<>());
        waiting.add(request);
        if (waiting.size() == 1) {
            home.shard().execute(() -> {
                var unused = turns.take(this::recoverWaiting);
            });
        }
        return request.done;
    }

    private CompletableFuture<Void> recoverWaiting() {
        List<Request> batch = waiting;
        waiting = new ArrayList<>();
        // A round that ends meanwhile frees only what these checkpoints hold.
        long firstEpoch = store.firstEpoch();
        ShardRecovery recovery = new ShardRecovery(home, false);
        List<StreamRecovery> streams =
                batch.stream().map(request -> recovery.addAgain(request.ahead)).toList();
        List<CompletableFuture<Void>> loads = new ArrayList<>();
        for (int i = 0; i < batch.size(); i++) {
            loads.add(streams.get(i).load(batch.get(i).ahead.checkpoints.generation(), 0, false));
        }
        return Futures.all(loads)
                .thenCompose(loaded -> replayParked(recovery))
                .thenCompose(replayed -> replayFrom(firstEpoch, store.currentEpoch(), recovery))
                .handleAsync(
                        (replayed, failure) -> {
                            for (int i = 0; i < batch.size(); i++) {
                                if (failure != null) {
                                    streams.get(i).storage.fence(Blocking.describe(failure));
                                }
                                streams.get(i).finish(true);
                                streams.get(i).storage.succeed(batch.get(i).ahead);
                                batch.get(i).done.complete(streams.get(i).storage);
                            }
                            return null;
                        },
                        home.shard());
    }

    private CompletableFuture<Void> replayParked(ShardRecovery recovery) {
        Parking parking = new Parking(home.layout, home.encryption);
        return Blocking.call(home.settings.syncer(), () -> {
                    List<Runnable> replays = new ArrayList<>();
                    for (String file : parking.list()) {
                        if (recovery.has(Parking.streamOf(file))) {
                            var records = parking.read(file);
                            replays.add(() -> recovery.replayParked(records, file));
                        }
                    }
                    return replays;
                })
                .thenAcceptAsync(replays -> replays.forEach(Runnable::run), home.shard());
    }

    private CompletableFuture<Void> replayFrom(long number, long last, ShardRecovery recovery) {
        if (number > last) {
            return CompletableFuture.completedFuture(null);
        }
        return store.readEpoch(number)
                .thenAcceptAsync(
                        epoch -> {
                            if (epoch.isIntact() || number >= store.firstEpoch()) {
                                recovery.replayKnown(epoch);
                            }
                        },
                        home.shard())
                .thenCompose(replayed -> replayFrom(number + 1, last, recovery));
    }
}
