package io.millrace.monitor;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import io.millrace.jetstream.model.Json;
import io.millrace.protocol.Headers;
import io.millrace.protocol.Message;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.compression.SnappyFrameEncoder;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Locale;
import java.util.zip.GZIPOutputStream;

/** Writes an answer as a message, compressed if the request allows it. */
final class Replies {
    private static final byte[] ACCEPT_ENCODING = "Accept-Encoding".getBytes(US_ASCII);
    private static final byte[] CONTENT_ENCODING = "Content-Encoding".getBytes(US_ASCII);

    private Replies() {}

    static Message to(Message request, Object answer) {
        Slice value = new Slice();
        boolean asks = !request.headers().isEmpty() && Headers.find(request.headers(), ACCEPT_ENCODING, value);
        String accepted = asks ? value.toString().toLowerCase(Locale.ROOT) : "";
        byte[] json = Json.write(answer);
        Message reply = new Message();
        reply.subject().wrap(request.reply());
        if (accepted.contains("snappy") || accepted.contains("s2")) {
            return encoded(reply, "snappy", snappy(json));
        } else if (accepted.contains("gzip")) {
            return encoded(reply, "gzip", gzip(json));
        }
        reply.payload().wrap(Slice.of(json));
        return reply;
    }

    private static Message encoded(Message reply, String encoding, byte[] content) {
        Headers.end(Headers.add(Headers.begin(new ByteSink(64)), CONTENT_ENCODING, encoding))
                .viewIn(reply.headers());
        reply.payload().wrap(Slice.of(content));
        return reply;
    }

    private static byte[] gzip(byte[] plain) {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (GZIPOutputStream out = new GZIPOutputStream(packed)) {
            out.write(plain);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return packed.toByteArray();
    }

    private static byte[] snappy(byte[] plain) {
        EmbeddedChannel encoder = new EmbeddedChannel(new SnappyFrameEncoder());
        try {
            encoder.writeOutbound(Unpooled.wrappedBuffer(plain));
            return ByteBufUtil.getBytes((ByteBuf) encoder.outboundMessages().element());
        } finally {
            encoder.finishAndReleaseAll();
        }
    }
}
