package io.millrace.jetstream.stream;

import io.millrace.io.BucketException.Fault;
import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import io.millrace.protocol.Headers;
import io.millrace.store.record.RecordView;

/** Sends the messages and statuses that answer direct gets. */
final class DirectReplies {
    private final Stream stream;
    private final Host host;

    DirectReplies(Stream stream) {
        this.stream = stream;
        this.host = stream.host;
    }

    ByteSink headersOf(RecordView record) {
        return stream.originHeaders(record.headers(), record.subject(), record.sequence(), record.timeNanos());
    }

    /** Ends the header block, and sends it with the payload. */
    void send(Slice to, ByteSink headers, Slice payload) {
        send(to, Headers.end(headers).viewIn(host.headersView), payload);
    }

    void send(Slice to, Slice headers, Slice payload) {
        // A replica that has just found damage would say that a message is gone which its peers still have.
        if (!stream.storage().isHollow()) {
            boolean mayBeStale = stream.siting != null && stream.config().readsFromAnyReplica();
            stream.replyToRead(to, headers, payload, mayBeStale);
        }
    }

    void status(Slice to, int status, String description) {
        send(to, Headers.begin(host.headers.clear(), status, description), Host.NOTHING);
    }

    void tooManyRequests(Slice to) {
        status(to, 429, "Too Many Requests");
    }

    void storeFailed(Slice to) {
        status(to, 500, "The store cannot be read at the moment");
    }

    /** Not 503, which clients take to mean that nobody listens. */
    void bucketFailed(Slice to, long sequence, Fault fault) {
        status(to, 500, BucketWaits.cannotRead(sequence, fault));
    }
}
