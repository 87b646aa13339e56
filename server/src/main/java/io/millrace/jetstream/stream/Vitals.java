package io.millrace.jetstream.stream;

import io.millrace.jetstream.model.Checkup;
import io.millrace.jetstream.model.ClusterInfo;
import io.millrace.jetstream.model.ConsumerInfo;
import io.millrace.jetstream.model.DeadLetterStatus;
import io.millrace.jetstream.model.DiscardPolicy;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.StreamName;
import io.millrace.jetstream.model.TierStatus;
import io.millrace.store.Damage;
import io.millrace.store.MessageStore;
import io.millrace.store.TierReport;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A stream's part in a {@link Checkup}. It is taken on the stream's shard. */
public record Vitals(
        Checkup.@Nullable Loss loss,
        @Nullable TierStatus tier,
        List<Checkup.Limit> limits,
        List<Checkup.Lag> lags,
        int consumers,
        List<Checkup.Work> work) {
    /** Finding a consumer's next message may read the index, which a short pause is not worth. */
    private static final long LEAST_NEGLECT_NANOS = Duration.ofMinutes(1).toNanos();

    public static Vitals of(Stream stream) {
        StreamName name = stream.storage().streamName();
        List<Consumer> consumers = stream.consumers().listed();
        List<Checkup.Work> work = new ArrayList<>(0);
        for (Consumer consumer : consumers) {
            ConsumerInfo info = consumer.info();
            DeadLetterStatus letters = info.deadLetters();
            if (info.numPending() > 0
                    || info.numAckPending() > 0
                    || (letters != null && letters.waiting() + letters.dropped() > 0)) {
                work.add(workOf(stream, consumer, info));
            }
        }
        Damage damage = stream.storage().damage();
        Checkup.Loss loss = damage.hasLosses()
                ? new Checkup.Loss(
                        name,
                        damage.lost().size(),
                        damage.lostBytes(),
                        Damage.describe(damage.lost()),
                        stream.machine.messages.parcels().folder() != 0)
                : null;
        return new Vitals(
                loss,
                TierReport.of(stream.storage(), stream.config()),
                limitsOf(stream, name),
                lagsOf(stream, name),
                consumers.size(),
                work);
    }

    /** A stream that discards old messages is meant to be full. */
    private static List<Checkup.Limit> limitsOf(Stream stream, StreamName name) {
        StreamConfig config = stream.config();
        MessageStore messages = stream.machine.messages;
        return config.discard() != DiscardPolicy.NEW || config.sealed()
                ? List.of()
                : List.of(
                        new Checkup.Limit(
                                name.account(), name.name(), "max_bytes", messages.bytes(), config.maxBytes()),
                        new Checkup.Limit(name.account(), name.name(), "max_msgs", messages.count(), config.maxMsgs()));
    }

    private static List<Checkup.Lag> lagsOf(Stream stream, StreamName name) {
        ClusterInfo group = stream.siting == null ? null : stream.siting.clusterInfo();
        return group == null || group.leaderSince() == null
                ? List.of()
                : group.replicas().stream()
                        .filter(replica -> !replica.current())
                        .map(replica -> new Checkup.Lag(name, replica))
                        .toList();
    }

    private static Checkup.Work workOf(Stream stream, Consumer consumer, ConsumerInfo info) {
        ConsumerState state = consumer.state;
        long now = stream.now();
        boolean isAttended = info.numWaiting() > 0 || info.pushBound();
        int first = state.pending.first();
        return new Checkup.Work(
                stream.storage().streamName(),
                info.name(),
                info.numPending(),
                info.numAckPending(),
                consumer.redeliveries.dueCount(),
                info.config().maxAckPending(),
                info.config().maxDeliver(),
                info.config().ackWait(),
                isAttended,
                info.paused(),
                state.deliveredCount,
                state.lastAckNanos,
                now - Math.max(state.lastAckNanos, state.createdNanos),
                isAttended || info.numPending() == 0 ? 0 : neglectOf(stream, state),
                first < 0
                        ? null
                        : new Checkup.Oldest(
                                state.pending.sequence(first),
                                state.pending.deliveries(first),
                                Math.max(0, now - state.pending.sentNanos(first))),
                info.deadLetters());
    }

    private static long neglectOf(Stream stream, ConsumerState state) {
        long activeNanos = Math.max(Math.max(state.lastDeliveryNanos, state.lastAckNanos), state.createdNanos);
        if (stream.now() - activeNanos < LEAST_NEGLECT_NANOS) {
            return 0;
        }
        long next = stream.machine.retention.select(state.config.filters()).next(state.cursor() + 1);
        long storedNanos = next == 0 ? 0 : stream.machine.messages.timeOf(next);
        return stream.now() - Math.max(activeNanos, storedNanos);
    }
}
