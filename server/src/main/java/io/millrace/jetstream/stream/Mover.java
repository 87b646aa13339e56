package io.millrace.jetstream.stream;

import io.millrace.io.BucketException;
import io.millrace.io.ByteSource;
import io.millrace.io.Nuid;
import io.millrace.io.Slice;
import io.millrace.io.Timer;
import io.millrace.jetstream.model.DeadLetterStatus;
import io.millrace.jetstream.model.Json;
import io.millrace.jetstream.model.Timestamp;
import io.millrace.protocol.Message;
import io.millrace.store.MessageStore;
import io.millrace.store.record.RecordView;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Offers a served consumer's committed dead letters to the stream that captures its subject, until that has each. */
final class Mover implements DeadLetters.Observer {
    private static final Logger LOG = LoggerFactory.getLogger(Mover.class);
    private static final long FIRST_RETRY_NANOS = Duration.ofMillis(20).toNanos();
    private static final long SLOWEST_RETRY_NANOS = Duration.ofSeconds(1).toNanos();
    private static final long PATIENCE_NANOS = Duration.ofSeconds(2).toNanos();
    private static final long LOG_EVERY_NANOS = Duration.ofMinutes(1).toNanos();
    private static final int BYTES_PER_TURN = 256 * 1024;
    private static final int TAKEN_OVER_PER_TURN = 4096;

    private final Consumer consumer;
    private final ConsumerState state;
    private final DeadLetters letters;
    private final Stream stream;
    private final MessageStore messages;
    private final long series;
    private final String inbox;
    private final MoveQueue queue;
    private final Warming warming;
    private final Bus.Outlet outlet;
    private final Bus.Registration answers;
    private final Slice answerMark = Slice.of(Move.ANSWER);
    private final Timer work;
    private final Timer pause;
    private final Timer unfitRetry;
    private final Timer quietAboutRefusals;
    private final Timer dropReport;

    private Slice subject = new Slice();
    private long lastNumber;
    /** Through this number a commit has been asked for, and through the next it has come. */
    private long awaitedNumber = -1;

    private long committedNumber = -1;
    /** As of that commit. */
    private @Nullable DeadLetter committedOldest;

    private long retryNanos = FIRST_RETRY_NANOS;
    private String refusal = "";
    private String unfitReason = "";
    private long unreportedDrops;

    private boolean closed;

    Mover(Consumer consumer, Stream stream) {
        this.consumer = consumer;
        this.state = consumer.state;
        this.letters = state.deadLetters();
        this.stream = stream;
        this.messages = stream.machine.messages;
        this.warming = new Warming(messages, this::wake);
        this.series = stream.host.random.nextLong();
        this.inbox = Nuid.next(stream.host.random);
        this.queue = new MoveQueue(series);
        this.outlet = stream.host.bus.newOutlet();
        this.work = stream.newTimer(this::work);
        this.pause = stream.newTimer(this::work);
        this.unfitRetry = stream.newTimer(this::retryUnfit);
        this.quietAboutRefusals = stream.newTimer(() -> {});
        this.dropReport = stream.newTimer(this::reportDrops);
        this.answers = stream.listen(Move.subjectOf(inbox), this::answered);
        letters.all().forEach(queue::add);
        letters.observer = this;
    }

    /** Takes up the consumer's subject. */
    void configure() {
        subject = Slice.of(state.options.deadLetter());
        pause.stop();
        wake();
    }

    /** Makes a dead letter of the message, unless it is settled or is one already. */
    void take(long sequence, boolean terminated) {
        int slot = state.pending.find(sequence);
        if (slot < 0 && !state.givenUp.contains(sequence)) {
            return;
        }
        int deliveries = slot >= 0
                ? state.pending.deliveries(slot)
                : (int) Math.min(Integer.MAX_VALUE, Math.max(1, state.config.maxDeliver()));
        DeadLetter letter = new DeadLetter(sequence, deliveries, terminated, stream.now(), series, ++lastNumber);
        letters.add(letter);
        if (letters.find(sequence) != null) {
            queue.add(letter);
        }
        wake();
    }

