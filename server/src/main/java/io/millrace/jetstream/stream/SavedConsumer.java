package io.millrace.jetstream.stream;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.millrace.jetstream.model.ApiLevel;
import io.millrace.jetstream.model.ConsumerConfig;
import io.millrace.jetstream.model.OmitEmpty;
import io.millrace.jetstream.model.Timestamp;
import io.millrace.store.MessageStore;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * A consumer as a backup holds it. Its JSON is nats-server's, which ignores the members that are ours alone:
 * {@code created}, {@code key_order}, {@code dead_letters}, {@code last_per_subject_up_to} and {@code refiltered_at}.
 */
public record SavedConsumer(
        ConsumerConfig config,
        State state,
        @OmitEmpty @Nullable Timestamp created,
        @OmitEmpty List<DeadLetter> deadLetters,
        @OmitEmpty @Nullable SavedOrder keyOrder) {
    public SavedConsumer(ConsumerConfig config, State state, @Nullable Timestamp created) {
        this(config, state, created, List.of(), null);
    }

    public SavedConsumer {
        deadLetters = List.copyOf(deadLetters);
        Objects.requireNonNull(config);
        Objects.requireNonNull(state);
    }

    /**
     * Both maps are keyed by stream sequence.
     *
     * @param redelivered deliveries after the first; a message that is not also pending has run out of them
     */
    public record State(
            Position delivered,
            Position ackFloor,
            @OmitEmpty Map<Long, Pending> pending,
            @OmitEmpty Map<Long, Long> redelivered,
            @OmitEmpty long lastPerSubjectUpTo,
            @OmitEmpty long refilteredAt) {
        public State {
            Objects.requireNonNull(delivered);
            Objects.requireNonNull(ackFloor);
            pending.values().forEach(Objects::requireNonNull);
        }
    }

    public record Position(long consumerSeq, long streamSeq) {}

    /** The consumer sequence of a message's first delivery, and when the wait for its ack began. */
    public record Pending(
            @JsonProperty("Sequence") long sequence,
            @JsonProperty("Timestamp") long timestamp) {}

    /** The same consumer, with other stream sequences as its last delivery and its ack floor. */
    public SavedConsumer at(long delivered, long floor) {
        State moved = new State(
                new Position(state.delivered.consumerSeq, delivered),
                new Position(state.ackFloor.consumerSeq, floor),
                state.pending,
                state.redelivered,
                state.lastPerSubjectUpTo,
                state.refilteredAt);
        return new SavedConsumer(config, moved, created, deadLetters, keyOrder);
    }

    static SavedConsumer of(ConsumerState consumer) {
        Map<Long, Pending> pending = new TreeMap<>();
        Map<Long, Long> redelivered = new TreeMap<>();
        PendingAcks acks = consumer.pending;
        for (int slot = acks.first(); slot >= 0; slot = acks.next(slot)) {
            pending.put(acks.sequence(slot), new Pending(acks.consumerSequence(slot), acks.sentNanos(slot)));
            if (acks.deliveries(slot) > 1) {
                redelivered.put(acks.sequence(slot), acks.deliveries(slot) - 1L);
            }
        }
        consumer.givenUp.forEach(sequence -> redelivered.put(sequence, Math.max(1, consumer.config.maxDeliver())));
        List<DeadLetter> letters = consumer.deadLetterCount() == 0
                ? List.of()
                : List.copyOf(consumer.deadLetters().all());
        letters.forEach(letter -> redelivered.put(letter.sequence(), (long) letter.deliveries()));
        State state = new State(
                new Position(consumer.deliveredCount, consumer.deliveredSequence),
                new Position(consumer.floorCount(), consumer.floorSequence),
                pending,
                redelivered,
                consumer.lastPerSubjectUpTo,
                consumer.refilteredAt);
        SavedOrder order = consumer.held != null && consumer.held.floor() < consumer.deliveredSequence
                ? SavedOrder.of(state, consumer.held.sequences)
                : null;
        return new SavedConsumer(
                consumer.config.with(c -> c.metadata = ApiLevel.withoutServer(c.metadata)),
                order == null ? state : order.beforeHeld(),
                Timestamp.of(consumer.createdNanos),
                letters,
                order);
    }

    /** Gives a new consumer this position, less the messages that the stream no longer has. */
    void position(ConsumerState consumer, MessageStore messages) {
        if (keyOrder != null && consumer.held != null) {
            place(consumer, keyOrder.state(), messages);
            keyOrder.holdIn(consumer, consumer.held, messages);
            consumer.refilterHeld();
        } else {
            place(consumer, state, messages);
        }
        consumer.reindexed();
    }

    private void place(ConsumerState consumer, State state, MessageStore messages) {
        consumer.deliveredCount = state.delivered.consumerSeq;
        consumer.deliveredSequence = state.delivered.streamSeq;
        consumer.floorCount = state.ackFloor.consumerSeq;
        consumer.floorSequence = state.ackFloor.streamSeq;
        consumer.lastPerSubjectUpTo = state.lastPerSubjectUpTo;
        // Nothing says whether what it awaits acks for was sent under other filters.
        consumer.refilteredAt = Math.max(state.refilteredAt, consumer.deliveredSequence);
        new TreeMap<>(state.pending).forEach((sequence, sent) -> {
            if (sequence > 0 && sequence <= consumer.deliveredSequence) {
                long repeats =
                        Math.max(0, Math.min(Integer.MAX_VALUE - 1, state.redelivered.getOrDefault(sequence, 0L)));
                consumer.pending.add(sequence, Math.max(1, sent.sequence), sent.timestamp, (int) repeats + 1);
            }
        });
        for (long sequence : new TreeSet<>(state.redelivered.keySet())) {
            if (sequence <= consumer.deliveredSequence
                    && messages.contains(sequence)
                    && !state.pending.containsKey(sequence)) {
                consumer.givenUp.add(sequence);
            }
        }
        for (DeadLetter letter : deadLetters) {
            if (!consumer.options.deadLetter().isEmpty()
                    && letter.isPossible()
                    && consumer.givenUp.remove(letter.sequence())) {
                consumer.deadLetters().restore(letter);
            }
        }
    }
}
