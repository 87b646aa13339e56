package io.millrace.jetstream.stream;

import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.protocol.Headers;
import io.millrace.subject.SubjectTransform;
import io.millrace.subject.Subjects;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Publishes stored messages again under another subject, once they are durable. */
final class Republisher {
    private final Stream stream;
    private final SubjectTransform transform;
    private final boolean headersOnly;
    private final List<Slice> ownSubjects;
    private final ByteSink destination = new ByteSink(64);
    private final Slice destinationView = new Slice();

    private Republisher(Stream stream, StreamConfig config, StreamConfig.Republish republish) {
        this.stream = stream;
        this.transform = SubjectTransform.of(republish.src(), republish.dest(), stream.host.random);
        this.headersOnly = republish.headersOnly();
        this.ownSubjects = config.subjects().stream().map(Slice::of).toList();
    }

    static @Nullable Republisher of(Stream stream, StreamConfig config) {
        StreamConfig.Republish republish = config.republish();
        return republish == null || republish.dest().isEmpty() ? null : new Republisher(stream, config, republish);
    }

    void republish(Publish publish, long sequence, long timeNanos, long previousOfSubject) {
        if (Subjects.hasWildcard(publish.subject)
                || !transform.apply(publish.subject, destination.clear())
                || comesBack(destination.viewIn(destinationView))) {
            return;
        }
        Host host = stream.host;
        ByteSink headers = stream.originHeaders(publish.headers, publish.subject, sequence, timeNanos);
        Headers.add(headers, HeaderNames.LAST_SEQUENCE, previousOfSubject);
        if (headersOnly) {
            Headers.add(headers, HeaderNames.MSG_SIZE, publish.payload.length());
        }
        Slice block = Headers.end(headers).viewIn(host.headersView);
        stream.outbox.send(
                stream.batchForMessages(), destinationView, block, headersOnly ? Host.NOTHING : publish.payload);
    }

    /** Some cycles show only in the subjects that a mapping yields. One message would then fill the disk. */
    private boolean comesBack(Slice subject) {
        for (int i = 0; i < ownSubjects.size(); i++) {
            if (Subjects.matches(ownSubjects.get(i), subject)) {
                return true;
            }
        }
        return false;
    }
}
