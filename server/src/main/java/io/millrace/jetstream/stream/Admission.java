package io.millrace.jetstream.stream;

import io.millrace.io.Slice;
import io.millrace.jetstream.model.ApiError;
import io.millrace.jetstream.model.DiscardPolicy;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.Json;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.stream.Publish.Header;
import io.millrace.store.MessageStore;
import io.millrace.store.index.SubjectTable;
import io.millrace.store.record.RecordView;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Whether a stream takes a message, whoever offers it. Each rule exists once, and their order decides which error a
 * client sees. No rule changes the stream, so that a batch can be judged whole before any of it is stored.
 */
final class Admission {
    private static final int MAX_HEADER_BYTES = 0xffff;

    private interface Rule {
        @Nullable
        ApiError check(Admission stream, Publish publish);
    }

    // These judge what a message's headers ask for, so only a client's messages are held to them.
    private static final List<Rule> BEFORE_DEDUPLICATION = List.of(
            Admission::increment,
            Admission::expectedStream,
            (stream, publish) -> stream.timed.ttlAllowed(publish),
            Admission::expectedLastSubjectSequence,
            Admission::expectedLastSequence,
            (stream, publish) -> stream.timed.scheduleValid(publish),
            (stream, publish) -> stream.timed.stopValid(publish, stream.preceding),
            Admission::noSourceHeader);
    private static final List<Rule> AFTER_DEDUPLICATION = List.of(
            Admission::expectedLastMessageId,
            Admission::rollupAllowed,
            (stream, publish) -> stream.timed.ttlValid(publish));

    private final StreamMachine machine;
    private final MessageStore messages;
    private final TimedRules timed;
    private final Verdict verdict = new Verdict();
    private @Nullable Counters counters;
    /** Set while a message of an atomic batch is judged. */
    private @Nullable Preceding preceding;

    Admission(StreamMachine machine) {
        this.machine = machine;
        this.messages = machine.messages;
        this.timed = new TimedRules(machine);
    }

    /** A counter's increment is rewritten into the message that is to be stored. */
    Verdict judge(Publish publish, long nowNanos) {
        ApiError error = checkStorable(publish);
        error = error != null ? error : checkDirectives(BEFORE_DEDUPLICATION, publish);
        // A batch that is sent again fails its expectations too, but that it is a duplicate says more.
        boolean mayBeDuplicate = error == null || (preceding != null && error.is(ErrorCode.STREAM_WRONG_LAST_SEQUENCE));
        if (mayBeDuplicate && publish.has(Header.MSG_ID)) {
            Slice id = publish.value(Header.MSG_ID);
            long original = machine.duplicates.find(id, nowNanos);
            if (original != 0 || (preceding != null && preceding.hasId(id))) {
                return verdict.duplicateOf(original);
            }
        }
        if (error == null && machine.config().allowMsgCounter()) {
            error = count(publish);
        }
        error = error != null || !publish.hasDirectives() ? error : completeHeaders(publish);
        error = error != null ? error : checkDirectives(AFTER_DEDUPLICATION, publish);
        error = error != null ? error : checkRoom(publish);
        return error != null ? verdict.refused(error) : verdict.admitted(lastSequence() + 1);
    }

    /** Judges a message of an atomic batch as if those before it had been stored. */
    Verdict judge(Publish publish, long nowNanos, Preceding earlier) {
        preceding = earlier;
        try {
            return judge(publish, nowNanos);
        } finally {
            preceding = null;
        }
    }

    /** For a mirror, which drops no duplicates: its origin has decided what is one. */
    @Nullable
    ApiError judgeExactCopy(Publish publish) {
        ApiError error = checkStorable(publish);
        return error != null ? error : checkRoom(publish);
    }

    void stored(Publish publish, long sequence) {
        if (counters != null) {
            counters.stored(publish, sequence);
        }
    }

    void release() {
        if (counters != null) {
            counters.release();
        }
    }

    /** What does not depend on the stream's messages, and so is checked before a message joins a batch too. */
    @Nullable
    ApiError checkStorable(Publish publish) {
        return machine.config().sealed() ? ErrorCode.STREAM_SEALED.error() : withinSizeLimits(publish);
    }

    private long lastSequence() {
        return messages.lastSequence()
                + (preceding == null ? 0 : preceding.messages().size());
    }

    private int precedingOn(Slice subject) {
        return preceding == null ? 0 : preceding.countOf(subject);
    }

    private @Nullable ApiError increment(Publish publish) {
        return Counters.checkIncrement(publish, machine.config().allowMsgCounter());
    }

    private @Nullable ApiError count(Publish publish) {
        if (counters == null) {
            counters = new Counters(machine.storage);
        }
        ApiError error = counters.count(publish, preceding == null ? null : preceding.lastOf(publish.subject));
        return error != null ? error : withinSizeLimits(publish);
    }

