package io.millrace.jetstream.model;

import io.millrace.config.AccountOptions.JetStreamLimits;
import io.millrace.config.AccountOptions.Tier;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What an account's limits allow of its streams. Refusals are thrown as {@link ApiException}. */
public final class AccountRules {
    private AccountRules() {}

    public static boolean isTiered(JetStreamLimits limits) {
        return !limits.tiers().containsKey("");
    }

    public static String tierName(long replicas) {
        return "R" + Math.max(1, replicas);
    }

    /** Null if the account may have no stream with that many replicas. */
    public static @Nullable Tier tierFor(JetStreamLimits limits, long replicas) {
        return limits.tiers().get(isTiered(limits) ? tierName(replicas) : "");
    }

    /** Negative for no limit. */
    public static long mostBytes(Tier tier, StorageType storage) {
        return storage == StorageType.FILE ? tier.fileBytes() : tier.memoryBytes();
    }

    /**
     * A stream that is beyond limits which have since been lowered may still change, so long as it takes no more.
     *
     * @param current null for a new stream
     * @param existing the account's streams, which are listed only if a limit needs them
     */
    public static void check(
            JetStreamLimits limits,
            StreamConfig next,
            @Nullable StreamConfig current,
            Supplier<List<StreamConfig>> existing,
            Topology topology) {
        Tier tier = tierFor(limits, next.numReplicas());
        if (tier == null) {
            throw ErrorCode.NO_LIMITS.exception();
        } else if (tier.equals(Tier.UNLIMITED)) {
            return;
        }
        ErrorCode.STREAM_MAX_BYTES_REQUIRED.throwIf(tier.maxBytesRequired() && next.maxBytes() <= 0);
        ErrorCode.MAXIMUM_CONSUMERS_LIMIT.throwIf(tier.consumers() > 0
                && next.maxConsumers() > Math.max(tier.consumers(), current == null ? 0 : current.maxConsumers()));
        // Only when it creates a stream by itself does nats-server look at the totals first.
        if (current != null || topology == Topology.CLUSTERED) {
            checkSize(tier, next);
        }
        boolean tiered = isTiered(limits);
        List<StreamConfig> others = existing.get().stream()
                .filter(other -> !other.name().equals(next.name()))
                .filter(other -> !tiered || other.numReplicas() == next.numReplicas())
                .toList();
        StreamConfig replaced =
                current != null && tiered && current.numReplicas() != next.numReplicas() ? null : current;
        ErrorCode.MAXIMUM_STREAMS_LIMIT.throwIf(
                replaced == null && tier.streams() > 0 && others.size() >= tier.streams());
        if (replaced == null || reservation(next, tiered) > reservation(replaced, tiered)) {
            checkRoom(tier, tiered, next, others);
        }
        checkSize(tier, next);
    }

    private static void checkSize(Tier tier, StreamConfig config) {
        long most = config.storage() == StorageType.FILE ? tier.fileBytesPerStream() : tier.memoryBytesPerStream();
        ErrorCode.STREAM_MAX_STREAM_BYTES_EXCEEDED.throwIf(most > 0 && config.maxBytes() > most);
    }

    private static void checkRoom(Tier tier, boolean tiered, StreamConfig config, List<StreamConfig> others) {
        long room = mostBytes(tier, config.storage());
        if (room < 0) {
            return;
        }
        for (StreamConfig other : others) {
            room = Math.max(0, room - (other.storage() == config.storage() ? reservation(other, tiered) : 0));
        }
        (config.storage() == StorageType.FILE
                        ? ErrorCode.STORAGE_RESOURCES_EXCEEDED
                        : ErrorCode.MEMORY_RESOURCES_EXCEEDED)
                .throwIf(Math.max(1, reservation(config, tiered)) > room);
    }

    /** A tier's limits are for one copy of each stream. Without tiers, every replica counts. */
    private static long reservation(StreamConfig config, boolean tiered) {
        long copies = tiered ? 1 : Math.max(1, config.numReplicas());
        long bytes = Math.max(0, config.maxBytes());
        return bytes > Long.MAX_VALUE / copies ? Long.MAX_VALUE : bytes * copies;
    }
}
