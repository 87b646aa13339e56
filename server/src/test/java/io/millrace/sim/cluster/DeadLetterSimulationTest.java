package io.millrace.sim.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.sim.Seeds;
import io.millrace.sim.Simulation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class DeadLetterSimulationTest {
    @Test
    void everyFailedJobMovesOnceThroughPartitionsCrashesAndFailovers() {
        Seeds.forEach(15, DeadLetterSimulationTest::run);
    }

    private static void run(long seed) {
        Simulation simulation = new Simulation(seed);
        SplittableRandom random = simulation.newRandom();
        SimCluster cluster = new SimCluster(simulation, random.nextInt(4) == 0 ? 5 : 3);
        boolean damages = random.nextInt(4) == 0;
        Faults faults = new Faults(cluster, damages);
        List<Workload> workloads = new ArrayList<>(List.of(new DeadLettering(cluster)));
        if (random.nextBoolean()) {
            workloads.add(new Operating(cluster, List.of(DeadLettering.ORIGIN, DeadLettering.TARGET), damages ? 3 : 1));
        }
        cluster.start();
        workloads.forEach(Workload::begin);
        faults.begin();
        simulation.runFor(Duration.ofSeconds(15));
        faults.mend();
        workloads.forEach(Workload::stop);
        cluster.await(() -> workloads.stream().anyMatch(Workload::isBusy) ? "a client still has no answer" : null);
        cluster.awaitAgreement();
        workloads.forEach(Workload::check);

        assertThat(simulation.log())
                .filteredOn(line -> line.startsWith("ERROR") && !line.contains("No space left"))
                .allMatch(line -> damages && (line.contains("damaged") || line.contains("missing")));
    }

    @Test
    void aJobStaysInItsQueueUntilAMajorityOfTheTargetHasIt() {
        Simulation simulation = new Simulation(1);
        SimCluster cluster = new SimCluster(simulation, 3).start();
        cluster.create("JOBS", Map.of("num_replicas", 1, "retention", "workqueue"));
        cluster.create("DEAD", Map.of());
        SimMember home = cluster.leaderOf("JOBS");
        cluster.call("STREAM.LEADER.STEPDOWN.DEAD", Map.of("placement", Map.of("preferred", home.name)));
        cluster.awaitHealth();
        assertThat(cluster.leaderOf("DEAD")).isEqualTo(home);
        cluster.call("CONSUMER.CREATE.JOBS.W", consumer("JOBS", "DEAD.job"));
        cluster.publish("JOBS.job", "job");
        String ack = simulation
                .await(home.client().request("$JS.API.CONSUMER.MSG.NEXT.JOBS.W", "", "1"))
                .reply();

        cluster.followersOf("DEAD").forEach(cluster::stop);
        simulation.await(home.client().request(ack, "", "+TERM"));
        simulation.runFor(Duration.ofSeconds(5));
        assertThat(cluster.payloadsOf("JOBS").values()).containsExactly("job");

        cluster.start();
        simulation.runFor(Duration.ofSeconds(5));
        assertThat(cluster.payloadsOf("JOBS")).isEmpty();
        assertThat(cluster.payloadsOf("DEAD").values()).containsExactly("job");
    }

    @Test
    void aLoopIsRefusedWhereverItsStreamsAreLed() {
        Simulation simulation = new Simulation(1);
        SimCluster cluster = new SimCluster(simulation, 3).start();
        List.of("A", "B", "C").forEach(name -> cluster.create(name, Map.of("num_replicas", 1)));
        cluster.create("COPY", Map.of("sources", List.of(Map.of("name", "C"))));
        cluster.call("CONSUMER.CREATE.A.W", consumer("A", "B.dead"));
        cluster.call("CONSUMER.CREATE.B.W", consumer("B", "C.dead"));

        for (SimMember member : cluster.members) {
            assertThat(simulation
                            .await(member.client().api("CONSUMER.CREATE.COPY.W", consumer("COPY", "A.dead")))
                            .at("/error/description")
                            .asString(""))
                    .contains("loop");
        }
    }

    private static Map<String, ?> consumer(String stream, String subject) {
        Map<String, String> metadata = Map.of("millrace.dead_letter", subject);
        return Map.of(
                "stream_name",
                stream,
                "config",
                Map.of("durable_name", "W", "ack_policy", "explicit", "metadata", metadata));
    }
}
