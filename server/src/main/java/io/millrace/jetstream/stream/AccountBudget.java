package io.millrace.jetstream.stream;

import io.millrace.config.AccountOptions.JetStreamLimits;
import io.millrace.config.AccountOptions.Tier;
import io.millrace.config.JetStreamOptions;
import io.millrace.jetstream.model.AccountRules;
import io.millrace.jetstream.model.ApiError;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.StorageType;
import io.millrace.jetstream.model.StreamConfig;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** One account's limits, and what it uses of them. Any thread may use it; each shard counts in slots of its own. */
public final class AccountBudget {
    public static final int MOST_REPLICAS = 5;

    /** Keeps the shards' counters on different cache lines. */
    private static final int SPACING = 24;
    /** While an account has far more room than this, a shard goes this far on its last look at the others. */
    private static final long SLACK_BYTES = 256 * 1024;

    private static final long PLENTY_BYTES = 256 * SLACK_BYTES;

    private final AtomicLongArray held;
    private final AtomicLongArray heldElsewhere = new AtomicLongArray(SPACING);
    private final AtomicIntegerArray consumers = new AtomicIntegerArray(MOST_REPLICAS + 1);
    private volatile @Nullable Terms terms;

    /** The limits, as a message needs them. */
    private static final class Terms {
        final JetStreamLimits limits;
        final boolean tiered;
        final boolean boundsBytes;
        final @Nullable Tier[] byReplicas = new Tier[MOST_REPLICAS + 1];

        Terms(JetStreamLimits limits) {
            this.limits = limits;
            this.tiered = AccountRules.isTiered(limits);
            this.boundsBytes = tiered
                    || limits.tiers().values().stream()
                            .anyMatch(tier -> tier.fileBytes() >= 0 || tier.memoryBytes() >= 0);
            for (int replicas = 1; replicas <= MOST_REPLICAS; replicas++) {
                byReplicas[replicas] = AccountRules.tierFor(limits, replicas);
            }
        }
    }

    /** It begins without JetStream. */
    public AccountBudget(int shards) {
        this.held = new AtomicLongArray(shards * SPACING);
    }

    /** Null takes JetStream from the account. */
    public void setLimits(@Nullable JetStreamLimits limits) {
        terms = limits == null ? null : new Terms(limits);
    }

    public boolean isEnabled() {
        return terms != null;
    }

    /** Refuses an account without JetStream. */
    public JetStreamLimits limits() {
        return currentTerms().limits;
    }

    public boolean boundsBytes() {
        Terms now = terms;
        return now != null && now.boundsBytes;
    }

    /** On this server, in streams with that many replicas. */
    public long bytes(StorageType storage, int replicas) {
        long total = 0;
        for (int slot = slotOf(storage, replicas); slot < held.length(); slot += SPACING) {
            total += held.getOpaque(slot);
        }
        return total;
    }

    /** What counts against the limit that holds for streams with that many replicas, in the whole cluster. */
    public long bytesCharged(StorageType storage, int replicas) {
        return currentTerms().tiered ? oneCopyOfEach(storage, replicas) : everyCopy(storage);
    }

    /** Those that run on this server, on streams with that many replicas. */
    public int consumers(int replicas) {
        return consumers.get(replicas);
    }

    /** The bytes in one copy of each such stream of the cluster of which this server has none. */
    public void setBytesElsewhere(StorageType storage, int replicas, long bytes) {
        heldElsewhere.set(slotOf(storage, replicas), bytes);
    }

    void countConsumers(long replicas, int change) {
        consumers.addAndGet(within(replicas), change);
    }

    /** The server's limits on a stream's consumers, narrowed by the account's. */
    JetStreamOptions.Limits narrow(JetStreamOptions.Limits server, StreamConfig stream) {
        Tier tier = tierOf(stream);
        return new JetStreamOptions.Limits(
                least(server.maxAckPending(), tier.ackPending()),
                server.maxRequestBatch(),
                server.duplicateWindow(),
                tier.consumers() > 0 ? least(0, tier.consumers()) : server.defaultMaxConsumers(),
                server.maxHaAssets(),
                server.batch());
    }

