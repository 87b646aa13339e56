package io.millrace.jetstream.stream;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import io.millrace.jetstream.model.ApiError;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.stream.Publish.Header;
import io.millrace.protocol.HeaderCursor;
import io.millrace.protocol.Headers;
import io.millrace.store.MessageStore;
import io.millrace.subject.Subjects;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes the messages of the schedules that are due, for one turn. Storing such a message moves its schedule on. */
final class Scheduler {
    private static final Logger LOG = LoggerFactory.getLogger(Scheduler.class);
    private static final byte[] EXPECTATION = "Nats-Expected-".getBytes(US_ASCII);
    private static final long RETRY_NANOS = 1_000_000_000;

    private final Stream stream;
    private final Timetable timetable;
    private final MessageStore messages;
    private final Allowance allowance;
    /** Where {@link Allowance#read} puts a stored message. */
    private final Publish stored;

    private final Publish fired = new Publish();
    private final HeaderCursor cursor = new HeaderCursor();
    private final ByteSink target = new ByteSink(64);
    private final ByteSink addedHeaders = new ByteSink(128);
    private final ByteSink headers = new ByteSink(256);
    private final ByteSink payload = new ByteSink(256);
    private @Nullable ApiError lastRefusal;

    Scheduler(Stream stream, Allowance allowance) {
        this.stream = stream;
        this.timetable = stream.machine.timetable;
        this.messages = stream.machine.messages;
        this.allowance = allowance;
        this.stored = stream.host.publish;
    }

    /** Returns why a schedule's message was dropped, if one was. */
    @Nullable
    ApiError fireDue() {
        LongArrayList due = timetable.firings.due(stream.now(), allowance.left() / Allowance.MESSAGE_COST + 1);
        for (int i = 0; i < due.size() && allowance.mayStore(); i++) {
            // An earlier one's message may have displaced it.
            if (timetable.isSchedule(due.getLong(i)) && allowance.read(due.getLong(i))) {
                fire(due.getLong(i));
            }
        }
        return lastRefusal;
    }

    private void fire(long schedule) {
        SchedulePattern pattern = timetable.values.pattern(stored);
        if (pattern == null || !Subjects.isValidLiteral(stored.value(Header.SCHEDULE_TARGET))) {
            LOG.warn("Stream '{}' holds a schedule that cannot fire, at sequence {}", stream.name(), schedule);
            timetable.postpone(schedule, Deadlines.NEVER);
            return;
        }
        long next = pattern.next(timetable.firings.get(schedule), stream.now());
        boolean isLast = next == Deadlines.NEVER;
        noteDirections(isLast ? TimedHeaders.PURGE : pattern.spell(next).toString());
        long source = stored.has(Header.SCHEDULE_SOURCE) ? messages.lastOf(stored.value(Header.SCHEDULE_SOURCE)) : 0;
        if (source != 0 && !allowance.read(source)) {
            return;
        }
        ApiError refusal = stream.ingest.offer(compose()).error();
        if (refusal == null) {
            return;
        }
        boolean serverIsFull =
                refusal.is(ErrorCode.INSUFFICIENT_RESOURCES) || refusal.is(ErrorCode.MEMORY_RESOURCES_EXCEEDED);
        if (serverIsFull && isLast && source == 0) {
            // It takes its schedule's place. A server full of schedules would otherwise stay full.
            stream.ingest.store(fired);
        } else if (serverIsFull || stream.machine.storage.refusal() != null) {
            waitForRoom(schedule, serverIsFull);
        } else {
            lastRefusal = refusal;
            timetable.postpone(schedule, next);
        }
    }

    private void waitForRoom(long schedule, boolean canLog) {
        if (canLog) {
            timetable.postpone(schedule, stream.now() + RETRY_NANOS);
        } else {
            allowance.pause(RETRY_NANOS);
        }
    }

    /** Keeps what the schedule says about its message, before a source message is read in its place. */
    private void noteDirections(String next) {
        stream.ingest.transform(stored.value(Header.SCHEDULE_TARGET), target.clear());
        Headers.add(addedHeaders.clear(), Header.SCHEDULER.name, stored.subject);
        Headers.add(addedHeaders, Header.SCHEDULE_NEXT.name, next);
        if (stored.has(Header.SCHEDULE_TTL)) {
            Headers.add(addedHeaders, Header.TTL.name, stored.value(Header.SCHEDULE_TTL));
        }
        if (stored.has(Header.SCHEDULE_ROLLUP)) {
            Headers.add(addedHeaders, Header.ROLLUP.name, stored.value(Header.SCHEDULE_ROLLUP));
        }
    }

    private Publish compose() {
        Headers.begin(headers.clear());
        for (cursor.open(stored.headers); cursor.next(); ) {
            if (isPassedOn(cursor.name())) {
                Headers.add(headers, cursor.name().toBytes(), cursor.value());
            }
        }
        Headers.end(headers.put(addedHeaders.array(), 0, addedHeaders.size()));
        payload.clear().put(stored.payload);
        return fired.wrap(target.viewIn(fired.subject), headers.viewIn(fired.headers), payload.viewIn(fired.payload))
                .from(Publish.Origin.SERVER);
    }

    /** What directed the storing of the original is not meant for the copy. */
    private static boolean isPassedOn(Slice name) {
        return !name.startsWith(Header.SCHEDULE.name)
                && !name.startsWith(EXPECTATION)
                && !name.contentEquals(Header.MSG_ID.name)
                && !name.contentEquals(Header.TTL.name)
                && !name.contentEquals(Header.ROLLUP.name);
    }
}
