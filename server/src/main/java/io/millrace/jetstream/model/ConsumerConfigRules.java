package io.millrace.jetstream.model;

import static io.millrace.jetstream.model.ErrorCode.CONSUMER_ALREADY_EXISTS;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_CREATE;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_DOES_NOT_EXIST;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_NAME_EXIST;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_NAME_TOO_LONG;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_WQ_CONSUMER_NOT_DELIVER_ALL;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_WQ_CONSUMER_NOT_UNIQUE;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_WQ_MULTIPLE_UNFILTERED;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_WQ_REQUIRES_EXPLICIT_ACK;
import static io.millrace.jetstream.model.ErrorCode.INVALID_JSON;
import static io.millrace.jetstream.model.ErrorCode.MAXIMUM_CONSUMERS_LIMIT;
import static io.millrace.jetstream.model.StreamConfigRules.exceeds;

import io.millrace.config.JetStreamOptions.Limits;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Turns a requested consumer config into the one in force, or throws {@link ApiException}. A request passes
 * {@link ConsumerAddress#check}, then {@link #normalize}, and then {@link #forCreate} or {@link #forUpdate}.
 */
public final class ConsumerConfigRules {
    private static final long EPHEMERAL_INACTIVE_THRESHOLD = 5_000_000_000L;

    private ConsumerConfigRules() {}

    /**
     * Applies the defaults, and the rules that every config must pass.
     *
     * @param pedantic refuses what would otherwise be adjusted
     */
    public static ConsumerConfig normalize(
            ConsumerConfig requested, StreamConfig stream, Limits limits, boolean pedantic) {
        ConsumerConfig config = requested.with(c -> {
            c.metadata = ApiLevel.metadata(c);
            ConsumerDefaults.apply(c, stream, limits, pedantic);
        });
        ConsumerChecks.apply(config, stream, limits);
        return config;
    }

    /**
     * The config of a consumer that does not exist yet.
     *
     * @param others the stream's consumers
     */
    public static ConsumerConfig forCreate(
            ConsumerConfig config,
            ConsumerAction action,
            StreamConfig stream,
            Limits limits,
            Collection<ConsumerConfig> others) {
        CONSUMER_DOES_NOT_EXIST.throwIf(action == ConsumerAction.UPDATE);
        if (!servesAnotherStream(config)) {
            long ceiling = stream.maxConsumers() > 0 ? stream.maxConsumers() : limits.defaultMaxConsumers();
            MAXIMUM_CONSUMERS_LIMIT.throwIf(exceeds(counted(others).count() + 1, ceiling));
        }
        if (sharesWorkQueue(config, stream)) {
            CONSUMER_WQ_REQUIRES_EXPLICIT_ACK.throwIf(
                    config.ackPolicy() == AckPolicy.NONE || config.ackPolicy() == AckPolicy.ALL);
            CONSUMER_WQ_CONSUMER_NOT_DELIVER_ALL.throwIf(config.deliverPolicy() != DeliverPolicy.ALL);
            CONSUMER_WQ_MULTIPLE_UNFILTERED.throwIf(
                    config.filters().isEmpty() && counted(others).findAny().isPresent());
            takesItsOwnWork(config, others);
        }
        CONSUMER_NAME_TOO_LONG.throwIf(
                ConfigText.bytes(config.name()) > ConfigText.MAX_NAME_BYTES, ConfigText.MAX_NAME_BYTES);
        return expiringIfEphemeral(config);
    }

    /** The config of a consumer that was stored elsewhere under that name. */
    public static ConsumerConfig forRestore(String name, ConsumerConfig saved, StreamConfig stream, Limits limits) {
        ErrorCode.CONSUMER_DURABLE_NAME_NOT_MATCH_SUBJECT.throwIf(
                name.isEmpty() || (saved.isDurable() && !saved.durableName().equals(name)));
        CONSUMER_NAME_TOO_LONG.throwIf(ConfigText.bytes(name) > ConfigText.MAX_NAME_BYTES, ConfigText.MAX_NAME_BYTES);
        ConsumerConfig named = fittedTo(stream, saved).with(c -> c.name = name);
        return expiringIfEphemeral(normalize(named, stream, limits, false));
    }

    /**
     * The config of an existing consumer after a request. It equals the current one if the request changes nothing.
     *
     * @param others the stream's consumers, without this one
     * @param bound a client listens on the current deliver subject
     */
    public static ConsumerConfig forUpdate(
            ConsumerConfig current,
            ConsumerConfig config,
            ConsumerAction action,
            StreamConfig stream,
            Collection<ConsumerConfig> others,
            boolean bound) {
        // Only a pause request changes the pause.
        ConsumerConfig next =
                withPause(current.isDurable() ? config : expiringIfEphemeral(config), current.pauseUntil());
        // An ephemeral consumer's default expiry counts as a difference, which clients rely on to find a name taken.
        CONSUMER_ALREADY_EXISTS.throwIf(action == ConsumerAction.CREATE
                && !withPause(config, current.pauseUntil()).equals(current));
        if (sharesWorkQueue(next, stream)) {
            takesItsOwnWork(next, others);
        }
        keepsWhatIsFixed(current, next);
        CONSUMER_NAME_EXIST.throwIf(bound && !next.deliverSubject().equals(current.deliverSubject()));
        return next;
    }

    /** The config with a number of replicas that the stream allows, for when the stream is scaled or changes retention. */
    public static ConsumerConfig fittedTo(StreamConfig stream, ConsumerConfig config) {
        boolean mayStay = config.numReplicas() <= 0
                || (stream.retention() == RetentionPolicy.LIMITS && config.numReplicas() <= stream.numReplicas());
        return mayStay ? config : config.with(c -> c.numReplicas = stream.numReplicas());
    }

    /** The config after a pause request. Null, or the zero time, resumes. */
    public static ConsumerConfig forPause(ConsumerConfig current, @Nullable Timestamp until) {
        return withPause(current, until == null || until.isZero() ? null : until.inUtc());
    }

    /** Checks the group of an unpin request, which comes before the stream is looked up. */
    public static void checkUnpin(Requests.Unpin request) {
        INVALID_JSON.throwIf(request.group().isEmpty(), "consumer group not specified");
        ConsumerChecks.groupName(request.group());
    }

    private static ConsumerConfig withPause(ConsumerConfig config, @Nullable Timestamp until) {
        return config.with(c -> {
            c.pauseUntil = until;
            c.metadata = ApiLevel.metadata(c);
        });
    }

    private static ConsumerConfig expiringIfEphemeral(ConsumerConfig config) {
        return config.isDurable() || config.inactiveThreshold() > 0
                ? config
                : config.with(c -> c.inactiveThreshold = EPHEMERAL_INACTIVE_THRESHOLD);
    }

    private static boolean servesAnotherStream(ConsumerConfig config) {
        return config.direct() || config.sourcing();
    }

    private static Stream<ConsumerConfig> counted(Collection<ConsumerConfig> consumers) {
        return consumers.stream().filter(consumer -> !servesAnotherStream(consumer));
    }

    private static boolean sharesWorkQueue(ConsumerConfig config, StreamConfig stream) {
        return stream.retention() == RetentionPolicy.WORKQUEUE && !servesAnotherStream(config);
    }

    /** Each message of a work queue belongs to one consumer. */
    private static void takesItsOwnWork(ConsumerConfig config, Collection<ConsumerConfig> others) {
        FilterSet own = new FilterSet(selected(config));
        CONSUMER_WQ_CONSUMER_NOT_UNIQUE.throwIf(
                counted(others).flatMap(other -> selected(other).stream()).anyMatch(own::overlaps));
    }

    private static List<String> selected(ConsumerConfig config) {
        return config.filters().isEmpty() ? List.of(">") : config.filters();
    }

    private static void keepsWhatIsFixed(ConsumerConfig current, ConsumerConfig next) {
        fixed(next.deliverPolicy() != current.deliverPolicy(), "deliver policy");
        fixed(next.memStorage() != current.memStorage(), "storage type");
        fixed(next.direct() != current.direct(), "direct");
        fixed(next.sourcing() != current.sourcing(), "sourcing");
        fixed(next.optStartSeq() != current.optStartSeq(), "start sequence");
        fixed(!startInUtc(next).equals(startInUtc(current)), "start time");
        fixed(next.ackPolicy() != current.ackPolicy(), "ack policy");
        fixed(next.replayPolicy() != current.replayPolicy(), "replay policy");
        fixed(next.idleHeartbeat() != current.idleHeartbeat(), "heart beats");
        fixed(next.flowControl() != current.flowControl(), "flow control");
        CONSUMER_CREATE.throwIf(next.isPush() && !current.isPush(), "can not update pull consumer to push based");
        CONSUMER_CREATE.throwIf(current.isPush() && !next.isPush(), "can not update push consumer to pull based");
        fixed(next.maxWaiting() != current.maxWaiting(), "max waiting");
    }

    private static Timestamp startInUtc(ConsumerConfig config) {
        return Objects.requireNonNullElse(config.optStartTime(), Timestamp.ZERO).inUtc();
    }

    private static void fixed(boolean changed, String setting) {
        CONSUMER_CREATE.throwIf(changed, setting + " can not be updated");
    }
}
