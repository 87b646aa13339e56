package io.millrace.sim;

import io.millrace.io.Clock;
import io.millrace.io.Shard;
import io.millrace.io.Worker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.Executor;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The threads of one run of one program, which end together. */
public final class SimProcess implements Clock {
    private final Simulation simulation;
    private final List<Simulation.Lane> lanes = new ArrayList<>();
    private final String name;
    private long skewNanos;
    private boolean paused;

    SimProcess(Simulation simulation, String name) {
        this.simulation = simulation;
        this.name = name;
    }

    @Override
    public long epochNanos() {
        return simulation.epochNanos() + skewNanos;
    }

    @Override
    public long monotonicNanos() {
        return simulation.monotonicNanos();
    }

    /** Sets its wall clock that far ahead of the true time. */
    public void setSkew(Duration skew) {
        skewNanos = skew.toNanos();
    }

    /** Time passes for a paused process, and its tasks pile up. */
    public void setPaused(boolean next) {
        paused = next;
        lanes.forEach(lane -> lane.setPaused(next));
    }

    public boolean isPaused() {
        return paused;
    }

    /** Shards numbered from 0. Their tasks take no time. */
    public List<Shard> newShards(int count) {
        return IntStream.range(0, count).<Shard>mapToObj(SimShard::new).toList();
    }

    /** A worker each of whose tasks takes up to that long. */
    public Worker newWorker(Duration slowest) {
        Simulation.Lane lane = newLane(slowest.toNanos());
        List<Simulation.Lane> helpers =
                Stream.generate(() -> newLane(slowest.toNanos())).limit(4).toList();
        SplittableRandom random = simulation.newRandom();
        return new Worker() {
            @Override
            public void execute(Runnable task) {
                lane.add(task);
            }

            @Override
            public void executeAfter(long delayNanos, Runnable task) {
                simulation.after(delayNanos, () -> lane.add(task));
            }

            @Override
            public Executor sideBySide() {
                return task -> helpers.get(random.nextInt(helpers.size())).add(task);
            }
        };
    }

    /** None of its tasks or timers runs from now on. */
    public void kill() {
        lanes.forEach(Simulation.Lane::kill);
    }

    private Simulation.Lane newLane(long mostDelayNanos) {
        Simulation.Lane lane = simulation.new Lane(name, mostDelayNanos);
        lanes.add(lane);
        return lane;
    }

    private final class SimShard extends Shard {
        private final Simulation.Lane lane = newLane(0);
        private long wakeUps;

        SimShard(int index) {
            super(index, SimProcess.this);
        }

        @Override
        public void execute(Runnable task) {
            lane.add(task);
        }

        @Override
        protected void wakeUpAfter(long delayNanos) {
            long wakeUp = ++wakeUps;
            simulation.after(delayNanos, () -> {
                if (wakeUp == wakeUps) {
                    lane.add(this::runDueTimers);
                }
            });
        }
    }
}