    static DeadLetterStatus statusOf(ConsumerState state) {
        DeadLetters letters = state.deadLetters();
        DeadLetter oldest = letters.oldest();
        return new DeadLetterStatus(
                state.options.deadLetter(),
                letters.size(),
                oldest == null ? 0 : oldest.sequence(),
                oldest == null ? null : Timestamp.of(oldest.sinceNanos()),
                oldest != null && letters.observer instanceof Mover mover ? mover.trouble() : "",
                letters.dropped());
    }

    boolean isMoving() {
        return letters.size() > 0 && trouble().isEmpty();
    }

    private String trouble() {
        BucketException unreadable =
                letters.find(warming.lackingFromBucket()) == null ? null : messages.bucketTrouble();
        if (unreadable != null) {
            return BucketWaits.describe(unreadable.fault());
        }
        return refusal.isEmpty() && queue.hasUnfit() ? unfitReason : refusal;
    }

    @Override
    public void gone(DeadLetter letter, boolean dropped) {
        queue.remove(letter);
        if (letters.size() == 0) {
            refusal = "";
        }
        if (dropped) {
            unreportedDrops++;
            if (!dropReport.isRunning()) {
                dropReport.restart(0);
            }
        }
        wake();
    }

    private void wake() {
        if (!closed) {
            work.startWithin(0);
        }
    }

    private void work() {
        takeOverGivenUp();
        awaitCommit();
        if (queue.unansweredNanos(elapsed()) >= PATIENCE_NANOS) {
            queue.refuseAll();
            holdUp("the stream that captures the subject does not answer");
        }
        if (!pause.isRunning() && !stream.storage().attempt(this::offerReady)) {
            holdUp("they cannot be read");
        }
        long unanswered = queue.unansweredNanos(elapsed());
        if (unanswered >= 0) {
            work.startWithin(PATIENCE_NANOS - unanswered);
        }
    }

    /** Those that ran out of deliveries before the consumer had the subject. */
    private void takeOverGivenUp() {
        for (int left = TAKEN_OVER_PER_TURN; left > 0 && !state.givenUp.isEmpty(); left--) {
            take(state.givenUp.next(1), false);
        }
    }

    /** A letter that a crash could undo must not reach the target, or the message would be given up a second time. */
    private void awaitCommit() {
        if (awaitedNumber < lastNumber) {
            long through = lastNumber;
            DeadLetter oldest = letters.oldest();
            awaitedNumber = through;
            stream.afterCommit(() -> {
                committedNumber = through;
                committedOldest = oldest;
                wake();
            });
        }
    }

    private void offerReady() {
        int bytes = 0;
        for (DeadLetter letter = queue.peek(); letter != null && isCommitted(letter); letter = queue.peek()) {
            if (bytes > BYTES_PER_TURN) {
                wake();
                return;
            }
            if (!warming.isAtHand(letter.sequence())) {
                return;
            }
            bytes += offer(letter);
            if (pause.isRunning()) {
                return;
            }
        }
    }

    private boolean isCommitted(DeadLetter letter) {
        return committedNumber >= (letter.series() == series ? letter.number() : 0);
    }

