package io.millrace.redrive;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import io.millrace.jetstream.model.StoredMessage;
import io.millrace.protocol.Headers;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A message of a dead-letter stream that names its origin. Anyone may have published it, so the names may be nonsense.
 *
 * @param id of its copy, the same in every run. The time tells it from a letter of an earlier stream of that name
 */
record Letter(StoredMessage message, String id, String origin, String subject, String consumer, String reason) {
    static final String MSG_ID = "Nats-Msg-Id";

    private static final byte[] NOTHING = {};

    /** What the move added, and what would make the origin refuse the copy or do more than store it. */
    private static final byte[][] LEFT_OUT = Stream.of(
                    "Millrace-",
                    MSG_ID + ":",
                    "Nats-Expected-",
                    "Nats-Rollup:",
                    "Nats-TTL:",
                    "Nats-Batch-",
                    "Nats-Schedule",
                    "Nats-Incr:",
                    "Nats-Stream-Source:",
                    "Nats-Trace-Only:")
            .map(Letter::ascii)
            .toArray(byte[][]::new);

    /** Null if it is no dead letter. */
    static @Nullable Letter of(String stream, StoredMessage message) {
        String origin = header(message, "Millrace-Origin-Stream");
        String subject = header(message, "Millrace-Origin-Subject");
        if (origin.isEmpty() || subject.isEmpty()) {
            return null;
        }
        return new Letter(
                message,
                idPrefix(stream) + message.seq() + "." + message.time().epochNanos(),
                origin,
                subject,
                header(message, "Millrace-Origin-Consumer"),
                header(message, "Millrace-Reason"));
    }

    /** The sequence of the letter in that dead-letter stream of which the message is a copy, or 0. */
    static long copiedBy(String stream, StoredMessage message) {
        String id = header(message, MSG_ID);
        String rest =
                id.startsWith(idPrefix(stream)) ? id.substring(idPrefix(stream).length()) : "";
        return rest.matches("\\d{1,18}\\.\\d+") ? Long.parseLong(rest, 0, rest.indexOf('.'), 10) : 0;
    }

    private static String idPrefix(String stream) {
        return "redrive." + stream + ".";
    }

    private static String header(StoredMessage message, String name) {
        Slice value = new Slice();
        return Headers.find(headersOf(message), ascii(name), value) ? value.toString() : "";
    }

    private static Slice headersOf(StoredMessage message) {
        return Slice.of(Objects.requireNonNullElse(message.hdrs(), NOTHING));
    }

    private static byte[] ascii(String text) {
        return text.getBytes(US_ASCII);
    }

    long sequence() {
        return message.seq();
    }

    byte[] payload() {
        return Objects.requireNonNullElse(message.data(), NOTHING);
    }

    int size() {
        return headersOf(message).length() + payload().length;
    }

    byte[] headersOfCopy() {
        ByteSink block = Headers.beginCopyWithout(new ByteSink(256), headersOf(message), LEFT_OUT);
        Headers.add(block, ascii(MSG_ID), id);
        return Headers.end(Headers.add(block, ascii("Nats-Expected-Stream"), origin))
                .toBytes();
    }
}
