package io.millrace.jetstream.stream;

import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.OmitEmpty;
import io.millrace.store.MessageStore;
import io.millrace.store.index.SequenceSet;
import java.util.Base64;
import java.util.BitSet;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/**
 * The true position of a consumer that has passed over messages to keep order by key, as a backup holds it. nats-server
 * knows nothing of this, and is given the position {@link #beforeHeld}: it repeats messages rather than lose them.
 *
 * @param held bitmaps in base64, each under the sequence that its lowest bit stands for
 */
public record SavedOrder(
        SavedConsumer.State state, @OmitEmpty Map<Long, String> held) {
    private static final int BITS_PER_BITMAP = 8192;

    public SavedOrder {
        Objects.requireNonNull(state);
        held.values().forEach(Objects::requireNonNull);
    }

    /** What is held beyond the last delivery is left out: it counts as backlog again. */
    static SavedOrder of(SavedConsumer.State state, SequenceSet sequences) {
        Map<Long, String> bitmaps = new TreeMap<>();
        long last = state.delivered().streamSeq();
        for (long next = sequences.next(1); next != 0 && next <= last; ) {
            long first = next;
            BitSet bits = new BitSet();
            for (; next != 0 && next <= last && next - first < BITS_PER_BITMAP; next = sequences.next(next + 1)) {
                bits.set((int) (next - first));
            }
            bitmaps.put(first, Base64.getEncoder().encodeToString(bits.toByteArray()));
        }
        return new SavedOrder(state, bitmaps);
    }

    SavedConsumer.State beforeHeld() {
        long first = new TreeMap<>(held).firstKey();
        return new SavedConsumer.State(
                new SavedConsumer.Position(state.delivered().consumerSeq(), first - 1),
                state.ackFloor(),
                new TreeMap<>(state.pending()).headMap(first),
                new TreeMap<>(state.redelivered()).headMap(first),
                state.lastPerSubjectUpTo(),
                Math.min(state.refilteredAt(), first - 1));
    }

    /** For a consumer that has been given the rest of this position. */
    void holdIn(ConsumerState consumer, HeldMessages into, MessageStore messages) {
        long last = consumer.deliveredSequence;
        ErrorCode.STREAM_RESTORE.throwIf(
                consumer.floorSequence < 0 || consumer.floorSequence > last || last > StreamLoader.MAX_SEQUENCE,
                "a consumer with order by key has an impossible position");
        new TreeMap<>(held)
                .forEach((first, bitmap) -> decode(bitmap).stream().forEach(bit -> {
                    long sequence = first + bit;
                    if (sequence > 0 && sequence <= last && messages.contains(sequence) && !consumer.needs(sequence)) {
                        into.sequences.add(sequence);
                    }
                }));
        into.through = last;
    }

    private static BitSet decode(String bitmap) {
        try {
            return BitSet.valueOf(Base64.getDecoder().decode(bitmap));
        } catch (IllegalArgumentException e) {
            throw ErrorCode.STREAM_RESTORE.exception("a consumer's held messages are not in base64");
        }
    }
}
