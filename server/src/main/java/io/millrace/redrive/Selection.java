package io.millrace.redrive;

import io.millrace.jetstream.model.Timestamp;
import io.millrace.subject.Subjects;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * Which dead letters are meant. Every criterion has to hold, and an empty text or list sets none.
 *
 * @param subject a filter for the subject at the origin
 */
public record Selection(
        List<Range> sequences,
        String subject,
        String stream,
        String consumer,
        String reason,
        long leastAgeNanos,
        long mostAgeNanos,
        long limit) {

    public record Range(long first, long last) {}

    /** The sequences to read: ascending, each once, and none beyond that one. */
    List<Range> rangesThrough(long last) {
        List<Range> wanted = new ArrayList<>(sequences.isEmpty() ? List.of(new Range(1, last)) : sequences);
        wanted.sort(Comparator.comparingLong(Range::first));
        List<Range> ranges = new ArrayList<>();
        long covered = 0;
        for (Range range : wanted) {
            Range rest = new Range(Math.max(range.first, covered + 1), Math.min(range.last, last));
            if (rest.first <= rest.last) {
                ranges.add(rest);
                covered = rest.last;
            }
        }
        return ranges;
    }

    boolean takes(Letter letter, Timestamp now) {
        long age = Math.max(0, now.nanosAfter(letter.message().time().epochNanos()));
        return (subject.isEmpty() || Subjects.matches(subject, letter.subject()))
                && (stream.isEmpty() || stream.equals(letter.origin()))
                && (consumer.isEmpty() || consumer.equals(letter.consumer()))
                && (reason.isEmpty() || reason.equals(letter.reason()))
                && age >= leastAgeNanos
                && age <= mostAgeNanos;
    }
}
