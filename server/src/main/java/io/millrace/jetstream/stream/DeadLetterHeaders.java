package io.millrace.jetstream.stream;

import io.millrace.io.ByteSink;
import io.millrace.io.Bytes;
import io.millrace.io.Slice;
import io.millrace.protocol.Headers;
import io.millrace.store.record.RecordView;
import java.util.Arrays;

/** The headers of a dead letter: its own, less those that a stream acts on, and where and why it was given up. */
final class DeadLetterHeaders {
    /** A message that has been a dead letter this often is taken to be going round. */
    static final int MOST_HOPS = 32;

    private static final byte[] STREAM = bytes("Millrace-Origin-Stream");
    private static final byte[] CONSUMER = bytes("Millrace-Origin-Consumer");
    private static final byte[] SUBJECT = bytes("Millrace-Origin-Subject");
    private static final byte[] SEQUENCE = bytes("Millrace-Origin-Sequence");
    private static final byte[] DELIVERIES = bytes("Millrace-Deliveries");
    private static final byte[] REASON = bytes("Millrace-Reason");
    private static final byte[] HOPS = bytes("Millrace-Hops");

    private static final byte[][] LEFT_OUT = leftOut();

    private DeadLetterHeaders() {}

    /** How the lines begin. */
    private static byte[][] leftOut() {
        String[] others = {
            "Nats-Expected-",
            "Nats-Batch-",
            "Nats-Schedule-",
            "Nats-Trace-",
            "Nats-Marker-Reason:",
            "Millrace-Origin-",
            "Millrace-Deliveries:",
            "Millrace-Reason:",
            "Millrace-Hops:"
        };
        return java.util.stream.Stream.concat(
                        Arrays.stream(Publish.Header.values()).map(header -> Slice.of(header.name) + ":"),
                        Arrays.stream(others))
                .map(DeadLetterHeaders::bytes)
                .toArray(byte[][]::new);
    }

    /** How often the message has been a dead letter before. */
    static long hopsOf(Slice headers) {
        Slice value = new Slice();
        if (headers.isEmpty() || !Headers.find(headers, REASON, value)) {
            return 0;
        }
        return Headers.find(headers, HOPS, value)
                ? Math.max(1, Bytes.parseDecimal(value.array(), value.offset(), value.end()))
                : 1;
    }

    static ByteSink write(ByteSink out, RecordView record, String stream, String consumer, DeadLetter letter) {
        Headers.beginCopyWithout(out, record.headers(), LEFT_OUT);
        Headers.add(out, STREAM, stream);
        Headers.add(out, CONSUMER, consumer);
        Headers.add(out, SUBJECT, record.subject());
        Headers.add(out, SEQUENCE, letter.sequence());
        Headers.add(out, DELIVERIES, letter.deliveries());
        Headers.add(out, REASON, letter.terminated() ? "terminated" : "max_deliveries");
        long hops = hopsOf(record.headers());
        if (hops > 0) {
            Headers.add(out, HOPS, hops + 1);
        }
        return Headers.end(out);
    }

    private static byte[] bytes(String text) {
        return Slice.of(text).toBytes();
    }
}
