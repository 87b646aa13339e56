package io.millrace.jetstream.stream;

import static io.millrace.jetstream.stream.CounterText.NOT_SMALL;

import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import io.millrace.jetstream.model.ApiError;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.Json;
import io.millrace.jetstream.stream.Publish.Header;
import io.millrace.store.MessageStore;
import io.millrace.store.StreamStorage;
import io.millrace.store.index.SubjectTable;
import io.millrace.store.record.RecordView;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Turns an increment into a message that holds its subject's new total. That message is all the state there is, so
 * replay, restore and purge need to know nothing of counters.
 */
final class Counters {
    private static final List<Header> CONDITIONS = List.of(
            Header.ROLLUP,
            Header.EXPECTED_STREAM,
            Header.EXPECTED_LAST_SEQUENCE,
            Header.EXPECTED_LAST_SUBJECT_SEQUENCE,
            Header.EXPECTED_LAST_SUBJECT,
            Header.EXPECTED_LAST_MSG_ID);
    private static final int SOURCE_SUBJECT_FIELD = 4;

    private final StreamStorage storage;
    private final MessageStore messages;
    private final RecordView record = new RecordView();
    private final Publish previous = new Publish();
    private final ByteSink body = new ByteSink(32);
    /** By subject id, a sequence and its small total. It saves a read for as long as that is the subject's last. */
    private long[] known = new long[0];

    Counters(StreamStorage storage) {
        this.storage = storage;
        this.messages = storage.messages();
    }

    /** Whether a client's increment, if the message has one, is well formed and welcome. */
    static @Nullable ApiError checkIncrement(Publish publish, boolean allowed) {
        if (!publish.has(Header.INCREMENT)) {
            return null;
        }
        if (!CounterText.isNumber(publish.value(Header.INCREMENT))) {
            return ErrorCode.MESSAGE_INCR_INVALID.error();
        }
        if (!allowed) {
            return ErrorCode.MESSAGE_INCR_DISABLED.error();
        }
        if (!publish.payload.isEmpty()) {
            return ErrorCode.MESSAGE_INCR_PAYLOAD.error();
        }
        for (int i = 0; i < CONDITIONS.size(); i++) {
            if (publish.has(CONDITIONS.get(i))) {
                return ErrorCode.MESSAGE_INCR_INVALID.error();
            }
        }
        // Once stored, a malformed list would refuse everything that the counter's sources send.
        return publish.has(Header.COUNTER_SOURCES) && CounterText.sources(publish.value(Header.COUNTER_SOURCES)) == null
                ? ErrorCode.MESSAGE_INCR_INVALID.error()
                : null;
    }

    /** Rewrites the message, or says why it cannot. {@code staged} is its subject's last in the same atomic batch. */
    @Nullable
    ApiError count(Publish publish, @Nullable Staged staged) {
        if (!publish.has(Header.INCREMENT)) {
            return ErrorCode.MESSAGE_INCR_MISSING.error();
        }
        int subject = messages.subjects().find(publish.subject);
        long last = subject == SubjectTable.NONE ? 0 : messages.subjects().last(subject);
        long increment = CounterText.small(publish.value(Header.INCREMENT));
        boolean isKnown = last == 0 || (2 * subject < known.length && known[2 * subject] == last);
        if (isKnown && increment != NOT_SMALL && staged == null && publish.origin() != Publish.Origin.STREAM) {
            CounterText.body((last == 0 ? 0 : known[2 * subject + 1]) + increment, body.clear())
                    .viewIn(publish.payload);
            return null;
        }
        if (publish.origin() == Publish.Origin.STREAM) {
            // It may lie in a buffer of the store, which the next read would reuse.
            new Staged(publish).viewIn(publish).from(Publish.Origin.STREAM);
        }
        if (staged != null) {
            staged.viewIn(previous);
        } else if (last == 0) {
            previous.wrap(
                    Host.NOTHING,
                    Host.NOTHING,
                    CounterText.body(0, body.clear()).viewIn(previous.payload));
        } else if (messages.read(last, record)) {
            previous.wrap(record.subject(), record.headers(), record.payload());
        } else {
            return ErrorCode.MESSAGE_COUNTER_BROKEN.error();
        }
        return addToPrevious(publish);
    }

    private @Nullable ApiError addToPrevious(Publish publish) {
        BigInteger before = CounterText.total(previous.payload);
        BigInteger increment = publish.origin() == Publish.Origin.STREAM ? sourcedChange(publish) : ownChange(publish);
        if (before == null || increment == null) {
            return ErrorCode.MESSAGE_COUNTER_BROKEN.error();
        }
        String total = before.add(increment).toString();
        CounterText.body(total, body.clear()).viewIn(publish.payload);
        return CounterText.isNumber(Slice.of(total)) ? null : ErrorCode.MESSAGE_INCR_INVALID.error();
    }

    private @Nullable BigInteger ownChange(Publish publish) {
        if (previous.has(Header.COUNTER_SOURCES)) {
            publish.set(Header.COUNTER_SOURCES, previous.value(Header.COUNTER_SOURCES), new ByteSink(256));
        }
        return CounterText.number(publish.value(Header.INCREMENT).toString());
    }

    /** How far the source's total has moved since it was last seen, which makes up for any message missed. */
    private @Nullable BigInteger sourcedChange(Publish publish) {
        Map<String, Map<String, String>> sources = CounterText.sources(previous.value(Header.COUNTER_SOURCES));
        BigInteger total = CounterText.total(publish.payload);
        if (sources == null || total == null) {
            return null;
        }
        String[] origin = publish.value(Header.STREAM_SOURCE).toString().split(" ", -1);
        String subject =
                origin.length > SOURCE_SUBJECT_FIELD ? origin[SOURCE_SUBJECT_FIELD] : publish.subject.toString();
        String seen =
                sources.computeIfAbsent(origin[0], stream -> new TreeMap<>()).put(subject, total.toString());
        BigInteger before = seen == null ? BigInteger.ZERO : CounterText.number(seen);
        if (before == null) {
            return null;
        }
        BigInteger change = total.subtract(before);
        publish.set(Header.INCREMENT, Slice.of(change.toString()), new ByteSink(256));
        publish.set(Header.COUNTER_SOURCES, Slice.of(Json.write(sources)), new ByteSink(256));
        return change;
    }

    void stored(Publish publish, long sequence) {
        long total = CounterText.smallTotal(publish.payload);
        int subject = messages.subjects().find(publish.subject);
        if (total == NOT_SMALL || subject == SubjectTable.NONE || publish.has(Header.COUNTER_SOURCES)) {
            return;
        }
        if (2 * subject >= known.length) {
            resize(2 * (subject + subject / 2 + 8));
        }
        known[2 * subject] = sequence;
        known[2 * subject + 1] = total;
    }

    void release() {
        resize(0);
    }

    private void resize(int length) {
        storage.chargeHeap((long) (length - known.length) * Long.BYTES);
        known = Arrays.copyOf(known, length);
    }
}
