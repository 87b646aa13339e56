package io.millrace.jetstream.stream;

import io.millrace.io.Timer;
import io.millrace.store.MessageStore;

/** Turns the passing of time into commands: messages past the maximum age, and ids past the duplicate window. */
final class Expiry {
    private static final int MESSAGES_PER_TURN = 20_000;
    /** Expiring a steady flow in batches costs one command and one timer a batch. */
    private static final long MIN_DELAY_NANOS = 10_000_000;

    private static final long ID_DELAY_NANOS = 1_000_000_000;

    private final Stream stream;
    private final StreamMachine machine;
    private final MessageStore messages;
    private final Timer ageTimer;
    private final Timer idTimer;

    Expiry(Stream stream) {
        this.stream = stream;
        this.machine = stream.machine;
        this.messages = machine.messages;
        this.ageTimer = stream.newTimer(() -> expireMessages(MESSAGES_PER_TURN));
        this.idTimer = stream.newTimer(this::expireIds);
    }

    /** Catches up with the config, so that nothing too old is served after a start or an update. */
    void configure() {
        ageTimer.stop();
        expireMessages(Long.MAX_VALUE);
        idTimer.restart(0);
    }

    void stored(Publish publish) {
        if (machine.config().maxAge() > 0 && !ageTimer.isRunning()) {
            ageTimer.restart(machine.config().maxAge());
        }
        if (publish.hasDirectives() && !idTimer.isRunning() && !machine.duplicates.isEmpty()) {
            idTimer.restart(machine.config().duplicateWindow());
        }
    }

    void stop() {
        ageTimer.stop();
        idTimer.stop();
    }

    private void expireMessages(long most) {
        long maxAge = machine.config().maxAge();
        if (maxAge <= 0 || messages.count() == 0) {
            return;
        }
        long cutoff = stream.now() - maxAge;
        long firstKept = messages.firstAtOrAfter(cutoff + 1);
        long below = firstKept - messages.first() > most ? messages.first() + most : firstKept;
        if (below > messages.first()) {
            machine.expireBelow(below);
        }
        if (messages.count() > 0) {
            ageTimer.restart(
                    below < firstKept ? 0 : Math.max(MIN_DELAY_NANOS, messages.timeOf(messages.first()) - cutoff));
        }
    }

    private void expireIds() {
        long next = machine.duplicates.expire(stream.now(), MESSAGES_PER_TURN);
        if (next >= 0) {
            idTimer.restart(next == 0 ? 0 : Math.max(next, ID_DELAY_NANOS));
        }
    }
}
