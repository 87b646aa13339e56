package io.millrace.redrive;

import io.millrace.client.Api;
import io.millrace.client.MessageReader;
import io.millrace.jetstream.model.StoredMessage;
import io.millrace.jetstream.model.StreamInfo;
import java.util.concurrent.TimeUnit;

/** Finds out what became of an attempt that its origin's duplicate window no longer covers, by reading the origin. */
final class Search {
    /** A copy is taken to arrive within this time, or never. */
    private static final long TRANSIT_NANOS = TimeUnit.MINUTES.toNanos(1);

    private Search() {}

    /** Each letter turns out to be copied, or not sent or, if the origin has since removed messages, doubtful. */
    static void settle(Api api, String deadLetters, Attempt attempt, StreamInfo origin, Journal journal) {
        if (!attempt.wasAt(origin) || !readsAllSince(api, deadLetters, attempt, origin, journal)) {
            journal.doubtful.addAll(attempt.letters());
        }
        attempt.letters().clear();
    }

    private static boolean readsAllSince(
            Api api, String deadLetters, Attempt attempt, StreamInfo origin, Journal journal) {
        long last = origin.state().lastSeq();
        long previous = attempt.after();
        boolean isWhole = true;
        MessageReader reader = new MessageReader(api, attempt.origin(), previous + 1, last);
        while (reader.hasMore() && !attempt.letters().isEmpty()) {
            journal.renew();
            for (StoredMessage message : reader.read()) {
                isWhole &= message.seq() == previous + 1;
                previous = message.seq();
                long letter = Letter.copiedBy(deadLetters, message);
                if (attempt.letters().contains(letter)) {
                    journal.confirm(letter);
                } else if (message.time().nanosAfter(attempt.time().epochNanos()) > TRANSIT_NANOS) {
                    return isWhole;
                }
            }
        }
        return isWhole && previous == last;
    }
}
