package io.millrace.jetstream.api;

import io.millrace.io.Shard;
import io.millrace.io.Turns;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.StorageType;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.StreamConfigRules;
import io.millrace.jetstream.model.StreamInfo;
import io.millrace.jetstream.stream.Host;
import io.millrace.jetstream.stream.Stream;
import io.millrace.store.ShardStore;
import io.millrace.store.Store;
import io.millrace.subject.SubjectTree;
import io.millrace.subject.Subjects;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Which streams exist, and the rules between them: names, subjects and reserved space. It belongs to the first shard. */
public final class Catalog {
    private final Store store;
    private final List<Host> hosts;
    private final Shard shard;
    private final long fileLimit;
    private final TreeMap<String, StreamHandle> byName = new TreeMap<>();
    /** Names of streams that are being loaded. */
    private final Set<String> hidden = new HashSet<>();

    private final SubjectTree<StreamHandle> bySubject = new SubjectTree<>();
    private final int[] streamsOnShard;
    private final Turns turns;

    private long reservedFileBytes;
    private long reservedMemoryBytes;

    Catalog(Store store, List<Host> hosts) {
        this.store = store;
        this.hosts = hosts;
        this.shard = hosts.get(0).shard();
        this.turns = new Turns(shard);
        this.streamsOnShard = new int[hosts.size()];
        long limit = store.fileQuota().limit();
        this.fileLimit = limit != Long.MAX_VALUE
                ? limit
                : store.freeBytes() + store.fileQuota().used();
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
        found.removeIf(handle -> hidden.contains(handle.name()));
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

    public long limit(StorageType storage) {
        return storage == StorageType.FILE ? fileLimit : store.memoryQuota().limit();
    }

    long reserved(StorageType storage) {
        return storage == StorageType.FILE ? reservedFileBytes : reservedMemoryBytes;
    }

    /**
     * Runs changes to the catalog one after another. Each is checked against the others, and a name or subject that
     * one gives up must not be taken before that is durable.
     */
    <T> CompletableFuture<T> inTurn(Supplier<CompletableFuture<T>> change) {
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
        int index = 0;
        for (int other = 1; other < streamsOnShard.length; other++) {
            index = streamsOnShard[other] < streamsOnShard[index] ? other : index;
        }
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

    static void refuseIfOffline(StreamHandle handle) {
        String failure = handle.failure();
        if (failure != null) {
            throw ErrorCode.STREAM_OFFLINE_REASON.exception(failure);
        }
    }

    public StreamHandle add(StreamHandle handle) {
        byName.put(handle.name(), handle);
        handle.config().eventualSubjects().forEach(subject -> bySubject.add(subject, handle));
        account(handle, 1);
        return handle;
    }

    public boolean isTaken(String name) {
        return byName.containsKey(name) || hidden.contains(name);
    }

    /** Keeps a stream's name, subjects and space taken while no request can find it. */
    StreamHandle hide(StreamHandle handle) {
        byName.remove(handle.name());
        hidden.add(handle.name());
        return handle;
    }

    void reveal(StreamHandle handle) {
        hidden.remove(handle.name());
        byName.put(handle.name(), handle);
    }

    public void remove(StreamHandle handle) {
        hidden.remove(handle.name());
        byName.remove(handle.name(), handle);
        handle.config().eventualSubjects().forEach(subject -> bySubject.remove(subject, handle));
        account(handle, -1);
    }

    private void account(StreamHandle handle, int sign) {
        streamsOnShard[handle.shard().index()] += sign;
        long bytes = sign * Math.max(0, handle.config().maxBytes());
        if (handle.config().storage() == StorageType.FILE) {
            reservedFileBytes += bytes;
        } else {
            reservedMemoryBytes += bytes;
        }
    }

    private void checkFits(StreamConfig config, @Nullable StreamHandle replaced) {
        for (String subject : config.eventualSubjects()) {
            bySubject.forEachOverlapping(subject, other -> {
                if (!other.equals(replaced)) {
                    throw ErrorCode.STREAM_SUBJECT_OVERLAP.exception();
                }
            });
        }
        long more = Math.max(0, config.maxBytes())
                - (replaced == null ? 0 : Math.max(0, replaced.config().maxBytes()));
        long room = limit(config.storage()) - reserved(config.storage());
        if ((more > 0 && more > room) || (replaced == null && limit(config.storage()) == 0)) {
            throw config.storage() == StorageType.FILE
                    ? ErrorCode.STORAGE_RESOURCES_EXCEEDED.exception()
                    : ErrorCode.MEMORY_RESOURCES_EXCEEDED.exception();
        }
        String trouble = config.storage() == StorageType.FILE ? store.fatalTrouble() : null;
        if (trouble != null) {
            throw ErrorCode.STREAM_CREATE.exception(trouble);
        }
    }
}
