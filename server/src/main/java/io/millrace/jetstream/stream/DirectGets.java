package io.millrace.jetstream.stream;

import io.millrace.io.Slice;
import io.millrace.jetstream.model.ApiException;
import io.millrace.jetstream.model.ApiLevel;
import io.millrace.jetstream.model.Json;
import io.millrace.jetstream.model.Requests;
import io.millrace.protocol.Message;
import io.millrace.store.MatchCursor;
import io.millrace.store.MessageStore;
import io.millrace.store.Selection;
import io.millrace.subject.Subjects;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/** Answers direct gets. */
final class DirectGets {
    /** A stream and its mirrors share the requests, also with those on a nats-server. */
    private static final String QUEUE = "_sys_";

    private static final int MAX_SUBJECTS = 1024;

    private final Stream stream;
    private final Host host;
    private final MessageStore messages;
    private final DirectReplies replies;
    private final int prefixLength;
    private final List<Bus.Registration> listeners;
    private final Slice key = new Slice();

    /** Answers for the stream of that name, which is another's in a mirror. */
    DirectGets(Stream stream, String name) {
        this.stream = stream;
        this.host = stream.host;
        this.replies = new DirectReplies(stream);
        this.messages = stream.machine.messages;
        String subject = "$JS.API.DIRECT.GET." + name;
        this.prefixLength = Slice.of(subject + ".").length();
        this.listeners = List.of(listen(subject), listen(subject + ".>"));
    }

    private Bus.Registration listen(String filter) {
        return stream.listen(filter, QUEUE, this::receive, stream.storage()::isBackedUp);
    }

    void withdraw() {
        listeners.forEach(Bus.Registration::withdraw);
    }

    void close() {
        listeners.forEach(Bus.Registration::cancel);
    }

    private void receive(Message request) {
        if (!request.reply().isEmpty()) {
            answer(request, true);
        }
    }

    private void answer(Message request, boolean mayWait) {
        try {
            if (stream.outbox.isCrowded()) {
                replies.tooManyRequests(request.reply());
            } else if (!ApiLevel.permits(request.headers())) {
                status(request, 412, "Required Api Level");
            } else if (request.subject().length() > prefixLength) {
                answerByKey(request, mayWait);
            } else {
                answerByBody(request, mayWait);
            }
        } catch (UncheckedIOException e) {
            replies.storeFailed(request.reply());
        }
    }

    private void answerByKey(Message request, boolean mayWait) {
        Slice subject = request.subject();
        key.wrap(subject.array(), subject.offset() + prefixLength, subject.length() - prefixLength);
        boolean bare = false;
        if (!request.payload().isEmpty()) {
            Requests.MessageGet get = parse(request);
            if (get == null) {
                return;
            }
            if (!isEmpty(get) || get.batch() > 0 || get.upToSeq() > 0 || get.upToTime() != null) {
                status(request, 408, "Bad Request");
                return;
            }
            bare = get.noHdr();
        }
        answerOne(request, Lookup.last(messages, key), bare, mayWait);
    }

    private void answerByBody(Message request, boolean mayWait) {
        Requests.MessageGet get = parse(request);
        if (get == null) {
            return;
        }
        if (isEmpty(get)) {
            status(request, 408, "Empty Request");
        } else if (isContradictory(get)) {
            status(request, 408, "Bad Request");
        } else if (!get.multiLast().isEmpty()) {
            answerLasts(request, get, mayWait);
        } else if (get.batch() > 0) {
            answerBatch(request, get, mayWait);
        } else {
            answerOne(request, Lookup.find(messages, get), get.noHdr(), mayWait);
        }
    }

    private Requests.@Nullable MessageGet parse(Message request) {
        try {
            return Json.read(request.payload(), Requests.MessageGet.class, false);
        } catch (ApiException e) {
            status(request, 408, "Malformed Request");
            return null;
        }
    }

    private static boolean isEmpty(Requests.MessageGet get) {
        return get.seq() == 0
                && get.lastBySubj().isEmpty()
                && get.nextBySubj().isEmpty()
                && get.multiLast().isEmpty()
                && get.startTime() == null;
    }

