package io.millrace.store;

import io.millrace.store.index.SubjectTable;
import io.millrace.store.segment.IndexPage;
import java.util.function.IntPredicate;
import java.util.function.LongPredicate;

/**
 * The two ways to find a subject's messages in the index: follow its back links, which costs a lookup per message of
 * that subject, or scan forward, which costs a little for every message of any subject.
 */
final class SubjectWalk {
    /** How many entries a scan gets through in the time that it takes to follow one link. */
    static final int LINK_COST = 32;

    private final MessageStore messages;
    private boolean matched;

    SubjectWalk(MessageStore messages) {
        this.messages = messages;
    }

    /** Visits the live messages of accepted subjects in order, until the visitor returns false. Returns where it got. */
    long scan(long from, long upTo, IntPredicate accepts, LongPredicate visitor) {
        for (long sequence = messages.next(from); sequence != 0 && sequence <= upTo; ) {
            IndexPage page = messages.chain.pageOf(sequence);
            if (page == null) {
                sequence = messages.next(sequence + 1);
                continue;
            }
            for (int entry = page.ceiling(sequence), count = page.count(); entry < count; entry++) {
                if (accepts.test(page.subject(entry))) {
                    long found = page.sequence(entry);
                    if (found > upTo) {
                        return upTo;
                    }
                    if (messages.live.contains(found) && !visitor.test(found)) {
                        return found;
                    }
                }
            }
            sequence = messages.next(page.sequenceLimit());
        }
        return upTo;
    }

    /**
     * Looks at one place on the way back through a subject's messages. Returns the next place to look, or 0 at the end;
     * {@link #matched} then says whether this place held a live message of the subject.
     */
    long step(int subject, long sequence) {
        IndexPage page = messages.chain.pageOf(sequence);
        int entry = page == null ? -1 : page.entryOf(sequence);
        long next;
        if (page != null && entry >= 0 && page.subject(entry) == subject) {
            matched = messages.live.contains(sequence);
            int link = sequence > messages.linksTrustedAbove ? page.backLink(entry) : IndexPage.UNKNOWN_BACK_LINK;
            next = link == 0 ? 0 : sequence - link;
        } else {
            // Compaction has dropped the entry that the link led to.
            matched = false;
            next = messages.live.previous(sequence - 1);
        }
        return next >= Math.max(messages.subjects.floor(subject), messages.first()) ? next : 0;
    }

    boolean matched() {
        return matched;
    }

    /** The subject's last live message at or before {@code upTo}, or 0. */
    long lastUpTo(int subject, long upTo) {
        long last = messages.subjects.last(subject);
        return last <= upTo ? last : search(subject, last, upTo);
    }

    /** The subject's live message before one of its own, which need not be live any more. */
    long before(int subject, long sequence) {
        return search(subject, sequence, sequence - 1);
    }

    private long search(int subject, long from, long upTo) {
        for (long sequence = from; sequence != 0; ) {
            long next = step(subject, sequence);
            if (matched && sequence <= upTo) {
                return sequence;
            }
            sequence = next;
        }
        return 0;
    }

    long first(int subject) {
        SubjectTable subjects = messages.subjects;
        long count = subjects.count(subject);
        long last = subjects.last(subject);
        if (count == 1) {
            return last;
        }
        long floor = Math.max(subjects.floor(subject), messages.first());
        long first = 0;
        if ((last - floor) / count < count * LINK_COST) {
            long reached = scan(floor, last, id -> id == subject, sequence -> false);
            first = messages.contains(reached) ? reached : 0;
        } else {
            for (long sequence = last, left = count; sequence != 0 && left > 0; ) {
                long next = step(subject, sequence);
                if (matched) {
                    first = sequence;
                    left--;
                }
                sequence = next;
            }
        }
        subjects.raiseFloor(subject, Math.max(first, floor));
        return first;
    }
}