    private @Nullable ApiError completeHeaders(Publish publish) {
        timed.complete(publish);
        return publish.headers.length() > MAX_HEADER_BYTES ? ErrorCode.STREAM_HEADER_EXCEEDS_MAXIMUM.error() : null;
    }

    /** Whether the stream, its account and the server have room for the message. */
    @Nullable
    ApiError checkRoom(Publish publish) {
        int bytes = messages.accountedBytes(publish.subject, publish.headers, publish.payload);
        ApiError error = withinStreamLimits(publish, bytes);
        return error != null ? error : withinServerLimits(publish, bytes);
    }

    private @Nullable ApiError checkDirectives(List<Rule> rules, Publish publish) {
        boolean applies = publish.hasDirectives() && publish.origin() == Publish.Origin.CLIENT;
        for (int i = 0; applies && i < rules.size(); i++) {
            ApiError error = rules.get(i).check(this, publish);
            if (error != null) {
                return error;
            }
        }
        return null;
    }

    private @Nullable ApiError expectedStream(Publish publish) {
        return !publish.has(Header.EXPECTED_STREAM)
                        || publish.value(Header.EXPECTED_STREAM)
                                .toString()
                                .equals(machine.config().name())
                ? null
                : ErrorCode.STREAM_NOT_MATCH.error();
    }

    private @Nullable ApiError noSourceHeader(Publish publish) {
        return publish.has(Header.STREAM_SOURCE) ? ErrorCode.MESSAGE_SOURCE_HDR_NOT_ALLOWED.error() : null;
    }

    private @Nullable ApiError expectedLastSubjectSequence(Publish publish) {
        boolean namesSubject = publish.has(Header.EXPECTED_LAST_SUBJECT);
        if (!publish.has(Header.EXPECTED_LAST_SUBJECT_SEQUENCE)) {
            return namesSubject ? ErrorCode.STREAM_EXPECTED_LAST_SEQ_PER_SUBJECT_INVALID.error() : null;
        }
        if (precedingOn(namesSubject ? publish.value(Header.EXPECTED_LAST_SUBJECT) : publish.subject) > 0) {
            return ErrorCode.STREAM_WRONG_LAST_SEQUENCE_CONSTANT.error();
        }
        long last = namesSubject
                ? Lookup.last(messages, publish.value(Header.EXPECTED_LAST_SUBJECT))
                : messages.lastOf(publish.subject);
        return publish.number(Header.EXPECTED_LAST_SUBJECT_SEQUENCE) == last
                ? null
                : ErrorCode.STREAM_WRONG_LAST_SEQUENCE.error(last);
    }

    private @Nullable ApiError expectedLastSequence(Publish publish) {
        if (!publish.has(Header.EXPECTED_LAST_SEQUENCE)) {
            return null;
        }
        if (publish.number(Header.EXPECTED_LAST_SEQUENCE) != lastSequence()) {
            return ErrorCode.STREAM_WRONG_LAST_SEQUENCE.error(lastSequence());
        }
        // Only the first message of a batch may ask.
        return lastSequence() > messages.lastSequence() ? ErrorCode.STREAM_WRONG_LAST_SEQUENCE_CONSTANT.error() : null;
    }

    private @Nullable ApiError expectedLastMessageId(Publish publish) {
        if (preceding != null && publish.has(Header.EXPECTED_LAST_MSG_ID)) {
            return ErrorCode.ATOMIC_PUBLISH_UNSUPPORTED_HEADER_BATCH.error("Nats-Expected-Last-Msg-Id");
        }
        Slice last = machine.lastMessageId();
        return !publish.has(Header.EXPECTED_LAST_MSG_ID)
                        || publish.value(Header.EXPECTED_LAST_MSG_ID).contentEquals(last)
                ? null
                : ErrorCode.STREAM_WRONG_LAST_MSG_ID.error(last);
    }

    private @Nullable ApiError rollupAllowed(Publish publish) {
        if (!publish.has(Header.ROLLUP)) {
            return null;
        }
        if (!machine.allowsRollups()) {
            return ErrorCode.STREAM_ROLLUP_FAILED.error("rollup not permitted");
        }
        String value = publish.value(Header.ROLLUP).toString().toLowerCase(Locale.ROOT);
        Publish.Rollup rollup = publish.rollup();
        if (rollup == Publish.Rollup.INVALID) {
            return ErrorCode.STREAM_ROLLUP_FAILED.error("rollup value invalid: " + Json.quote(value));
        }
        boolean undoesItsBatch = rollup == Publish.Rollup.ALL
                ? lastSequence() > messages.lastSequence()
                : precedingOn(publish.subject) > 0;
        return undoesItsBatch ? ErrorCode.STREAM_ROLLUP_FAILED.error("batch rollup " + value + " invalid") : null;
    }

