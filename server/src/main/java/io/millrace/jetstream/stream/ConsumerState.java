package io.millrace.jetstream.stream;

import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import io.millrace.jetstream.model.AckPolicy;
import io.millrace.jetstream.model.ConsumerConfig;
import io.millrace.jetstream.model.ConsumerOptions;
import io.millrace.jetstream.model.Json;
import io.millrace.store.MatchCursor;
import io.millrace.store.index.SequenceSet;
import java.util.Objects;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** A consumer's part of the state machine: what it has been sent, and what of that is settled. */
final class ConsumerState {
    private static final int PENDING_PER_SECTION = 50_000;

    /** Delivery, which follows the state but is no part of it. */
    interface Observer {
        void appended(long sequence);

        /** A message that matches the filters is gone. */
        void removed(long sequence);

        /** With order by key: a message is no longer pending, for whatever reason. */
        void settled(long sequence);

        /** The position or the stream has changed wholesale. */
        void reindexed();

        /** There may be something new to deliver. */
        void wake();
    }

    final long id;
    final String name;
    final long createdNanos;
    final PendingAcks pending = new PendingAcks();
    /** Stored messages that ran out of deliveries. They are not pending, and yet they were never acknowledged. */
    final SequenceSet givenUp = new SequenceSet();

    /** Null unless it keeps order by key, which no update changes. */
    final @Nullable HeldMessages held;

    ConsumerConfig config;
    ConsumerOptions options;
    /** False for a consumer that need not outlive the process, and on which nothing durable depends. */
    boolean logged = true;

    long deliveredSequence;
    long deliveredCount;
    long floorSequence;
    long floorCount;
    /** Up to this sequence, only each subject's last message is delivered. */
    long lastPerSubjectUpTo;
    /** Up to this sequence earlier filters applied: nothing new is sent from there, and what is pending may not match. */
    long refilteredAt;

    long lastDeliveryNanos;
    long lastAckNanos;
    boolean configSaved;
    boolean positionSaved;
    boolean awaitsCommit;
    /** During replay, after damage to the journal. */
    boolean mayHaveLostDeliveries;

    @Nullable
    Observer observer;

    private final StreamMachine machine;
    private @Nullable DeadLetters deadLetters;
    /** Sequences in a command are differences from the one before. */
    private long lastLogged;

    private long lastLoggedNanos;

    ConsumerState(StreamMachine machine, long id, String name, long createdNanos, ConsumerConfig config) {
        this.machine = machine;
        this.id = id;
        this.name = name;
        this.createdNanos = createdNanos;
        this.config = config;
        this.options = ConsumerOptions.of(config);
        this.held = options.orderBy() == null ? null : new HeldMessages();
    }

    /** Only messages after this sequence, and those that are held, can still be delivered for the first time. */
    long cursor() {
        long passed = Math.max(deliveredSequence, refilteredAt);
        return held == null ? passed : Math.max(passed, held.through);
    }

    boolean isHeld(long sequence) {
        return held != null && held.sequences.contains(sequence);
    }

    long heldCount() {
        return held == null ? 0 : held.sequences.size();
    }

    /** Takes the next message from the backlog, to be delivered when its key is free. */
    void hold(long sequence, long nowNanos) {
        logInRun(Command.HELD, sequence, nowNanos);
        if (held != null && sequence > cursor()) {
            held.through = sequence;
            if (machine.messages.contains(sequence)) {
                held.sequences.add(sequence);
            }
        }
    }

    /** Returns whether the message was held. */
    boolean dropHeld(long sequence) {
        if (held == null || !held.sequences.remove(sequence)) {
            return false;
        }
        raiseFloor();
        positionSaved = false;
        return true;
    }

    /** Lets go of the held messages that its present filters do not match. */
    void refilterHeld() {
        if (held != null) {
            held.keepMatching(machine.messages, machine.retention.select(config.filters()));
            raiseFloor();
        }
    }