    /** The config, with no more consumers than the account allows a stream. */
    StreamConfig narrow(StreamConfig stream) {
        long most = tierOf(stream).consumers();
        return most > 0 && stream.maxConsumers() > most ? stream.with(c -> c.maxConsumers = (int) most) : stream;
    }

    void checkConsumerCount(StreamConfig stream, int count) {
        long most = tierOf(stream).consumers();
        ErrorCode.MAXIMUM_CONSUMERS_LIMIT.throwIf(most > 0 && count > most);
    }

    private Tier tierOf(StreamConfig stream) {
        Tier tier = currentTerms().byReplicas[within(stream.numReplicas())];
        if (tier == null) {
            throw ErrorCode.NO_LIMITS.exception();
        }
        return tier;
    }

    private Terms currentTerms() {
        Terms now = terms;
        if (now == null) {
            throw ErrorCode.NOT_ENABLED_FOR_ACCOUNT.exception();
        }
        return now;
    }

    /** Of two limits, for either of which 0 or less means none. */
    private static int least(int first, long second) {
        return second <= 0 ? first : (int) Math.min(first > 0 ? first : Integer.MAX_VALUE, second);
    }

    private static int within(long replicas) {
        return (int) Math.max(1, Math.min(MOST_REPLICAS, replicas));
    }

    private static int slotOf(StorageType storage, long replicas) {
        return (storage == StorageType.FILE ? 0 : MOST_REPLICAS) + within(replicas) - 1;
    }

    private long oneCopyOfEach(StorageType storage, int replicas) {
        return bytes(storage, replicas) + heldElsewhere.get(slotOf(storage, replicas));
    }

    private long everyCopy(StorageType storage) {
        long total = 0;
        for (int replicas = 1; replicas <= MOST_REPLICAS; replicas++) {
            total += replicas * oneCopyOfEach(storage, replicas);
        }
        return total;
    }

    Meter meterFor(int shard) {
        return new Meter(shard * SPACING);
    }

    /** One shard's share. */
    final class Meter {
        private final int firstSlot;
        private final long[] allowances = new long[2 * MOST_REPLICAS];
        private @Nullable Terms allowedBy;

        private Meter(int firstSlot) {
            this.firstSlot = firstSlot;
        }

        LongConsumer tally(StorageType storage, long replicas) {
            int slot = firstSlot + slotOf(storage, replicas);
            return delta -> held.setOpaque(slot, held.getPlain(slot) + delta);
        }

        /** Why the account does not let each copy of the stream grow by that much, if it does not. */
        @Nullable
        ApiError check(StreamConfig stream, long bytes) {
            Terms now = terms;
            if (now == null) {
                return ErrorCode.NOT_ENABLED_FOR_ACCOUNT.error();
            }
            return now.boundsBytes ? check(now, stream.storage(), within(stream.numReplicas()), bytes) : null;
        }

        private @Nullable ApiError check(Terms now, StorageType storage, int replicas, long bytes) {
            if (now != allowedBy) {
                allowedBy = now;
                Arrays.fill(allowances, 0);
            }
            int slot = slotOf(storage, replicas);
            if (allowances[slot] > bytes) {
                allowances[slot] -= bytes;
                return null;
            }
            Tier tier = now.byReplicas[replicas];
            if (tier == null) {
                return ErrorCode.NO_LIMITS.error();
            }
            long most = AccountRules.mostBytes(tier, storage);
            long used = now.tiered ? oneCopyOfEach(storage, replicas) + bytes : everyCopy(storage) + replicas * bytes;
            long room = most < 0 ? Long.MAX_VALUE : most - used;
            allowances[slot] = room > PLENTY_BYTES ? SLACK_BYTES : 0;
            return room < 0 ? ErrorCode.ACCOUNT_RESOURCES_EXCEEDED.error() : null;
        }
    }
}
