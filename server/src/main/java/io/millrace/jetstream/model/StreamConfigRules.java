package io.millrace.jetstream.model;

import static io.millrace.jetstream.model.ErrorCode.REPLICAS_COUNT_CANNOT_BE_NEGATIVE;
import static io.millrace.jetstream.model.ErrorCode.STREAM_INVALID_CONFIG;
import static io.millrace.jetstream.model.ErrorCode.STREAM_MIRROR_NOT_UPDATABLE;
import static io.millrace.jetstream.model.ErrorCode.STREAM_MOVE_AND_SCALE;
import static io.millrace.jetstream.model.ErrorCode.STREAM_NAME_CONTAINS_PATH_SEPARATORS;
import static io.millrace.jetstream.model.ErrorCode.STREAM_UPDATE;
import static io.millrace.jetstream.model.StreamConfig.READS_ANY;
import static io.millrace.jetstream.model.StreamConfig.READS_KEY;
import static io.millrace.jetstream.model.StreamConfig.READS_LEADER;

import io.millrace.config.JetStreamOptions.Limits;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Turns a requested stream config into the one in force, or throws {@link ApiException}. The order of the rules decides
 * which error a client sees. Overlap with the subjects of other streams, and resources, are for the caller to check.
 */
public final class StreamConfigRules {
    private static final int MAX_REPLICAS = 5;

    private StreamConfigRules() {}

    /** On a standalone server. */
    public static StreamConfig forCreate(
            StreamConfig requested, boolean pedantic, Limits limits, Function<String, @Nullable StreamConfig> streams) {
        return forCreate(requested, pedantic, limits, streams, Topology.STANDALONE);
    }

    /**
     * The config of a new stream. A request for a stream that exists is the same one if the result equals its config.
     *
     * @param pedantic refuses what would otherwise be adjusted
     * @param streams finds the account's other streams by name
     */
    public static StreamConfig forCreate(
            StreamConfig requested,
            boolean pedantic,
            Limits limits,
            Function<String, @Nullable StreamConfig> streams,
            Topology topology) {
        STREAM_NAME_CONTAINS_PATH_SEPARATORS.throwIf(ConfigText.hasPathSeparator(requested.name()));
        STREAM_INVALID_CONFIG.throwIf(requested.sealed(), "stream configuration for create can not be sealed");
        // An update may leave it on, as when a mirror is promoted.
        STREAM_INVALID_CONFIG.throwIf(
                requested.mirror() == null && requested.mirrorDirect(),
                "stream has no mirror but does have mirror direct");
        StreamConfig config = normalize(requested, pedantic, limits, streams);
        topology.checkReplicas(config.numReplicas());
        return config;
    }

    /** On a standalone server. */
    public static StreamConfig forRestore(
            StreamConfig saved, Limits limits, Function<String, @Nullable StreamConfig> streams) {
        return forRestore(saved, limits, streams, Topology.STANDALONE);
    }

    /** The config of a stream that was stored elsewhere, which may be sealed. */
    public static StreamConfig forRestore(
            StreamConfig saved, Limits limits, Function<String, @Nullable StreamConfig> streams, Topology topology) {
        boolean idleMirrorDirect = saved.mirror() == null && saved.mirrorDirect();
        StreamConfig asNew = saved.with(c -> {
            c.sealed = false;
            c.mirrorDirect &= !idleMirrorDirect;
        });
        StreamConfig config =
                forCreate(asNew, false, limits, streams, topology).with(c -> c.mirrorDirect |= idleMirrorDirect);
        return saved.sealed() ? config.with(c -> c.sealed = true).with(StreamConfigRules::seal) : config;
    }

    /** Applies the defaults, and the rules that every config must pass. An update starts with this. */
    public static StreamConfig normalize(
            StreamConfig requested, boolean pedantic, Limits limits, Function<String, @Nullable StreamConfig> streams) {
        return requested.with(c -> {
            c.metadata = ApiLevel.metadata(c);
            text(c);
            options(c);
            replicas(c);
            StreamLimitRules.apply(c, pedantic, limits);
            StreamFeatureRules.apply(c, pedantic);
            StreamOriginRules origins = new StreamOriginRules(c, pedantic, streams);
            origins.apply();
            StreamSubjectRules.apply(c, pedantic);
            placement(c);
            origins.validFilters();
        });
    }

    /** On a standalone server. */
    public static StreamConfig forUpdate(StreamConfig current, StreamConfig next) {
        return forUpdate(current, next, Topology.STANDALONE);
    }

