package io.millrace.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.config.JetStreamOptions;
import io.millrace.sim.Seeds;
import io.millrace.sim.SimBucket;
import io.millrace.sim.SimServer;
import io.millrace.sim.Simulation;
import io.millrace.sim.model.Action;
import io.millrace.sim.model.BatchActions;
import io.millrace.sim.model.Snapshot;
import io.millrace.sim.model.StreamDriver;
import io.millrace.sim.model.StreamDriver.Shape;
import io.millrace.sim.model.TimedActions;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class StreamAgainstModelTest {
    @Test
    void streamsWithFewSubjectsDoWhatTheModelDoes() {
        Seeds.forEach(12, seed -> run(seed, SimServer.TINY, new Shape(3, 10, 200, false), 300));
    }

    @Test
    void streamsWithThousandsOfSubjectsDoWhatTheModelDoes() {
        StoreSettings.Sizes sizes = SimServer.sizes(256 * 1024, 64 * 1024, 128 * 1024);
        Seeds.forEach(2, seed -> run(seed, sizes, new Shape(1500, 600, 60, false), 120));
    }

    @Test
    void streamsOfLargeMessagesDoWhatTheModelDoes() {
        StoreSettings.Sizes sizes = SimServer.sizes(2 << 20, 1 << 20, 64 * 1024, 1 << 20);
        Seeds.forEach(1, seed -> run(seed, sizes, new Shape(4, 8, 60_000, false), 100));
    }

    @Test
    void streamsWhoseMessagesBypassTheJournalDoWhatTheModelDoes() {
        StoreSettings.Sizes sizes = SimServer.sizes(4096, 4096, 200, 16 * 1024);
        Seeds.forEach(4, seed -> run(seed, sizes, new Shape(3, 10, 200, false), 300));
    }

    @Test
    void streamsWithTtlsMarkersAndSchedulesDoWhatTheModelDoes() {
        List<Action> actions = Stream.concat(StreamDriver.ACTIONS.stream(), TimedActions.ALL.stream())
                .toList();
        Seeds.forEach(8, seed -> run(seed, SimServer.TINY, new Shape(6, 3, 200, false), 300, actions, 8));
    }

    @Test
    void streamsWithBatchesAndCountersDoWhatTheModelDoes() {
        List<Action> actions = Stream.concat(StreamDriver.ACTIONS.stream(), BatchActions.ALL.stream())
                .toList();
        Seeds.forEach(5, seed -> run(seed, SimServer.TINY, new Shape(3, 8, 200, false), 300, actions, 2));
    }

    private static void run(long seed, StoreSettings.Sizes sizes, Shape shape, int rounds) {
        run(seed, sizes, shape, rounds, StreamDriver.ACTIONS, 2);
    }

    private static void run(
            long seed,
            StoreSettings.Sizes sizes,
            Shape shape,
            int rounds,
            List<Action> actions,
            int hoursPerHundredRounds) {
        Simulation simulation = new Simulation(seed);
        SplittableRandom random = simulation.newRandom();
        SimServer server = new SimServer(simulation).withSizes(sizes);
        if (seed % 3 == 0) {
            server.withKey(new JetStreamOptions.Encryption(
                    "key", null, seed % 2 == 0 ? JetStreamOptions.Cipher.AES : JetStreamOptions.Cipher.CHACHA));
        }
        SimBucket bucket = new SimBucket();
        boolean isTiered = seed % 4 == 2;
        server.withBucket(isTiered ? bucket : null).start();
        List<StreamDriver> streams =
                List.of(new StreamDriver(server, "A", shape), new StreamDriver(server, "B", shape));
        for (int round = 0; round < rounds; round++) {
            simulation.await(CompletableFuture.allOf(
                    streams.stream().map(stream -> stream.begin(actions)).toArray(CompletableFuture<?>[]::new)));
            int dice = random.nextInt(100);
            if (dice < 3) {
                restart(server, streams, dice);
            } else if (dice < 3 + hoursPerHundredRounds) {
                simulation.runFor(Duration.ofHours(1));
                streams.forEach(StreamDriver::catchUp);
            } else if (dice < 20) {
                simulation.runFor(Duration.ofMillis(random.nextInt(dice < 7 ? 12_000 : 2_000)));
            }
        }
        streams.forEach(stream -> compareEverything(server, stream));
        if (isTiered) {
            simulation.runFor(Duration.ofHours(1));
            TierAudit.assertSettled(bucket, server.store());
        }
        server.stop();
        assertThat(simulation.log()).noneMatch(line -> line.startsWith("ERROR"));
    }

    private static void restart(SimServer server, List<StreamDriver> streams, int way) {
        streams.forEach(stream -> server.simulation().await(stream.checkState()));
        switch (way) {
            case 0 -> server.stop();
            case 1 -> server.kill();
            default -> server.cutPower();
        }
        server.start();
        streams.forEach(StreamDriver::restarted);
        streams.forEach(stream -> compareEverything(server, stream));
    }

    private static void compareEverything(SimServer server, StreamDriver stream) {
        server.simulation().await(stream.checkState());
        if (stream.model() == null) {
            assertThat(server.ask("STREAM.INFO." + stream.name, Map.of())
                            .at("/error/err_code")
                            .asInt(0))
                    .isEqualTo(10059);
        } else {
            assertThat(Snapshot.readAll(server, stream.name))
                    .isEqualTo(List.copyOf(stream.model().messages.values()));
        }
    }
}
