package io.millrace.jetstream.stream;

import io.millrace.jetstream.model.ConsumerInfo;
import io.millrace.jetstream.model.Timestamp;
import java.util.List;

/** A consumer's state as the API shows it, whether or not the consumer is running. */
final class ConsumerReport {
    private ConsumerReport() {}

    static ConsumerInfo of(
            Stream stream,
            ConsumerState state,
            long undelivered,
            int waiting,
            boolean bound,
            List<ConsumerInfo.PriorityGroup> groups) {
        long now = stream.now();
        long paused = Pause.remainingNanos(state.config, now);
        return new ConsumerInfo(
                stream.name(),
                state.name,
                Timestamp.of(state.createdNanos),
                state.config,
                position(state.deliveredCount, state.deliveredSequence, state.lastDeliveryNanos),
                position(state.floorCount(), state.floorSequence, state.lastAckNanos),
                state.pending.size(),
                state.pending.redelivered() + (state.config.maxDeliver() == 1 ? 0 : state.givenUp.size()),
                waiting,
                undelivered + state.heldCount(),
                stream.siting == null ? null : stream.siting.clusterInfo(),
                bound,
                paused > 0,
                paused,
                Timestamp.of(now),
                groups,
                state.options.deadLetter().isEmpty() ? null : Mover.statusOf(state));
    }

    private static ConsumerInfo.Position position(long count, long sequence, long activeNanos) {
        return new ConsumerInfo.Position(count, sequence, activeNanos == 0 ? null : Timestamp.of(activeNanos));
    }
}
