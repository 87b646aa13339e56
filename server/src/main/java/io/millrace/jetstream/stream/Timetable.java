package io.millrace.jetstream.stream;

import static io.millrace.jetstream.stream.Deadlines.NEVER;
import static io.millrace.jetstream.stream.Deadlines.NONE;

import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.Timestamp;
import io.millrace.jetstream.stream.Publish.Header;
import io.millrace.store.CheckpointWriter;
import io.millrace.store.MessageStore;
import io.millrace.store.index.SequenceSet;
import io.millrace.store.index.SubjectTable;

/**
 * The part of a {@link StreamMachine} that says when messages expire and schedules fire. Nearly all of it follows from
 * the headers of stored messages. A fired message names its schedule and says when that is next due, so firing is one
 * record, and a crash cannot part it from its effect on the schedule.
 */
final class Timetable {
    final TimedHeaders values;
    final Deadlines expiries;
    /** Holds the schedules in force, each of which is the last message of its subject. */
    final Deadlines firings;

    /** Told when there is work that no stored message has announced. */
    Runnable observer = () -> {};

    private final StreamMachine machine;
    private final MessageStore messages;
    private final SequenceSet immortal = new SequenceSet();
    /** Whatever is left before this is immortal. */
    private long agedBelow;
    /** The first message with a TTL or a schedule that the config of its time did not allow, or 0. */
    private long firstIgnored;
    /** The headers of these messages have yet to be read again. */
    private long unreadFrom;

    private long unreadBelow;

    Timetable(StreamMachine machine, TimedHeaders values) {
        this.machine = machine;
        this.messages = machine.messages;
        this.values = values;
        this.expiries = new Deadlines(machine.storage::chargeHeap);
        this.firings = new Deadlines(machine.storage::chargeHeap);
    }

    boolean isSchedule(long sequence) {
        return firings.get(sequence) != NONE;
    }

    boolean isImmortal(long sequence) {
        return immortal.contains(sequence);
    }

    /** The oldest message that the maximum age may yet remove, or 0. */
    long oldestUnaged() {
        return messages.next(agedBelow);
    }

    /** The next message to be {@link #reread}, or 0. */
    long nextUnread() {
        long next = unreadFrom < unreadBelow ? messages.next(unreadFrom) : 0;
        return next < unreadBelow ? next : 0;
    }

    /** Any newer message on a schedule's subject ends the schedule. */
    void beforeAppend(Publish publish) {
        if (!firings.isEmpty()) {
            firings.remove(messages.lastOf(publish.subject));
        }
    }

    void appended(Publish publish, int subject, long sequence, long timeNanos) {
        if (publish.has(Header.TTL) || publish.has(Header.SCHEDULE)) {
            enter(sequence, expiryOf(publish, timeNanos), firingOf(publish, timeNanos));
        }
        int scheduler = publish.has(Header.SCHEDULER)
                ? messages.subjects().find(publish.value(Header.SCHEDULER))
                : SubjectTable.NONE;
        if (scheduler != SubjectTable.NONE && scheduler != subject) {
            followScheduler(publish, scheduler);
        }
    }

    private void followScheduler(Publish publish, int scheduler) {
        long schedule = messages.subjects().last(scheduler);
        if (TimedHeaders.endsSchedule(publish)) {
            if (machine.allowsRollups()) {
                machine.retention.limitSubject(scheduler, 0);
            }
        } else if (isSchedule(schedule)) {
            Timestamp next = Timestamp.parse(publish.value(Header.SCHEDULE_NEXT).toString());
            if (next != null) {
                firings.put(schedule, Math.max(1, next.epochNanos()));
            }
        }
    }

    /** When the message expires: {@code NEVER} for an immortal one, and {@code NONE} without a valid TTL. */
    long expiryOf(Publish publish, long storedNanos) {
        long ttl = values.ttl(publish.value(Header.TTL));
        if (ttl == TimedHeaders.INVALID) {
            return NONE;
        }
        return ttl == TimedHeaders.IMMORTAL ? NEVER : Math.min(NEVER - 1, Deadlines.after(storedNanos, ttl));
    }

    /** When the message's schedule first fires if it starts at that time, or {@code NONE} without a valid one. */
    long firingOf(Publish publish, long startNanos) {
        SchedulePattern pattern = publish.has(Header.SCHEDULE) ? values.pattern(publish) : null;
        return pattern == null ? NONE : pattern.first(startNanos);
    }

