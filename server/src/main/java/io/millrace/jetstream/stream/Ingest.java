package io.millrace.jetstream.stream;

import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import io.millrace.jetstream.model.ApiError;
import io.millrace.jetstream.model.ApiLevel;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.RetentionPolicy;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.TransformConfig;
import io.millrace.jetstream.stream.Publish.Header;
import io.millrace.protocol.Message;
import io.millrace.protocol.Trace;
import io.millrace.store.MessageStore;
import io.millrace.subject.SubjectTransform;
import org.jspecify.annotations.Nullable;

/** The way of a published message: transform, admit, store, and acknowledge once it is durable. */
final class Ingest {
    private static final byte[] MOVE = Slice.of(Move.PREFIX).toBytes();

    final Admission admission;
    final Answers answers;

    private final Stream stream;
    private final Host host;
    private final StreamMachine machine;
    private final MessageStore messages;
    private final ByteSink transformed = new ByteSink(0);
    private final ByteSink stripped = new ByteSink(0);
    private @Nullable SubjectTransform transform;
    private @Nullable Republisher republisher;
    private @Nullable AtomicBatches atomicBatches;
    private @Nullable FastBatches fastBatches;
    private @Nullable MoveReceiver moves;

    Ingest(Stream stream) {
        this.stream = stream;
        this.host = stream.host;
        this.machine = stream.machine;
        this.messages = machine.messages;
        this.admission = new Admission(machine);
        this.answers = new Answers(stream);
    }

    void configure(StreamConfig config) {
        TransformConfig mapping = config.subjectTransform();
        transform = mapping == null ? null : SubjectTransform.of(mapping.src(), mapping.dest(), host.random);
        republisher = Republisher.of(stream, config);
        takeBatches(config.allowAtomic(), config.allowBatched());
    }

    void stop() {
        takeBatches(false, false);
        admission.release();
    }

    private void takeBatches(boolean atomic, boolean fast) {
        if (atomic && atomicBatches == null) {
            atomicBatches = new AtomicBatches(stream, this);
        } else if (!atomic && atomicBatches != null) {
            atomicBatches.close();
            atomicBatches = null;
        }
        if (fast && fastBatches == null) {
            fastBatches = new FastBatches(stream, this);
        } else if (!fast && fastBatches != null) {
            fastBatches.close();
            fastBatches = null;
        }
    }

    void receive(Message message) {
        Publish publish = host.publish.wrap(message.subject(), message.headers(), message.payload());
        transform(publish);
        if (publish.has(Header.REQUEST_INFO)) {
            // It describes the sender to a service, and is not for the stream's readers.
            publish.strip(Header.REQUEST_INFO, stripped);
        }
        Slice reply = message.reply();
        Trace trace = message.trace();
        if (trace != null) {
            receiveTraced(publish, reply, trace);
        } else if (isMove(message)) {
            moves = moves != null ? moves : new MoveReceiver(stream);
            moves.receive(publish, Move.of(reply));
        } else if (isBatched(publish, reply)) {
            refuseIfAny(reply, receiveBatched(publish, reply));
        } else {
            answer(publish, reply, offer(publish));
        }
    }

    /** A leaf node may send any reply subject. */
    private static boolean isMove(Message message) {
        Slice reply = message.reply();
        return !reply.isEmpty() && reply.at(0) == '$' && reply.startsWith(MOVE) && message.leafOrigin() == null;
    }

    private static boolean isBatched(Publish publish, Slice reply) {
        return FastReply.isOne(reply) || publish.has(Header.BATCH_ID);
    }

    private void answer(Publish publish, Slice reply, Verdict verdict) {
        if (verdict.isAdmitted() && machine.config().allowMsgCounter()) {
            answers.counted(reply, verdict.sequence(), publish.payload);
        } else if (verdict.error() == null) {
            answers.stored(reply, verdict.sequence(), verdict.isDuplicate());
        }
        refuseIfAny(reply, verdict.error());
    }

    private void refuseIfAny(Slice reply, @Nullable ApiError error) {
        if (error != null) {
            answers.refuse(reply, error);
        }
    }

    /** A message that is only traced joins no batch, and its publisher is answered only if it would not be stored. */
    private void receiveTraced(Publish publish, Slice reply, Trace trace) {
        publish.replaceHeaders(Trace.disabledIn(publish.headers));
        boolean unwanted = machine.config().retention() == RetentionPolicy.INTEREST
                && !machine.consumers.anyMatches(publish.subject);
        Trace.Arrival admitted = new Trace.Arrival(stream.name(), publish.subject.toString(), unwanted, null);
        ApiError error;
        boolean duplicate = false;
        if (!trace.only() && isBatched(publish, reply)) {
            error = receiveBatched(publish, reply);
            refuseIfAny(reply, error);
        } else {
            Verdict verdict = trace.only() ? admission.judge(publish, stream.now()) : offer(publish);
            error = verdict.error();
            duplicate = verdict.isDuplicate();
            if (!trace.only() || !verdict.isAdmitted()) {
                answer(publish, reply, verdict);
            }
        }
        String trouble = error != null ? error.description() : duplicate ? "msgid is duplicate" : null;
        Trace.Arrival arrival = trouble == null ? admitted : Trace.Arrival.refused(stream.name(), trouble);
        if (machine.storage.refusal() == null) {
            stream.afterCommit(() -> trace.arrival().complete(arrival));
        } else {
            trace.arrival().complete(arrival);
        }
    }

    private @Nullable ApiError receiveBatched(Publish publish, Slice reply) {
        ApiError error = admission.checkStorable(publish);
        if (error != null) {
            return error;
        }
        if (FastReply.isOne(reply)) {
            return fastBatches == null ? ErrorCode.BATCH_PUBLISH_DISABLED.error() : fastBatches.receive(publish, reply);
        }
        return atomicBatches == null
                ? ErrorCode.ATOMIC_PUBLISH_DISABLED.error()
                : atomicBatches.receive(publish, reply);
    }

    /** Whether the server has the API level that a batch's message asks for. The header is not stored. */
    boolean meetsApiLevel(Publish publish) {
        if (!publish.has(Header.REQUIRED_API_LEVEL)) {
            return true;
        }
        boolean meets =
                ApiLevel.satisfies(publish.value(Header.REQUIRED_API_LEVEL).toString());
        publish.strip(Header.REQUIRED_API_LEVEL, new ByteSink(publish.headers.length()));
        return meets;
    }

    /** Appends the subject under which a message that is sent to that one is stored. */
    void transform(Slice subject, ByteSink out) {
        if (transform == null || !transform.apply(subject, out)) {
            out.put(subject);
        }
    }

    /** Gives the message the subject under which this stream stores it. */
    void transform(Publish publish) {
        if (transform != null && transform.apply(publish.subject, transformed.clear())) {
            transformed.viewIn(publish.subject);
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
        admission.stored(publish, sequence);
        stream.expiry.stored(publish);
        if (republisher != null) {
            republisher.republish(publish, sequence, timeNanos, previous);
        }
    }
}
