package io.millrace.jetstream.stream;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.millrace.io.ByteSink;
import io.millrace.io.Bytes;
import io.millrace.io.Slice;
import io.millrace.protocol.HeaderCursor;
import io.millrace.protocol.Headers;
import java.util.Arrays;

/** A message on its way into a stream, with the headers that JetStream acts on picked out in one pass. */
final class Publish {
    /** The order is only that of trying: the commonest first. */
    @SuppressWarnings("ImmutableEnumChecker") // the name is never written to
    enum Header {
        MSG_ID("Nats-Msg-Id"),
        EXPECTED_LAST_SUBJECT_SEQUENCE("Nats-Expected-Last-Subject-Sequence"),
        EXPECTED_LAST_SUBJECT("Nats-Expected-Last-Subject-Sequence-Subject"),
        BATCH_ID("Nats-Batch-Id"),
        BATCH_SEQUENCE("Nats-Batch-Sequence"),
        BATCH_COMMIT("Nats-Batch-Commit"),
        INCREMENT("Nats-Incr"),
        COUNTER_SOURCES("Nats-Counter-Sources"),
        EXPECTED_STREAM("Nats-Expected-Stream"),
        EXPECTED_LAST_SEQUENCE("Nats-Expected-Last-Sequence"),
        EXPECTED_LAST_MSG_ID("Nats-Expected-Last-Msg-Id"),
        ROLLUP("Nats-Rollup"),
        TTL("Nats-TTL"),
        SCHEDULE("Nats-Schedule"),
        SCHEDULE_TARGET("Nats-Schedule-Target"),
        SCHEDULE_SOURCE("Nats-Schedule-Source"),
        SCHEDULE_TTL("Nats-Schedule-TTL"),
        SCHEDULE_ROLLUP("Nats-Schedule-Rollup"),
        SCHEDULE_TIME_ZONE("Nats-Schedule-Time-Zone"),
        SCHEDULE_NEXT("Nats-Schedule-Next"),
        SCHEDULER("Nats-Scheduler"),
        STREAM_SOURCE("Nats-Stream-Source"),
        REQUIRED_API_LEVEL("Nats-Required-Api-Level"),
        REQUEST_INFO("Nats-Request-Info");

        final byte[] name;

        Header(String name) {
            this.name = name.getBytes(US_ASCII);
        }
    }

    enum Rollup {
        NONE,
        SUBJECT,
        ALL,
        INVALID
    }

    /** Who offers the message, which decides the rules that it has to pass. */
    enum Origin {
        CLIENT,
        /** Copied from another stream, which has already held it to its headers. */
        STREAM,
        /** Made by this stream itself. */
        SERVER
    }

    private static final Header[] HEADERS = Header.values();
    private static final byte[] PREFIX = "Nats-".getBytes(US_ASCII);

    final Slice subject = new Slice();
    final Slice headers = new Slice();
    final Slice payload = new Slice();

    private final HeaderCursor cursor = new HeaderCursor();
    private final Slice[] values = new Slice[HEADERS.length];
    private long seen;
    private Origin origin = Origin.CLIENT;

    Publish() {
        Arrays.setAll(values, unused -> new Slice());
    }

    /** A client's message, unless {@link #from} then says otherwise. */
    Publish wrap(Slice newSubject, Slice newHeaders, Slice newPayload) {
        subject.wrap(newSubject);
        payload.wrap(newPayload);
        origin = Origin.CLIENT;
        return replaceHeaders(newHeaders);
    }

    Publish from(Origin newOrigin) {
        origin = newOrigin;
        return this;
    }

    Origin origin() {
        return origin;
    }

    Publish replaceHeaders(Slice newHeaders) {
        headers.wrap(newHeaders);
        seen = 0;
        if (!newHeaders.isEmpty()) {
            for (cursor.open(newHeaders); cursor.next(); ) {
                if (cursor.name().startsWith(PREFIX)) {
                    pickOut(cursor.name(), cursor.value());
                }
            }
        }
        return this;
    }

    @SuppressWarnings("EnumOrdinal") // an EnumMap would have to be cleared for each message
    private void pickOut(Slice name, Slice value) {
        for (Header header : HEADERS) {
            if (name.contentEquals(header.name)) {
                if ((seen & (1L << header.ordinal())) == 0) {
                    seen |= 1L << header.ordinal();
                    values[header.ordinal()].wrap(value);
                }
                return;
            }
        }
    }

    /** Leaves the header out, building the remaining block in {@code scratch}. */
    void strip(Header header, ByteSink scratch) {
        Headers.end(Headers.beginCopy(scratch.clear(), headers, header.name)).viewIn(headers);
        replaceHeaders(cursor.open(headers).next() ? headers : Host.NOTHING);
    }

    /** Gives the header that value, building the new block in {@code scratch}. */
    void set(Header header, Slice value, ByteSink scratch) {
        Headers.add(Headers.beginCopy(scratch.clear(), headers, header.name), header.name, value);
        replaceHeaders(Headers.end(scratch).viewIn(headers));
    }

    /** Whether it has any header that JetStream acts on. */
    boolean hasDirectives() {
        return seen != 0;
    }

    /** An empty header counts as absent. */
    boolean has(Header header) {
        return !value(header).isEmpty();
    }

    /** Whether it has the header, be it empty. */
    @SuppressWarnings("EnumOrdinal")
    boolean names(Header header) {
        return (seen & (1L << header.ordinal())) != 0;
    }

    @SuppressWarnings("EnumOrdinal")
    Slice value(Header header) {
        return names(header) ? values[header.ordinal()] : Host.NOTHING;
    }

    /** The header's number, or -1 if it is none. */
    long number(Header header) {
        Slice value = value(header);
        return Bytes.parseDecimal(value.array(), value.offset(), value.end());
    }

    Rollup rollup() {
        if (!has(Header.ROLLUP)) {
            return Rollup.NONE;
        }
        String value = value(Header.ROLLUP).toString();
        return value.equalsIgnoreCase("sub")
                ? Rollup.SUBJECT
                : value.equalsIgnoreCase("all") ? Rollup.ALL : Rollup.INVALID;
    }
}