    /** The consumer sequence of the ack floor. With order by key, the oldest pending message need not have the least. */
    long floorCount() {
        return held == null ? floorCount : Math.min(deliveredCount, pending.leastConsumerSequence() - 1);
    }

    /** A message that cannot be read must not stay here, or it would come round for ever. */
    void forgetLost(long sequence) {
        forget(sequence);
        dropHeld(sequence);
    }

    DeadLetters deadLetters() {
        if (deadLetters == null) {
            deadLetters = new DeadLetters(this, machine);
        }
        return deadLetters;
    }

    int deadLetterCount() {
        return deadLetters == null ? 0 : deadLetters.size();
    }

    boolean isDeadLetter(long sequence) {
        return deadLetters != null && deadLetters.find(sequence) != null;
    }

    boolean needs(long sequence) {
        if (isDeadLetter(sequence)) {
            return true;
        }
        return sequence > cursor() || pending.find(sequence) >= 0 || givenUp.contains(sequence) || isHeld(sequence);
    }

    /** Records a first delivery, or another of a pending message. */
    void delivered(long sequence, long nowNanos) {
        logInRun(Command.DELIVERED, sequence, nowNanos);
        deliveredCount++;
        lastDeliveryNanos = nowNanos;
        if (held != null && (held.sequences.remove(sequence) || sequence > cursor())) {
            deliveredSequence = Math.max(deliveredSequence, sequence);
            if (machine.messages.contains(sequence)) {
                pending.insert(sequence, deliveredCount, nowNanos);
            }
            return;
        }
        if (sequence <= deliveredSequence) {
            int slot = pending.find(sequence);
            if (slot >= 0) {
                pending.countRedelivery(slot);
                pending.setSentNanos(slot, nowNanos);
            }
            return;
        }
        deliveredSequence = sequence;
        if (config.ackPolicy() == AckPolicy.NONE) {
            raiseFloor();
            machine.retention.acknowledged(sequence);
        } else if (machine.messages.contains(sequence)) {
            pending.add(sequence, deliveredCount, nowNanos, 1);
        }
    }

    /** Settles the message and, unless acks are explicit, all before it. */
    void acknowledged(long sequence, long nowNanos) {
        logInRun(Command.ACKED, sequence, nowNanos);
        lastAckNanos = nowNanos;
        if (config.ackPolicy() == AckPolicy.EXPLICIT) {
            settle(sequence);
            return;
        }
        long oldFloor = floorSequence;
        while (!pending.isEmpty() && pending.sequence(pending.first()) <= sequence) {
            settle(pending.sequence(pending.first()));
        }
        for (long given = givenUp.next(1); given != 0 && given <= sequence; given = givenUp.next(given + 1)) {
            settle(given);
        }
        if (!pending.isEmpty()) {
            floorSequence = Math.max(oldFloor, sequence);
        }
    }

    private void settle(long sequence) {
        // A dead letter is moved whatever is said of it later. A held message is acknowledged only in a replay
        // that has lost the record of its delivery.
        if (!isDeadLetter(sequence) && (forget(sequence) || dropHeld(sequence))) {
            machine.retention.acknowledged(sequence);
        }
    }

    /** Returns whether the message was outstanding. */
    boolean forget(long sequence) {
        int slot = pending.find(sequence);
        if (slot >= 0) {
            boolean wasOldest = slot == pending.first();
            pending.remove(slot);
            if (wasOldest) {
                raiseFloor();
            }
            freeKeyOf(sequence);
        } else if (givenUp.isEmpty() || !givenUp.remove(sequence)) {
            return deadLetters != null && deadLetters.drop(sequence);
        }
        positionSaved = false;
        return true;
    }

    /** Has the wait for an ack count from another moment. */
    void postpone(long sequence, long sentNanos) {
        log(Command.POSTPONED).putVarint(sequence).putLong(sentNanos);
        int slot = pending.find(sequence);
        if (slot >= 0) {
            pending.setSentNanos(slot, sentNanos);
        }
    }

