package io.millrace.jetstream.stream;

import io.millrace.io.BucketException.Fault;
import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import io.millrace.jetstream.model.Requests;
import io.millrace.protocol.Headers;
import io.millrace.store.Lookahead;
import io.millrace.store.MessagePin;
import io.millrace.store.MessageStore;
import io.millrace.store.index.SequenceSet;
import io.millrace.store.record.RecordSize;
import io.millrace.store.record.RecordView;
import java.io.UncheckedIOException;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The answer to one direct get of several messages. It shows the stream at one moment, and so never half of a purge or
 * a rollup: it is read in one step or, if it has to wait for the bucket, from messages that were pinned in that step.
 */
final class DirectBatch {
    /** Well under what makes a client a slow consumer. The end of the batch says how much is left. */
    private static final long MAX_BYTES = 32 << 20;

    /** Those that say where a message is take more than this. */
    private static final int LEAST_ADDED_HEADER_BYTES = 100;

    private final Stream stream;
    private final MessageStore messages;
    private final DirectReplies replies;
    private final Requests.MessageGet get;
    private final long upTo;

    private Slice to;
    private LongUnaryOperator nextWanted;
    private @Nullable Rest rest;
    private long messagesLeft;
    private long bytesLeft;
    private long roomLeft = MAX_BYTES;
    private long pending;
    private long previous;

    private record Rest(MessagePin pin, Lookahead lookahead) {}

    /**
     * @param count how many messages match, within the request's limits or not
     * @param nextWanted gives the first of them at or after a sequence, or 0
     * @param upTo the sequence as of which a {@code multi_last} is answered
     */
    DirectBatch(Stream stream, Slice to, Requests.MessageGet get, long count, LongUnaryOperator nextWanted, long upTo) {
        this.stream = stream;
        this.messages = stream.machine.messages;
        this.replies = new DirectReplies(stream);
        this.to = to;
        this.get = get;
        this.pending = count;
        this.nextWanted = nextWanted;
        this.upTo = upTo;
        this.messagesLeft = get.batch() > 0 ? get.batch() : Long.MAX_VALUE;
        this.bytesLeft = get.maxBytes() > 0 ? get.maxBytes() : Long.MAX_VALUE;
    }

    /** Returns false if it has yet to end, which it will do by itself. */
    boolean sendFrom(long first) {
        RecordView record = stream.host.record;
        for (long sequence = first; sequence != 0; sequence = nextWanted.applyAsLong(sequence + 1)) {
            if (rest != null) {
                rest.lookahead.at(sequence);
            }
            if (stream.bucketWaits.mustFetch(sequence)) {
                return await(sequence);
            }
            pending--;
            boolean isRemoved = rest != null
                    && !messages.contains(sequence)
                    && !stream.storage().damage().lost().contains(sequence);
            if (rest == null ? messages.read(sequence, record) : rest.pin.read(sequence, record)) {
                send(record);
            } else if (isRemoved) {
                replies.status(to, 500, "message " + sequence + " was purged or erased meanwhile; try again");
                return true;
            }
            if (messagesLeft == 0 || bytesLeft <= 0 || roomLeft <= 0) {
                break;
            }
        }
        end();
        return true;
    }

    private void send(RecordView record) {
        ByteSink headers = Headers.add(replies.headersOf(record), HeaderNames.NUM_PENDING, Math.max(0, pending));
        Headers.end(Headers.add(headers, HeaderNames.LAST_SEQUENCE, previous));
        boolean bare = get.noHdr() && get.multiLast().isEmpty();
        replies.send(to, bare ? Host.NOTHING : headers.viewIn(stream.host.headersView), record.payload());
        previous = record.sequence();
        messagesLeft--;
        bytesLeft -= record.subject().length()
                + record.headers().length()
                + record.payload().length();
        roomLeft -= headers.size() + record.payload().length();
    }

    private void end() {
        ByteSink end = Headers.begin(stream.host.headers.clear(), 204, "EOB");
        Headers.add(end, HeaderNames.NUM_PENDING, Math.max(0, pending));
        Headers.add(end, HeaderNames.LAST_SEQUENCE, previous);
        if (!get.multiLast().isEmpty()) {
            Headers.add(end, HeaderNames.UP_TO_SEQUENCE, upTo);
        }
        replies.send(to, end, Host.NOTHING);
    }

    private boolean await(long sequence) {
        if (rest == null) {
            if (!stream.bucketWaits.hasRoomForBatch()) {
                replies.tooManyRequests(to);
                return true;
            }
            pinFrom(sequence);
        }
        stream.bucketWaits.fetch(sequence, BucketWaits.GET_PATIENCE, fault -> {
            boolean[] hasEnded = {true};
            stream.guard(() -> hasEnded[0] = resume(sequence, fault));
            if (hasEnded[0] && rest != null) {
                rest.pin.release();
                stream.bucketWaits.countBatches(-1);
            }
        });
        return false;
    }

    private boolean resume(long sequence, @Nullable Fault fault) {
        if (fault != null) {
            replies.bucketFailed(to, sequence, fault);
        } else if (stream.outbox.isCrowded()) {
            replies.tooManyRequests(to);
        } else {
            try {
                return sendFrom(sequence);
            } catch (UncheckedIOException e) {
                replies.storeFailed(to);
            }
        }
        return true;
    }

    /** Settles which messages are left, as far as the index says that the limits may reach. */
    private void pinFrom(long first) {
        SequenceSet wanted = new SequenceSet();
        long bytes = 0;
        for (long sequence = first;
                sequence != 0
                        && wanted.size() < messagesLeft
                        && bytes < bytesLeft
                        && bytes + wanted.size() * LEAST_ADDED_HEADER_BYTES < roomLeft;
                sequence = nextWanted.applyAsLong(sequence + 1)) {
            wanted.add(sequence);
            bytes += Math.max(0, RecordSize.length(messages.sizeOf(sequence)) - RecordView.HEADER_BYTES);
        }
        to = to.copy();
        nextWanted = wanted::next;
        rest = new Rest(new MessagePin(stream.storage()), new Lookahead(stream.storage(), nextWanted));
        stream.bucketWaits.countBatches(1);
        rest.lookahead.at(first);
    }
}
