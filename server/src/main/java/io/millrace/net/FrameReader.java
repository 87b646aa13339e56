package io.millrace.net;

import io.netty.buffer.ByteBuf;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * Takes the WebSocket framing off a stream of bytes, in place. Unlike Netty's decoder it never holds a frame until it
 * is whole: clients put any amount into one, and the limits that matter are those on the operations inside.
 */
final class FrameReader {
    static final int FINAL = 0x80;
    static final int COMPRESSED = 0x40;
    static final int BINARY = 2;
    static final int CLOSE = 8;
    static final int PING = 9;
    static final int PONG = 10;
    static final int SHORT_LENGTH = 126;
    static final int LONG_LENGTH = 127;

    private static final int CONTINUATION = 0;
    private static final int RESERVED = 0x30;
    private static final int MASKED = 0x80;
    private static final int LONGEST_HEADER = 14;

    /** What the bytes are that {@link #next} has left in the buffer. There may be none. */
    enum Piece {
        PLAIN,
        DEFLATED,
        /** The last of a compressed message. */
        DEFLATED_END,
        PING,
        CLOSE
    }

    private final boolean masked;
    private final boolean mayCompress;
    private final byte[] header = new byte[LONGEST_HEADER];
    private int headerSize;
    private int opening;
    private long left;
    private int mask;
    private boolean inFrame;
    private boolean inMessage;
    private boolean deflated;
    private byte[] control = new byte[0];
    private int pieceStart;
    private int pieceEnd;

    FrameReader(boolean masked, boolean mayCompress) {
        this.masked = masked;
        this.mayCompress = mayCompress;
    }

    /** The payload of the last {@link Piece#PING} or {@link Piece#CLOSE}. */
    byte[] control() {
        return control;
    }

    /** The last piece of data, as a view of the buffer that it was read from. */
    ByteBuf piece(ByteBuf input) {
        return input.slice(pieceStart, pieceEnd - pieceStart);
    }

    /** Consumes input. A run of plain frames makes one piece, so that a read of many small ones is parsed in one go. */
    Piece next(ByteBuf input) throws ProtocolException {
        ByteBuffer bytes = input.nioBuffer(0, input.writerIndex()).order(ByteOrder.LITTLE_ENDIAN);
        int at = input.readerIndex();
        int end = input.writerIndex();
        pieceStart = pieceEnd = at;
        try {
            while (at < end) {
                if (!inFrame) {
                    // Whatever else comes, a violation included, waits until the plain data before it has been taken.
                    if (pieceEnd > pieceStart && !isUsualStart(bytes, at, end)) {
                        break;
                    }
                    at = readHeader(bytes, at, end);
                    if (!inFrame) {
                        break;
                    }
                }
                int count = (int) Math.min(left, end - at);
                boolean isControl = opcode() >= CLOSE;
                unmask(bytes, at, pieceEnd, count);
                if (isControl) {
                    bytes.get(pieceEnd, control, control.length - (int) left, count);
                } else {
                    pieceEnd += count;
                }
                at += count;
                left -= count;
                inFrame = left > 0;
                if (isControl && !inFrame && opcode() != PONG) {
                    return opcode() == PING ? Piece.PING : Piece.CLOSE;
                } else if (!isControl && deflated) {
                    return inFrame || inMessage ? Piece.DEFLATED : Piece.DEFLATED_END;
                }
            }
            return Piece.PLAIN;
        } finally {
            input.readerIndex(at);
        }
    }

    private int opcode() {
        return opening & 0x0f;
    }

    private boolean isUsualStart(ByteBuffer bytes, int at, int end) {
        return !inMessage
                && end - at >= 2
                && bytes.get(at) == (byte) (FINAL | BINARY)
                && (!masked || bytes.get(at + 1) < 0)
                && (bytes.get(at + 1) & LONG_LENGTH) != LONG_LENGTH;
    }

    private int readHeader(ByteBuffer bytes, int from, int end) throws ProtocolException {
        int at = from;
        while (at < end) {
            header[headerSize++] = bytes.get(at++);
            if (headerSize >= 2 && headerSize == 2 + lengthBytes() + ((header[1] & MASKED) == 0 ? 0 : Integer.BYTES)) {
                beginFrame();
                break;
            }
        }
        return at;
    }

    private int lengthBytes() {
        int code = header[1] & LONG_LENGTH;
        return code == LONG_LENGTH ? Long.BYTES : code == SHORT_LENGTH ? Short.BYTES : 0;
    }

    private void beginFrame() throws ProtocolException {
        opening = header[0] & 0xff;
        int maskAt = 2 + lengthBytes();
        left = maskAt == 2 ? header[1] & LONG_LENGTH : 0;
        for (int i = 2; i < maskAt; i++) {
            left = left << Byte.SIZE | (header[i] & 0xff);
        }
        mask = 0;
        for (int i = headerSize - 1; i >= maskAt; i--) {
            mask = mask << Byte.SIZE | (header[i] & 0xff);
        }
        require(!masked || headerSize > maskAt, "mask bit missing");
        require(left >= 0 && (opening & RESERVED) == 0, "malformed frame");
        boolean compressed = (opening & COMPRESSED) != 0;
        if (opcode() >= CLOSE) {
            require(
                    opcode() <= PONG && (opening & FINAL) != 0 && !compressed && left < SHORT_LENGTH,
                    "malformed control frame");
            control = new byte[(int) left];
        } else {
            require(opcode() <= BINARY && inMessage == (opcode() == CONTINUATION), "frame out of order");
            require(!compressed || (mayCompress && !inMessage), "compression was not agreed");
            deflated = inMessage ? deflated : compressed;
            inMessage = (opening & FINAL) == 0;
        }
        headerSize = 0;
        inFrame = true;
    }

    /** Moves the bytes down as it goes, over the headers before them. */
    private void unmask(ByteBuffer bytes, int from, int to, int count) {
        long wide = (long) mask << Integer.SIZE | Integer.toUnsignedLong(mask);
        int i = 0;
        for (; i <= count - Long.BYTES; i += Long.BYTES) {
            bytes.putLong(to + i, bytes.getLong(from + i) ^ wide);
        }
        for (; i < count; i++) {
            bytes.put(to + i, (byte) (bytes.get(from + i) ^ mask));
            mask = Integer.rotateRight(mask, Byte.SIZE);
        }
    }

    private static void require(boolean condition, String otherwise) throws ProtocolException {
        if (!condition) {
            throw new ProtocolException(otherwise);
        }
    }
}
