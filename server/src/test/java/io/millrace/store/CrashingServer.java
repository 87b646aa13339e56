package io.millrace.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.BucketException.Fault;
import io.millrace.sim.SimBucket;
import io.millrace.sim.SimDisk;
import io.millrace.sim.SimServer;
import io.millrace.sim.Simulation;
import java.time.Duration;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;

/** A server that is killed, or loses its power, in the middle of a task: at a request to its bucket or a disk write. */
final class CrashingServer {
    /** The kinds of step at which it has crashed. */
    final Set<String> crashes = new TreeSet<>();

    private final Simulation simulation;
    private final SplittableRandom random;
    private final SimBucket bucket;
    private SimServer server;
    private int bucketStepsLeft;
    private int diskStepsLeft;
    /** The disk as the crash left it, until the next start. */
    private SimDisk left;

    CrashingServer(SimServer server, SimBucket bucket) {
        this.simulation = server.simulation();
        this.random = simulation.newRandom();
        this.server = server;
        this.bucket = bucket;
        this.left = server.disk();
        bucket.observe((call, key, hasHadEffect) -> {
            if (--bucketStepsLeft == 0) {
                crash((hasHadEffect ? "after " : "before ") + call);
            }
        });
    }

    /** That of the present run. */
    SimServer server() {
        return server;
    }

    void crashSoon() {
        spare();
        if (random.nextInt(3) == 0) {
            diskStepsLeft = random.nextInt(1, 80);
        } else {
            bucketStepsLeft = random.nextInt(1, 12);
        }
    }

    void spare() {
        bucketStepsLeft = diskStepsLeft = 0;
    }

    boolean isDown() {
        return left != null;
    }

    /** Returns false if it crashed first. */
    boolean await(CompletableFuture<?> answer) {
        assertThat(simulation.runUntil(() -> answer.isDone() || isDown(), Duration.ofMinutes(2)))
                .as("an answer; the log has %s", simulation.log())
                .isTrue();
        if (!isDown()) {
            simulation.await(answer);
        }
        return !isDown();
    }

    /** Ends early if it crashes. */
    void runFor(Duration duration) {
        simulation.runUntil(this::isDown, duration);
    }

    /** Half of the starts find the bucket out of reach, and some crash in their turn. */
    void start() {
        while (isDown()) {
            server = server.twin(simulation, left);
            left = null;
            server.disk().observe((operation, path) -> {
                if (operation != SimDisk.Operation.OPEN && --diskStepsLeft == 0) {
                    crash("before a disk write");
                }
            });
            if (random.nextBoolean()) {
                bucket.mend();
            }
            if (!crashes.isEmpty() && random.nextInt(4) == 0) {
                crashSoon();
            }
            await(server.beginStart());
        }
    }

    /** The task runs on to its end, but on a disk that is given up and a bucket that refuses it. */
    private void crash(String step) {
        simulation.note("crash " + step);
        crashes.add(step);
        left = server.disk().copy();
        if (random.nextBoolean()) {
            left.cutPower();
        }
        server.process().kill();
        bucket.fail(Fault.OUTAGE);
    }
}
