package io.millrace.jetstream.stream;

import io.millrace.store.MessageStore;

/**
 * How much timed work a stream may still do in this turn, so that a million things falling due at once hold up no
 * client. The work stops early when it would have to wait for the disk, and is resumed when it need not.
 */
final class Allowance {
    /** In removals, the cheapest kind of work. */
    static final int PER_TURN = 20_000;
    /** What reading or storing a small message counts for. */
    static final int MESSAGE_COST = 8;

    /** How often the other work is done while some waits for the bucket. */
    static final long BUCKET_DELAY_NANOS = 1_000_000_000;

    private static final int BYTES_PER_UNIT = 256;
    private static final long BUSY_DELAY_NANOS = 10_000_000;

    private final Stream stream;
    private final MessageStore messages;
    private final Warming warming;
    private int left;
    private long pauseNanos;
    private boolean lacksSome;

    /** {@code resume} runs once a message that could not be read has been brought in. */
    Allowance(Stream stream, Runnable resume) {
        this.stream = stream;
        this.messages = stream.machine.messages;
        this.warming = new Warming(messages, () -> stream.guard(resume));
    }

    void renew() {
        left = PER_TURN;
        pauseNanos = 0;
        lacksSome = false;
    }

    boolean isUsedUp() {
        return left <= 0;
    }

    int left() {
        return Math.max(0, left);
    }

    /** How long to wait before going on, once it is used up. */
    long pauseNanos() {
        return pauseNanos;
    }

    void spend(int removals) {
        left -= removals;
    }

    void spendOn(Publish message) {
        left -= MESSAGE_COST + (message.headers.length() + message.payload.length()) / BYTES_PER_UNIT;
    }

    void pause(long nanos) {
        left = 0;
        pauseNanos = nanos;
    }

    /** Whether a message may be stored now. If not, the turn is over. */
    boolean mayStore() {
        if (stream.machine.storage.isCongested()) {
            pause(BUSY_DELAY_NANOS);
        }
        return !isUsedUp();
    }

    /** Whether work was passed over in this turn, because its message has yet to come from the bucket. */
    boolean lacksSome() {
        return lacksSome;
    }

    /** Ends the turn until a message that could not be read has come. */
    void awaitMessage() {
        if (!isUsedUp()) {
            pause(BUCKET_DELAY_NANOS);
        }
    }

    /**
     * Points the host's record and publish at a stored message. If that cannot be done now the turn is over, unless the
     * message is in the bucket: that may take long, and other work can go on.
     */
    boolean read(long sequence) {
        Host host = stream.host;
        if (!warming.isAtHand(sequence)) {
            if (warming.lackingFromBucket() == 0) {
                pause(Deadlines.NEVER);
            } else {
                lacksSome = true;
            }
            return false;
        }
        if (!messages.read(sequence, host.record)) {
            pause(BUSY_DELAY_NANOS);
            return false;
        }
        spendOn(host.publish.wrap(host.record.subject(), host.record.headers(), host.record.payload()));
        return true;
    }
}
