package io.millrace.jetstream.stream;

import io.millrace.config.JetStreamOptions;
import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import io.millrace.jetstream.model.Advisory;
import io.millrace.jetstream.model.ApiError;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.stream.Publish.Header;
import io.millrace.store.MessageStore;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Batches that are stored whole or not at all. Their messages wait on the heap. A commit admits them all and then
 * stores them all within one call, so no reader comes between them and one journal frame holds them.
 */
final class AtomicBatches {
    private static final Slice COMMIT = Slice.of("1");
    private static final Slice END_OF_BATCH = Slice.of("eob");

    private final Stream stream;
    private final Ingest ingest;
    private final BatchBudget budget;
    private final int maxMessages;
    private final OpenBatches<Batch> open;

    private final class Batch extends OpenBatches.Batch {
        final List<Staged> messages = new ArrayList<>();
        int bytes;

        Batch(Slice id) {
            super(id);
        }

        @Override
        void closed() {
            budget.stagedBytes.release(bytes);
        }
    }

    AtomicBatches(Stream stream, Ingest ingest) {
        JetStreamOptions.Batch limits = stream.host.options.limits().batch();
        this.stream = stream;
        this.ingest = ingest;
        this.budget = stream.host.batchBudget;
        this.maxMessages = limits.maxMessages();
        this.open = new OpenBatches<>(
                stream, limits.atomic().perStream(), budget.atomicBatches, batch -> announce(batch, "timeout"));
    }

    void close() {
        open.closeAll();
    }

    /** Returns why the message is refused, or null once it has been answered. */
    @Nullable
    ApiError receive(Publish publish, Slice reply) {
        Slice id = publish.value(Header.BATCH_ID);
        long number = publish.number(Header.BATCH_SEQUENCE);
        if (id.length() > OpenBatches.MAX_ID_BYTES) {
            return ErrorCode.ATOMIC_PUBLISH_INVALID_BATCH_ID.error();
        }
        if (number < 0) {
            return ErrorCode.ATOMIC_PUBLISH_MISSING_SEQ.error();
        }
        Batch batch = open.find(id);
        if (batch == null) {
            if (number != 1) {
                return number > maxMessages ? tooLong() : ErrorCode.ATOMIC_PUBLISH_INCOMPLETE_BATCH.error();
            }
            batch = new Batch(id);
            if (!open.open(batch)) {
                return ErrorCode.ATOMIC_PUBLISH_TOO_MANY_INFLIGHT.error();
            }
        }
        return extend(batch, number, publish, reply);
    }

    private @Nullable ApiError extend(Batch batch, long number, Publish publish, Slice reply) {
        boolean commits = publish.names(Header.BATCH_COMMIT);
        boolean onlyEnds = publish.value(Header.BATCH_COMMIT).contentEquals(END_OF_BATCH);
        if (commits && !onlyEnds && !publish.value(Header.BATCH_COMMIT).contentEquals(COMMIT)) {
            open.close(batch);
            return ErrorCode.ATOMIC_PUBLISH_INVALID_BATCH_COMMIT.error();
        }
        if (!ingest.meetsApiLevel(publish)) {
            return abandon(batch, "unsupported", ErrorCode.REQUIRED_API_LEVEL.error());
        }
        if (number != batch.messages.size() + 1 || (onlyEnds && number == 1)) {
            return abandon(batch, "incomplete", ErrorCode.ATOMIC_PUBLISH_INCOMPLETE_BATCH.error());
        }
        ApiError error = onlyEnds ? null : stage(batch, publish);
        if (error != null) {
            return abandon(batch, "large", error);
        }
        if (!commits) {
            ingest.answers.received(reply);
            return null;
        }
        open.close(batch);
        if (onlyEnds) {
            markLast(batch.messages, publish);
        }
        return commit(batch, publish, reply);
    }

    private @Nullable ApiError stage(Batch batch, Publish publish) {
        int bytes = Staged.heapBytes(publish);
        if (batch.messages.size() == maxMessages) {
            return tooLong();
        }
        if (batch.bytes + bytes > budget.bytesPerBatch) {
            return ErrorCode.ATOMIC_PUBLISH_TOO_LARGE_BATCH.error(budget.bytesPerBatch + " bytes");
        }
        if (!budget.stagedBytes.tryAcquire(bytes)) {
            return ErrorCode.ATOMIC_PUBLISH_TOO_MANY_INFLIGHT.error();
        }
        batch.bytes += bytes;
        batch.messages.add(new Staged(publish));
        return null;
    }

    /** Readers know the end of a batch by the commit header of its last message. */
    private static void markLast(List<Staged> messages, Publish view) {
        int last = messages.size() - 1;
        messages.get(last).viewIn(view).set(Header.BATCH_COMMIT, COMMIT, new ByteSink(128));
        messages.set(last, new Staged(view));
    }

    private @Nullable ApiError commit(Batch batch, Publish view, Slice reply) {
        MessageStore messages = stream.machine.messages;
        Preceding admitted = new Preceding();
        for (Staged message : batch.messages) {
            Verdict verdict = ingest.admission.judge(message.viewIn(view), stream.now(), admitted);
            if (!verdict.isAdmitted()) {
                return verdict.isDuplicate()
                        ? ErrorCode.ATOMIC_PUBLISH_CONTAINS_DUPLICATE_MESSAGE.error()
                        : verdict.error();
            }
            admitted.add(
                    message.orRewritten(view), view, messages.accountedBytes(view.subject, view.headers, view.payload));
        }
        stream.machine
                .log
                .lane()
                .allOrNothing(() -> admitted.messages().forEach(message -> ingest.store(message.viewIn(view))));
        ingest.answers.batchEnded(reply, messages.lastSequence(), false, batch.id, batch.messages.size());
        return null;
    }

    private ApiError tooLong() {
        return ErrorCode.ATOMIC_PUBLISH_TOO_LARGE_BATCH.error(maxMessages);
    }

    private ApiError abandon(Batch batch, String reason, ApiError error) {
        open.close(batch);
        announce(batch, reason);
        return error;
    }

    private void announce(Batch batch, String reason) {
        stream.host.advise(Advisory.batchAbandoned(stream.name(), batch.id.toString(), reason), 0);
    }
}
