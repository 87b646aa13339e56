package io.millrace.jetstream.stream;

import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import io.millrace.jetstream.model.ApiError;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.RetentionPolicy;
import io.millrace.jetstream.stream.Move.Outcome;
import io.millrace.protocol.Message;
import org.jspecify.annotations.Nullable;

/** Stores the dead letters that are offered to a stream, each once, and tells their senders when that is durable. */
final class MoveReceiver {
    private final Stream stream;
    private final StreamMachine machine;
    private final Slice answerMark = Slice.of(Move.ANSWER);
    private @Nullable Answers open;

    /** Answers to one sender that leave together. */
    private final class Answers implements Runnable {
        final String inbox;
        final long batch;
        final ByteSink body = new ByteSink(64);

        Answers(String inbox, long batch) {
            this.inbox = inbox;
            this.batch = batch;
        }

        @Override
        public void run() {
            open = equals(open) ? null : open;
            Message message = new Message();
            message.subject().wrap(Slice.of(Move.subjectOf(inbox)));
            message.reply().wrap(answerMark);
            body.viewIn(message.payload());
            stream.host.outlet.deliver(message.subject(), message);
        }
    }

    MoveReceiver(Stream stream) {
        this.stream = stream;
        this.machine = stream.machine;
    }

    void receive(Publish publish, Move move) {
        Move.Answer answer = machine.moveMarks().covers(move.series(), move.number())
                ? move.answer(Outcome.STORED, "")
                : offer(publish, move);
        // A refusal promises nothing, and must not wait for a disk that may be its cause.
        long batch = answer.outcome() == Outcome.STORED ? machine.log.awaitedBatch() : 0;
        if (open != null && open.batch == batch && open.inbox.equals(move.inbox())) {
            answer.writeTo(open.body);
            return;
        }
        Answers answers = new Answers(move.inbox(), batch);
        answer.writeTo(answers.body);
        if (batch == 0) {
            answers.run();
        } else {
            open = answers;
            machine.log.lane().afterCommit(batch, answers);
        }
    }

    private Move.Answer offer(Publish publish, Move move) {
        if (machine.config().retention() == RetentionPolicy.INTEREST
                && !machine.consumers.anyMatches(publish.subject)) {
            return refusal(move, Outcome.REFUSED, "it keeps only what a consumer wants, and none wants this");
        }
        if (machine.config().allowMsgCounter()) {
            return refusal(move, Outcome.REFUSED, "it holds only counters");
        }
        ApiError error = stream.ingest.offer(publish).error();
        if (error != null) {
            return refusal(move, isTooLarge(publish, error) ? Outcome.UNFIT : Outcome.REFUSED, error.description());
        }
        machine.moveMarks().add(move.series(), move.number(), move.settledBelow());
        return move.answer(Outcome.STORED, "");
    }

    private boolean isTooLarge(Publish publish, ApiError error) {
        long most = machine.config().maxBytes();
        return error.is(ErrorCode.STREAM_MESSAGE_EXCEEDS_MAXIMUM)
                || error.is(ErrorCode.STREAM_HEADER_EXCEEDS_MAXIMUM)
                || (most > 0
                        && machine.messages.accountedBytes(publish.subject, publish.headers, publish.payload) > most);
    }

    private Move.Answer refusal(Move move, Outcome outcome, String reason) {
        String what = outcome == Outcome.UNFIT ? "message " + move.sequence() : "them";
        return move.answer(outcome, "stream " + stream.name() + " refuses " + what + ": " + reason);
    }
}
