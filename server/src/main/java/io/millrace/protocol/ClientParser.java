package io.millrace.protocol;

import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import io.millrace.subject.ByteScan;
import java.util.Arrays;

/**
 * Parses what a client sends, however it is split. Whole operations are read where they lie. Only an unfinished last
 * one is copied, into a buffer that grows with what arrives and is dropped when the operation is complete.
 */
public final class ClientParser {
    /** The limit on a line counts its arguments. This is the room for the rest: verb, padding and ending. */
    private static final int LINE_OVERHEAD = 64;

    private static final int CRLF_LENGTH = 2;
    private static final int STOPPED = -1;
    private static final byte[] NOTHING = new byte[0];

    private final ClientOperations operations;
    private int maxControlLine;
    private int maxPayload;
    private final ControlLine line = new ControlLine();
    private final Message message = new Message();
    private boolean headersAgreed;
    private boolean stopped;
    private boolean admitted;
    private boolean suspended;
    private byte[] deferred = NOTHING;

    private byte[] unfinished = NOTHING;
    private int unfinishedSize;

    /** The size of the unfinished operation with its payload, or 0 while its line is incomplete. */
    private long expectedSize;

    public ClientParser(ClientOperations operations, int maxControlLine, int maxPayload) {
        this.operations = operations;
        this.maxControlLine = maxControlLine;
        this.maxPayload = maxPayload;
    }

    public void limit(int nextMaxControlLine, int nextMaxPayload) {
        maxControlLine = nextMaxControlLine;
        maxPayload = nextMaxPayload;
    }

    /** HPUB is a violation until this allows it. */
    public void agreeHeaders(boolean agreed) {
        headersAgreed = agreed;
    }

    /** Until this, any operation but CONNECT is a violation, before anything of it is kept. */
    public void admit() {
        admitted = true;
    }

    /** Keeps the rest of the input as it is, even in the middle of a {@link #feed}, until {@link #resume}. */
    public void suspend() {
        suspended = true;
    }

    /** Returns the input that has been kept, which is to be fed again. */
    public byte[] resume() {
        byte[] kept = deferred;
        deferred = NOTHING;
        suspended = false;
        return kept;
    }

    /** Ignores all further input, even in the middle of a {@link #feed}. */
    public void stop() {
        stopped = true;
        unfinished = deferred = NOTHING;
        unfinishedSize = 0;
    }

    /** The memory that an unfinished operation takes. */
    public int heldBytes() {
        return unfinished.length + deferred.length;
    }

    /** Returns whether any operation was completed. */
    public boolean feed(byte[] array, int from, int to) {
        int at = from;
        boolean continuing = unfinishedSize > 0;
        while (unfinishedSize > 0 && at < to) {
            at = continueUnfinished(array, at, to);
        }
        if (unfinishedSize > 0) {
            return false;
        }
        byte[] used = unfinished;
        unfinished = NOTHING;
        while (at < to && !stopped) {
            if (suspended) {
                deferred = new ByteSink(deferred.length + to - at)
                        .put(deferred)
                        .put(array, at, to - at)
                        .array();
                break;
            }
            int next = parseOperation(array, at, to);
            if (next == at) {
                // In a run of large messages nearly every read ends within one.
                unfinished = used.length <= 2 * expectedSize ? used : NOTHING;
                keep(array, at, to);
                break;
            }
            at = next;
        }
        return continuing || at != from;
    }

    /** Takes only the bytes that the unfinished operation needs, and parses it again only when that can get further. */
    private int continueUnfinished(byte[] array, int from, int to) {
        int end;
        boolean worthParsing;
        if (expectedSize > 0) {
            end = (int) Math.min(to, from + expectedSize - unfinishedSize);
            worthParsing = unfinishedSize + (end - from) > expectedSize - CRLF_LENGTH;
        } else {
            end = Math.min(ByteScan.indexOf(array, from, to, '\n') + 1, to);
            worthParsing = array[end - 1] == '\n'
                    || unfinishedSize < Verb.LONGEST
                    || unfinishedSize + (end - from) > maxControlLine;
        }
        keep(array, from, end);
        if (worthParsing && parseOperation(unfinished, 0, unfinishedSize) != 0) {
            unfinishedSize = 0;
            for (Slice view : new Slice[] {message.subject(), message.reply(), message.headers(), message.payload()}) {
                view.wrap(NOTHING, 0, 0);
            }
        }
        return end;
    }

