package io.millrace.sim.cluster;

import io.millrace.sim.Simulation;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** For scenarios on three servers, which are down at first. */
abstract class WithCluster {
    final Simulation simulation = new Simulation(Long.getLong("sim.seed", 1));
    final SimCluster cluster = new SimCluster(simulation, 3);
    final SimMember s1 = cluster.member("s1");
    final SimMember s2 = cluster.member("s2");
    final SimMember s3 = cluster.member("s3");

    /** Returns the payloads, which are numbered and take about 200 bytes each. */
    final List<String> publish(String stream, String prefix, int count) {
        List<String> payloads =
                IntStream.range(0, count).mapToObj(number -> prefix + number).toList();
        payloads.forEach(payload -> cluster.publish(stream + ".a", payload + " ".repeat(200)));
        return payloads;
    }

    /** Asks once, through that server. */
    final Reply request(SimMember member, String subject, String payload) {
        CompletableFuture<Reply> reply = new CompletableFuture<>();
        cluster.clients.request(member.client(), subject, "", payload, reply::complete);
        return simulation.await(reply);
    }

    final void runFor(int seconds) {
        simulation.runFor(Duration.ofSeconds(seconds));
    }

    final List<String> errors() {
        return simulation.log().stream()
                .filter(line -> line.startsWith("ERROR"))
                .toList();
    }

    /** What every replica holds, once they agree. */
    final List<String> agreedPayloads(String stream) {
        cluster.awaitAgreement();
        return List.copyOf(cluster.payloadsOf(stream).values());
    }
}
