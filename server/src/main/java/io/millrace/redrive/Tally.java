package io.millrace.redrive;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What a run has done. */
public final class Tally {
    private static final int MOST_REASONS = 20;

    private final Map<String, Left> left = new LinkedHashMap<>();
    long redriven;
    long copiedEarlier;
    long foreign;

    private record Left(long count, long first) {}

    void leave(Letter letter, String reason) {
        left.merge(
                left.size() < MOST_REASONS || left.containsKey(reason) ? reason : "other reasons",
                new Left(1, letter.sequence()),
                (before, one) -> new Left(before.count + 1, Math.min(before.first, one.first)));
    }

    /** Whether every chosen letter has gone back. */
    public boolean isComplete() {
        return left.isEmpty();
    }

    public List<String> lines(boolean dryRun) {
        List<String> lines = new ArrayList<>();
        lines.add("%s %d dead letter(s)%s"
                .formatted(
                        dryRun ? "Would redrive" : "Redrove",
                        redriven,
                        copiedEarlier == 0 ? "" : "; an earlier run had already sent " + copiedEarlier + " of them"));
        if (foreign > 0) {
            lines.add("Skipped " + foreign + " message(s) that are not dead letters");
        }
        left.forEach((reason, letters) -> lines.add("%s %d, the first at sequence %d: %s"
                .formatted(dryRun ? "Would leave" : "Left", letters.count, letters.first, reason)));
        return lines;
    }
}
