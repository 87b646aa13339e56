package io.millrace.sim.cluster;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * What clients did to one key, and whether that is linearizable. Each value is written once, and revisions give the
 * order of the writes, so no search is needed: that order has to agree with real time, with every read and with every
 * comparison. A write without a definite answer may take effect at any time after it began, or never.
 */
final class KeyHistory {
    /** As an expected revision: the write is unconditional. */
    static final long ANY = -1;

    private static final long NEVER = Long.MAX_VALUE;

    /** A write or an observation that took effect at that revision, between two moments. */
    private record Step(String what, long began, long ended, long revision, boolean writes) {}

    private static final class Write {
        long began;
        long expected;
        long ended = NEVER;
        long revision;
        boolean refused;
    }

    private final Map<String, Write> writes = new LinkedHashMap<>();
    private final List<Step> observations = new ArrayList<>();
    private final List<String> faults = new ArrayList<>();

    void writeBegan(String value, long expected, long now) {
        Write write = new Write();
        write.began = now;
        write.expected = expected;
        writes.put(value, write);
    }

    void written(String value, long revision, long now) {
        learn(value, revision);
        writes.get(value).ended = now;
    }

    /** The key was at another revision than expected. */
    void refused(String value, long actual, long now) {
        Write write = writes.get(value);
        write.refused = true;
        if (actual == write.expected) {
            faults.add(value + " was refused at the revision that it expected");
        }
        observations.add(new Step("refusal of " + value, write.began, now, actual, false));
    }

    /** At revision 0 there is no value. */
    void read(String value, long revision, long began, long now) {
        if (revision != 0) {
            learn(value, revision);
        }
        observations.add(new Step("read of " + value, began, now, revision, false));
    }

    private void learn(String value, long revision) {
        Write write = writes.get(value);
        if (write == null || (write.revision != 0 && write.revision != revision)) {
            faults.add(value + " was not written as revision " + revision);
        } else {
            write.revision = revision;
        }
    }

    /** Empty if the history is linearizable. */
    List<String> violations() {
        List<String> found = new ArrayList<>(faults);
        NavigableMap<Long, Step> byRevision = new TreeMap<>(Map.of(0L, new Step("nothing", 0, 0, 0, true)));
        writes.forEach((value, write) -> {
            Step step = new Step("write of " + value, write.began, write.ended, write.revision, true);
            if (write.revision != 0 && (write.refused || byRevision.put(write.revision, step) != null)) {
                found.add(step + " was refused, or shares its revision");
            }
        });
        explainUnknownRevisions(byRevision, found);
        writes.forEach((value, write) -> {
            if (write.revision != 0 && write.expected != ANY && byRevision.lowerKey(write.revision) != write.expected) {
                found.add(
                        value + " expected " + write.expected + " and followed " + byRevision.lowerKey(write.revision));
            }
        });
        List<Step> steps = new ArrayList<>(observations);
        steps.addAll(byRevision.values());
        steps.sort(Comparator.comparingLong(Step::revision)
                .thenComparing(step -> !step.writes)
                .thenComparingLong(Step::began));
        Step latestBegun = steps.get(0);
        for (Step step : steps) {
            if (step.ended < latestBegun.began) {
                found.add(step + " ended before " + latestBegun + " began");
            }
            latestBegun = step.began > latestBegun.began ? step : latestBegun;
        }
        return found;
    }

    /** A refusal names a revision and no value. Each takes an unanswered write, and the earliest fits best. */
    private void explainUnknownRevisions(NavigableMap<Long, Step> byRevision, List<String> found) {
        Iterator<Write> unanswered = writes.values().stream()
                .filter(write -> write.revision == 0 && !write.refused)
                .iterator();
        observations.stream().map(Step::revision).distinct().sorted().forEach(revision -> {
            if (!byRevision.containsKey(revision)) {
                if (!unanswered.hasNext()) {
                    found.add("nobody wrote revision " + revision);
                    return;
                }
                byRevision.put(revision, new Step("unanswered write", unanswered.next().began, NEVER, revision, true));
            }
        });
    }
}
