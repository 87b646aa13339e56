package io.millrace.cluster.meta;

import io.millrace.io.Shard;
import io.millrace.io.Turns;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.Json;
import io.millrace.store.Ledger;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Changes the metadata, one edit after another, while this server leads it; otherwise everything is refused with
 * {@link ErrorCode#CLUSTER_NOT_LEADER}. It belongs to the first shard.
 */
public final class MetaLeader {
    private static final Logger LOG = LoggerFactory.getLogger(MetaLeader.class);

    /** What is to change, all together. The directory shows none of it until it is committed. */
    public static final class Edit {
        private final List<Assignment> puts = new ArrayList<>();
        private final List<Assignment> deletions = new ArrayList<>();
        private Registry registry;

        private Edit(Registry registry) {
            this.registry = registry;
        }

        public void put(Assignment assignment) {
            puts.add(assignment);
        }

        public void delete(Assignment assignment) {
            deletions.add(assignment);
        }

        public Registry registry() {
            return registry;
        }

        public void setRegistry(Registry next) {
            registry = next;
        }

        long newId() {
            registry = registry.withNextId();
            return registry.lastId();
        }
    }

    /** What an edit came to, and from where on the directory shows it. */
    public record Done<T>(T result, MetaGroup.Mark mark) {}

    private final MetaGroup group;
    private final Shard shard;
    private final LongSupplier random;
    private final Turns turns;
    private final Set<String> refusedServers = new TreeSet<>();
    private List<CompletableFuture<MetaGroup.Mark>> uncommitted = new ArrayList<>();
    private boolean serving;
    private boolean registering;

    MetaLeader(MetaGroup group, Shard shard, LongSupplier random) {
        this.group = group;
        this.shard = shard;
        this.random = random;
        this.turns = new Turns(shard);
    }

    public boolean isServing() {
        return serving;
    }

    /**
     * The function sees the latest directory, and refuses by throwing. Even a refusal is given only once it is certain
     * that this was still the leader.
     */
    public <T> CompletableFuture<Done<T>> edit(Function<Edit, T> change) {
        return turns.take(() -> {
            ErrorCode.CLUSTER_NOT_LEADER.throwIf(!serving);
            long generation = group.mark().generation();
            Registry before = group.directory().registry();
            Edit edit = new Edit(
                    before.generation() == generation ? before : before.inGeneration(generation, random.getAsLong()));
            T result;
            try {
                result = change.apply(edit);
            } catch (RuntimeException refusal) {
                return confirm().thenCompose(mark -> CompletableFuture.failedFuture(refusal));
            }
            boolean changes = propose(edit, before);
            return afterCommit(changes ? ErrorCode.CLUSTER_NOT_AVAIL : null)
                    .thenApply(mark -> new Done<>(result, mark));
        });
    }

    private boolean propose(Edit edit, Registry before) {
        Ledger ledger = (Ledger) group.storage().machine();
        group.directory().epitaphs().proposeDeletions(ledger, edit.deletions, shard.dataNow());
        edit.puts.forEach(assignment -> ledger.propose(assignment.id(), Json.write(assignment)));
        boolean changesRegistry = !edit.registry.equals(before);
        if (changesRegistry) {
            ledger.propose(Directory.REGISTRY_KEY, Json.write(edit.registry));
        }
        return changesRegistry || !edit.puts.isEmpty() || !edit.deletions.isEmpty();
    }

    /** Gives a mark that covers every edit acknowledged so far. */
    CompletableFuture<MetaGroup.Mark> confirm() {
        ErrorCode.CLUSTER_NOT_LEADER.throwIf(!serving);
        return afterCommit(null);
    }

    /** {@code ifAbandoned} is null if asking again does no harm. */
    @SuppressWarnings("CollectionUndefinedEquality") // by identity
    private CompletableFuture<MetaGroup.Mark> afterCommit(@Nullable ErrorCode ifAbandoned) {
        CompletableFuture<MetaGroup.Mark> committed = new CompletableFuture<>();
        uncommitted.add(committed);
        group.storage().log().afterCommit(() -> {
            uncommitted.remove(committed);
            committed.complete(group.mark());
        });
        return ifAbandoned == null
                ? committed
                : committed.exceptionally(abandoned -> {
                    throw ifAbandoned.exception();
                });
    }

    void begin() {
        serving = true;
        register();
    }

    void stop() {
        serving = false;
    }

    void abandon() {
        List<CompletableFuture<MetaGroup.Mark>> abandoned = uncommitted;
        uncommitted = new ArrayList<>();
        abandoned.forEach(each -> each.completeExceptionally(ErrorCode.CLUSTER_NOT_LEADER.exception()));
    }

    /** Takes in new servers, and what the known ones now say of themselves. */
    void register() {
        Registry known = group.directory().registry();
        if (serving && !registering && !registered(known).equals(known)) {
            registering = true;
            var unused = edit(edit -> {
                        edit.registry = registered(edit.registry);
                        return edit;
                    })
                    .whenComplete((done, failure) -> {
                        registering = false;
                        if (failure == null) {
                            register();
                        }
                    });
        }
    }

    private Registry registered(Registry known) {
        Registry next = known;
        long cluster = group.storage().replica().group();
        for (Roster.Status status : group.roster().all()) {
            boolean isOurs = status.cluster() == 0 || status.cluster() == cluster;
            if (isOurs
                    && !known.servers().contains(status.server())
                    && !known.removed().contains(status.asProcess())
                    && speaks(status, known.format())) {
                next = next.with(status.server());
            }
        }
        return next.inNewestCommonFormat();
    }

    private boolean speaks(Roster.Status status, int format) {
        boolean speaks = new Formats(status.oldestFormat(), status.server().newestFormat()).include(format);
        if (!speaks && refusedServers.add(status.server().name())) {
            LOG.error(
                    "Server {} cannot join: its release does not have the cluster's format {}",
                    status.server().name(),
                    format);
        }
        return speaks;
    }
}
