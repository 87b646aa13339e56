package io.millrace.jetstream.stream;

import io.millrace.io.Slice;
import io.millrace.jetstream.model.ApiError;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.stream.FastReply.Operation;
import org.jspecify.annotations.Nullable;

/** Batches whose messages are stored as they come, like any others, and acknowledged many at a time. */
final class FastBatches {
    private static final int MAX_FIRST_FLOW = 500;
    /** The messages that one round of acks may cover, shared among a stream's batches. */
    private static final int SHARED_FLOW = 1 << 16;

    private final Stream stream;
    private final Ingest ingest;
    private final Answers answers;
    private final OpenBatches<Batch> open;
    private final FastReply reply = new FastReply();

    private static final class Batch extends OpenBatches.Batch {
        final boolean allowsGaps;
        final int maxFlow;
        int flow;
        long received;
        long acknowledged;
        long lastSequence;

        Batch(FastReply first, boolean alone) {
            super(first.id);
            this.allowsGaps = first.allowsGaps;
            this.maxFlow = first.flow;
            this.flow = alone ? Math.min(maxFlow, MAX_FIRST_FLOW) : 1;
        }
    }

    FastBatches(Stream stream, Ingest ingest) {
        this.stream = stream;
        this.ingest = ingest;
        this.answers = ingest.answers;
        int most = stream.host.options.limits().batch().fast().perStream();
        this.open = new OpenBatches<>(stream, most, stream.host.batchBudget.fastBatches, silent -> {});
    }

    void close() {
        open.closeAll();
    }

    /** Returns an error that is the whole answer, or null once the message has been dealt with. */
    @Nullable
    ApiError receive(Publish publish, Slice replySubject) {
        if (!reply.read(replySubject)) {
            return ErrorCode.BATCH_PUBLISH_INVALID_PATTERN.error();
        }
        if (reply.id.length() > OpenBatches.MAX_ID_BYTES) {
            return ErrorCode.BATCH_PUBLISH_INVALID_BATCH_ID.error();
        }
        Batch batch = open.find(reply.id);
        if (batch == null) {
            if (reply.number != 1 || reply.operation == Operation.PING) {
                return ErrorCode.BATCH_PUBLISH_UNKNOWN_BATCH_ID.error();
            }
            batch = new Batch(reply, open.size() == 0);
            if (!open.open(batch)) {
                return ErrorCode.BATCH_PUBLISH_TOO_MANY_INFLIGHT.error();
            }
        }
        if (!ingest.meetsApiLevel(publish)) {
            open.close(batch);
            return ErrorCode.REQUIRED_API_LEVEL.error();
        }
        if (reply.operation == Operation.PING) {
            ping(batch);
        } else if (continuesAt(batch, reply.number)) {
            if (reply.operation != Operation.END) {
                return append(batch, publish);
            }
            end(batch);
        }
        return null;
    }

    /** A ping bears the number of the last message sent. */
    private void ping(Batch batch) {
        if (reply.number <= batch.received || continuesAt(batch, reply.number + 1)) {
            acknowledge(batch);
        }
    }

    /** Reports a gap before that number, and ends the batch unless it may go on from there. */
    private boolean continuesAt(Batch batch, long number) {
        if (number != batch.received + 1) {
            answers.gap(reply.subject, batch.received + 1, number);
            if (!batch.allowsGaps || number <= batch.received) {
                end(batch);
                return false;
            }
            batch.received = number - 1;
        }
        return true;
    }

    private @Nullable ApiError append(Batch batch, Publish publish) {
        if (reply.operation == Operation.START) {
            answers.flow(reply.subject, 0, batch.flow);
        }
        Verdict verdict = ingest.offer(publish);
        ApiError error = verdict.error();
        if (error != null) {
            return fail(batch, error);
        }
        batch.received++;
        if (verdict.isAdmitted()) {
            batch.lastSequence = verdict.sequence();
        }
        if (reply.operation != Operation.COMMIT) {
            if (batch.received - batch.acknowledged >= batch.flow) {
                acknowledge(batch);
            }
        } else if (verdict.isDuplicate() && reply.number == 1) {
            open.close(batch);
            answers.batchEnded(reply.subject, verdict.sequence(), true, batch.id, 1);
        } else {
            end(batch);
        }
        return null;
    }

    private @Nullable ApiError fail(Batch batch, ApiError error) {
        if (!batch.allowsGaps && reply.number == 1) {
            open.close(batch);
            return error;
        }
        answers.failed(reply.subject, reply.number, error);
        if (batch.allowsGaps && reply.operation != Operation.COMMIT) {
            batch.received++;
        } else {
            end(batch);
        }
        return null;
    }

    /** Clients count on acks at whole steps of the flow that they were last told. */
    private void acknowledge(Batch batch) {
        long steps = (batch.received - batch.acknowledged) / batch.flow;
        if (steps > 0) {
            batch.acknowledged += steps * batch.flow;
            int wanted = stream.storage().isCongested() ? batch.flow / 2 : batch.flow * 2;
            batch.flow = Math.max(1, Math.min(wanted, Math.min(batch.maxFlow, SHARED_FLOW / open.size())));
        }
        answers.flow(reply.subject, batch.acknowledged, batch.flow);
    }

    private void end(Batch batch) {
        open.close(batch);
        answers.batchEnded(reply.subject, batch.lastSequence, false, batch.id, batch.received);
    }
}