    void giveUp(long sequence) {
        log(Command.GIVEN_UP).putVarint(sequence);
        int slot = pending.find(sequence);
        if (slot >= 0) {
            pending.remove(slot);
            givenUp.add(sequence);
            freeKeyOf(sequence);
        }
    }

    private void freeKeyOf(long sequence) {
        if (held != null && observer != null) {
            observer.settled(sequence);
        }
    }

    /** Starts over, as if new, at that sequence. */
    void reset(long nextSequence) {
        log(Command.RESET).putVarint(nextSequence);
        long oldFloor = givenUp.isEmpty() ? floorSequence : Math.min(floorSequence, givenUp.next(1));
        pending.clear();
        givenUp.clear();
        if (held != null) {
            held.clear();
        }
        if (deadLetters != null) {
            deadLetters.withdrawFrom(nextSequence);
        }
        deliveredSequence = floorSequence = nextSequence - 1;
        deliveredCount = floorCount = refilteredAt = lastDeliveryNanos = lastAckNanos = 0;
        if (oldFloor < floorSequence) {
            machine.retention.dropUnwanted(config.filters(), oldFloor);
        }
        reindexed();
    }

    /** The filters are about to change, and the present ones have been applied through that sequence. */
    void refiltered(long through) {
        log(Command.REFILTERED).putVarint(through);
        refilteredAt = through;
        if (held != null) {
            held.returnAbove(through);
            reindexed();
        }
        machine.consumers.watchStrays(this);
    }

    /** Whether a message that the filters no longer match may be outstanding. */
    boolean mayHaveStrays() {
        return (!pending.isEmpty() && pending.sequence(pending.first()) <= refilteredAt)
                || (!givenUp.isEmpty() && givenUp.next(1) <= refilteredAt)
                || (refilteredAt > 0 && deadLetterCount() > 0);
    }

    /** Moves past sequences that the stream no longer has. */
    void skipThrough(long sequence) {
        if (floorSequence < sequence) {
            deliveredSequence = Math.max(deliveredSequence, sequence);
            raiseFloor();
            positionSaved = false;
        }
    }

    void reindexed() {
        if (held != null && held.keepStored(machine.messages)) {
            raiseFloor();
            positionSaved = false;
        }
        for (int slot = pending.first(); slot >= 0; slot = pending.next(slot)) {
            if (!machine.messages.contains(pending.sequence(slot))) {
                forget(pending.sequence(slot));
            }
        }
        givenUp.forEach(sequence -> {
            if (!machine.messages.contains(sequence)) {
                forget(sequence);
            }
        });
        if (deadLetters != null) {
            deadLetters.dropMissing();
        }
        if (observer != null) {
            observer.reindexed();
        }
    }

    private void raiseFloor() {
        int first = pending.first();
        floorSequence = first < 0 ? deliveredSequence : pending.sequence(first) - 1;
        floorCount = first < 0 ? deliveredCount : pending.consumerSequence(first) - 1;
        if (held != null) {
            floorSequence = Math.min(floorSequence, held.floor());
        }
    }

    /** Deliveries and acks come in runs, which share one command and take about a byte each. */
    private void logInRun(int type, long sequence, long nowNanos) {
        positionSaved = false;
        if (!logged) {
            return;
        }
        ByteSink command = nowNanos == lastLoggedNanos ? machine.log.continued(type, this) : null;
        if (command == null) {
            command = machine.log.command(type, this).putVarint(id).putLong(nowNanos);
            lastLogged = 0;
            lastLoggedNanos = nowNanos;
        }
        command.putSignedVarint(sequence - lastLogged);
        lastLogged = sequence;
    }

    ByteSink log(int type) {
        positionSaved = false;
        return logged ? machine.log.command(type).putVarint(id) : new ByteSink(32);
    }

