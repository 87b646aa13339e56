package io.millrace.cluster.hosting;

import io.millrace.cluster.meta.Assigner;
import io.millrace.cluster.meta.Assignment;
import io.millrace.cluster.meta.MetaGroup;
import io.millrace.cluster.peer.Calls;
import io.millrace.cluster.peer.Operation;
import io.millrace.cluster.raft.Member;
import io.millrace.cluster.raft.Standing;
import io.millrace.io.Futures;
import io.millrace.io.Shard;
import io.millrace.jetstream.model.ApiException;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.StreamName;
import io.millrace.jetstream.stream.StreamMachine;
import io.millrace.store.StreamStorage;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What is in the store and is no working copy of one of the cluster's streams. A stream that the metadata does not
 * know is offered to it. A damaged copy is kept until a good one has taken its place. It belongs to the first shard,
 * and nothing runs on the storage that it holds.
 */
public final class Strays {
    private static final Logger LOG = LoggerFactory.getLogger(Strays.class);
    private static final Operation<Offer, MetaGroup.Mark> ADOPT =
            Operation.of("adopt", Offer.class, MetaGroup.Mark.class);

    record Offer(
            long id, long generation, long createdNanos, String account, StreamConfig config, List<String> holders) {
        Offer {
            account = StreamName.accountOrGlobal(account);
        }
    }

    private final String self;
    private final MetaGroup meta;
    private final Shard shard;
    private final List<StreamStorage> unclaimed = new ArrayList<>();
    private final Map<Long, List<StreamStorage>> debris = new TreeMap<>();
    private final Set<StreamName> onOffer = new HashSet<>();
    private final Map<StreamName, String> refusals = new TreeMap<>();

    public Strays(String self, MetaGroup meta, Assigner assigner, Calls calls, Shard shard) {
        this.self = self;
        this.meta = meta;
        this.shard = shard;
        calls.serve(
                ADOPT,
                (holder, offer) -> meta.asLeader()
                        .edit(edit -> assigner.adopt(
                                edit,
                                offer.id,
                                offer.generation,
                                offer.createdNanos,
                                offer.account,
                                offer.config,
                                offer.holders))
                        .thenApply(done -> done.mark()));
    }

    /** By stream name, why what is here is not served. */
    public Map<StreamName, String> troubles() {
        Map<StreamName, String> troubles = new TreeMap<>(refusals);
        Stream.concat(unclaimed.stream(), debris.values().stream().flatMap(List::stream))
                .forEach(storage -> troubles.compute(
                        storage.streamName(), (name, known) -> storage.failure() != null ? storage.failure() : known));
        return troubles;
    }

    /** For a stream that was restored here. Completes when it is this server's to host; if that fails, it is dropped. */
    public CompletableFuture<Void> adopt(StreamStorage storage) {
        unclaimed.add(storage);
        return meta.atLeader(storage.streamName().account(), ADOPT, offerOf(storage))
                .thenCompose(meta::reach)
                .whenComplete((done, failure) -> {
                    if (failure != null && !isUndecided(failure) && unclaimed.remove(storage)) {
                        deleteOnItsShard(storage, true);
                    }
                });
    }

    void add(StreamStorage storage) {
        unclaimed.add(storage);
    }

    void addDebris(long id, StreamStorage storage) {
        debris.computeIfAbsent(id, added -> new ArrayList<>()).add(storage);
    }

    boolean hasDebris(long id) {
        return debris.containsKey(id);
    }

    void dropDebris(long id) {
        List<StreamStorage> dropped = debris.remove(id);
        if (dropped != null) {
            boolean isDeleted = meta.directory().wasDeleted(id);
            dropped.forEach(storage -> deleteOnItsShard(storage, isDeleted));
        }
    }

    /** The streams that have debris here. */
    Set<Long> withDebris() {
        return new TreeSet<>(debris.keySet());
    }

