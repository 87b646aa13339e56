package io.millrace.jetstream.api;

import io.millrace.io.Futures;
import io.millrace.io.Shard;
import io.millrace.io.Turns;
import io.millrace.jetstream.model.AccountRules;
import io.millrace.jetstream.model.Copiers;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.NearNames;
import io.millrace.jetstream.model.StorageType;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.StreamConfigRules;
import io.millrace.jetstream.model.StreamInfo;
import io.millrace.jetstream.model.StreamName;
import io.millrace.jetstream.model.StreamTally;
import io.millrace.jetstream.model.Topology;
import io.millrace.jetstream.stream.AccountBudget;
import io.millrace.jetstream.stream.Host;
import io.millrace.jetstream.stream.Stream;
import io.millrace.store.ShardStore;
import io.millrace.store.Store;
import io.millrace.subject.SubjectTree;
import io.millrace.subject.Subjects;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One account's streams, and the rules between them: names, subjects and limits. It belongs to the first shard. */
public final class Catalog {
    private final String account;
    private final Store store;
    private final List<Host> hosts;
    private final Shard shard;
    private final Capacity capacity;
    private final AccountBudget budget;
    private final TreeMap<String, StreamHandle> byName = new TreeMap<>();
    /** Streams that are being loaded. */
    private final Map<String, StreamHandle> hidden = new HashMap<>();

    private final SubjectTree<StreamHandle> bySubject = new SubjectTree<>();

    private final Copiers copiers = new Copiers();
    private final Turns turns;

    /** The values of {@link #byName}, until that changes. */
    private @Nullable List<StreamHandle> listed;

    /** The keys of {@link #byName}, from the first miss on. */
    private @Nullable NearNames nearNames;

    private volatile StreamTally tally = StreamTally.NONE;

    /** Deletions that will share a turn, by name, while that is the last one waiting. */
    private @Nullable Map<String, CompletableFuture<Void>> deletions;

    Catalog(String account, Store store, List<Host> hosts, Capacity capacity, AccountBudget budget) {
        this.account = account;
        this.store = store;
        this.hosts = hosts;
        this.shard = hosts.get(0).shard();
        this.turns = new Turns(shard);
        this.capacity = capacity;
        this.budget = budget;
    }

    /** In order of name. */
    List<StreamHandle> all() {
        if (listed == null) {
            listed = List.copyOf(byName.values());
        }
        return listed;
    }

    /** Of {@link #all}. Any thread may ask. */
    StreamTally tally() {
        return tally;
    }

    /** Those with a subject that overlaps the filter, in order of name; all of them for an empty filter. */
    List<StreamHandle> capturing(String filter) {
        if (filter.isEmpty()) {
            return all();
        }
        TreeSet<StreamHandle> found = new TreeSet<>(Comparator.comparing(StreamHandle::name));
        if (Subjects.isValidFilter(filter)) {
            bySubject.forEachOverlapping(filter, found::add);
        }
        found.removeIf(handle -> hidden.containsKey(handle.name()));
        return List.copyOf(found);
    }

    Set<String> copiersOf(String origin) {
        return copiers.of(origin);
    }

    StreamHandle named(String name) {
        StreamHandle handle = byName.get(name);
        if (handle == null) {
            throw ErrorCode.STREAM_NOT_FOUND.exception();
        }
        return handle;
    }

    @Nullable
    StreamHandle find(String name) {
        return byName.get(name);
    }

    @Nullable
    String nearest(String typed) {
        if (nearNames == null) {
            nearNames = new NearNames(byName.keySet());
        }
        return nearNames.nearest(typed);
    }

    @Nullable
    StreamConfig configOf(String name) {
        StreamHandle handle = byName.get(name);
        return handle == null ? null : handle.config();
    }

    /** With those that are being loaded. */
    private List<StreamConfig> configs() {
        List<StreamConfig> configs = new ArrayList<>();
        byName.values().forEach(handle -> configs.add(handle.config()));
        hidden.values().forEach(handle -> configs.add(handle.config()));
        return configs;
    }

    /**
     * Runs changes to the catalog one after another. Each is checked against the others, and a name or subject that
     * one gives up must not be taken before that is durable.
     */
    <T> CompletableFuture<T> inTurn(Supplier<CompletableFuture<T>> change) {
        deletions = null;
        return turns.take(change);
    }

    /** Files a new stream, whose config has passed its own rules, and has the least busy shard create it. */
    StreamHandle create(StreamConfig config) {
        return create(config, Stream::create);
    }

    interface Maker {
        Stream make(ShardStore home, Host host, StreamConfig config);
    }

    StreamHandle create(StreamConfig config, Maker maker) {
        ErrorCode.STREAM_NAME_EXIST.throwIf(isTaken(config.name()));
        checkFits(config, null);
        if (config.storage() == StorageType.MEMORY) {
            store.deletions().forget(new StreamName(account, config.name()));
        }
        int index = capacity.leastBusyShard();
        Host host = hosts.get(index);
        ShardStore home = store.shards().get(index);
        return add(new StreamHandle(
                config.name(),
                config,
                host.shard(),
                CompletableFuture.supplyAsync(() -> maker.make(home, host, config), host.shard())));
    }