    /** Returns how many bytes that took. */
    private int offer(DeadLetter letter) {
        RecordView record = stream.host.record;
        if (!messages.read(letter.sequence(), record)) {
            if (stream.storage().isHollow()) {
                holdUp("this replica cannot read them");
            } else {
                state.forget(letter.sequence());
            }
            return RecordView.HEADER_BYTES;
        }
        if (DeadLetterHeaders.hopsOf(record.headers()) >= DeadLetterHeaders.MOST_HOPS) {
            setAside(
                    letter,
                    "message " + letter.sequence() + " has been a dead letter " + DeadLetterHeaders.MOST_HOPS
                            + " times, so it is in a loop");
            return record.bytes().length();
        }
        DeadLetter oldest = committedOldest;
        long settledBelow = oldest != null && oldest.series() == letter.series() ? oldest.number() : 0;
        Message message = stream.host.message;
        message.subject().wrap(subject);
        message.reply()
                .wrap(new Move(inbox, letter.sequence(), letter.series(), letter.number(), settledBelow).asReply());
        DeadLetterHeaders.write(stream.host.headers.clear(), record, stream.name(), state.name, letter)
                .viewIn(message.headers());
        message.payload().wrap(record.payload());
        int size = message.size();
        if (outlet.deliverToStreams(message)) {
            queue.offered(letter, size, elapsed());
        } else {
            holdUp("no stream captures the subject" + (stream.siting == null ? "" : ", or it has no leader"));
        }
        return size;
    }

    private void answered(Message message) {
        if (!message.reply().contentEquals(answerMark) || message.leafOrigin() != null || closed) {
            return;
        }
        for (ByteSource in = new ByteSource(message.payload()); in.hasMore(); ) {
            Move.Answer answer = Move.Answer.read(in);
            DeadLetter letter = letters.find(answer.sequence());
            if (letter == null || !answer.concerns(letter)) {
                continue;
            }
            switch (answer.outcome()) {
                case STORED -> stored(letter);
                case UNFIT -> {
                    refusal = "";
                    setAside(letter, answer.reason());
                }
                case REFUSED -> {
                    queue.refused(letter);
                    holdUp(answer.reason());
                }
            }
        }
        consumer.wake();
        wake();
    }

    private void stored(DeadLetter letter) {
        // A confirmation waits for a commit, so the refusal of a later letter may have overtaken it.
        if (!pause.isRunning()) {
            refusal = "";
        }
        retryNanos = FIRST_RETRY_NANOS;
        queue.stored(letter);
        letters.moved(letter.sequence());
    }

    private void holdUp(String reason) {
        refusal = reason;
        if (!pause.isRunning()) {
            pause.restart(retryNanos);
            retryNanos = Math.min(SLOWEST_RETRY_NANOS, 2 * retryNanos);
        }
        warn(reason);
    }

    private void setAside(DeadLetter letter, String reason) {
        queue.setAside(letter);
        unfitReason = reason;
        unfitRetry.startWithin(SLOWEST_RETRY_NANOS);
        warn(reason);
    }

    private void retryUnfit() {
        queue.retryOneUnfit();
        if (queue.hasUnfit()) {
            unfitRetry.restart(SLOWEST_RETRY_NANOS);
        }
        wake();
    }

    private void warn(String reason) {
        if (!quietAboutRefusals.isRunning()) {
            quietAboutRefusals.restart(LOG_EVERY_NANOS);
            LOG.warn("{} keeps {} dead letter(s) for {}: {}", who(), letters.size(), target(), reason);
        }
    }

    private void reportDrops() {
        if (unreportedDrops > 0) {
            LOG.warn(
                    "{} lost {} dead letter(s) that the stream removed before {} had them",
                    who(),
                    unreportedDrops,
                    target());
            unreportedDrops = 0;
            dropReport.restart(LOG_EVERY_NANOS);
        }
    }

    /** The consumer is about to be deleted, or to lose its subject. */
    void abandon() {
        if (letters.size() > 0) {
            LOG.warn("{} will no longer move {} dead letter(s) to {}", who(), letters.size(), target());
        }
    }

    private String who() {
        return "Consumer '" + state.name + "' of stream '" + stream.storage().name() + "'";
    }

    private String target() {
        return Json.quote(subject.toString());
    }

    private long elapsed() {
        return stream.host.shard.clock().monotonicNanos();
    }

    void close() {
        reportDrops();
        closed = true;
        letters.observer = null;
        answers.cancel();
        for (Timer timer : new Timer[] {work, pause, unfitRetry, quietAboutRefusals, dropReport}) {
            timer.stop();
        }
    }
}
