package io.millrace.jetstream.stream;

import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import io.millrace.jetstream.model.ApiException;
import io.millrace.jetstream.model.ApiLevel;
import io.millrace.jetstream.model.Json;
import io.millrace.jetstream.model.Requests;
import io.millrace.protocol.Headers;
import io.millrace.protocol.Message;
import io.millrace.store.MatchCursor;
import io.millrace.store.MessageStore;
import io.millrace.store.Selection;
import io.millrace.store.record.RecordView;
import io.millrace.subject.Subjects;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/** Answers direct gets. A whole batch is read in one step, so it never shows half of a purge or a rollup. */
final class DirectGets {
    /** A stream and its mirrors share the requests, also with those on a nats-server. */
    private static final String QUEUE = "_sys_";

    private static final int MAX_SUBJECTS = 1024;
    /** Well under what makes a client a slow consumer. The end of the batch says how much is left. */
    private static final long MAX_BATCH_BYTES = 32 << 20;

    private final Stream stream;
    private final Host host;
    private final MessageStore messages;
    private final int prefixLength;
    private final List<Bus.Registration> listeners;
    private final Slice key = new Slice();

    /** Answers for the stream of that name, which is another's in a mirror. */
    DirectGets(Stream stream, String name) {
        this.stream = stream;
        this.host = stream.host;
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
                status(request, 429, "Too Many Requests");
            } else if (!ApiLevel.permits(request.headers())) {
                status(request, 412, "Required Api Level");
            } else if (request.subject().length() > prefixLength) {
                answerByKey(request, mayWait);
            } else {
                answerByBody(request, mayWait);
            }
        } catch (UncheckedIOException e) {
            status(request, 500, "The store cannot be read at the moment");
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
        } else if (mayWait && waitsFor(sequence, request)) {
            return;
        } else if (!messages.read(sequence, host.record)) {
            // It has just been found lost, and another message may answer now.
            answer(request, false);
        } else if (bare) {
            reply(request, Host.NOTHING, host.record.payload());
        } else {
            send(request, headersOf(host.record));
        }
    }

    private void answerBatch(Message request, Requests.MessageGet get, boolean mayWait) {
        long first = Lookup.find(messages, get);
        if (first == 0) {
            status(request, 404, "Message Not Found");
        } else if (!mayWait || !waitsFor(first, request)) {
            Selection selection = Lookup.selection(messages, get);
            MatchCursor cursor = new MatchCursor(messages, selection, false);
            end(request, sendAll(request, get, first, selection.count(first), cursor::next));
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
        } else if (!mayWait || first == 0 || !waitsFor(first, request)) {
            ByteSink end = sendAll(request, get, first, wanted.length, least -> {
                int found = Arrays.binarySearch(wanted, least);
                int index = found >= 0 ? found : -found - 1;
                return index < wanted.length ? wanted[index] : 0;
            });
            end(request, Headers.add(end, HeaderNames.UP_TO_SEQUENCE, upTo));
        }
    }

    /** Sends messages up to the request's limits, and returns the unfinished headers that end the batch. */
    private ByteSink sendAll(Message request, Requests.MessageGet get, long first, long count, LongUnaryOperator next) {
        long messagesLeft = get.batch() > 0 ? get.batch() : Long.MAX_VALUE;
        long bytesLeft = get.maxBytes() > 0 ? get.maxBytes() : Long.MAX_VALUE;
        long roomLeft = MAX_BATCH_BYTES;
        boolean bare = get.noHdr() && get.multiLast().isEmpty();
        long pending = count;
        long previous = 0;
        for (long sequence = first; sequence != 0; sequence = next.applyAsLong(sequence + 1)) {
            pending--;
            if (!messages.read(sequence, host.record)) {
                continue;
            }
            RecordView record = host.record;
            ByteSink headers = Headers.add(headersOf(record), HeaderNames.NUM_PENDING, Math.max(0, pending));
            Headers.end(Headers.add(headers, HeaderNames.LAST_SEQUENCE, previous));
            reply(request, bare ? Host.NOTHING : headers.viewIn(host.headersView), record.payload());
            previous = sequence;
            bytesLeft -= record.subject().length()
                    + record.headers().length()
                    + record.payload().length();
            roomLeft -= headers.size() + record.payload().length();
            if (--messagesLeft == 0 || bytesLeft <= 0 || roomLeft <= 0) {
                break;
            }
        }
        ByteSink end = Headers.begin(host.headers.clear(), 204, "EOB");
        Headers.add(end, HeaderNames.NUM_PENDING, Math.max(0, pending));
        return Headers.add(end, HeaderNames.LAST_SEQUENCE, previous);
    }

    /** If the message is cold, has the request answered anew once it is warm. */
    private boolean waitsFor(long sequence, Message request) {
        if (messages.isWarm(sequence)) {
            return false;
        }
        Message kept = request.copy();
        messages.warm(sequence, () -> stream.guard(() -> answer(kept, false)));
        return true;
    }

    private ByteSink headersOf(RecordView record) {
        return stream.originHeaders(record.headers(), record.subject(), record.sequence(), record.timeNanos());
    }

    private void send(Message request, ByteSink headers) {
        reply(request, Headers.end(headers).viewIn(host.headersView), host.record.payload());
    }

    private void reply(Message request, Slice headers, Slice payload) {
        // A replica that has just found damage would say that a message is gone which its peers still have.
        if (!stream.storage().isHollow()) {
            boolean mayBeStale = stream.siting != null && stream.config().readsFromAnyReplica();
            stream.replyToRead(request.reply(), headers, payload, mayBeStale);
        }
    }

    private void status(Message request, int status, String description) {
        end(request, Headers.begin(host.headers.clear(), status, description));
    }

    private void end(Message request, ByteSink headers) {
        reply(request, Headers.end(headers).viewIn(host.headersView), Host.NOTHING);
    }
}
