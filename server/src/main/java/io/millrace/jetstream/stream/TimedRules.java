package io.millrace.jetstream.stream;

import static io.millrace.jetstream.model.ErrorCode.MESSAGE_SCHEDULES_DISABLED;
import static io.millrace.jetstream.model.ErrorCode.MESSAGE_SCHEDULES_PATTERN_INVALID;
import static io.millrace.jetstream.model.ErrorCode.MESSAGE_SCHEDULES_ROLLUP_INVALID;
import static io.millrace.jetstream.model.ErrorCode.MESSAGE_SCHEDULES_SCHEDULER_INVALID;
import static io.millrace.jetstream.model.ErrorCode.MESSAGE_SCHEDULES_SOURCE_INVALID;
import static io.millrace.jetstream.model.ErrorCode.MESSAGE_SCHEDULES_TARGET_INVALID;
import static io.millrace.jetstream.model.ErrorCode.MESSAGE_SCHEDULES_TIME_ZONE_INVALID;
import static io.millrace.jetstream.model.ErrorCode.MESSAGE_SCHEDULES_TTL_INVALID;
import static io.millrace.jetstream.model.ErrorCode.MESSAGE_TTL_DISABLED;
import static io.millrace.jetstream.model.ErrorCode.MESSAGE_TTL_INVALID;
import static io.millrace.jetstream.stream.SchedulePattern.SECOND;

import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import io.millrace.jetstream.model.ApiError;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.stream.Publish.Header;
import io.millrace.subject.Subjects;
import org.jspecify.annotations.Nullable;

/** The rules of {@link Admission} that concern TTLs and schedules, and the headers that such a message is given. */
final class TimedRules {
    private static final Slice SUB = Slice.of("sub");

    private final StreamMachine machine;
    private final TimedHeaders values;
    private final ByteSink withRollup = new ByteSink(0);
    private final ByteSink withTtl = new ByteSink(0);

    TimedRules(StreamMachine machine) {
        this.machine = machine;
        this.values = machine.timetable.values;
    }

    @Nullable
    ApiError ttlAllowed(Publish publish) {
        if (!publish.has(Header.TTL) || machine.config().allowMsgTtl()) {
            return null;
        }
        return (isInvalidTtl(publish, Header.TTL) ? MESSAGE_TTL_INVALID : MESSAGE_TTL_DISABLED).error();
    }

    @Nullable
    ApiError ttlValid(Publish publish) {
        return isInvalidTtl(publish, Header.TTL) ? MESSAGE_TTL_INVALID.error() : null;
    }

    @Nullable
    ApiError scheduleValid(Publish publish) {
        boolean badZone = publish.names(Header.SCHEDULE_TIME_ZONE)
                && SchedulePattern.zoneNamed(
                                publish.value(Header.SCHEDULE_TIME_ZONE).toString())
                        == null;
        if (!badZone && !publish.has(Header.SCHEDULE)) {
            return null;
        }
        if (!machine.config().allowMsgSchedules()) {
            return MESSAGE_SCHEDULES_DISABLED.error();
        }
        ErrorCode fault = badZone ? MESSAGE_SCHEDULES_TIME_ZONE_INVALID : faultInDirections(publish);
        fault = fault != null ? fault : faultInSubjects(publish);
        if (fault == null && publish.has(Header.ROLLUP) && publish.rollup() != Publish.Rollup.SUBJECT) {
            fault = MESSAGE_SCHEDULES_ROLLUP_INVALID;
        }
        return fault == null ? null : fault.error();
    }

    private @Nullable ErrorCode faultInDirections(Publish publish) {
        if (values.pattern(publish) == null) {
            return MESSAGE_SCHEDULES_PATTERN_INVALID;
        }
        if (isInvalidTtl(publish, Header.SCHEDULE_TTL)) {
            return MESSAGE_SCHEDULES_TTL_INVALID;
        }
        if (publish.has(Header.SCHEDULE_ROLLUP)
                && !publish.value(Header.SCHEDULE_ROLLUP).contentEquals(SUB)) {
            return MESSAGE_SCHEDULES_ROLLUP_INVALID;
        }
        return publish.has(Header.SCHEDULE_TTL) && !machine.config().allowMsgTtl() ? MESSAGE_TTL_DISABLED : null;
    }

    private @Nullable ErrorCode faultInSubjects(Publish publish) {
        Slice target = publish.value(Header.SCHEDULE_TARGET);
        Slice source = publish.value(Header.SCHEDULE_SOURCE);
        if (!isAnotherSubject(target, publish)) {
            return MESSAGE_SCHEDULES_TARGET_INVALID;
        }
        if (!source.isEmpty()
                && !(isAnotherSubject(source, publish) && !source.contentEquals(target) && isCaptured(source))) {
            return MESSAGE_SCHEDULES_SOURCE_INVALID;
        }
        return isCaptured(target) ? null : MESSAGE_SCHEDULES_TARGET_INVALID;
    }

    /** A client may name a schedule only to stop it, and may not purge ordinary messages that way. */
    @Nullable
    ApiError stopValid(Publish publish, @Nullable Preceding preceding) {
        if (!publish.has(Header.SCHEDULER) && !publish.has(Header.SCHEDULE_NEXT)) {
            return null;
        }
        Slice schedule = publish.value(Header.SCHEDULER);
        if (!TimedHeaders.endsSchedule(publish) || !isAnotherSubject(schedule, publish)) {
            return MESSAGE_SCHEDULES_SCHEDULER_INVALID.error();
        }
        if (!machine.config().allowMsgSchedules()) {
            return MESSAGE_SCHEDULES_DISABLED.error();
        }
        Staged staged = preceding == null ? null : preceding.lastOf(schedule);
        long last = machine.messages.lastOf(schedule);
        boolean mayStop = staged != null
                ? staged.viewIn(new Publish()).has(Header.SCHEDULE)
                : last == 0 || machine.timetable.isSchedule(last);
        return mayStop ? null : MESSAGE_SCHEDULES_SCHEDULER_INVALID.error();
    }

    /**
     * Has a schedule replace what its subject holds, and keeps a TTL from being shorter than a marker's: a watcher
     * could otherwise miss the marker that the message replaced.
     */
    void complete(Publish publish) {
        StreamConfig config = machine.config();
        if (config.allowMsgSchedules() && publish.has(Header.SCHEDULE) && !publish.has(Header.ROLLUP)) {
            publish.set(Header.ROLLUP, SUB, withRollup);
        }
        long leastSeconds = config.maxMsgsPerSubject() == 1 ? 0 : config.subjectDeleteMarkerTtl() / SECOND;
        long ttl = leastSeconds == 0 ? TimedHeaders.INVALID : values.ttl(publish.value(Header.TTL));
        if (ttl > 0 && ttl / SECOND < leastSeconds) {
            publish.set(Header.TTL, Slice.of(Long.toString(leastSeconds)), withTtl);
        }
    }

    private boolean isInvalidTtl(Publish publish, Header header) {
        return publish.has(header) && values.ttl(publish.value(header)) == TimedHeaders.INVALID;
    }

    private static boolean isAnotherSubject(Slice subject, Publish publish) {
        return Subjects.isValidLiteral(subject) && !subject.contentEquals(publish.subject);
    }

    private boolean isCaptured(Slice subject) {
        return machine.config().subjects().stream().anyMatch(filter -> Subjects.matches(Slice.of(filter), subject));
    }
}
