package io.millrace.jetstream.stream;

import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.Requests;
import io.millrace.jetstream.model.StoredMessage;
import io.millrace.jetstream.model.Timestamp;
import io.millrace.store.MessageStore;
import io.millrace.store.record.RecordView;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** A get through the API, on the stream's shard. Refusals are thrown as {@code ApiException}. */
public final class ApiGet {
    private final MessageStore messages;
    private final BucketWaits bucketWaits;
    private final RecordView record;
    private final Requests.MessageGet request;

    public ApiGet(Stream stream, Requests.MessageGet request) {
        this.messages = stream.machine.messages;
        this.bucketWaits = stream.bucketWaits;
        this.record = stream.host.record;
        this.request = request;
    }

    /** Completes, on the shard and with the size of the message, when that has come from the disk or the bucket. */
    public CompletableFuture<Integer> prepare() {
        CompletableFuture<Void> ready = new CompletableFuture<>();
        long sequence = Lookup.find(messages, request);
        if (sequence == 0 || messages.isWarm(sequence)) {
            ready.complete(null);
        } else if (!messages.isTiered(sequence)) {
            messages.warm(sequence, () -> ready.complete(null));
        } else {
            ErrorCode.STREAM_TOO_MANY_REQUESTS.throwIf(bucketWaits.isCrowded());
            bucketWaits.fetch(sequence, BucketWaits.GET_PATIENCE, fault -> {
                if (fault == null || !messages.contains(sequence)) {
                    ready.complete(null);
                } else {
                    ready.completeExceptionally(
                            ErrorCode.STREAM_GENERAL.exception(BucketWaits.cannotRead(sequence, fault)));
                }
            });
        }
        return ready.thenApply(warm -> messages.contains(sequence) ? messages.sizeOf(sequence) : 0);
    }

    /** Empty if the message is in the bucket and not at hand, so that the get has to be prepared again. */
    public Optional<StoredMessage> read() {

        for (long sequence = Lookup.find(messages, request); sequence != 0; sequence = Lookup.find(messages, request)) {
            if (bucketWaits.mustFetch(sequence)) {
                return Optional.empty();
            } else if (messages.read(sequence, record)) {
                return Optional.of(new StoredMessage(
                        record.subject().toString(),
                        sequence,
                        request.noHdr() ? new byte[0] : record.headers().toBytes(),
                        record.payload().toBytes(),
                        Timestamp.of(record.timeNanos())));
            }
        }
        throw ErrorCode.NO_MESSAGE_FOUND.exception();
    }
}