    /** For a stream that has a copy here: the damaged ones that it has replaced become its debris. */
    void gatherDebris(Assignment assignment) {
        for (StreamStorage storage : List.copyOf(unclaimed)) {
            if (storage.failure() != null && isOf(assignment, storage, false)) {
                unclaimed.remove(storage);
                addDebris(assignment.id(), storage);
            }
        }
    }

    /** A repair from the segments alone leaves a stream with nothing but its name. */
    private static boolean isOf(Assignment assignment, StreamStorage storage, boolean isAlone) {
        return storage.isInCluster()
                ? storage.replica().group() == assignment.id()
                : storage.mayBeNamed(assignment.streamName().toString())
                        && (storage.failure() != null
                                || isAlone
                                || machineOf(storage).createdNanos() == assignment.createdNanos());
    }

    /** What may serve as this server's copy. Whatever is too damaged for that becomes the stream's debris. */
    @Nullable
    StreamStorage claim(Assignment assignment) {
        boolean isAlone = assignment.isOnlyOn(self);
        if (!isAlone) {
            gatherDebris(assignment);
        }
        for (StreamStorage storage : unclaimed) {
            if (isOf(assignment, storage, isAlone)) {
                unclaimed.remove(storage);
                refusals.remove(storage.streamName());
                return storage;
            }
        }
        return null;
    }

    void review() {
        for (StreamStorage storage : List.copyOf(unclaimed)) {
            if (storage.isInCluster()
                    && meta.directory().wasDeleted(storage.replica().group())) {
                unclaimed.remove(storage);
                deleteOnItsShard(storage, true);
            } else if (storage.failure() == null) {
                offer(offerOf(storage));
            }
        }
    }

    void offer(HostedStream hosted) {
        var unused = CompletableFuture.supplyAsync(
                        () -> Optional.of(hosted.storage())
                                .filter(storage -> !storage.isStopped()
                                        && storage.machine().isConfigured())
                                .map(this::offerOf),
                        hosted.shard())
                .thenAcceptAsync(offer -> offer.ifPresent(this::offer), shard);
    }

    private Offer offerOf(StreamStorage storage) {
        StreamMachine machine = machineOf(storage);
        Stream<String> voters =
                Standing.of(self, storage.replica()).voters().stream().map(Member::server);
        return new Offer(
                storage.replica().group(),
                storage.replica().generation(),
                machine.createdNanos(),
                storage.streamName().account(),
                machine.config(),
                Stream.concat(Stream.of(self), voters).distinct().toList());
    }

    private void offer(Offer offer) {
        StreamName name = new StreamName(offer.account, offer.config.name());
        if (!meta.canName(offer.account) || !onOffer.add(name)) {
            return;
        }
        var unused = meta.atLeader(ADOPT, offer).whenComplete((mark, failure) -> {
            onOffer.remove(name);
            if (failure == null) {
                refusals.remove(name);
            } else if (!isUndecided(failure)) {
                String reason = "the cluster cannot take it in: "
                        + Futures.causeOf(failure).getMessage();
                if (refusals.put(name, reason) == null) {
                    LOG.error("Stream '{}' is kept in the store but not served, since {}", name, reason);
                }
            }
        });
    }

    private static boolean isUndecided(Throwable failure) {
        return Futures.causeOf(failure) instanceof ApiException refusal
                && refusal.error().is(ErrorCode.CLUSTER_NOT_AVAIL);
    }

    private static StreamMachine machineOf(StreamStorage storage) {
        return (StreamMachine) storage.machine();
    }

    private static void deleteOnItsShard(StreamStorage storage, boolean everywhere) {
        var unused = Futures.begin(storage.home().shard(), () -> delete(storage, everywhere));
    }

    /** Unless the stream is deleted {@code everywhere}, its objects in the bucket are still the other copies'. */
    static CompletableFuture<Void> delete(StreamStorage storage, boolean everywhere) {
        storage.machine().release();
        return everywhere ? storage.delete() : storage.deleteCopy();
    }
}
