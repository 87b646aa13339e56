package io.millrace.protocol;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A publisher's wish to be told where its message goes. It travels with the message.
 *
 * @param only whether the message is to be neither delivered nor stored
 * @param arrival completed, on its own shard, by the stream that the message reaches
 */
public record Trace(Slice destination, boolean only, CompletableFuture<Arrival> arrival) {
    private static final byte[] DESTINATION = "Nats-Trace-Dest".getBytes(US_ASCII);
    private static final byte[] ONLY = "Nats-Trace-Only".getBytes(US_ASCII);
    private static final Slice DISABLED = Slice.of("trace disabled");
    private static final Set<String> YES = Set.of("1", "true", "on");

    /** What a stream made of the message. The subject is the one that it is stored under. */
    public record Arrival(
            String stream,
            String subject,
            boolean noInterest,
            @Nullable String error) {
        public static Arrival refused(String stream, String error) {
            return new Arrival(stream, "", false, error);
        }
    }

    /** The trace that the headers ask for, if any. Finding none takes one scan and allocates nothing. */
    public static @Nullable Trace askedBy(Slice headers, Slice scratch) {
        if (!Headers.find(headers, DESTINATION, scratch) || scratch.isEmpty() || scratch.contentEquals(DISABLED)) {
            return null;
        }
        Slice destination = scratch.copy();
        boolean only = Headers.find(headers, ONLY, scratch)
                && YES.contains(scratch.toString().toLowerCase(Locale.ROOT));
        return new Trace(destination, only, new CompletableFuture<>());
    }

    public static boolean isDisabledIn(Slice headers) {
        Slice value = new Slice();
        return Headers.find(headers, DESTINATION, value) && value.contentEquals(DISABLED);
    }

    /** Whether the headers name a destination at all. Allocates nothing. */
    public static boolean isNamedIn(Slice headers, Slice scratch) {
        return Headers.find(headers, DESTINATION, scratch);
    }

    /** The headers as a stream stores them, so that whoever publishes the message again starts no second trace. */
    public static Slice disabledIn(Slice headers) {
        Slice value = new Slice();
        if (!Headers.find(headers, DESTINATION, value)) {
            return headers;
        }
        return new ByteSink(headers.length() + DISABLED.length())
                .put(headers.array(), headers.offset(), value.offset() - headers.offset())
                .put(DISABLED)
                .put(headers.array(), value.end(), headers.end() - value.end())
                .viewIn(new Slice());
    }
}
