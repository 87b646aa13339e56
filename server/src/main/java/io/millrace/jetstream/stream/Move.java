package io.millrace.jetstream.stream;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import io.millrace.io.Slice;

/**
 * One offer of a dead letter to its target. All of this travels in the reply subject, and the target's answers are
 * marked by theirs. No client may use a reply subject below {@code $JS.}, so none can forge either.
 *
 * @param settledBelow the sender durably needs no answer for any lower number of the series
 */
record Move(String inbox, long sequence, long series, long number, long settledBelow) {
    static final String PREFIX = "$JS.MOVE.";

    /** The reply subject of an answer, and the parent of the subjects that answers go to. */
    static final String ANSWER = "$JS.MOVED";

    enum Outcome {
        /** Durably, now or at an earlier offer. */
        STORED,
        /** As any other message would be at the moment. */
        REFUSED,
        /** For what this message is, so that others may still be stored. */
        UNFIT
    }

    record Answer(long sequence, long series, long number, Outcome outcome, String reason) {
        private static final Outcome[] OUTCOMES = Outcome.values();

        static Answer read(ByteSource in) {
            return new Answer(in.getVarint(), in.getLong(), in.getVarint(), OUTCOMES[in.getByte()], in.getSizedText());
        }

        @SuppressWarnings("EnumOrdinal") // part of what servers send each other
        void writeTo(ByteSink out) {
            out.putVarint(sequence).putLong(series).putVarint(number);
            out.putByte(outcome.ordinal()).putSized(reason);
        }

        boolean concerns(DeadLetter letter) {
            return letter.series() == series && letter.number() == number;
        }
    }

    static Move of(Slice reply) {
        String[] tokens = reply.toString().substring(PREFIX.length()).split("\\.", -1);
        return new Move(
                tokens[0],
                Long.parseLong(tokens[1]),
                Long.parseLong(tokens[2]),
                Long.parseLong(tokens[3]),
                Long.parseLong(tokens[4]));
    }

    Slice asReply() {
        String reply = PREFIX + inbox + "." + sequence + "." + series + "." + number + "." + settledBelow;
        return Slice.of(reply.getBytes(US_ASCII));
    }

    static String subjectOf(String inbox) {
        return ANSWER + "." + inbox;
    }

    Answer answer(Outcome outcome, String reason) {
        return new Answer(sequence, series, number, outcome, reason);
    }
}
