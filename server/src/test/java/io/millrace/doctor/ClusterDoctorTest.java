package io.millrace.doctor;

import static io.millrace.doctor.Visits.lines;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.jetstream.model.Checkup;
import io.millrace.testing.AccountClient;
import io.millrace.testing.Await;
import io.millrace.testing.TestCluster;
import io.millrace.testing.WireClient;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ClusterDoctorTest {
    @TempDir
    Path stores;

    private TestCluster cluster;
    private WireClient wire;
    private AccountClient client;

    @BeforeEach
    void startAClusterThatIsFoundWell() {
        cluster = TestCluster.start(3, 1, node -> "jetstream { store_dir: '" + stores.resolve("n" + node) + "' }");
        wire = cluster.wire(0);
        client = new AccountClient(wire);
        Await.untilAsserted(
                () -> assertThat(client.create("ORDERS", "'num_replicas':3")).isZero());
        Await.untilAsserted(() -> assertThat(lines(wire)).isEmpty());
    }

    @AfterEach
    void stop() {
        cluster.close();
    }

    @Test
    void oneServerTellsOfAllAndOfALeaderThatKeepsChanging() {
        assertThat(Visits.examine(wire).checked()).isEqualTo("3 servers, 1 stream and 0 consumers");
        assertThat(Visits.examine(wire).findings()).hasSize(3);

        for (int change = 0; change < 4; change++) {
            String before = leader();
            client.done("STREAM.LEADER.STEPDOWN.ORDERS", "");
            Await.untilAsserted(() -> assertThat(leader()).isNotIn("", before));
        }

        awaitFinding("WARNING flapping_leader The leader of stream ORDERS has changed");
    }

    @Test
    void aStoppedServerLagsAndTwoLeaveNoLeader() {
        cluster.stop(2);
        awaitFinding("WARNING server_down");
        awaitFinding("WARNING lagging_replica The replica of stream ORDERS");

        cluster.stop(1);
        awaitFinding("ERROR no_leader The stream ORDERS");
        awaitFinding("no leader of the cluster's metadata");
    }

    @Test
    void aServerThatIsFirstSilentAndThenOfflineIsReported() {
        Checkup.Round well = Visits.look(wire);
        Queue<Checkup.Round> earlier = new ArrayDeque<>(
                List.of(new Checkup.Round(well.account(), true, well.servers().subList(0, 2), 1)));
        cluster.stop(2);
        awaitFinding("WARNING server_down");

        assertThat(lines(
                        ServerDoctor.examine(() -> earlier.isEmpty() ? Visits.look(wire) : earlier.remove(), () -> {})))
                .anyMatch(line -> line.contains("server_down"));
    }

    private String leader() {
        return client.ask("STREAM.INFO.ORDERS", "").at("/cluster/leader").asString("");
    }

    private void awaitFinding(String part) {
        Await.untilAsserted(() -> assertThat(lines(wire)).anyMatch(line -> line.contains(part)));
    }
}
