package io.millrace.protocol;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.millrace.io.ByteSink;
import io.millrace.io.Bytes;
import io.millrace.io.Slice;

/** Renders what the server sends to a client. */
public final class ServerEncoder {
    public static final String PING = "PING\r\n";
    public static final String PONG = "PONG\r\n";
    public static final String OK = "+OK\r\n";

    private static final int MSG = Bytes.getInt("MSG ".getBytes(US_ASCII), 0);
    private static final int CRLF = '\r' | '\n' << 8;

    /** The verb, the separators, two sizes and the ending. */
    private static final int MOST_LINE_OVERHEAD = 32;

    private ServerEncoder() {}

    /** The text must hold no line break. */
    public static String error(String text) {
        return "-ERR '" + text + "'\r\n";
    }

    public static String info(String json) {
        return "INFO " + json + " \r\n";
    }

    /** Appends the MSG or HMSG line. The headers if it announces any, the payload and {@link #endMessage} follow. */
    public static ByteSink messageLine(ByteSink out, Message message, byte[] sid, long packedSid, boolean withHeaders) {
        Slice subject = message.subject();
        Slice reply = message.reply();
        int sidRoom = packedSid != 0 ? Long.BYTES : sid.length;
        byte[] array = out.reserve(subject.length() + sidRoom + reply.length() + MOST_LINE_OVERHEAD);
        int at = out.size();
        if (withHeaders) {
            array[at++] = 'H';
        }
        Bytes.putInt(array, at, MSG);
        at = putArgument(subject.array(), subject.offset(), subject.length(), array, at + Integer.BYTES);
        if (packedSid != 0) {
            Bytes.putLong(array, at, packedSid);
            at += Long.BYTES - Long.numberOfLeadingZeros(packedSid) / Byte.SIZE;
        } else {
            at = putArgument(sid, 0, sid.length, array, at);
        }
        if (!reply.isEmpty()) {
            at = putArgument(reply.array(), reply.offset(), reply.length(), array, at);
        }
        if (withHeaders) {
            at = Bytes.putDecimal(array, at, message.headers().length());
            array[at++] = ' ';
        }
        at = Bytes.putDecimal(
                array, at, withHeaders ? message.size() : message.payload().length());
        Bytes.putShort(array, at, CRLF);
        out.resize(at + 2);
        return out;
    }

    public static ByteSink endMessage(ByteSink out) {
        Bytes.putShort(out.reserve(2), out.size(), CRLF);
        out.resize(out.size() + 2);
        return out;
    }

    /** A short sid and its space in one word, which spares each delivery a look at the array. 0 for a longer one. */
    public static long packSid(byte[] sid) {
        if (sid.length >= Long.BYTES) {
            return 0;
        }
        byte[] word = new byte[Long.BYTES];
        putArgument(sid, 0, sid.length, word, 0);
        return Bytes.getLong(word, 0);
    }

    private static int putArgument(byte[] source, int from, int length, byte[] target, int at) {
        System.arraycopy(source, from, target, at, length);
        target[at + length] = ' ';
        return at + length + 1;
    }
}