    CompletableFuture<StreamInfo> update(StreamHandle handle, StreamConfig requested) {
        refuseIfOffline(handle);
        StreamConfig next = StreamConfigRules.forUpdate(handle.config(), requested);
        checkFits(next, handle);
        return handle.change(stream -> {
                    stream.update(next);
                    return stream.info();
                })
                .thenApplyAsync(
                        info -> {
                            claim(handle, false);
                            count(handle.config(), next);
                            handle.setConfig(next);
                            claim(handle, true);
                            return info;
                        },
                        shard);
    }

    /** Deletions that follow one another share a turn, and so a sync. */
    @SuppressWarnings("ReferenceEquality") // a later turn may have the same names
    CompletableFuture<Void> deleteInTurn(String name) {
        CompletableFuture<Void> deleted = new CompletableFuture<>();
        if (deletions != null && deletions.putIfAbsent(name, deleted) == null) {
            return deleted;
        }
        Map<String, CompletableFuture<Void>> together = new LinkedHashMap<>(Map.of(name, deleted));
        deletions = together;
        var unused = turns.take(() -> {
            deletions = deletions == together ? null : deletions;
            together.forEach(this::deleteNamed);
            return CompletableFuture.allOf(together.values().toArray(CompletableFuture<?>[]::new));
        });
        return deleted;
    }

    private void deleteNamed(String name, CompletableFuture<Void> deleted) {
        var unused = CompletableFuture.completedFuture(name)
                .thenCompose(wanted -> delete(named(wanted)))
                .whenComplete((done, failure) -> Futures.settle(deleted, null, failure));
    }

    private CompletableFuture<Void> delete(StreamHandle handle) {
        String trouble = handle.config().storage() == StorageType.FILE ? store.fatalTrouble() : null;
        if (trouble != null) {
            throw ErrorCode.STREAM_DELETE.exception(trouble);
        }
        // Noted while the deletion is synced. If that fails, the stream is still found and nobody asks.
        CompletableFuture<Void> noted =
                store.deletions().deleted(new StreamName(account, handle.name()), shard.dataNow());
        return handle.inAnyState(Stream::delete).runAfterBothAsync(noted, () -> remove(handle), shard);
    }

    /** Gives how many there were. */
    CompletableFuture<Integer> deleteAll() {
        return inTurn(
                () -> Futures.all(all().stream().map(this::delete).toList()).thenApply(List::size));
    }

    static void refuseIfOffline(StreamHandle handle) {
        String failure = handle.failure();
        if (failure != null) {
            throw ErrorCode.STREAM_OFFLINE_REASON.exception(failure);
        }
    }

    public StreamHandle add(StreamHandle handle) {
        list(handle);
        claim(handle, true);
        return handle;
    }

    public boolean isTaken(String name) {
        return byName.containsKey(name) || hidden.containsKey(name);
    }

    /** Keeps a stream's name, subjects and space taken while no request can find it. */
    StreamHandle hide(StreamHandle handle) {
        unlist(handle);
        hidden.put(handle.name(), handle);
        return handle;
    }

    void reveal(StreamHandle handle) {
        if (!budget.isEnabled()) {
            var unused = handle.suspend();
        }
        hidden.remove(handle.name());
        list(handle);
    }

    public void remove(StreamHandle handle) {
        hidden.remove(handle.name());
        unlist(handle);
        claim(handle, false);
    }

    private void list(StreamHandle handle) {
        StreamHandle replaced = byName.put(handle.name(), handle);
        count(replaced == null ? null : replaced.config(), handle.config());
        listed = null;
        if (nearNames != null) {
            nearNames.add(handle.name());
        }
    }

    private void unlist(StreamHandle handle) {
        if (byName.remove(handle.name(), handle)) {
            count(handle.config(), null);
            listed = null;
            if (nearNames != null) {
                nearNames.remove(handle.name());
            }
        }
    }

    /** In one step, since other threads read the tally. */
    private void count(@Nullable StreamConfig gone, @Nullable StreamConfig come) {
        StreamTally rest = gone == null ? tally : tally.with(gone, -1);
        tally = come == null ? rest : rest.with(come, 1);
    }

    /** Takes the stream's subjects and room, or gives them back. */
    private void claim(StreamHandle handle, boolean takes) {
        for (String subject : handle.config().eventualSubjects()) {
            if (takes) {
                bySubject.add(subject, handle);
            } else {
                bySubject.remove(subject, handle);
            }
        }
        copiers.file(handle.config(), takes);
        capacity.count(handle, takes ? 1 : -1);
    }

    private void checkFits(StreamConfig config, @Nullable StreamHandle replaced) {
        StreamConfig current = replaced == null ? null : replaced.config();
        AccountRules.check(budget.limits(), config, current, this::configs, Topology.STANDALONE);
        for (String subject : config.eventualSubjects()) {
            bySubject.forEachOverlapping(subject, other -> {
                if (!other.equals(replaced)) {
                    throw ErrorCode.STREAM_SUBJECT_OVERLAP.exception();
                }
            });
        }
        capacity.checkRoom(config, current);
    }
}