    private void enter(long sequence, long expiry, long firing) {
        StreamConfig config = machine.config();
        if (expiry == NEVER) {
            immortal.add(sequence);
        } else if (expiry != NONE) {
            enterIf(config.allowMsgTtl(), expiries, sequence, expiry);
        }
        if (firing != NONE) {
            enterIf(config.allowMsgSchedules(), firings, sequence, firing);
        }
    }

    private void enterIf(boolean allowed, Deadlines deadlines, long sequence, long timeNanos) {
        if (allowed) {
            deadlines.put(sequence, timeNanos);
        } else if (firstIgnored == 0) {
            firstIgnored = sequence;
        }
    }

    /** Removes the messages before the sequence, but for the immortal. */
    void expireBelow(long below) {
        machine.log.command(Command.EXPIRE).putVarint(below);
        if (immortal.isEmpty()) {
            messages.removeBelow(below);
            return;
        }
        for (long sequence = oldestUnaged();
                sequence != 0 && sequence < below;
                sequence = messages.next(sequence + 1)) {
            if (!immortal.contains(sequence)) {
                messages.remove(sequence);
            }
        }
        agedBelow = Math.max(agedBelow, below);
    }

    /** Moves a schedule on without a message. */
    void postpone(long sequence, long timeNanos) {
        machine.log.command(Command.POSTPONE_SCHEDULE).putVarint(sequence).putVarint(timeNanos);
        if (isSchedule(sequence)) {
            firings.put(sequence, timeNanos);
        }
    }

    /** Takes in what the headers of a stored message say, and counts all before it as read. */
    void reread(long sequence, long expiry, long firing) {
        ByteSink command = machine.log.continued(Command.REREAD, this);
        command = command != null ? command : machine.log.command(Command.REREAD, this);
        command.putVarint(sequence).putVarint(expiry).putVarint(firing);
        if (messages.contains(sequence)) {
            enter(sequence, expiry, firing);
        }
        unreadFrom = sequence + 1;
    }

    /** A feature that is turned on also applies to the messages that are already there. */
    void configured(StreamConfig previous) {
        StreamConfig config = machine.config();
        if (firstIgnored != 0
                && (config.allowMsgTtl() != previous.allowMsgTtl()
                        || config.allowMsgSchedules() != previous.allowMsgSchedules())) {
            unreadFrom = firstIgnored;
            unreadBelow = messages.lastSequence() + 1;
        }
    }

    void removed(long sequence) {
        expiries.remove(sequence);
        firings.remove(sequence);
        // A lost message may be found again, and must not then be taken for an old one.
        if (!immortal.isEmpty() && !machine.storage.damage().lost().contains(sequence)) {
            immortal.remove(sequence);
        }
    }

    void reindexed() {
        if (messages.count() > 0) {
            expiries.keepOnly(messages::contains);
            firings.keepOnly(messages::contains);
            return;
        }
        release();
        if (!machine.storage.damage().hasLosses()) {
            immortal.clear();
        }
    }

    /** Messages are back whose deadlines went with them. */
    void revived() {
        reindexed();
        agedBelow = 0;
        firstIgnored = 1;
        configured(StreamConfig.EMPTY);
        observer.run();
    }

    /** Gives back the heap that was charged. */
    void release() {
        expiries.clear();
        firings.clear();
    }

    void replay(int type, ByteSource in) {
        switch (type) {
            case Command.EXPIRE -> expireBelow(in.getVarint());
            case Command.POSTPONE_SCHEDULE -> postpone(in.getVarint(), in.getVarint());
            default -> {
                while (in.hasMore()) {
                    reread(in.getVarint(), in.getVarint(), in.getVarint());
                }
            }
        }
    }

    void save(CheckpointWriter out) {
        ByteSink figures = out.section(Command.TIMETABLE);
        figures.putVarint(agedBelow)
                .putVarint(firstIgnored)
                .putVarint(unreadFrom)
                .putVarint(unreadBelow);
        immortal.save(figures, out.isWhole());
        expiries.save(out, Command.EXPIRIES);
        firings.save(out, Command.FIRINGS);
    }

    long savedBytes() {
        return expiries.savedBytes() + firings.savedBytes();
    }

    void restore(int type, ByteSource in) {
        switch (type) {
            case Command.EXPIRIES -> expiries.restore(in);
            case Command.FIRINGS -> firings.restore(in);
            default -> {
                agedBelow = in.getVarint();
                firstIgnored = in.getVarint();
                unreadFrom = in.getVarint();
                unreadBelow = in.getVarint();
                immortal.restore(in);
            }
        }
    }
}
