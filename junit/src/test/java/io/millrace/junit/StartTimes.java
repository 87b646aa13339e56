package io.millrace.junit;

import java.util.Arrays;

/** Prints how long a test waits for its server or cluster to start and to stop, in a JVM that has done so before. */
public final class StartTimes {
    private StartTimes() {}

    public static void main(String[] args) {
        int rounds = args.length == 0 ? 200 : Integer.parseInt(args[0]);
        measure(1, rounds);
        measure(3, rounds);
    }

    private static void measure(int nodes, int rounds) {
        Ports ports = new Ports();
        long[] starts = new long[rounds];
        long[] stops = new long[rounds];
        for (int round = -rounds / 10; round < rounds; round++) {
            long began = System.nanoTime();
            Fixture fixture = Fixture.start(nodes, "", ports);
            long ready = System.nanoTime();
            fixture.close();
            if (round >= 0) {
                starts[round] = ready - began;
                stops[round] = System.nanoTime() - ready;
            }
        }
        System.out.printf("%d node(s): start %s; stop %s%n", nodes, summary(starts), summary(stops));
    }

    private static String summary(long[] nanos) {
        Arrays.sort(nanos);
        return "median %.1f ms, p99 %.1f ms"
                .formatted(nanos[nanos.length / 2] / 1e6, nanos[(nanos.length * 99 - 1) / 100] / 1e6);
    }
}
