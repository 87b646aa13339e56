package io.millrace.jetstream.stream;

import io.millrace.io.Slice;
import io.millrace.protocol.Message;

/** Holds deliveries back while their receiver is far behind, so that a consumer never makes it a slow consumer. */
final class Pace {
    private static final int BYTES_BETWEEN_LOOKS = 64 * 1024;
    private static final long RETRY_NANOS = 1_000_000;

    private long bytesSinceLook = BYTES_BETWEEN_LOOKS;

    /** What a delivery counts for against a pull's {@code max_bytes}, a flow-control window or a rate limit. */
    static int sizeOf(Message message) {
        return message.subject().length() + message.reply().length() + message.size();
    }

    /** If so, the consumer is woken again shortly. */
    boolean mustWait(Consumer consumer, Slice to) {
        if (bytesSinceLook < BYTES_BETWEEN_LOOKS) {
            return false;
        }
        if (consumer.outlet.isCongested(to)) {
            consumer.wakeWithin(RETRY_NANOS);
            return true;
        }
        bytesSinceLook = 0;
        return false;
    }

    void sent(Message message) {
        bytesSinceLook += sizeOf(message);
    }
}
