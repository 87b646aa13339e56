package io.millrace.cluster.leaf;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.millrace.io.ByteSink;
import io.millrace.io.Bytes;
import io.millrace.io.Slice;
import io.millrace.protocol.Message;
import io.millrace.protocol.Violation;
import io.millrace.subject.ByteScan;
import io.netty.buffer.ByteBuf;
import java.util.Arrays;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Parses what the other end of a leaf connection sends, however it is split. A message's line is
 * {@code LMSG subject [reply] size}, or with queue groups {@code LMSG subject + reply groups... size} or
 * {@code LMSG subject | groups... size}. {@code HMSG} puts the size of the headers before the whole size.
 */
final class LeafParser {
    /** Every argument is valid only during the call. */
    interface Operations {
        /** The parser's {@link #queue} names the groups that it is for. */
        void message(Message message, int queues);

        /** With 0 members it has ended. */
        void interest(Slice filter, @Nullable String queue, int members);

        /** One of INFO, CONNECT, PING, PONG and -ERR. */
        void command(String verb, Slice rest);

        /** Nothing more is parsed after this. */
        void violation(Violation violation);
    }

    private static final int LMSG = Bytes.getInt("LMSG".getBytes(US_ASCII), 0);
    private static final int HMSG = Bytes.getInt("HMSG".getBytes(US_ASCII), 0);
    private static final int LARGEST_IDLE_BUFFER = 1 << 20;
    private static final int UNFINISHED = -1;

    private final Operations operations;
    private final int maxLine;
    private final Message message = new Message();
    private ByteSink input = new ByteSink(0);
    private int[] bounds = new int[16];
    private int words;
    private int firstQueue;

    /** Negative until messages and interest are allowed. */
    private long maxPayload = -1;

    /** The size of the unfinished operation, or 0 while its line is incomplete. */
    private int expectedSize;

    /** So much of an incomplete line is known to have no ending. */
    private int scanned;

    private boolean held;
    private boolean stopped;

    LeafParser(Operations operations, int maxLine) {
        this.operations = operations;
        this.maxLine = maxLine;
    }

    /** Until this, a message or interest is a violation, before anything of it is kept. */
    void admit(long nextMaxPayload) {
        maxPayload = nextMaxPayload;
    }

    /** Takes effect after the operation that is being acted on. */
    void setHeld(boolean held) {
        this.held = held;
    }

    void stop() {
        stopped = true;
    }

    /** Forgets what has not been acted on. Call while it is held, and not from an operation. */
    void dropInput() {
        input.clear();
        expectedSize = scanned = 0;
    }

    void append(ByteBuf bytes) {
        if (!stopped) {
            int length = bytes.readableBytes();
            bytes.readBytes(input.reserve(length), input.size(), length);
            input.resize(input.size() + length);
        }
    }

    Slice queue(int index, Slice view) {
        return word(firstQueue + index, view);
    }

    /** Acts on all that is complete. */
    void parse() {
        byte[] array = input.array();
        int end = input.size();
        if (end < expectedSize
                || (scanned > 0 && end <= maxLine && ByteScan.indexOf(array, scanned, end, '\n') == end)) {
            scanned = expectedSize > 0 ? 0 : end;
            return;
        }
        expectedSize = scanned = 0;
        int at = 0;
        for (int next; at < end && !held && !stopped && (next = parseOperation(array, at, end)) != UNFINISHED; ) {
            at = next;
        }
        if (at == end && array.length > LARGEST_IDLE_BUFFER) {
            input = new ByteSink(0);
        } else if (at > 0) {
            System.arraycopy(array, at, array, 0, end - at);
            input.resize(end - at);
        }
    }

    private int parseOperation(byte[] array, int from, int end) {
        int lineEnd = split(array, from, (int) Math.min(end, (long) from + maxLine));
        if (lineEnd == UNFINISHED) {
            scanned = end - from;
            return scanned > maxLine ? fail(Violation.CONTROL_LINE_TOO_LONG) : UNFINISHED;
        } else if (words == 0) {
            return fail(Violation.UNKNOWN_OPERATION);
        }
        int verb = bounds[1] - bounds[0] == Integer.BYTES ? Bytes.getInt(array, bounds[0]) : 0;
        return verb == LMSG || verb == HMSG
                ? parseMessage(array, from, lineEnd, end, verb == HMSG)
                : parseCommand(array, lineEnd);
    }

