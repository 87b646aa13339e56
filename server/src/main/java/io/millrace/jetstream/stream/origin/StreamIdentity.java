package io.millrace.jetstream.stream.origin;

import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import io.millrace.jetstream.model.Timestamp;
import io.millrace.protocol.Headers;
import org.jspecify.annotations.Nullable;

/** The {@code Nats-Stream-Identity} header, which tells a stream from an earlier one of the same name. */
public final class StreamIdentity {
    private static final byte[] NAME = Slice.of("Nats-Stream-Identity").toBytes();

    private StreamIdentity() {}

    public static String of(long createdNanos) {
        return ShortHash.of(Timestamp.of(createdNanos).toString());
    }

    /** The header's value, which may be empty, or null if the block has none. */
    public static @Nullable String in(Slice headers) {
        Slice value = new Slice();
        return Headers.find(headers, NAME, value) ? value.toString() : null;
    }

    /** Ends an unfinished header block with it. */
    public static Slice endWith(ByteSink headers, String identity) {
        return Headers.end(Headers.add(headers, NAME, identity)).viewIn(new Slice());
    }
}
