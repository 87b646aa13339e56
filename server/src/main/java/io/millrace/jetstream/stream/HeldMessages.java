package io.millrace.jetstream.stream;

import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import io.millrace.store.MatchCursor;
import io.millrace.store.MessageStore;
import io.millrace.store.Selection;
import io.millrace.store.index.SequenceSet;

/**
 * The messages that a consumer with order by key has taken from its backlog and not yet delivered. They are part of its
 * state. Their keys are not: whoever delivers works those out from the messages.
 */
final class HeldMessages {
    final SequenceSet sequences = new SequenceSet();
    /** How far the backlog has been taken. */
    long through;

    void clear() {
        sequences.clear();
        through = 0;
    }

    /** Gives those after that sequence back to the backlog. */
    void returnAbove(long sequence) {
        for (long next = sequences.next(sequence + 1); next != 0; next = sequences.next(next + 1)) {
            sequences.remove(next);
        }
        through = Math.min(through, sequence);
    }

    /** Returns whether any was gone. */
    boolean keepStored(MessageStore messages) {
        long before = sequences.size();
        if (messages.count() == 0) {
            sequences.clear();
        }
        sequences.forEach(sequence -> {
            if (!messages.contains(sequence)) {
                sequences.remove(sequence);
            }
        });
        return sequences.size() < before;
    }

    void keepMatching(MessageStore messages, Selection selection) {
        MatchCursor matches = new MatchCursor(messages, selection, false);
        sequences.forEach(sequence -> {
            if (matches.next(sequence) != sequence) {
                sequences.remove(sequence);
            }
        });
    }

    /** The highest ack floor that leaves every held message above it. */
    long floor() {
        return sequences.isEmpty() ? Long.MAX_VALUE : sequences.next(1) - 1;
    }

    long savedBytes() {
        return sequences.isEmpty() ? 0 : Math.min(sequences.size() * 128, (through - floor()) / Byte.SIZE);
    }

    void write(ByteSink out) {
        sequences.save(out.putVarint(through), true);
    }

    void read(ByteSource in) {
        through = in.getVarint();
        sequences.restore(in);
    }
}
