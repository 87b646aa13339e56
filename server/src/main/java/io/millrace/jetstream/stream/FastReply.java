package io.millrace.jetstream.stream;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.millrace.io.Bytes;
import io.millrace.io.Slice;

/** A reusable view of a fast batch's reply subject: {@code <prefix>.<id>.<flow>.<ok|fail>.<number>.<operation>.$FI}. */
final class FastReply {
    /** In the order of their numbers on the wire. */
    enum Operation {
        START,
        APPEND,
        COMMIT,
        END,
        PING
    }

    private static final Operation[] OPERATIONS = Operation.values();
    private static final byte[] SUFFIX = ".$FI".getBytes(US_ASCII);
    private static final byte[] GAPS_OK = "ok".getBytes(US_ASCII);
    private static final byte[] GAPS_FAIL = "fail".getBytes(US_ASCII);
    private static final int DEFAULT_FLOW = 10;
    private static final int MAX_FLOW = 0xffff;

    final Slice subject = new Slice();
    final Slice id = new Slice();
    Operation operation = Operation.START;
    /** The message's place in its batch, from 1. */
    long number;

    boolean allowsGaps;
    /** The most messages that the client wants one ack to cover. */
    int flow;

    private final Slice token = new Slice();

    static boolean isOne(Slice reply) {
        int length = reply.length();
        return length > SUFFIX.length
                && reply.at(length - 3) == '$'
                && reply.at(length - 4) == '.'
                && reply.at(length - 2) == 'F'
                && reply.at(length - 1) == 'I';
    }

    /** Returns whether it is well formed. */
    boolean read(Slice reply) {
        subject.wrap(reply);
        token.wrap(reply.array(), reply.end() - SUFFIX.length + 1, 0);
        long code = previousNumber();
        number = previousNumber();
        allowsGaps = previousToken().contentEquals(GAPS_OK);
        boolean namesGapMode = allowsGaps || token.contentEquals(GAPS_FAIL);
        long asked = previousNumber();
        flow = asked <= 0 ? DEFAULT_FLOW : (int) Math.min(asked, MAX_FLOW);
        id.wrap(previousToken());
        if (code < 0 || code >= OPERATIONS.length || !namesGapMode || id.offset() == subject.offset()) {
            return false;
        }
        operation = OPERATIONS[(int) code];
        return number < Long.MAX_VALUE
                && switch (operation) {
                    case START -> number == 1;
                    case APPEND, END -> number > 1;
                    case COMMIT, PING -> number >= 1;
                };
    }

    private long previousNumber() {
        previousToken();
        return Bytes.parseDecimal(token.array(), token.offset(), token.end());
    }

    /** Empty once the subject's start is reached. */
    private Slice previousToken() {
        byte[] array = subject.array();
        int end = Math.max(subject.offset(), token.offset() - 1);
        int start = end;
        while (start > subject.offset() && array[start - 1] != '.') {
            start--;
        }
        return token.wrap(array, start, end - start);
    }
}
