package io.millrace.cluster.meta;

import io.millrace.cluster.raft.Formation;
import io.millrace.cluster.raft.Groups;
import io.millrace.cluster.raft.Member;
import io.millrace.cluster.raft.Replica;
import io.millrace.cluster.raft.Standing;
import io.millrace.store.Ledger;
import io.millrace.store.ShardStore;
import io.millrace.store.StreamStorage;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sees to it that this server has a replica of the metadata: it founds, joins or forms anew. On the first shard. */
final class MetaLife {
    private static final Logger LOG = LoggerFactory.getLogger(MetaLife.class);

    private final String self;
    private final ShardStore home;
    private final Groups groups;
    private final Replica.Owner owner;
    private final Runnable onChange;
    /** Kept until a good replica has taken its place. */
    private final List<StreamStorage> debris = new ArrayList<>();

    private @Nullable Replica replica;
    private List<Standing> lastPoll = List.of();
    private boolean changing;
    private boolean closed;
    private boolean toldOfStranger;

    MetaLife(String self, ShardStore home, Groups groups, Replica.Owner owner, Runnable onChange) {
        this.self = self;
        this.home = home;
        this.groups = groups;
        this.owner = owner;
        this.onChange = onChange;
    }

    void recover(List<StreamStorage> recovered) {
        debris.addAll(recovered);
        recovered.stream()
                .filter(storage -> storage.failure() == null && storage.isReplicated())
                .max(Comparator.comparing(storage -> Standing.of(self, storage.replica()), Standing.LEAST_FIRST))
                .ifPresent(storage -> {
                    debris.remove(storage);
                    run(storage);
                });
    }

    @Nullable
    Replica replica() {
        return replica;
    }

    long cluster() {
        return replica == null ? 0 : replica.storage().replica().group();
    }

    void found(long random) {
        StreamStorage storage = blank();
        Member founder = new Member(self, storage.secret() | 1);
        Formation.found(storage, random | 1, 1, List.of(founder), founder);
        LOG.info("Beginning a new JetStream cluster");
        run(storage);
    }

    /** Takes up what the other servers say of their metadata. */
    void follow(List<Roster.Status> all) {
        Replica own = replica;
        if (changing || closed) {
            return;
        }
        if (own != null && own.storage().failure() != null) {
            var unused = change(own, debris::add);
        } else if (own != null && own.view().isCurrent()) {
            debris.forEach(storage -> {
                var unused = storage.delete();
            });
            debris.clear();
        }
        for (Roster.Status other : all) {
            Standing standing = other.standing();
            if (standing != null && !changing) {
                follow(other, standing);
            }
        }
    }

    private void follow(Roster.Status other, Standing standing) {
        Replica own = replica;
        long cluster = other.cluster();
        if (own == null) {
            StreamStorage storage = blank();
            Formation.join(storage, cluster, standing.generation());
            run(storage);
        } else if (cluster == cluster()
                ? standing.generation() > own.standing().generation()
                : isOutdoneBy(own, other)) {
            var unused = change(own, storage -> {
                Formation.join(storage, cluster, standing.generation());
                run(storage);
            });
        } else if (cluster != cluster()
                && standing.hasContent()
                && own.standing().hasContent()
                && !toldOfStranger) {
            toldOfStranger = true;
            LOG.error(
                    "Server {} belongs to another JetStream cluster of the same name, and shares no streams with this one",
                    other.server().name());
        }
    }

    /** A cluster that has never been more than its founder gives way to a real one. */
    private boolean isOutdoneBy(Replica own, Roster.Status other) {
        boolean isBare = own.standing().voters().size() <= 1
                && own.storage().machine() instanceof Ledger ledger
                && ledger.values().size() <= 1;
        return isBare
                && other.isLed()
                && Objects.requireNonNull(other.standing()).voters().size() > 1;
    }

    /**
     * Once a second. If all its servers are there and, twice running, what they have could elect no leader, the one
     * that has most begins again.
     */
    void reformIfHopeless(Roster roster, List<String> registered, boolean knowsEveryone) {
        Replica own = replica;
        List<Roster.Status> all = roster.all().stream()
                .filter(status -> status.cluster() == cluster())
                .toList();
        List<Standing> poll = all.stream()
                .flatMap(status -> Stream.ofNullable(status.standing()))
                .toList();
        boolean isSteady = poll.equals(lastPoll);
        lastPoll = all.stream().anyMatch(Roster.Status::isLed) ? List.of() : poll;
        if (own == null || changing || closed || !isSteady || lastPoll.isEmpty()) {
            return;
        }
        List<String> present = poll.stream().map(each -> each.member().server()).toList();
        Optional<Standing> best = Standing.best(poll);
        boolean allAreThere = best.isEmpty()
                ? knowsEveryone && present.size() > 1
                : present.containsAll(registered)
                        && best.get().voters().stream().allMatch(voter -> present.contains(voter.server()));
        String chosen = best.map(standing -> standing.member().server())
                .orElse(present.stream().sorted().toList().get(0));
        if (allAreThere
                && chosen.equals(self)
                && !Standing.canElect(poll, own.standing().generation())) {
            LOG.error(
                    "Most servers have lost the cluster's metadata. It goes on from this one's, which may lack the last changes");
            var unused = reform(1);
        }
    }

    /** Makes this server's copy the cluster's metadata. */
    CompletableFuture<Void> reform(long generationsOn) {
        return change(Objects.requireNonNull(replica), storage -> {
            Formation.seed(storage, storage.replica().group(), storage.replica().generation() + generationsOn, self);
            run(storage);
        });
    }

    private CompletableFuture<Void> change(Replica own, Consumer<StreamStorage> then) {
        changing = true;
        return own.close().thenAccept(storage -> {
            changing = false;
            replica = null;
            if (!closed) {
                then.accept(storage);
            }
        });
    }

    private StreamStorage blank() {
        StreamStorage storage = home.createOnFirstShard(Ledger.NAME);
        storage.attachNewMachine();
        return storage;
    }

    private void run(StreamStorage storage) {
        replica = new Replica(groups, storage, owner);
        replica.start();
        onChange.run();
    }

    CompletableFuture<?> close() {
        closed = true;
        return replica == null ? CompletableFuture.completedFuture(null) : replica.close();
    }
}
