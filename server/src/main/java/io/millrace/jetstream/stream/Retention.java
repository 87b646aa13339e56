package io.millrace.jetstream.stream;

import io.millrace.io.Slice;
import io.millrace.jetstream.model.RetentionPolicy;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.store.MatchCursor;
import io.millrace.store.MessageStore;
import io.millrace.store.Selection;
import io.millrace.store.index.SubjectTable;
import java.util.List;

/** Which messages a stream lets go of. It follows from logged commands alone, so it is never logged itself. */
final class Retention {
    private final StreamMachine machine;
    private final MessageStore messages;

    Retention(StreamMachine machine) {
        this.machine = machine;
        this.messages = machine.messages;
    }

    /** {@code wanted} says whether any consumer is to get the new message. */
    void afterAppend(int subject, long sequence, boolean wanted) {
        StreamConfig config = machine.config();
        if (!wanted && config.retention() == RetentionPolicy.INTEREST) {
            messages.remove(sequence);
            return;
        }
        if (config.maxMsgsPerSubject() > 0) {
            limitSubject(subject, config.maxMsgsPerSubject());
        }
        limitStream();
    }

    void limitSubject(int subject, long most) {
        messages.keepNewest(subject, most);
    }

    void limitEverySubject() {
        long most = machine.config().maxMsgsPerSubject();
        for (int subject = 0; most > 0 && subject < messages.subjects().idLimit(); subject++) {
            limitSubject(subject, most);
        }
    }

    void limitStream() {
        StreamConfig config = machine.config();
        while ((config.maxMsgs() > 0 && messages.count() > config.maxMsgs())
                || (config.maxBytes() > 0 && messages.bytes() > config.maxBytes() && messages.count() > 0)) {
            messages.removeBelow(messages.first() + 1);
        }
    }

    /** A consumer is done with the message. */
    void acknowledged(long sequence) {
        switch (machine.config().retention()) {
            case LIMITS -> {}
            case WORKQUEUE -> messages.remove(sequence);
            case INTEREST -> dropIfUnwanted(sequence);
        }
    }

    /** In an interest stream, removes the matching messages from that sequence on that no consumer still needs. */
    void dropUnwanted(List<String> filters, long from) {
        if (machine.config().retention() != RetentionPolicy.INTEREST) {
            return;
        }
        if (machine.consumers.isEmpty()) {
            messages.removeBelow(Long.MAX_VALUE);
            return;
        }
        MatchCursor cursor = new MatchCursor(messages, select(filters), false);
        for (long sequence = cursor.next(from); sequence != 0; sequence = cursor.next(sequence + 1)) {
            dropIfUnwanted(sequence);
        }
    }

    /** For a stream that has just become an interest stream. What no consumer's filters match stays, if there are any. */
    void dropConsumed() {
        if (machine.consumers.isEmpty()) {
            dropUnwanted(List.of(), 0);
        }
        machine.consumers.all().stream()
                .map(consumer -> consumer.config.filters())
                .distinct()
                .forEach(filters -> dropUnwanted(filters, 0));
    }

    private void dropIfUnwanted(long sequence) {
        int subject = messages.contains(sequence) ? messages.subjectOf(sequence) : SubjectTable.NONE;
        if (subject != SubjectTable.NONE && !machine.consumers.anyNeeds(sequence, subject)) {
            messages.remove(sequence);
        }
    }

    long purge(String filter, long belowSequence, long keep) {
        Selection selection = select(filter.isEmpty() ? List.of() : List.of(filter));
        long below = belowSequence > 0 ? belowSequence : Long.MAX_VALUE;
        long purged;
        if (!selection.isEverything()) {
            purged = purgeMatching(selection, below, keep > 0 ? selection.count(0) - keep : Long.MAX_VALUE);
            machine.consumers.skipBelow(selection.next(0), filter);
        } else if (belowSequence == 0 && keep == 0) {
            purged = messages.purge();
        } else {
            purged = messages.removeBelow(keep > 0 ? oldestKept(keep) : below);
        }
        machine.consumers.skipBelow(messages.first(), ">");
        return purged;
    }

    private long oldestKept(long keep) {
        long sequence = messages.first();
        for (long skipped = messages.count() - keep; skipped > 0; skipped--) {
            sequence = messages.next(sequence + 1);
        }
        return sequence;
    }

    private long purgeMatching(Selection selection, long below, long most) {
        MatchCursor cursor = new MatchCursor(messages, selection, false);
        long purged = 0;
        for (long sequence = cursor.next(0); sequence != 0 && sequence < below && purged < most; purged++) {
            messages.remove(sequence);
            sequence = cursor.next(sequence + 1);
        }
        return purged;
    }

    Selection select(List<String> filters) {
        return messages.select(filters.stream().map(Slice::of).toList());
    }
}
