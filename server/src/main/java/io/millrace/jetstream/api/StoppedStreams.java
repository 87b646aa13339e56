package io.millrace.jetstream.api;

import io.millrace.account.Account;
import io.millrace.io.BucketException;
import io.millrace.io.Futures;
import io.millrace.io.Slice;
import io.millrace.jetstream.model.BucketTrouble;
import io.millrace.jetstream.model.OmitEmpty;
import io.millrace.jetstream.model.Requests;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.StreamName;
import io.millrace.jetstream.model.StreamState;
import io.millrace.jetstream.model.TierStatus;
import io.millrace.jetstream.stream.AccountBudget;
import io.millrace.jetstream.stream.BatchBudget;
import io.millrace.jetstream.stream.Host;
import io.millrace.jetstream.stream.Stream;
import io.millrace.jetstream.stream.StreamMachine;
import io.millrace.store.Findings;
import io.millrace.store.MatchCursor;
import io.millrace.store.MessageStore;
import io.millrace.store.ShardStore;
import io.millrace.store.Store;
import io.millrace.store.StoreException;
import io.millrace.store.StoreSettings;
import io.millrace.store.StreamStorage;
import io.millrace.store.TierCheck;
import io.millrace.store.TierReport;
import io.millrace.store.record.RecordView;
import io.millrace.store.tier.BucketOperation;
import io.millrace.store.tier.WatchedBucket;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The streams of a store that no server runs on, for the tools that list, check, mend and dump it. On one shard. */
public final class StoppedStreams {
    private final Store store;
    private final Host host;
    private final List<StreamMachine> machines = new ArrayList<>();
    private final Map<StreamName, TierCheck.Unchecked> unchecked = new HashMap<>();

    /**
     * An offline stream has only its name, folder and the reason. An incomplete one is a replica for its peers to fill.
     *
     * @param unchecked what a verification could not read from the bucket
     */
    public record Summary(
            String account,
            String name,
            String folder,
            @Nullable String offline,
            @Nullable StreamConfig config,
            @Nullable StreamState state,
            long lostMessages,
            @OmitEmpty boolean incomplete,
            @OmitEmpty @Nullable TierStatus tier,
            @OmitEmpty TierCheck.@Nullable Unchecked unchecked) {
        public StreamName streamName() {
            return new StreamName(account, name);
        }
    }

    public StoppedStreams(StoreSettings settings, Account account) {
        if (!Store.exists(settings)) {
            throw new StoreException(
                    "There is no Millrace store in " + settings.options().storeDir());
        }
        this.store = Store.lock(settings);
        ShardStore home = store.shards().get(0);
        this.host = new Host(
                home,
                new AccountBus(account, home.shard()),
                settings.options(),
                new SplittableRandom(),
                new BatchBudget(settings.options().limits().batch(), 0),
                new AccountBudget(1));
    }

    /** With {@code salvage}, a stream that has lost both copies of its checkpoint is rebuilt from its segments. */
    public CompletableFuture<Void> recover(boolean salvage) {
        return store.recover(storage -> JetStream.newMachine(storage, host), salvage)
                .thenAccept(existing -> {
                    for (StreamStorage storage : existing) {
                        if (storage.machine() instanceof StreamMachine machine) {
                            machines.add(machine);
                        }
                    }
                    machines.sort(
                            Comparator.comparing(machine -> machine.storage().streamName()));
                });
    }

    public CompletableFuture<List<Summary>> list() {
        return CompletableFuture.supplyAsync(
                () -> machines.stream().map(this::summary).toList(), host.shard());
    }

    private Summary summary(StreamMachine machine) {
        StreamName name = machine.storage().streamName();
        String folder = machine.storage().path().toString();
        String failure = machine.storage().failure();
        StreamState state = null;
        try {
            state = failure != null
                    ? null
                    : new Stream(machine, host)
                            .report(new Requests.StreamDetails(0, false, ""))
                            .state();
        } catch (UncheckedIOException e) {
            // A damaged index may need a bucket that is out of reach, which is no reason to list no other stream.
            failure = Futures.causeOf(e).getMessage();
        }
        if (state == null) {
            return new Summary(
                    name.account(), name.name(), folder, failure, null, null, 0, false, null, unchecked.get(name));
        }
        return new Summary(
                name.account(),
                name.name(),
                folder,
                null,
                machine.config(),
                state,
                machine.storage().damage().lost().size(),
                machine.storage().isHollow(),
                TierReport.of(machine.storage(), machine.config()),
                unchecked.get(name));
    }

    /** Reads every message, and with {@code mend} waits until what can be written anew has been. */
    public CompletableFuture<List<Summary>> verify(boolean mend) {
        TierCheck tier = new TierCheck();
        List<CompletableFuture<Void>> checks = machines.stream()
                .map(machine -> Futures.begin(host.shard(), () -> verify(machine.storage(), tier, mend)))
                .toList();
        return Futures.all(checks).thenCompose(done -> list());
    }

    private CompletableFuture<Void> verify(StreamStorage storage, TierCheck tier, boolean mend) {
        TierCheck.Unchecked left = tier.verify(storage);
        if (left != null) {
            unchecked.put(storage.streamName(), left);
        }
        return storage.verify(mend);
    }

    /** Probes the bucket, and gives what has kept this look from reading it. */
    public CompletableFuture<List<BucketTrouble>> bucketTroubles() {
        WatchedBucket bucket = store.bucket();
        if (bucket == null) {
            return CompletableFuture.completedFuture(List.of());
        }
        // A look is refused every deletion, by design.
        String deletion = BucketTrouble.nameOf(BucketOperation.DELETE);
        return CompletableFuture.supplyAsync(
                () -> {
                    bucket.probe();
                    return bucket.status().troubles().stream()
                            .filter(trouble -> !trouble.operation().equals(deletion))
                            .toList();
                },
                host.shard());
    }

    /** Shows the stream's matching messages, from a sequence on, to the visitor until it returns false. */
    public CompletableFuture<Void> dump(StreamName stream, String filter, long from, Predicate<RecordView> visitor) {
        return CompletableFuture.runAsync(
                () -> {
                    StreamMachine machine = machines.stream()
                            .filter(each -> each.storage().streamName().equals(stream))
                            .findFirst()
                            .orElseThrow(() -> new StoreException("The store has no stream named '" + stream + "'"));
                    MessageStore messages = machine.storage().messages();
                    MatchCursor cursor = new MatchCursor(messages, messages.select(List.of(Slice.of(filter))), false);
                    RecordView record = new RecordView();
                    long sequence = machine.storage().failure() == null ? cursor.next(from) : 0;
                    while (sequence != 0 && (!read(messages, sequence, record) || visitor.test(record))) {
                        sequence = cursor.next(sequence + 1);
                    }
                },
                host.shard());
    }

    private static boolean read(MessageStore messages, long sequence, RecordView record) {
        try {
            return messages.read(sequence, record);
        } catch (UncheckedIOException e) {
            if (!(e.getCause() instanceof BucketException cause)) {
                throw e;
            }
            String remedy = cause.fault() == BucketException.Fault.NOT_CONFIGURED
                    ? "Name the server's config with -c"
                    : "Try again once that is mended";
            throw new StoreException("Message " + sequence + " cannot be read from the object store; "
                    + BucketTrouble.of(cause, "", 0).describe() + ". " + remedy + ". --from "
                    + (messages.parcels().through() + 1) + " dumps what is on the disk");
        }
    }

    public List<Findings.Finding> findings() {
        return store.findings().all();
    }

    public CompletableFuture<Void> close() {
        return store.close();
    }
}