    private static boolean isContradictory(Requests.MessageGet get) {
        boolean last = !get.lastBySubj().isEmpty();
        boolean next = !get.nextBySubj().isEmpty();
        boolean multi = !get.multiLast().isEmpty();
        return (get.seq() > 0 && get.startTime() != null)
                || (last && (get.seq() > 0 || get.startTime() != null || next || multi || get.batch() > 0))
                || (next && multi)
                || (get.upToSeq() > 0 && get.upToTime() != null);
    }

    private void answerOne(Message request, long sequence, boolean bare, boolean mayWait) {
        if (sequence == 0) {
            status(request, 404, "Message Not Found");
        } else if (stream.bucketWaits.mustFetch(sequence)) {
            awaitBucket(sequence, request);
        } else if (mayWait && waitsForDisk(sequence, request)) {
            return;
        } else if (!messages.read(sequence, host.record)) {
            // It has just been found lost, and another message may answer now.
            answer(request, false);
        } else if (bare) {
            replies.send(request.reply(), Host.NOTHING, host.record.payload());
        } else {
            replies.send(request.reply(), replies.headersOf(host.record), host.record.payload());
        }
    }

    private void answerBatch(Message request, Requests.MessageGet get, boolean mayWait) {
        long first = Lookup.find(messages, get);
        if (first == 0) {
            status(request, 404, "Message Not Found");
        } else if (!mayWait || !waitsForDisk(first, request)) {
            Selection selection = Lookup.selection(messages, get);
            MatchCursor cursor = new MatchCursor(messages, selection, false);
            new DirectBatch(stream, request.reply(), get, selection.count(first), cursor::next, 0).sendFrom(first);
        }
    }

    private void answerLasts(Message request, Requests.MessageGet get, boolean mayWait) {
        long upTo = get.upToTime() != null
                ? messages.firstAtOrAfter(get.upToTime().epochNanos()) - 1
                : get.upToSeq() > 0 ? get.upToSeq() : messages.lastSequence();
        List<Slice> filters = get.multiLast().stream()
                .filter(Subjects::isValidFilter)
                .map(Slice::of)
                .toList();
        long[] lasts =
                filters.isEmpty() ? new long[0] : messages.select(filters).lastPerSubject(upTo);
        long from = Lookup.start(messages, get);
        long[] wanted =
                Arrays.stream(lasts).filter(sequence -> sequence >= from).toArray();
        long first = wanted.length == 0 ? 0 : wanted[0];
        if (lasts.length > MAX_SUBJECTS) {
            status(request, 413, "Too Many Results");
        } else if (lasts.length == 0) {
            status(request, 404, "No Results");
        } else if (!mayWait || first == 0 || !waitsForDisk(first, request)) {
            LongUnaryOperator next = least -> {
                int found = Arrays.binarySearch(wanted, least);
                int index = found >= 0 ? found : -found - 1;
                return index < wanted.length ? wanted[index] : 0;
            };
            new DirectBatch(stream, request.reply(), get, wanted.length, next, upTo).sendFrom(first);
        }
    }

    /** If the message is on the disk and cold, has the request answered anew once it is warm. */
    private boolean waitsForDisk(long sequence, Message request) {
        if (messages.isTiered(sequence) || messages.isWarm(sequence)) {
            return false;
        }
        Message kept = request.copy();
        messages.warm(sequence, () -> stream.guard(() -> answer(kept, false)));
        return true;
    }

    private void awaitBucket(long sequence, Message request) {
        if (stream.bucketWaits.isCrowded()) {
            replies.tooManyRequests(request.reply());
            return;
        }
        Message kept = request.copy();
        stream.bucketWaits.fetch(
                sequence,
                BucketWaits.GET_PATIENCE,
                fault -> stream.guard(() -> {
                    if (fault == null || !messages.contains(sequence)) {
                        answer(kept, false);
                    } else {
                        replies.bucketFailed(kept.reply(), sequence, fault);
                    }
                }));
    }

    private void status(Message request, int status, String description) {
        replies.status(request.reply(), status, description);
    }
}
