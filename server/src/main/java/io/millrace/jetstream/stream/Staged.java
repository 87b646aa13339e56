package io.millrace.jetstream.stream;

import io.millrace.io.ByteSink;
import io.millrace.io.Slice;

/** A copy of a message that waits for its atomic batch to be committed. */
final class Staged {
    private static final int OVERHEAD_BYTES = 64;

    private final byte[] bytes;
    private final int headersAt;
    private final int payloadAt;

    Staged(Publish publish) {
        this.headersAt = publish.subject.length();
        this.payloadAt = headersAt + publish.headers.length();
        this.bytes = new ByteSink(payloadAt + publish.payload.length())
                .put(publish.subject)
                .put(publish.headers)
                .put(publish.payload)
                .array();
    }

    static int heapBytes(Publish publish) {
        return OVERHEAD_BYTES + publish.subject.length() + publish.headers.length() + publish.payload.length();
    }

    Publish viewIn(Publish publish) {
        return publish.wrap(
                subjectIn(publish.subject),
                publish.headers.wrap(bytes, headersAt, payloadAt - headersAt),
                publish.payload.wrap(bytes, payloadAt, bytes.length - payloadAt));
    }

    Slice subjectIn(Slice view) {
        return view.wrap(bytes, 0, headersAt);
    }

    /** This, or a new copy if the view of it has been rewritten since. */
    Staged orRewritten(Publish view) {
        return view.headers.array() == bytes && view.payload.array() == bytes ? this : new Staged(view);
    }
}
