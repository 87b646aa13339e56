package io.millrace.net;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** The server's end of a WebSocket. To the handlers after it, the connection is a plain stream of bytes. */
@SuppressWarnings("FutureReturnValueIgnored") // The write of a frame's payload reports for its header.
final class WebSocketFrames extends ChannelDuplexHandler {
    private static final int NORMAL = 1000;
    private static final int GOING_AWAY = 1001;
    private static final int PROTOCOL_ERROR = 1002;
    private static final int POLICY_VIOLATION = 1008;
    private static final int TOO_BIG = 1009;
    private static final int LONGEST_HEADER = 10;
    private static final int LONGEST_REASON = 123;

    /** Inflation goes at the pace of plain reading, so that a small read cannot become a large amount of work. */
    record Compression(Deflation deflation, ReadPacer pacer) {}

    private final FrameReader reader;
    private final @Nullable Compression compression;
    private final ArrayDeque<ByteBuf> unread = new ArrayDeque<>(1);
    private byte @Nullable [] farewell;
    private byte @Nullable [] pongDue;
    private boolean pongUnderWay;
    private boolean waiting;
    private boolean inputEnded;
    private boolean deaf;
    private boolean closing;

    WebSocketFrames(boolean masked, @Nullable Compression compression) {
        this.reader = new FrameReader(masked, compression != null);
        this.compression = compression;
    }

    /** Gives the close frame its status and text, unless it has them. */
    void closingBecause(String reason) {
        sayFarewell(
                switch (reason) {
                    case "Client Closed" -> NORMAL;
                    case "Server Shutdown", "Stale Connection" -> GOING_AWAY;
                    case "Protocol Violation" -> PROTOCOL_ERROR;
                    case "Maximum Message Payload Exceeded" -> TOO_BIG;
                    default -> POLICY_VIOLATION;
                },
                reason);
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object read) {
        unread.add((ByteBuf) read);
        if (!waiting) {
            work(context);
        }
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (waiting && event instanceof ChannelInputShutdownEvent) {
            inputEnded = true;
        } else {
            context.fireUserEventTriggered(event);
        }
    }

    @Override
    public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
        ByteBuf payload = (ByteBuf) message;
        ByteBuf deflated = compression == null ? null : compression.deflation.deflate(payload, context.alloc());
        if (deflated == null) {
            writeFrame(context, FrameReader.BINARY, payload, promise);
        } else {
            payload.release();
            writeFrame(context, FrameReader.BINARY | FrameReader.COMPRESSED, deflated, promise);
        }
    }

    @Override
    public void close(ChannelHandlerContext context, ChannelPromise promise) {
        if (!closing && context.channel().isActive()) {
            closing = true;
            sayFarewell(NORMAL, "");
            writeFrame(context, FrameReader.CLOSE, Unpooled.wrappedBuffer(farewell), context.newPromise());
            context.flush();
        }
        context.close(promise);
    }

    @Override
    public void handlerRemoved(ChannelHandlerContext context) {
        deaf = true;
        dropUnread();
        if (compression != null) {
            compression.deflation.end();
        }
    }

    private void work(ChannelHandlerContext context) {
        try {
            waiting = !readOn(context);
        } catch (ProtocolException e) {
            waiting = false;
            deaf = true;
            sayFarewell(PROTOCOL_ERROR, String.valueOf(e.getMessage()));
            context.fireExceptionCaught(e);
        }
        if (deaf) {
            dropUnread();
        }
        if (compression != null) {
            compression.pacer.setBacklog(waiting);
            if (waiting) {
                context.executor().schedule(() -> work(context), compression.pacer.isPaused() ? 1 : 0, MILLISECONDS);
            }
        }
        if (inputEnded && !waiting) {
            context.fireUserEventTriggered(ChannelInputShutdownEvent.INSTANCE);
        }
    }

    /** Returns false if it had to stop before the end of what has been read. */
    private boolean readOn(ChannelHandlerContext context) throws ProtocolException {
        int inflated = 0;
        while (!deaf && !unread.isEmpty()) {
            if (compression != null && compression.deflation.isInflating()) {
                if (inflated >= ReadPacer.MOST_BYTES_PER_TURN || compression.pacer.isPaused()) {
                    return false;
                }
                ByteBuf piece = compression.deflation.inflate(context.alloc());
                inflated += piece.readableBytes();
                context.fireChannelRead(piece);
            } else if (unread.element().isReadable()) {
                readPiece(context, unread.element());
            } else {
                unread.remove().release();
            }
        }
        return true;
    }

    private void readPiece(ChannelHandlerContext context, ByteBuf input) throws ProtocolException {
        FrameReader.Piece kind = reader.next(input);
        ByteBuf data = reader.piece(input);
        if (kind == FrameReader.Piece.PING) {
            pongDue = reader.control();
            pong(context);
        } else if (kind == FrameReader.Piece.CLOSE) {
            deaf = true;
            if (farewell == null && reader.control().length != 1) {
                farewell = reader.control();
            }
            context.fireUserEventTriggered(ChannelInputShutdownEvent.INSTANCE);
        } else if (compression != null && kind != FrameReader.Piece.PLAIN) {
            compression.deflation.take(data.nioBuffer(), kind == FrameReader.Piece.DEFLATED_END);
        } else if (data.isReadable()) {
            context.fireChannelRead(data.retain());
        }
    }

    /** Only the latest ping is owed an answer, so a peer that pings and does not read piles nothing up. */
    private void pong(ChannelHandlerContext context) {
        byte[] payload = pongDue;
        if (payload == null || pongUnderWay || closing) {
            return;
        }
        pongDue = null;
        pongUnderWay = true;
        ChannelPromise written = context.newPromise().addListener(done -> {
            pongUnderWay = false;
            pong(context);
        });
        writeFrame(context, FrameReader.PONG, Unpooled.wrappedBuffer(payload), written);
        context.flush();
    }

    private void sayFarewell(int status, String reason) {
        if (farewell == null) {
            byte[] text = reason.substring(0, Math.min(reason.length(), LONGEST_REASON))
                    .getBytes(US_ASCII);
            farewell = ByteBuffer.allocate(Short.BYTES + text.length)
                    .putShort((short) status)
                    .put(text)
                    .array();
        }
    }

    private void dropUnread() {
        while (!unread.isEmpty()) {
            unread.remove().release();
        }
    }

    private static void writeFrame(ChannelHandlerContext context, int kind, ByteBuf payload, ChannelPromise promise) {
        int size = payload.readableBytes();
        ByteBuf header = context.alloc().directBuffer(LONGEST_HEADER).writeByte(FrameReader.FINAL | kind);
        if (size < FrameReader.SHORT_LENGTH) {
            header.writeByte(size);
        } else if (size <= Character.MAX_VALUE) {
            header.writeByte(FrameReader.SHORT_LENGTH).writeShort(size);
        } else {
            header.writeByte(FrameReader.LONG_LENGTH).writeLong(size);
        }
        context.write(header);
        context.write(payload, promise);
    }
}
