package io.millrace.jetstream.stream;

import io.millrace.store.Lookahead;
import io.millrace.store.MatchCursor;
import io.millrace.store.MessageStore;
import io.millrace.store.Selection;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** What a consumer has yet to be sent. It is worked out from the index when first needed, then kept up as things change. */
final class Backlog {
    private static final long UNKNOWN = -1;

    private final ConsumerState state;
    private final StreamMachine machine;
    private final MessageStore messages;
    private final Lookahead lookahead;
    private Selection selection;
    private MatchCursor cursor;
    private long count = UNKNOWN;
    /** Each subject's last message up to {@code lastPerSubjectUpTo}, while any are left to send. */
    private long @Nullable [] lasts;

    private int nextLast;
    private long searchedThrough;

    Backlog(ConsumerState state, StreamMachine machine) {
        this.state = state;
        this.machine = machine;
        this.messages = machine.messages;
        this.lookahead = newLookahead();
        this.selection = machine.retention.select(state.config.filters());
        this.cursor = new MatchCursor(messages, selection, true);
    }

    long count() {
        if (count == UNKNOWN) {
            long next = state.cursor() + 1;
            long known = 0;
            if (next <= state.lastPerSubjectUpTo) {
                lasts = Arrays.stream(selection.lastPerSubject(state.lastPerSubjectUpTo))
                        .filter(sequence -> sequence >= next)
                        .toArray();
                nextLast = 0;
                known = lasts.length;
            }
            count = known + selection.count(Math.max(next, state.lastPerSubjectUpTo + 1));
        }
        return count;
    }

    /** The next message to send, or 0. */
    long peek() {
        if (count() == 0) {
            searchedThrough = messages.lastSequence();
            return 0;
        }
        for (; lasts != null && nextLast < lasts.length; nextLast++) {
            if (lasts[nextLast] > state.cursor() && messages.contains(lasts[nextLast])) {
                return lasts[nextLast];
            }
        }
        lasts = null;
        return cursor.next(Math.max(state.cursor(), state.lastPerSubjectUpTo) + 1);
    }

    /** The consumer is about to read that message, and will go on from there. */
    void readAhead(long sequence) {
        lookahead.at(sequence);
    }

    /** For one who reads the same messages at another pace. */
    Lookahead newLookahead() {
        return new Lookahead(machine.storage, this::wantedFrom);
    }

    private long wantedFrom(long from) {
        if (lasts != null) {
            int found = Arrays.binarySearch(lasts, from);
            int index = found >= 0 ? found : -found - 1;
            if (index < lasts.length) {
                return lasts[index];
            }
        }
        return selection.next(Math.max(from, state.lastPerSubjectUpTo + 1));
    }

    /** How far delivery has come, counting the messages that it has passed over. */
    long passed() {
        return Math.max(state.cursor(), searchedThrough);
    }

    void sent() {
        count--;
    }

    /** Nothing was found, so whatever is still counted has been lost to damage. */
    void exhausted() {
        count = 0;
    }

    void appended(long sequence) {
        if (count == 0) {
            cursor.restartAt(sequence);
        } else {
            cursor.appended(sequence);
        }
        count += count == UNKNOWN ? 0 : 1;
    }

    void removed(long sequence) {
        boolean wasCounted = sequence > state.cursor()
                && (sequence > state.lastPerSubjectUpTo
                        || (lasts != null && Arrays.binarySearch(lasts, sequence) >= 0));
        if (wasCounted && count > 0) {
            count--;
        }
    }

    void forget() {
        selection = machine.retention.select(state.config.filters());
        cursor = new MatchCursor(messages, selection, true);
        count = UNKNOWN;
        searchedThrough = 0;
        lasts = null;
    }
}
