package io.millrace.jetstream.stream;

import static java.nio.charset.StandardCharsets.US_ASCII;

/** The headers that the server writes. Those that it reads are in {@link Publish.Header}. */
final class HeaderNames {
    static final byte[] STREAM = name("Nats-Stream");
    static final byte[] SUBJECT = name("Nats-Subject");
    static final byte[] SEQUENCE = name("Nats-Sequence");
    static final byte[] TIME_STAMP = name("Nats-Time-Stamp");
    static final byte[] LAST_SEQUENCE = name("Nats-Last-Sequence");
    static final byte[] NUM_PENDING = name("Nats-Num-Pending");
    static final byte[] UP_TO_SEQUENCE = name("Nats-UpTo-Sequence");
    static final byte[] MSG_SIZE = name("Nats-Msg-Size");
    static final byte[] PENDING_MESSAGES = name("Nats-Pending-Messages");
    static final byte[] PENDING_BYTES = name("Nats-Pending-Bytes");
    static final byte[] LAST_CONSUMER = name("Nats-Last-Consumer");
    static final byte[] LAST_STREAM = name("Nats-Last-Stream");
    static final byte[] PIN_ID = name("Nats-Pin-Id");
    static final byte[] CONSUMER_STALLED = name("Nats-Consumer-Stalled");

    private HeaderNames() {}

    private static byte[] name(String text) {
        return text.getBytes(US_ASCII);
    }
}
