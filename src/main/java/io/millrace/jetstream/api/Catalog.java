package io.millrace.jetstream.api;

import io.millrace.config.AccountOptions;
import io.millrace.io.Futures;
import io.millrace.io.Shard;
import io.millrace.io.Turns;
import io.millrace.jetstream.model.AccountRules;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.StorageType;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.StreamConfigRules;
import io.millrace.jetstream.model.StreamInfo;
import io.millrace.jetstream.model.Topology;
import io.millrace.jetstream.stream.AccountBudget;
import io.millrace.jetstream.stream.Host;
import io.millrace.jetstream.stream.Stream;
import io.millrace.store.ShardStore;
import io.millrace.store.Store;
import io.millrace.subject.SubjectTree;
import io.millrace.subject.Subjects;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One account's streams, and the rules between them: names, subjects and limits. It belongs to the first shard. */
public final class Catalog {
    private final Store store;
    private final List<Host> hosts;
    private final Shard shard;
    private final Capacity capacity;
    private final AccountBudget budget;
    private final boolean isGlobal;
    private final TreeMap<String, StreamHandle> byName = new TreeMap<>();
    /** Streams that are being loaded. */
    private final Map<String, StreamHandle> hidden = new HashMap<>();

    private final SubjectTree<StreamHandle> bySubject = new SubjectTree<>();

    private final Turns turns;

    Catalog(String account, Store store, List<Host> hosts, Capacity capacity, AccountBudget budget) {
        this.store = store;
        this.hosts = hosts;
        this.shard = hosts.get(0).shard();
        this.turns = new Turns(shard);
        this.capacity = capacity;
        this.budget = budget;
        this.isGlobal = account.equals(AccountOptions.GLOBAL);
    }

    /** In order of name. */
    Collection<StreamHandle> all() {
        return byName.values();
    }

    /** Those with a subject that overlaps the filter, in order of name; all of them for an empty filter. */
    Collection<StreamHandle> capturing(String filter) {
        if (filter.isEmpty()) {
            return all();
        }
        TreeSet<StreamHandle> found = new TreeSet<>(Comparator.comparing(StreamHandle::name));
        if (Subjects.isValidFilter(filter)) {
            bySubject.forEachOverlapping(filter, found::add);
        }
        found.removeIf(handle -> hidden.containsKey(handle.name()));
        return found;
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
    StreamConfig configOf(String name) {
        StreamHandle handle = byName.get(name);
        return handle == null ? null : handle.config();
    }

    List<StreamConfig> listedConfigs() {
        return all().stream().map(StreamHandle::config).toList();
    }

    /** With those that are being loaded. */
    private List<StreamConfig> configs() {
        List<StreamConfig> configs = new ArrayList<>(listedConfigs());
        hidden.values().forEach(handle -> configs.add(handle.config()));
        return configs;
    }

    /**
     * Runs changes to the catalog one after another. Each is checked against the others, and a name or subject that
     * one gives up must not be taken before that is durable.
     */
    <T> CompletableFuture<T> inTurn(Supplier<CompletableFuture<T>> change) {
        return turns.take(change);
    }

    /** As {@link #inTurn}, once the store's format is one that can hold this account's streams. */
    <T> CompletableFuture<T> inTurnToCreate(Supplier<CompletableFuture<T>> change) {
        return inTurn(() -> isGlobal || store.takesAccounts()
                ? change.get()
                : store.useForAccounts()
                        .exceptionally(failure -> {
                            throw ErrorCode.STREAM_CREATE.exception(
                                    String.valueOf(Futures.causeOf(failure).getMessage()));
                        })
                        .thenComposeAsync(ready -> change.get(), shard));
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
                            remove(handle);
                            handle.setConfig(next);
                            add(handle);
                            return info;
                        },
                        shard);
    }

    CompletableFuture<Void> delete(StreamHandle handle) {
        String trouble = handle.config().storage() == StorageType.FILE ? store.fatalTrouble() : null;
        if (trouble != null) {
            throw ErrorCode.STREAM_DELETE.exception(trouble);
        }
        return handle.inAnyState(Stream::delete).thenRunAsync(() -> remove(handle), shard);
    }

    /** Gives how many there were. */
    CompletableFuture<Integer> deleteAll() {
        return inTurn(
                () -> Futures.all(List.copyOf(all()).stream().map(this::delete).toList())
                        .thenApply(List::size));
    }

    static void refuseIfOffline(StreamHandle handle) {
        String failure = handle.failure();
        if (failure != null) {
            throw ErrorCode.STREAM_OFFLINE_REASON.exception(failure);
        }
    }

    public StreamHandle add(StreamHandle handle) {
        byName.put(handle.name(), handle);
        handle.config().eventualSubjects().forEach(subject -> bySubject.add(subject, handle));
        capacity.count(handle, 1);
        return handle;
    }

    public boolean isTaken(String name) {
        return byName.containsKey(name) || hidden.containsKey(name);
    }

    /** Keeps a stream's name, subjects and space taken while no request can find it. */
    StreamHandle hide(StreamHandle handle) {
        byName.remove(handle.name());
        hidden.put(handle.name(), handle);
        return handle;
    }

    void reveal(StreamHandle handle) {
        if (!budget.isEnabled()) {
            var unused = handle.suspend();
        }
        hidden.remove(handle.name());
        byName.put(handle.name(), handle);
    }

    public void remove(StreamHandle handle) {
        hidden.remove(handle.name());
        byName.remove(handle.name(), handle);
        handle.config().eventualSubjects().forEach(subject -> bySubject.remove(subject, handle));
        capacity.count(handle, -1);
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
