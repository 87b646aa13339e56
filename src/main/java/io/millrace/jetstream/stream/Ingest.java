package io.millrace.jetstream.stream;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import io.millrace.jetstream.model.ApiError;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.Json;
import io.millrace.jetstream.model.PubAck;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.TransformConfig;
import io.millrace.jetstream.stream.Publish.Header;
import io.millrace.protocol.Message;
import io.millrace.store.MessageStore;
import io.millrace.subject.SubjectTransform;
import org.jspecify.annotations.Nullable;

/** The way of a published message: transform, admit, store, and acknowledge once it is durable. */
final class Ingest {
    private static final byte[] STORED = "}".getBytes(UTF_8);
    private static final byte[] DUPLICATE = ",\"duplicate\": true}".getBytes(UTF_8);

    final Admission admission;

    private final Stream stream;
    private final Host host;
    private final StreamMachine machine;
    private final MessageStore messages;
    private final byte[] ackPrefix;
    private final ByteSink transformed = new ByteSink(0);
    private final ByteSink stripped = new ByteSink(0);
    private @Nullable SubjectTransform transform;
    private @Nullable Republisher republisher;

    Ingest(Stream stream) {
        this.stream = stream;
        this.host = stream.host;
        this.machine = stream.machine;
        this.messages = machine.messages;
        this.admission = new Admission(machine);
        String domain = host.domain().isEmpty() ? "" : ",\"domain\":" + Json.quote(host.domain());
        this.ackPrefix = ("{\"stream\":" + Json.quote(stream.name()) + domain + ",\"seq\":").getBytes(UTF_8);
    }

    void configure(StreamConfig config) {
        TransformConfig mapping = config.subjectTransform();
        transform = mapping == null ? null : SubjectTransform.of(mapping.src(), mapping.dest(), host.random);
        republisher = Republisher.of(stream, config);
    }

    void receive(Message message) {
        Publish publish = host.publish.wrap(message.subject(), message.headers(), message.payload());
        if (transform != null && transform.apply(message.subject(), transformed.clear())) {
            transformed.viewIn(publish.subject);
        }
        if (publish.has(Header.REQUEST_INFO)) {
            // It describes the sender to a service, and is not for the stream's readers.
            publish.strip(Header.REQUEST_INFO, stripped);
        }
        Verdict verdict = offer(publish);
        ApiError error = verdict.error();
        if (error != null) {
            refuse(message.reply(), error);
        } else {
            acknowledge(message.reply(), verdict.sequence(), verdict.isDuplicate() ? DUPLICATE : STORED);
        }
    }

    /** Appends the subject under which a message that is sent to that one is stored. */
    void transform(Slice subject, ByteSink out) {
        if (transform == null || !transform.apply(subject, out)) {
            out.put(subject);
        }
    }

    /** Stores the message under the next sequence if it is admitted. It answers nobody. */
    Verdict offer(Publish publish) {
        Verdict verdict = admission.judge(publish, stream.now());
        if (verdict.isAdmitted()) {
            store(publish);
        }
        return verdict;
    }

    /** Stores a message that needs no admission, or has had it, under the next sequence. */
    void store(Publish publish) {
        // Distinct times let a client start a consumer at exactly one message.
        store(publish, messages.lastSequence() + 1, Math.max(stream.now(), messages.lastTimeNanos() + 1));
    }

    void store(Publish publish, long sequence, long timeNanos) {
        long previous = republisher == null ? 0 : messages.lastOf(publish.subject);
        machine.store(publish, sequence, timeNanos);
        stream.expiry.stored(publish);
        if (republisher != null) {
            republisher.republish(publish, sequence, timeNanos, previous);
        }
    }

    private void acknowledge(Slice reply, long sequence, byte[] ending) {
        if (wantsAnswer(reply)) {
            Slice ack = host.text
                    .clear()
                    .put(ackPrefix)
                    .putDecimal(sequence)
                    .put(ending)
                    .viewIn(host.textView);
            host.outbox.send(stream.batchForMessages(), reply, Host.NOTHING, ack);
        }
    }

    void refuse(Slice reply, ApiError error) {
        if (wantsAnswer(reply)) {
            // When the disk is the trouble, waiting for it would leave the client with no answer at all.
            boolean diskTrouble = machine.storage.refusal() != null || error.is(ErrorCode.STREAM_OFFLINE_REASON);
            Slice body = Slice.of(Json.write(PubAck.refused(stream.name(), error)));
            host.outbox.send(diskTrouble ? 0 : stream.batchForMessages(), reply, Host.NOTHING, body);
        }
    }

    private boolean wantsAnswer(Slice reply) {
        return !reply.isEmpty() && !machine.config().noAck();
    }
}
