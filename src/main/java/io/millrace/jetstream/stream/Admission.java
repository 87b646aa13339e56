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
            Admission::expectedStream,
            (stream, publish) -> stream.timed.ttlAllowed(publish),
            Admission::expectedLastSubjectSequence,
            Admission::expectedLastSequence,
            (stream, publish) -> stream.timed.scheduleValid(publish),
            (stream, publish) -> stream.timed.stopValid(publish),
            Admission::noSourceHeader);
    private static final List<Rule> AFTER_DEDUPLICATION = List.of(
            Admission::expectedLastMessageId,
            Admission::rollupAllowed,
            (stream, publish) -> stream.timed.ttlValid(publish));

    private final StreamMachine machine;
    private final MessageStore messages;
    private final TimedRules timed;
    private final Verdict verdict = new Verdict();

    Admission(StreamMachine machine) {
        this.machine = machine;
        this.messages = machine.messages;
        this.timed = new TimedRules(machine);
    }

    Verdict judge(Publish publish, long nowNanos) {
        ApiError error = checkBeforeDeduplication(publish);
        if (error == null && publish.has(Header.MSG_ID)) {
            long original = machine.duplicates.find(publish.value(Header.MSG_ID), nowNanos);
            if (original != 0) {
                return verdict.duplicateOf(original);
            }
        }
        error = error != null ? error : checkDirectives(AFTER_DEDUPLICATION, publish);
        error = error != null || !publish.hasDirectives() ? error : completeHeaders(publish);
        error = error != null ? error : checkRoom(publish);
        return error != null ? verdict.refused(error) : verdict.admitted(messages.lastSequence() + 1);
    }

    private @Nullable ApiError checkBeforeDeduplication(Publish publish) {
        if (machine.config().sealed()) {
            return ErrorCode.STREAM_SEALED.error();
        }
        ApiError error = withinSizeLimits(publish);
        return error != null ? error : checkDirectives(BEFORE_DEDUPLICATION, publish);
    }

    private @Nullable ApiError completeHeaders(Publish publish) {
        timed.complete(publish);
        return publish.headers.length() > MAX_HEADER_BYTES ? ErrorCode.STREAM_HEADER_EXCEEDS_MAXIMUM.error() : null;
    }

    /** Whether the stream and the server have room for the message. */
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
        long last = namesSubject
                ? Lookup.last(messages, publish.value(Header.EXPECTED_LAST_SUBJECT))
                : messages.lastOf(publish.subject);
        return publish.number(Header.EXPECTED_LAST_SUBJECT_SEQUENCE) == last
                ? null
                : ErrorCode.STREAM_WRONG_LAST_SEQUENCE.error(last);
    }

    private @Nullable ApiError expectedLastSequence(Publish publish) {
        return !publish.has(Header.EXPECTED_LAST_SEQUENCE)
                        || publish.number(Header.EXPECTED_LAST_SEQUENCE) == messages.lastSequence()
                ? null
                : ErrorCode.STREAM_WRONG_LAST_SEQUENCE.error(messages.lastSequence());
    }

    private @Nullable ApiError expectedLastMessageId(Publish publish) {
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
        return publish.rollup() == Publish.Rollup.INVALID
                ? ErrorCode.STREAM_ROLLUP_FAILED.error("rollup value invalid: " + Json.quote(value))
                : null;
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
        boolean tooMany = config.maxMsgs() > 0 && messages.count() >= config.maxMsgs();
        boolean tooLarge = config.maxBytes() > 0 && messages.bytes() + bytes > config.maxBytes();
        if (!tooMany && !tooLarge && !config.discardNewPerSubject()) {
            return null;
        }
        int displacing = subjectAtItsLimit(publish);
        if (displacing != SubjectTable.NONE && config.discardNewPerSubject() && !publish.has(Header.ROLLUP)) {
            return ErrorCode.STREAM_STORE_FAILED.error("maximum messages per subject exceeded");
        }
        if (tooMany && displacing == SubjectTable.NONE) {
            return ErrorCode.STREAM_STORE_FAILED.error("maximum messages exceeded");
        }
        return tooLarge && bytes > displacedBytes(displacing)
                ? ErrorCode.STREAM_STORE_FAILED.error("maximum bytes exceeded")
                : null;
    }

    private int subjectAtItsLimit(Publish publish) {
        long limit = machine.config().maxMsgsPerSubject();
        int subject = limit > 0 ? messages.subjects().find(publish.subject) : SubjectTable.NONE;
        return subject != SubjectTable.NONE && messages.subjects().count(subject) >= limit
                ? subject
                : SubjectTable.NONE;
    }

    private long displacedBytes(int subject) {
        return subject == SubjectTable.NONE ? 0 : messages.accountedBytes(messages.sizeOf(messages.firstOf(subject)));
    }

    private @Nullable ApiError withinServerLimits(Publish publish, int bytes) {
        String trouble = machine.storage.refusal();
        if (trouble != null) {
            return ErrorCode.STREAM_STORE_FAILED.error(trouble);
        }
        // A stream with max_bytes has had that much reserved.
        if (machine.config().maxBytes() <= 0 && !messages.hasQuotaFor(bytes)) {
            return ErrorCode.INSUFFICIENT_RESOURCES.error();
        }
        if (machine.storage.hasHeapFor(machine.storage.isInMemory() ? bytes : publish.subject.length())) {
            return null;
        }
        boolean takesHeap = machine.storage.isInMemory()
                || publish.has(Header.MSG_ID)
                || publish.has(Header.TTL)
                || messages.subjects().find(publish.subject) == SubjectTable.NONE;
        return takesHeap ? ErrorCode.MEMORY_RESOURCES_EXCEEDED.error() : null;
    }
}