    void replay(int type, ByteSource in) {
        switch (type) {
            case Command.DELIVERED, Command.ACKED, Command.HELD -> {
                long nanos = in.getLong();
                for (long sequence = 0; in.hasMore(); ) {
                    sequence += in.getSignedVarint();
                    if (type == Command.DELIVERED) {
                        assumeDeliveredBefore(sequence, nanos);
                        delivered(sequence, nanos);
                    } else if (type == Command.HELD) {
                        assumeDeliveredBefore(sequence, nanos);
                        mayHaveLostDeliveries = false;
                        hold(sequence, nanos);
                    } else {
                        acknowledged(sequence, nanos);
                    }
                }
            }
            case Command.POSTPONED -> postpone(in.getVarint(), in.getLong());
            case Command.GIVEN_UP -> giveUp(in.getVarint());
            case Command.REFILTERED -> refiltered(in.getVarint());
            case Command.RESET -> reset(in.getVarint());
            case Command.DEAD_LETTER, Command.DEAD_LETTER_MOVED, Command.DEAD_LETTERS ->
                deadLetters().replay(type, in);
            case Command.CONSUMER_HELD -> Objects.requireNonNull(held).read(in);
            case Command.CONSUMER_POSITION -> readPosition(in);
            case Command.CONSUMER_PENDING -> {
                while (in.hasMore()) {
                    pending.add(in.getVarint(), in.getVarint(), in.getLong(), in.getVarintAsInt());
                }
                machine.consumers.watchStrays(this);
            }
            default -> throw new IllegalStateException("unknown command " + type);
        }
    }

    /** Passing over messages whose delivery is no longer on record would mean never sending them again. */
    private void assumeDeliveredBefore(long sequence, long nanos) {
        if (mayHaveLostDeliveries && sequence > cursor()) {
            // One lost record of held messages leaves a gap before each of their deliveries.
            mayHaveLostDeliveries = held != null;
            MatchCursor matches = new MatchCursor(machine.messages, machine.retention.select(config.filters()), false);
            long missed = matches.next(Math.max(cursor(), lastPerSubjectUpTo) + 1);
            for (; missed != 0 && missed < sequence; missed = matches.next(missed + 1)) {
                if (held == null) {
                    delivered(missed, nanos);
                } else {
                    hold(missed, nanos);
                }
            }
        }
    }

    void writeConfig(ByteSink out) {
        out.putVarint(id).putSized(name).putVarint(createdNanos).putSized(Json.write(config));
    }

    /** Writes everything but the config, as commands or as sections of a checkpoint. */
    void writePosition(IntFunction<ByteSink> records) {
        ByteSink out = records.apply(Command.CONSUMER_POSITION).putVarint(id);
        out.putVarint(deliveredSequence)
                .putVarint(deliveredCount)
                .putVarint(floorSequence)
                .putVarint(floorCount);
        out.putVarint(lastPerSubjectUpTo)
                .putVarint(refilteredAt)
                .putVarint(lastDeliveryNanos)
                .putVarint(lastAckNanos);
        givenUp.save(out, true);
        if (held != null && held.through > 0) {
            held.write(records.apply(Command.CONSUMER_HELD).putVarint(id));
        }
        int written = 0;
        for (int slot = pending.first(); slot >= 0; slot = pending.next(slot)) {
            if (written++ % PENDING_PER_SECTION == 0) {
                out = records.apply(Command.CONSUMER_PENDING).putVarint(id);
            }
            out.putVarint(pending.sequence(slot)).putVarint(pending.consumerSequence(slot));
            out.putLong(pending.sentNanos(slot)).putVarint(pending.deliveries(slot));
        }
        if (deadLetters != null && (deadLetters.size() > 0 || deadLetters.dropped() > 0)) {
            deadLetters.write(records);
        }
    }

    private void readPosition(ByteSource in) {
        deliveredSequence = in.getVarint();
        deliveredCount = in.getVarint();
        floorSequence = in.getVarint();
        floorCount = in.getVarint();
        lastPerSubjectUpTo = in.getVarint();
        refilteredAt = in.getVarint();
        lastDeliveryNanos = in.getVarint();
        lastAckNanos = in.getVarint();
        givenUp.restore(in);
        if (held != null) {
            held.clear();
        }
        deadLetters = null;
        pending.clear();
        machine.consumers.watchStrays(this);
    }
}
