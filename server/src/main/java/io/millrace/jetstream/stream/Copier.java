package io.millrace.jetstream.stream;

import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import io.millrace.jetstream.model.ApiError;
import io.millrace.jetstream.model.StreamSource;
import io.millrace.jetstream.stream.origin.SourceHeader;
import io.millrace.jetstream.stream.origin.SourcePositions;
import io.millrace.protocol.HeaderCursor;
import io.millrace.protocol.Headers;
import io.millrace.protocol.Message;
import io.millrace.store.MessageStore;
import io.millrace.subject.SubjectTransform;
import org.jspecify.annotations.Nullable;

/** Stores one origin's messages, each once: in a mirror under their own sequence and time, or else marked with them. */
final class Copier {
    /** These headers spoke to the origin, and would be refused if someone published the copy again. */
    private static final byte[] EXPECTATION = Slice.of("Nats-Expected-").toBytes();

    private static final byte[] BATCH = Slice.of("Nats-Batch-").toBytes();
    private static final byte[] CALLER = Slice.of("Nats-Request-Info").toBytes();
    private static final byte[] EARLIER_SOURCE = Slice.of("Nats-Stream-Source:").toBytes();

    private final Stream stream;
    private final StreamMachine machine;
    private final MessageStore messages;
    private final SubjectTransform[] transforms;
    private final byte[][] dropped;
    private final ByteSink subject = new ByteSink(0);
    private final ByteSink headers = new ByteSink(0);
    private final Slice headersView = new Slice();
    private final HeaderCursor cursor = new HeaderCursor();
    /** Null in a mirror, whose position is its last sequence. */
    private final @Nullable Marking marking;

    private Slice identity = new Slice();

    private record Marking(SourceHeader header, SourcePositions.Position position) {}

    Copier(Stream stream, StreamSource source, boolean mirrors) {
        this.stream = stream;
        this.machine = stream.machine;
        this.messages = machine.messages;
        this.transforms = source.subjectTransforms().stream()
                .filter(each -> !each.dest().isEmpty())
                .map(each -> SubjectTransform.of(each.src(), each.dest(), stream.host.random))
                .toArray(SubjectTransform[]::new);
        this.dropped = mirrors
                ? new byte[][] {EXPECTATION, BATCH, CALLER}
                : new byte[][] {EXPECTATION, BATCH, CALLER, EARLIER_SOURCE};
        this.marking = mirrors ? null : new Marking(new SourceHeader(source), machine.sources.of(source));
    }

    /** The origin's sequence of the last message dealt with. */
    long position() {
        return marking == null ? messages.lastSequence() : marking.position.sequence();
    }

    /** Of the stream in which the position lies. It is empty if unknown, and for a mirror, which cannot start over. */
    String expectedIdentity() {
        return marking == null ? "" : marking.position.identity().toString();
    }

    /** Whether earlier deliveries, since this server started, came from another stream. */
    boolean cameFromOtherThan(String originIdentity) {
        return !identity.isEmpty() && !identity.toString().equals(originIdentity);
    }

    /** The origin is a new stream under the old name. */
    void startOver() {
        if (marking != null) {
            machine.moveSource(marking.position, 0, Host.NOTHING);
        }
    }

    /** Deliveries are about to come from the stream of that identity, and from after that sequence. */
    void begin(String originIdentity, long afterSequence) {
        identity = Slice.of(originIdentity);
        if (marking == null) {
            messages.skipThrough(afterSequence);
        }
    }

    /** Returns why the stream cannot take the message at the moment, if it cannot. */
    @Nullable
    ApiError copy(Message message, long sequence, long timeNanos) {
        if (sequence <= position()) {
            return null;
        }
        machine.log.lane().betweenChanges();
        Publish publish = stream.host
                .publish
                .wrap(message.subject(), headersOfCopy(message, sequence), message.payload())
                .from(Publish.Origin.STREAM);
        for (SubjectTransform transform : transforms) {
            if (transform.apply(message.subject(), subject.clear())) {
                subject.viewIn(publish.subject);
                break;
            }
        }
        stream.ingest.transform(publish);
        return marking == null ? mirror(publish, sequence, timeNanos) : source(publish, marking.position, sequence);
    }

    private @Nullable ApiError mirror(Publish publish, long sequence, long timeNanos) {
        ApiError error = stream.ingest.admission.judgeExactCopy(publish);
        if (error == null) {
            messages.skipThrough(sequence - 1);
            stream.ingest.store(publish, sequence, Math.max(timeNanos, messages.lastTimeNanos()));
        }
        return error;
    }

    private @Nullable ApiError source(Publish publish, SourcePositions.Position position, long sequence) {
        ApiError error = stream.ingest.offer(publish).error();
        if (error == null && position.sequence() != sequence) {
            // It was dropped as a duplicate, so no stored header tells of it.
            machine.moveSource(position, sequence, identity);
        }
        return error;
    }

    private Slice headersOfCopy(Message message, long sequence) {
        Slice original = message.headers();
        if (marking == null && !hasHeaderToDrop(original)) {
            return original;
        }
        Headers.beginCopyWithout(headers.clear(), original, dropped);
        if (marking != null) {
            marking.header.write(headers, sequence, message.subject(), identity);
        }
        Headers.end(headers).viewIn(headersView);
        return marking != null || cursor.open(headersView).next() ? headersView : Host.NOTHING;
    }

    private boolean hasHeaderToDrop(Slice block) {
        if (!block.isEmpty()) {
            for (cursor.open(block); cursor.next(); ) {
                if (cursor.name().startsWith(EXPECTATION)
                        || cursor.name().startsWith(BATCH)
                        || cursor.name().startsWith(CALLER)) {
                    return true;
                }
            }
        }
        return false;
    }
}
