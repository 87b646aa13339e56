package io.millrace.sim;

import java.util.function.LongConsumer;

/** Runs a seeded test. {@code -Dsim.seeds=N} runs N seeds, and {@code -Dsim.seed=S} only that one, or N from it on. */
public final class Seeds {
    private Seeds() {}

    public static void forEach(int usualCount, LongConsumer test) {
        Long chosen = Long.getLong("sim.seed");
        long first = chosen != null ? chosen : 1;
        int count = Integer.getInteger("sim.seeds", chosen != null ? 1 : usualCount);
        for (long seed = first; seed < first + count; seed++) {
            try {
                test.accept(seed);
            } catch (RuntimeException | AssertionError e) {
                throw new AssertionError("Failed with -Dsim.seed=" + seed + ": " + e.getMessage(), e);
            }
        }
    }
}
