package io.millrace.subject;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/** One operation is one subject matched against 100,000 subscriptions, 40% of them with a wildcard. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(NANOSECONDS)
@Fork(1)
@Warmup(iterations = 3, time = 400, timeUnit = MILLISECONDS)
@Measurement(iterations = 3, time = 400, timeUnit = MILLISECONDS)
public class MatcherBenchmark {
    private static final int SUBSCRIPTIONS = 100_000;

    public enum Traffic {
        /** One subject again and again, which the matcher remembers. */
        CACHED,
        /** Ever new replies under one inbox, which it remembers by their prefix. */
        CACHED_INBOX,
        /** A subject for each subscription, in random order, so that each needs a walk of the tree. */
        UNCACHED
    }

    @Param
    public Traffic traffic;

    private final SubjectTree<Integer> tree = new SubjectTree<>();
    private final SubjectMatcher<Integer> matcher = tree.newMatcher();
    private final Slice subject = new Slice();
    // The subjects lie one after another, as in a read buffer, so that fetching them misses no cache.
    private final ByteSink subjects = new ByteSink(0);
    private final int[] starts = new int[SUBSCRIPTIONS + 1];
    private int next;

    @Setup
    public void subscribe() {
        tree.add("_INBOX.Qk3vT9xWm2LpZr7aYc1HdE.*", -1);
        List<String> published = new ArrayList<>();
        for (int n = 0; n < SUBSCRIPTIONS; n++) {
            String site = "fleet.site" + n % 997;
            String device = site + ".device" + n;
            String filter = switch (n % 5) {
                case 0 -> device + ".>";
                case 1 -> "fleet.*.device" + n + ".status";
                default -> device + ".status";
            };
            tree.add(filter, n);
            published.add(
                    switch (traffic) {
                        case CACHED -> "fleet.site2.device2.status";
                        case CACHED_INBOX -> "_INBOX.Qk3vT9xWm2LpZr7aYc1HdE." + Integer.toHexString(n);
                        case UNCACHED -> device + ".status";
                    });
        }
        Collections.shuffle(published, new Random(1));
        for (int n = 0; n < SUBSCRIPTIONS; n++) {
            starts[n + 1] = subjects.put(published.get(n)).size();
        }
    }

    @Benchmark
    public Integer match() {
        subject.wrap(subjects.array(), starts[next], starts[next + 1] - starts[next]);
        next = next + 1 == SUBSCRIPTIONS ? 0 : next + 1;
        Matches<Integer> matches = matcher.match(subject);
        if (matches.size() != 1) {
            throw new IllegalStateException(subject + " has " + matches.size() + " matches");
        }
        return matches.get(0);
    }
}