    /**
     * The config after an update.
     *
     * @param next has been through {@link #normalize}
     */
    public static StreamConfig forUpdate(StreamConfig current, StreamConfig next, Topology topology) {
        topology.checkReplicas(next.numReplicas());
        forbid(next.storage() != current.storage(), "change storage type");
        forbid(next.isArriving() && !current.isArriving(), "begin a migration");
        // An arriving stream has yet to get the settings that are fixed from then on.
        boolean settled = !current.isArriving();
        forbid(settled && isWorkQueue(next) != isWorkQueue(current), "change retention policy to/from workqueue");
        forbid(current.sealed() && !next.sealed(), "unseal a sealed stream");
        forbid(current.denyDelete() && !next.denyDelete(), "cancel deny message deletes");
        forbid(current.denyPurge() && !next.denyPurge(), "cancel deny purge");
        STREAM_MIRROR_NOT_UPDATABLE.throwIf(
                settled && next.mirror() != null && !next.mirror().equals(current.mirror()));
        STREAM_INVALID_CONFIG.throwIf(
                current.allowMsgTtl() && !next.allowMsgTtl(), "message TTL status can not be disabled");
        forbid(settled && next.allowMsgCounter() != current.allowMsgCounter(), "change message counter setting");
        STREAM_INVALID_CONFIG.throwIf(
                current.allowMsgSchedules() && !next.allowMsgSchedules(), "message schedules can not be disabled");
        forbid(settled && next.persistMode() != current.persistMode(), "change persist mode");
        STREAM_MOVE_AND_SCALE.throwIf(asksForMove(current, next) && next.numReplicas() != current.numReplicas());
        return next.sealed() ? next.with(StreamConfigRules::seal) : next;
    }

    /** Whether an update sets a new placement. Dropping the placement leaves the stream where it is. */
    public static boolean asksForMove(StreamConfig current, StreamConfig next) {
        return next.placement() != null && !next.placement().equals(current.placement());
    }

    /** Refuses an update whose consumer limits one of the stream's consumers, given by name, exceeds. */
    public static void checkConsumerLimits(StreamConfig next, Map<String, ConsumerConfig> consumers) {
        StreamConfig.ConsumerLimits limits = next.consumerLimits();
        List<String> beyond = consumers.entrySet().stream()
                .filter(consumer -> exceeds(consumer.getValue().maxAckPending(), limits.maxAckPending())
                        || exceeds(consumer.getValue().inactiveThreshold(), limits.inactiveThreshold()))
                .map(Map.Entry::getKey)
                .sorted()
                .toList();
        STREAM_UPDATE.throwIf(!beyond.isEmpty(), "change to limits violates consumers: " + String.join(", ", beyond));
    }

    /** Whether a value is above a limit, where a limit that is not positive means none. */
    static boolean exceeds(long value, long limit) {
        return limit > 0 && value > limit;
    }

    private static void text(StreamConfig.Draft c) {
        STREAM_INVALID_CONFIG.throwIf(
                !ConfigText.isValidName(c.name), "stream name is required and " + ConfigText.NAME_RULE);
        STREAM_INVALID_CONFIG.throwIf(
                ConfigText.bytes(c.name) > ConfigText.MAX_NAME_BYTES,
                "stream name is too long, maximum allowed is " + ConfigText.MAX_NAME_BYTES);
        STREAM_INVALID_CONFIG.throwIf(
                ConfigText.bytes(c.description) > ConfigText.MAX_DESCRIPTION_BYTES,
                "stream description is too long, maximum allowed is " + ConfigText.MAX_DESCRIPTION_BYTES);
        STREAM_INVALID_CONFIG.throwIf(
                ConfigText.isTooLarge(c.metadata),
                "stream metadata exceeds maximum size of " + ConfigText.MAX_METADATA_BYTES + " bytes");
    }

    private static void replicas(StreamConfig.Draft c) {
        STREAM_INVALID_CONFIG.throwIf(c.numReplicas > MAX_REPLICAS, "maximum replicas is " + MAX_REPLICAS);
        REPLICAS_COUNT_CANNOT_BE_NEGATIVE.throwIf(c.numReplicas < 0);
        c.numReplicas = Math.max(1, c.numReplicas);
    }

    private static void placement(StreamConfig.Draft c) {
        if (c.placement != null) {
            STREAM_INVALID_CONFIG.throwIf(
                    !c.placement.preferred().isEmpty(), "preferred server not permitted in placement");
            if (c.placement.cluster().isEmpty() && c.placement.tags().isEmpty()) {
                c.placement = null;
            }
        }
    }

    private static void options(StreamConfig.Draft c) {
        OptionKeys.STREAM.refuseUnknown(c.metadata);
        String reads = c.metadata.getOrDefault(READS_KEY, READS_LEADER);
        if (!READS_LEADER.equals(reads) && !READS_ANY.equals(reads)) {
            throw OptionKeys.STREAM.badValue(
                    READS_KEY, reads, Json.quote(READS_LEADER) + " or " + Json.quote(READS_ANY));
        }
        TierOptions.check(c);
    }

    private static boolean isWorkQueue(StreamConfig config) {
        return config.retention() == RetentionPolicy.WORKQUEUE;
    }

    private static void forbid(boolean attempted, String change) {
        STREAM_INVALID_CONFIG.throwIf(attempted, "stream configuration update can not " + change);
    }

    /** Nothing may leave a sealed stream. */
    private static void seal(StreamConfig.Draft c) {
        c.maxAge = 0;
        c.discard = DiscardPolicy.NEW;
        c.denyDelete = true;
        c.denyPurge = true;
        c.allowRollupHdrs = false;
    }
}
