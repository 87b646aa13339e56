package io.millrace.jetstream.stream;

import io.millrace.io.Slice;
import io.millrace.jetstream.model.Requests;
import io.millrace.store.MessageStore;
import io.millrace.store.Selection;
import io.millrace.subject.Subjects;
import java.util.List;

/** Which message a get asks for, through the API or directly. */
final class Lookup {
    private Lookup() {}

    /** The sequence of the first message that answers the request, or 0. */
    static long find(MessageStore messages, Requests.MessageGet get) {
        if (!get.lastBySubj().isEmpty()) {
            return last(messages, Slice.of(get.lastBySubj()));
        }
        if (get.nextBySubj().isEmpty() && get.startTime() == null && get.batch() == 0) {
            return messages.contains(get.seq()) ? get.seq() : 0;
        }
        boolean isValid = get.nextBySubj().isEmpty() || Subjects.isValidFilter(get.nextBySubj());
        return isValid ? selection(messages, get).next(start(messages, get)) : 0;
    }

    static long last(MessageStore messages, Slice filter) {
        return Subjects.hasWildcard(filter) && Subjects.isValidFilter(filter)
                ? messages.select(List.of(filter)).last(Long.MAX_VALUE)
                : messages.lastOf(filter);
    }

    static Selection selection(MessageStore messages, Requests.MessageGet get) {
        return messages.select(get.nextBySubj().isEmpty() ? List.of() : List.of(Slice.of(get.nextBySubj())));
    }

    static long start(MessageStore messages, Requests.MessageGet get) {
        return get.startTime() == null
                ? get.seq()
                : messages.firstAtOrAfter(get.startTime().epochNanos());
    }
}
