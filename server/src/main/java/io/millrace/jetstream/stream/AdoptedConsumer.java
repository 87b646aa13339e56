package io.millrace.jetstream.stream;

import static io.millrace.jetstream.model.ErrorCode.BAD_REQUEST;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_CREATE;

import io.millrace.jetstream.model.ConsumerConfig;
import io.millrace.jetstream.model.ConsumerConfigRules;
import io.millrace.jetstream.model.ConsumerInfo;
import io.millrace.jetstream.model.ConsumerOptions;
import io.millrace.jetstream.model.DeliverPolicy;
import io.millrace.store.MatchCursor;
import io.millrace.store.MessageStore;
import it.unimi.dsi.fastutil.longs.LongArrayFIFOQueue;
import java.util.HashMap;
import java.util.Map;

/**
 * Rebuilds a consumer from another server's description of it, which says how many messages await an ack, but not
 * which. If no more than that many are stored after the ack floor, it is those. Otherwise it starts over at the floor.
 */
final class AdoptedConsumer {
    private final Stream stream;
    private final StreamMachine machine;
    private final MessageStore messages;
    private final ConsumerInfo info;

    AdoptedConsumer(Stream stream, ConsumerInfo info) {
        BAD_REQUEST.throwIf(
                info.config() == null || info.delivered() == null || info.ackFloor() == null || info.created() == null);
        BAD_REQUEST.throwIf(info.delivered().streamSeq() < 0 || info.ackFloor().streamSeq() < 0);
        this.stream = stream;
        this.machine = stream.machine;
        this.messages = machine.messages;
        this.info = info;
    }

    void add() {
        CONSUMER_CREATE.throwIf(
                machine.consumers.all().stream().anyMatch(other -> other.name.equals(info.name())),
                "the consumer has been adopted already");
        ConsumerConfig config = ConsumerConfigRules.forRestore(
                info.name(), info.config(), machine.config(), stream.host.options.limits());
        ConsumerState consumer =
                machine.consumers.draft(info.name(), config, info.created().epochNanos());
        new SavedConsumer(config, position(config), null).position(consumer, messages);
        machine.consumers.add(consumer);
    }

    private SavedConsumer.State position(ConsumerConfig config) {
        long count = info.delivered().consumerSeq();
        long delivered = Math.min(info.delivered().streamSeq(), messages.lastSequence());
        if (ConsumerOptions.of(config).orderBy() != null) {
            // Messages held behind their keys lie below the last delivery, and await no ack.
            return settledThrough(
                    info.ackFloor().consumerSeq(), Math.min(info.ackFloor().streamSeq(), delivered));
        }
        if (info.numAckPending() <= 0) {
            return settledThrough(count, delivered);
        }
        long floorCount = info.ackFloor().consumerSeq();
        // Before its first ack a consumer may report a floor of 0, wherever it began.
        boolean beganLate = floorCount == 0
                && config.deliverPolicy() != DeliverPolicy.ALL
                && config.deliverPolicy() != DeliverPolicy.LAST_PER_SUBJECT;
        LongArrayFIFOQueue open = new LongArrayFIFOQueue();
        MatchCursor matches = new MatchCursor(messages, machine.retention.select(config.filters()), false);
        long at = matches.next(Math.min(info.ackFloor().streamSeq(), delivered) + 1);
        for (; at != 0 && at <= delivered; at = matches.next(at + 1)) {
            open.enqueue(at);
            if (beganLate && open.size() > count) {
                open.dequeueLong();
            } else if (!beganLate && open.size() > info.numAckPending()) {
                break;
            }
        }
        if (open.isEmpty() || open.size() > info.numAckPending()) {
            return settledThrough(count, open.isEmpty() ? delivered : open.firstLong() - 1);
        }
        SavedConsumer.Position floor = new SavedConsumer.Position(floorCount, open.firstLong() - 1);
        Map<Long, SavedConsumer.Pending> pending = new HashMap<>();
        while (!open.isEmpty()) {
            pending.put(open.dequeueLong(), new SavedConsumer.Pending(floorCount + pending.size() + 1, stream.now()));
        }
        return new SavedConsumer.State(new SavedConsumer.Position(count, delivered), floor, pending, Map.of(), 0, 0);
    }

    private static SavedConsumer.State settledThrough(long count, long sequence) {
        SavedConsumer.Position position = new SavedConsumer.Position(count, sequence);
        return new SavedConsumer.State(position, position, Map.of(), Map.of(), 0, 0);
    }
}
