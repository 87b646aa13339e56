package io.millrace.jetstream.api;

import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.StorageType;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.TierOptions;
import io.millrace.store.Store;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The server's room for streams, which all accounts share. It belongs to the first shard. */
public final class Capacity {
    private final Store store;
    private final int[] streamsOnShard;
    private volatile long fileLimit;
    private long reservedFileBytes;
    private long reservedMemoryBytes;

    Capacity(Store store) {
        this.store = store;
        this.streamsOnShard = new int[store.shards().size()];
    }

    /** Comes after recovery, which finds out how much of the disk is the store's. */
    void measure() {
        long limit = store.fileQuota().limit();
        fileLimit = limit != Long.MAX_VALUE
                ? limit
                : store.freeBytes() + store.fileQuota().used();
    }

    /** Any thread may ask. */
    public long limit(StorageType storage) {
        return storage == StorageType.FILE ? fileLimit : store.memoryQuota().limit();
    }

    public boolean hasObjectStore() {
        return store.hasBucket();
    }

    long reserved(StorageType storage) {
        return storage == StorageType.FILE ? reservedFileBytes : reservedMemoryBytes;
    }

    int streams() {
        return Arrays.stream(streamsOnShard).sum();
    }

    int leastBusyShard() {
        int index = 0;
        for (int other = 1; other < streamsOnShard.length; other++) {
            index = streamsOnShard[other] < streamsOnShard[index] ? other : index;
        }
        return index;
    }

    void count(StreamHandle handle, int sign) {
        streamsOnShard[handle.shard().index()] += sign;
        long bytes = sign * TierOptions.reservedBytes(handle.config());
        if (handle.config().storage() == StorageType.FILE) {
            reservedFileBytes += bytes;
        } else {
            reservedMemoryBytes += bytes;
        }
    }

    void checkRoom(StreamConfig config, @Nullable StreamConfig replaced) {
        TierOptions.checkChange(
                config, replaced, hasObjectStore() ? null : "needs jetstream.object_store in the server's config");
        long more = TierOptions.reservedBytes(config) - (replaced == null ? 0 : TierOptions.reservedBytes(replaced));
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