    /** Finds the words of a line, and returns the index after it. */
    private int split(byte[] array, int from, int end) {
        words = 0;
        for (int start = from, at = from; (at = ByteScan.indexOfSpaceOrControl(array, at, end)) < end; at++) {
            byte found = array[at];
            if (found == ' ' || found == '\r' || found == '\n' || found == '\t') {
                if (start < at) {
                    if (2 * words == bounds.length) {
                        bounds = Arrays.copyOf(bounds, 2 * bounds.length);
                    }
                    bounds[2 * words] = start;
                    bounds[2 * words++ + 1] = at;
                }
                start = at + 1;
                if (found == '\n') {
                    return start;
                } else if (found == '\r' && start < end && array[start] == '\n') {
                    return start + 1;
                }
            }
        }
        return UNFINISHED;
    }

    private int parseMessage(byte[] array, int from, int body, int end, boolean withHeaders) {
        int sizesAt = words - (withHeaders ? 2 : 1);
        if (maxPayload < 0) {
            return fail(Violation.NOT_AUTHORIZED);
        } else if (sizesAt < 2) {
            return fail(Violation.MALFORMED_ARGUMENTS);
        }
        long size = number(words - 1);
        long headerSize = withHeaders ? number(sizesAt) : 0;
        if (headerSize < 0 || headerSize > size || !readReply(array, sizesAt)) {
            return fail(Violation.MALFORMED_ARGUMENTS);
        } else if (size > maxPayload) {
            return fail(Violation.PAYLOAD_TOO_LARGE);
        } else if (size + 2 > end - body) {
            expectedSize = body - from + (int) size + 2;
            return UNFINISHED;
        }
        int bodyEnd = body + (int) size;
        if (array[bodyEnd] != '\r' || array[bodyEnd + 1] != '\n') {
            return fail(Violation.UNKNOWN_OPERATION);
        }
        word(1, message.subject());
        message.headers().wrap(array, body, (int) headerSize);
        message.payload().wrap(array, body + (int) headerSize, (int) (size - headerSize));
        operations.message(message, sizesAt - firstQueue);
        return bodyEnd + 2;
    }

    private boolean readReply(byte[] array, int sizesAt) {
        message.reply().clear();
        firstQueue = sizesAt;
        if (sizesAt == 3) {
            word(2, message.reply());
        } else if (sizesAt > 3) {
            int mark = bounds[5] - bounds[4] == 1 ? array[bounds[4]] : 0;
            if (mark == '+') {
                word(3, message.reply());
            }
            firstQueue = mark == '+' ? 4 : 3;
            return mark == '+' || mark == '|';
        }
        return true;
    }

    private int parseCommand(byte[] array, int lineEnd) {
        String verb = word(0, new Slice()).toString().toUpperCase(Locale.ROOT);
        switch (verb) {
            case "LS+", "LS-" -> {
                boolean adds = verb.equals("LS+");
                long members = !adds ? 0 : words == 4 ? number(3) : 1;
                if (maxPayload < 0) {
                    return fail(Violation.NOT_AUTHORIZED);
                } else if ((words != 2 && words != (adds ? 4 : 3)) || members < 0) {
                    return fail(Violation.MALFORMED_ARGUMENTS);
                }
                String queue = words > 2 ? word(2, new Slice()).toString() : null;
                operations.interest(word(1, new Slice()), queue, (int) Math.min(members, Integer.MAX_VALUE));
            }
            case "INFO", "CONNECT", "PING", "PONG", "-ERR" ->
                operations.command(
                        verb,
                        words < 2
                                ? new Slice()
                                : new Slice().wrap(array, bounds[2], bounds[2 * words - 1] - bounds[2]));
            case "+OK" -> {}
            default -> {
                return fail(Violation.UNKNOWN_OPERATION);
            }
        }
        return lineEnd;
    }

    private Slice word(int index, Slice view) {
        return view.wrap(input.array(), bounds[2 * index], bounds[2 * index + 1] - bounds[2 * index]);
    }

    private long number(int index) {
        return Bytes.parseDecimal(input.array(), bounds[2 * index], bounds[2 * index + 1]);
    }

    private int fail(Violation violation) {
        stop();
        operations.violation(violation);
        return UNFINISHED;
    }
}
