package io.millrace.jetstream.stream;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.millrace.io.ByteSink;
import io.millrace.io.GoDuration;
import io.millrace.io.Slice;
import io.millrace.jetstream.stream.Publish.Header;
import io.millrace.protocol.Headers;
import io.millrace.store.MessageStore;
import io.millrace.store.index.SubjectTable;
import io.millrace.store.record.RecordSize;

/** Removes expired messages from a stream in which the last of a subject leaves a marker behind. */
final class Markers {
    private static final byte[] REASON = "Nats-Marker-Reason".getBytes(US_ASCII);
    private static final byte[] KV_OPERATION = "KV-Operation".getBytes(US_ASCII);
    private static final byte[] KV_PURGE = "PURGE".getBytes(US_ASCII);

    private final Stream stream;
    private final MessageStore messages;
    private final Allowance allowance;
    private final Slice markerHeaders;
    private final ByteSink subject = new ByteSink(0);
    private final Slice view = new Slice();

    Markers(Stream stream, Allowance allowance, long ttlNanos) {
        this.stream = stream;
        this.messages = stream.machine.messages;
        this.allowance = allowance;
        ByteSink headers = Headers.add(Headers.begin(new ByteSink(96)), REASON, "MaxAge");
        Headers.add(headers, Header.TTL.name, GoDuration.format(ttlNanos));
        this.markerHeaders =
                Headers.end(Headers.add(headers, Header.ROLLUP.name, "sub")).viewIn(new Slice());
    }

    /** Returns false if it has to wait for another turn. */
    boolean expire(long sequence) {
        int id = messages.subjectOf(sequence);
        boolean isOnlyOne = id != SubjectTable.NONE && messages.subjects().count(id) == 1;
        // Without headers it is no marker, which saves fetching it from the bucket.
        boolean mayBeMarker =
                isOnlyOne && (!messages.isTiered(sequence) || RecordSize.hasHeaders(messages.sizeOf(sequence)));
        if (isOnlyOne && !(allowance.mayStore() && (!mayBeMarker || allowance.read(sequence)))) {
            return false;
        }
        if (!isOnlyOne || (mayBeMarker && isMarker(stream.host.record.headers()))) {
            stream.machine.remove(sequence);
            return true;
        }
        subject.clear().put(messages.subjects().name(id, view));
        // The marker rolls the message up. If it does not fit beside it, it may in its place.
        if (!offerMarker()) {
            stream.machine.remove(sequence);
            offerMarker();
        }
        return true;
    }

    private boolean offerMarker() {
        Publish marker = stream.host.publish.wrap(subject.viewIn(view), markerHeaders, Host.NOTHING);
        return stream.ingest.offer(marker.from(Publish.Origin.SERVER)).isAdmitted();
    }

    private boolean isMarker(Slice headers) {
        return (Headers.find(headers, REASON, view) && !view.isEmpty())
                || (Headers.find(headers, KV_OPERATION, view) && view.contentEquals(KV_PURGE));
    }
}
