package io.millrace.jetstream.api;

import io.millrace.config.JetStreamOptions;
import io.millrace.io.Futures;
import io.millrace.io.Nuid;
import io.millrace.io.Shard;
import io.millrace.jetstream.model.Advisory;
import io.millrace.jetstream.model.ClientInfo;
import io.millrace.jetstream.model.DeliverSubjects;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.Replies;
import io.millrace.jetstream.model.Requests;
import io.millrace.jetstream.model.ResponseType;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.Timestamp;
import io.millrace.jetstream.stream.Host;
import io.millrace.jetstream.stream.StreamSnapshot;
import io.millrace.store.Store;
import io.millrace.subject.Subjects;
import java.security.SecureRandom;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The API of snapshots and restores. It belongs to the first shard. */
final class BackupHandlers {
    private static final Logger LOG = LoggerFactory.getLogger(BackupHandlers.class);
    private static final int MAX_SNAPSHOTS = 16;
    private static final int MAX_RESTORES = 8;

    private final Capacity capacity;
    private final Store store;
    private final Shard shard;
    private final JetStreamOptions.Limits limits;
    private final @Nullable Clustering clustering;
    private final RandomGenerator random = new SecureRandom();
    private final Set<RestoreReceiver> receivers = new HashSet<>();
    private int snapshots;
    private int restores;
    private boolean closed;

    BackupHandlers(Capacity capacity, Store store, JetStreamOptions.Limits limits, @Nullable Clustering clustering) {
        this.capacity = capacity;
        this.store = store;
        this.shard = store.shards().get(0).shard();
        this.limits = limits;
        this.clustering = clustering;
    }

    List<Route> routes() {
        return List.of(
                new Route("STREAM.SNAPSHOT.*", ResponseType.STREAM_SNAPSHOT, this::snapshot),
                new Route("STREAM.RESTORE.*", ResponseType.STREAM_RESTORE, this::restore));
    }

    void close() {
        closed = true;
        receivers.forEach(RestoreReceiver::abandon);
    }

    CompletableFuture<StreamLoad> load(Tenant tenant, StreamConfig config) {
        return StreamLoad.begin(tenant, store, config, limits, clustering);
    }

    private CompletableFuture<List<Object>> snapshot(ApiRequest request) {
        Requests.Snapshot body = request.requiredBody(Requests.Snapshot.class);
        Host host = request.tenant().hosts().get(0);
        StreamHandle handle = request.catalog().named(request.stream());
        ErrorCode.SNAPSHOT_DELIVER_SUBJECT_INVALID.throwIf(
                !Subjects.isValidLiteral(body.deliverSubject()) || DeliverSubjects.isReserved(body.deliverSubject()));
        ErrorCode.STREAM_SNAPSHOT.throwIf(snapshots >= MAX_SNAPSHOTS, MAX_SNAPSHOTS + " others are in progress");
        snapshots++;
        String id = Nuid.next(random);
        Timestamp start = now();
        ClientInfo client = request.tenant().dispatcher().clientOf(request);
        CompletableFuture<StreamSnapshot> taken = handle.begin(
                        stream -> StreamSnapshot.take(stream, !body.noConsumers()))
                .thenApplyAsync(
                        snapshot -> {
                            host.advise(Advisory.snapshotCreated(handle.name(), snapshot.state(), client), 0);
                            return snapshot;
                        },
                        shard);
        AccountBus bus = new AccountBus(request.tenant().account(), handle.shard());
        var unused = taken.thenComposeAsync(
                        snapshot -> new SnapshotSender(snapshot, body, bus, id).start(), handle.shard())
                .whenCompleteAsync(
                        (sent, failure) -> {
                            snapshots--;
                            log(
                                    "Snapshot",
                                    request,
                                    failure == null
                                            ? null
                                            : Futures.causeOf(failure).getMessage());
                            if (!taken.isCompletedExceptionally()) {
                                host.advise(Advisory.snapshotCompleted(handle.name(), start, now(), client), 0);
                            }
                        },
                        shard);
        return taken.thenApply(snapshot -> List.of(new Replies.Snapshot(snapshot.config(), snapshot.state())));
    }

    private CompletableFuture<List<Object>> restore(ApiRequest request) {
        StreamConfig config = request.configToRestore();
        ErrorCode.STREAM_RESTORE.throwIf(restores >= MAX_RESTORES, MAX_RESTORES + " others are in progress");
        restores++;
        return load(request.tenant(), config)
                .whenCompleteAsync((load, failure) -> restores -= failure == null ? 0 : 1, shard)
                .thenApplyAsync(load -> List.of(new Replies.Restore(receive(request, load))), shard);
    }

    /** Returns the subject for the chunks. */
    private String receive(ApiRequest request, StreamLoad load) {
        ErrorCode.STREAM_RESTORE.throwIf(closed, "the server is stopping");
        String subject = "$JS.SNAPSHOT.RESTORE." + request.stream() + "." + Nuid.next(random);
        Timestamp start = now();
        ClientInfo client = request.tenant().dispatcher().clientOf(request);
        // A tar holds deleted messages too, so it may well be larger than the stream that comes of it.
        long spoolLimit =
                2 * Math.min(Long.MAX_VALUE / 2, capacity.limit(load.config().storage()));
        Host host = request.tenant().hosts().get(0);
        RestoreReceiver receiver =
                new RestoreReceiver(host, load, request.tenant().errandsOf(request), store.path(), spoolLimit);
        receivers.add(receiver);
        host.advise(Advisory.restoreCreated(request.stream(), client), 0);
        var unused = receiver.start(new AccountBus(request.tenant().account(), shard), subject)
                .thenAccept(outcome -> {
                    receivers.remove(receiver);
                    restores--;
                    log(
                            "Restore",
                            request,
                            outcome.error() == null ? null : outcome.error().description());
                    host.advise(Advisory.restoreCompleted(request.stream(), start, now(), outcome.bytes(), client), 0);
                });
        return subject;
    }

    private static void log(String transfer, ApiRequest request, @Nullable String trouble) {
        if (trouble == null) {
            LOG.info("{} of stream '{}' completed for {}", transfer, request.streamName(), request.caller());
        } else {
            LOG.warn("{} of stream '{}' for {}: {}", transfer, request.streamName(), request.caller(), trouble);
        }
    }

    private Timestamp now() {
        return Timestamp.of(shard.now());
    }
}
