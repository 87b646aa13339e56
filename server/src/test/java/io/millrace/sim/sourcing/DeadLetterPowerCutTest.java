package io.millrace.sim.sourcing;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.sim.Seeds;
import java.time.Duration;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class DeadLetterPowerCutTest {
    private static final int JOBS = 60;

    @Test
    void eachMovesOnceThoughTheTargetKeepsNeitherMessagesNorIds() {
        Seeds.forEach(25, seed -> {
            SourcingScenario world = new SourcingScenario(seed);
            SplittableRandom random = world.simulation.newRandom();
            world.origin("W", "j".repeat(JOBS), "'retention':'workqueue'");
            world.create("BRIEF", "'subjects':['dead'],'max_msgs':1,'duplicate_window':100000000");
            world.consumer(
                    "W",
                    "C",
                    "'ack_policy':'explicit','max_deliver':1,'ack_wait':1000000,"
                            + "'metadata':{'millrace.dead_letter':'dead'}");
            for (int round = 0; round < 20; round++) {
                pull(world, 1 + random.nextInt(5));
                world.simulation.runFor(Duration.ofNanos(random.nextLong(1L << random.nextInt(20, 26))));
                switch (random.nextInt(4)) {
                    case 0 -> world.server.stop();
                    case 1 -> world.server.kill();
                    default -> world.server.cutPower();
                }
                world.server.start();
            }
            pull(world, JOBS);
            world.pass(3);

            assertThat(world.held("W")).isEmpty();
            assertThat(world.info("BRIEF").at("/state/last_seq").asInt()).isEqualTo(JOBS);
            assertThat(world.simulation.log()).noneMatch(line -> line.startsWith("ERROR"));
        });
    }

    private static void pull(SourcingScenario world, int count) {
        world.server.client().subscribe("jobs");
        world.server.client().publish("$JS.API.CONSUMER.MSG.NEXT.W.C", "jobs", "", "" + count);
    }
}
