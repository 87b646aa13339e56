package io.millrace.jetstream.stream;

import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import it.unimi.dsi.fastutil.longs.Long2ObjectLinkedOpenHashMap;
import java.util.Collection;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/**
 * The part of a consumer's state that holds its dead letters, oldest first, until their target has them. They are no
 * longer pending, so no ack reaches them, but the consumer still needs their messages.
 */
final class DeadLetters {
    private static final int LETTERS_PER_SECTION = 50_000;

    /** Their moving, which follows the state but is no part of it. */
    interface Observer {
        void gone(DeadLetter letter, boolean dropped);
    }

    @Nullable
    Observer observer;

    private final ConsumerState consumer;
    private final StreamMachine machine;
    private final Long2ObjectLinkedOpenHashMap<DeadLetter> bySequence = new Long2ObjectLinkedOpenHashMap<>();
    private long dropped;

    DeadLetters(ConsumerState consumer, StreamMachine machine) {
        this.consumer = consumer;
        this.machine = machine;
    }

    int size() {
        return bySequence.size();
    }

    Collection<DeadLetter> all() {
        return bySequence.values();
    }

    @Nullable
    DeadLetter find(long sequence) {
        return bySequence.get(sequence);
    }

    @Nullable
    DeadLetter oldest() {
        return bySequence.isEmpty() ? null : bySequence.get(bySequence.firstLongKey());
    }

    /** How many the stream has removed before they were moved. */
    long dropped() {
        return dropped;
    }

    /** Takes over a message that is pending, or was given up earlier. */
    void add(DeadLetter letter) {
        letter.writeTo(consumer.log(Command.DEAD_LETTER));
        if (find(letter.sequence()) == null) {
            consumer.forget(letter.sequence());
            restore(letter);
            machine.consumers.watchStrays(consumer);
        }
    }

    /** Without logging it. */
    void restore(DeadLetter letter) {
        if (machine.messages.contains(letter.sequence())) {
            bySequence.put(letter.sequence(), letter);
        }
    }

    /** The target has it durably. */
    void moved(long sequence) {
        consumer.log(Command.DEAD_LETTER_MOVED).putVarint(sequence);
        if (remove(sequence, false)) {
            machine.retention.acknowledged(sequence);
        }
    }

    /** The stream no longer has the message. Returns whether it was a dead letter. */
    boolean drop(long sequence) {
        return remove(sequence, true);
    }

    void dropMissing() {
        removeIf(sequence -> !machine.messages.contains(sequence), true);
    }

    /** For a consumer that starts over at that sequence, and so will deliver these again. */
    void withdrawFrom(long first) {
        removeIf(sequence -> sequence >= first, false);
    }

    /** For a consumer that has lost its dead-letter subject: they stay, as any message that ran out of deliveries. */
    void giveUpAll() {
        all().forEach(letter -> consumer.givenUp.add(letter.sequence()));
        removeIf(sequence -> true, false);
    }

    private void removeIf(LongPredicate goes, boolean isDropped) {
        for (DeadLetter letter : List.copyOf(all())) {
            if (goes.test(letter.sequence())) {
                remove(letter.sequence(), isDropped);
            }
        }
    }

    private boolean remove(long sequence, boolean isDropped) {
        DeadLetter letter = bySequence.remove(sequence);
        if (letter == null) {
            return false;
        }
        dropped += isDropped ? 1 : 0;
        consumer.positionSaved = false;
        if (bySequence.isEmpty()) {
            bySequence.trim(LETTERS_PER_SECTION / 10);
        }
        if (observer != null) {
            observer.gone(letter, isDropped);
        }
        return true;
    }

    /** These records follow the consumer's position, which forgets any earlier ones. */
    void write(IntFunction<ByteSink> records) {
        ByteSink out = begin(records);
        int written = 0;
        for (DeadLetter letter : all()) {
            if (++written % LETTERS_PER_SECTION == 0) {
                out = begin(records);
            }
            letter.writeTo(out);
        }
    }

    private ByteSink begin(IntFunction<ByteSink> records) {
        return records.apply(Command.DEAD_LETTERS).putVarint(consumer.id).putVarint(dropped);
    }

    void replay(int type, ByteSource in) {
        switch (type) {
            case Command.DEAD_LETTER -> add(DeadLetter.read(in));
            case Command.DEAD_LETTER_MOVED -> moved(in.getVarint());
            default -> {
                dropped = in.getVarint();
                while (in.hasMore()) {
                    DeadLetter letter = DeadLetter.read(in);
                    bySequence.put(letter.sequence(), letter);
                }
                machine.consumers.watchStrays(consumer);
            }
        }
    }
}