    private void keep(byte[] array, int from, int to) {
        int size = unfinishedSize + (to - from);
        if (size > unfinished.length) {
            long roomy = Math.min(2L * size, expectedSize > 0 ? expectedSize : Integer.MAX_VALUE);
            unfinished = Arrays.copyOf(unfinished, Math.toIntExact(roomy));
        }
        System.arraycopy(array, from, unfinished, unfinishedSize, to - from);
        unfinishedSize = size;
    }

    /** Returns the index after the operation, {@code from} if it is unfinished, or {@link #STOPPED}. */
    private int parseOperation(byte[] array, int from, int to) {
        expectedSize = 0;
        Verb verb = Verb.at(array, from, to);
        if (verb == Verb.INCOMPLETE) {
            return from;
        }
        if (verb == Verb.UNKNOWN) {
            return fail(Violation.UNKNOWN_OPERATION);
        }
        if (!admitted && verb != Verb.CONNECT) {
            return fail(Violation.NOT_AUTHORIZED);
        }
        boolean publishes = verb == Verb.PUB || verb == Verb.HPUB;
        long furthestEnd = (long) from + maxControlLine + LINE_OVERHEAD;
        int lineEnd = line.scan(array, from + verb.length(), (int) Math.min(to, furthestEnd), !publishes);
        if (line.length() > maxControlLine || (lineEnd == ControlLine.UNFINISHED && to >= furthestEnd)) {
            return fail(Violation.CONTROL_LINE_TOO_LONG);
        }
        if (lineEnd == ControlLine.UNFINISHED) {
            return from;
        }
        if (publishes) {
            return parsePublish(array, from, lineEnd, to, verb == Verb.HPUB);
        }
        return parseCommand(verb, array) ? lineEnd : fail(Violation.MALFORMED_ARGUMENTS);
    }

    private int parsePublish(byte[] array, int from, int body, int to, boolean withHeaders) {
        if (withHeaders && !headersAgreed) {
            return fail(Violation.HEADERS_NOT_AGREED);
        }
        int subjects = line.count() - (withHeaders ? 2 : 1);
        if (subjects < 1 || subjects > 2) {
            return fail(Violation.MALFORMED_ARGUMENTS);
        }
        long size = line.number(array, line.count() - 1);
        long headerSize = withHeaders ? line.number(array, subjects) : 0;
        if (headerSize < 0 || headerSize > size) {
            return fail(Violation.MALFORMED_ARGUMENTS);
        }
        if (size > maxPayload) {
            return fail(Violation.PAYLOAD_TOO_LARGE);
        }
        long bodyEnd = body + size;
        if ((bodyEnd < to && array[(int) bodyEnd] != '\r') || (bodyEnd + 1 < to && array[(int) bodyEnd + 1] != '\n')) {
            return fail(Violation.UNKNOWN_OPERATION);
        }
        if (bodyEnd + CRLF_LENGTH > to) {
            expectedSize = bodyEnd + CRLF_LENGTH - from;
            return from;
        }
        line.argument(array, 0, message.subject());
        if (subjects == 2) {
            line.argument(array, 1, message.reply());
        } else {
            message.reply().clear();
        }
        message.headers().wrap(array, body, (int) headerSize);
        message.payload().wrap(array, body + (int) headerSize, (int) (size - headerSize));
        operations.publish(message);
        return (int) bodyEnd + CRLF_LENGTH;
    }

    /** Returns false if the arguments do not fit the verb. */
    private boolean parseCommand(Verb verb, byte[] array) {
        int count = line.count();
        switch (verb) {
            case SUB -> {
                if (count < 2 || count > 3) {
                    return false;
                }
                Slice queue = count == 3 ? line.argument(array, 1, new Slice()) : new Slice();
                operations.subscribe(
                        line.argument(array, 0, new Slice()), queue, line.argument(array, count - 1, new Slice()));
            }
            case UNSUB -> {
                if (count < 1 || count > 2) {
                    return false;
                }
                long afterMessages = count == 2 ? Math.max(0, line.number(array, 1)) : 0;
                operations.unsubscribe(line.argument(array, 0, new Slice()), afterMessages);
            }
            case PING -> operations.ping();
            case PONG -> operations.pong();
            case CONNECT -> operations.connect(line.whole(array, new Slice()));
            case ERR -> operations.error(line.whole(array, new Slice()));
            default -> {} // A client's INFO and +OK mean nothing.
        }
        return true;
    }

    private int fail(Violation violation) {
        stop();
        operations.violation(violation);
        return STOPPED;
    }
}