    private @Nullable ApiError withinSizeLimits(Publish publish) {
        StreamConfig config = machine.config();
        if (config.maxMsgSize() >= 0 && publish.headers.length() + publish.payload.length() > config.maxMsgSize()) {
            return ErrorCode.STREAM_MESSAGE_EXCEEDS_MAXIMUM.error();
        }
        if (publish.headers.length() > MAX_HEADER_BYTES) {
            return ErrorCode.STREAM_HEADER_EXCEEDS_MAXIMUM.error();
        }
        return publish.subject.length() > RecordView.MAX_SUBJECT_BYTES
                ? ErrorCode.STREAM_STORE_FAILED.error("subject is too long to store")
                : null;
    }

    private @Nullable ApiError withinStreamLimits(Publish publish, int bytes) {
        StreamConfig config = machine.config();
        if (config.discard() != DiscardPolicy.NEW) {
            // Storing it would acknowledge a message that is gone at once, and every other with it.
            return config.maxBytes() > 0 && bytes > config.maxBytes()
                    ? ErrorCode.STREAM_STORE_FAILED.error("maximum bytes exceeded")
                    : null;
        }
        long count = messages.count() + (preceding == null ? 0 : preceding.addedMessages());
        long held = messages.bytes() + (preceding == null ? 0 : preceding.addedBytes());
        boolean tooMany = config.maxMsgs() > 0 && count >= config.maxMsgs();
        boolean tooLarge = config.maxBytes() > 0 && held + bytes > config.maxBytes();
        if (!tooMany && !tooLarge && !config.discardNewPerSubject() && preceding == null) {
            return null;
        }
        boolean displaces = isAtItsLimit(publish.subject);
        if (displaces && config.discardNewPerSubject() && !publish.has(Header.ROLLUP)) {
            return ErrorCode.STREAM_STORE_FAILED.error("maximum messages per subject exceeded");
        }
        if (tooMany && !displaces) {
            return ErrorCode.STREAM_STORE_FAILED.error("maximum messages exceeded");
        }
        long growth = bytes - (displaces && config.maxBytes() > 0 ? displacedBytes(publish.subject) : 0);
        if (tooLarge && growth > 0) {
            return ErrorCode.STREAM_STORE_FAILED.error("maximum bytes exceeded");
        }
        if (preceding != null) {
            preceding.grow(displaces ? 0 : 1, growth);
        }
        return null;
    }

    private boolean isAtItsLimit(Slice subject) {
        long limit = machine.config().maxMsgsPerSubject();
        return limit > 0 && storedOn(subject) + precedingOn(subject) >= limit;
    }

    private long storedOn(Slice subject) {
        int id = messages.subjects().find(subject);
        return id == SubjectTable.NONE ? 0 : messages.subjects().count(id);
    }

    /** Only a subject's first message in a batch is given credit for what it displaces, which errs on the safe side. */
    private long displacedBytes(Slice subject) {
        return precedingOn(subject) > 0
                ? 0
                : messages.accountedBytes(
                        messages.sizeOf(messages.firstOf(messages.subjects().find(subject))));
    }

    /** A stream that is at its {@code max_bytes} gives up as much as it takes in. */
    private long growthBy(long bytes) {
        long most = machine.config().maxBytes();
        return most > 0 ? Math.max(0, Math.min(bytes, most - messages.bytes())) : bytes;
    }

    private @Nullable ApiError withinServerLimits(Publish publish, int bytes) {
        String trouble = machine.storage.refusal();
        if (trouble != null) {
            return ErrorCode.STREAM_STORE_FAILED.error(trouble);
        }
        long earlier = preceding == null ? 0 : preceding.bytes();
        ApiError ofAccount = machine.meter.check(machine.config(), growthBy(earlier + bytes));
        if (ofAccount != null) {
            return ofAccount;
        }
        if (!machine.hasReserved(earlier + bytes) && !messages.hasQuotaFor(earlier, bytes)) {
            return ErrorCode.INSUFFICIENT_RESOURCES.error();
        }
        if (machine.storage.hasHeapFor(machine.storage.isInMemory() ? earlier + bytes : publish.subject.length())) {
            return null;
        }
        boolean takesHeap = machine.storage.isInMemory()
                || publish.has(Header.MSG_ID)
                || publish.has(Header.TTL)
                || messages.subjects().find(publish.subject) == SubjectTable.NONE;
        return takesHeap ? ErrorCode.MEMORY_RESOURCES_EXCEEDED.error() : null;
    }
}
