package io.millrace.sim.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.cluster.meta.Directory;
import io.millrace.config.JetStreamOptions;
import io.millrace.sim.SimServer;
import io.millrace.sim.Simulation;
import io.millrace.store.StoreCharges;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Pattern;

/** One seed's run: a cluster works through faults, is left in peace, and is checked and cleared away. */
final class Ordeal {
    private static final Duration FAULTS_LAST = Duration.ofSeconds(15);

    /** Parts of the errors that may be logged. A stream whose creation was never acknowledged may be formed anew. */
    private final List<String> expected =
            new ArrayList<>(List.of("No space left", "'(MEM|T\\d+)' has lost most", "anything of stream 'T"));

    private final Simulation simulation;
    private final SimCluster cluster;

    private final Faults faults;
    private final Duration troubledFounding;
    private final List<Workload> workloads = new ArrayList<>();

    Ordeal(long seed) {
        this(seed, null);
    }

    /** With these workloads, by stream, in place of the usual ones. */
    Ordeal(long seed, Function<SimCluster, Map<String, Workload>> chosen) {
        simulation = new Simulation(seed);
        SplittableRandom random = simulation.newRandom();
        cluster = new SimCluster(simulation, random.nextInt(3) == 0 ? 5 : 3);
        if (chosen == null && seed % 8 == 0) {
            cluster.tiered(Map.of(seed % 16 == 0 ? "millrace.local_age" : "millrace.local_bytes", "0"));
        }
        boolean damages = random.nextInt(5) < 2;
        if (damages) {
            expected.add("damaged|missing");
        }
        faults = new Faults(cluster, damages);
        troubledFounding = Duration.ofMillis(random.nextInt(6) == 0 ? random.nextInt(15_000) : 0);
        if (!damages && random.nextInt(10) == 0) {
            cluster.members.forEach(member ->
                    member.server.withKey(new JetStreamOptions.Encryption("key", null, JetStreamOptions.Cipher.AES)));
        }
        // Damage to the only copy is a loss.
        int fewestReplicas = damages ? 3 : 1;
        Map<String, Workload> byStream = new TreeMap<>(
                chosen != null
                        ? chosen.apply(cluster)
                        : Map.of(
                                "LOG", new Publishing(cluster, "LOG", "file", () -> false),
                                "MEM", new Publishing(cluster, "MEM", "memory", faults::mayHaveLostMemory),
                                "KV", new KeyValues(cluster),
                                "JOBS", new Consuming(cluster, "JOBS", "workqueue"),
                                "EVENTS", new Consuming(cluster, "EVENTS", "limits")));
        List<String> streams = new ArrayList<>(byStream.keySet());
        while (streams.size() > 2) {
            streams.remove(random.nextInt(streams.size()));
        }
        streams.forEach(stream -> workloads.add(byStream.get(stream)));
        if (cluster.bucket != null) {
            streams.add(Tiering.STREAM);
            workloads.add(new Tiering(cluster, damages));
        }
        if (streams.contains("EVENTS") && random.nextInt(3) == 0) {
            workloads.add(new Copying(cluster, "EVENTS"));
        }
        if (random.nextBoolean()) {
            workloads.add(new Churn(cluster, streams.contains("LOG") ? "LOG" : "", fewestReplicas));
        }
        if (random.nextInt(3) > 0) {
            workloads.add(new Operating(cluster, streams, fewestReplicas));
        }
        if (!damages && random.nextInt(3) == 0) {
            workloads.add(new Removing(cluster, streams, faults));
            expected.add("has lost most of its replicas");
        }
    }

    /** Returns the simulation's fingerprint. */
    long run() {
        found();
        workloads.forEach(Workload::begin);
        faults.begin();
        simulation.runFor(FAULTS_LAST);
        faults.mend();
        workloads.forEach(Workload::stop);
        cluster.await(() -> workloads.stream().anyMatch(Workload::isBusy) ? "a client still has no answer" : null);
        cluster.awaitAgreement();
        workloads.forEach(Workload::check);
        cluster.awaitAgreement();
        clearAway();
        assertThat(simulation.log())
                .as("errors")
                .filteredOn(line -> line.startsWith("ERROR")
                        && !Pattern.compile(String.join("|", expected))
                                .matcher(line)
                                .find())
                .isEmpty();
        return simulation.fingerprint();
    }

    private void found() {
        if (!troubledFounding.isZero()) {
            Faults early = new Faults(cluster, false);
            early.beginWithFounding();
            simulation.runFor(troubledFounding);
            early.mend();
        }
        cluster.start();
        // Metadata without streams may have been formed anew, which is logged as an error.
        simulation.log().removeIf(line -> line.contains("lost the cluster's metadata"));
    }

    private void clearAway() {
        Directory directory = cluster.members.get(0).meta().directory();
        while (!directory.all().isEmpty()) {
            cluster.ask(
                    "$JS.API.STREAM.DELETE." + directory.all().iterator().next().name(), "", "");
            cluster.awaitHealth();
        }
        cluster.members.forEach(member -> cluster.await(() -> leakOf(member)));
        cluster.await(() -> cluster.bucket == null || cluster.bucket.objects().isEmpty()
                ? null
                : "the bucket keeps " + cluster.bucket.objects().keySet());
        cluster.members.forEach(member -> member.stop(false, () -> {}));
        cluster.await(() -> cluster.members.stream().allMatch(member -> member.state() == SimMember.State.DOWN)
                ? null
                : "not all have stopped");
    }

    private static String leakOf(SimMember member) {
        List<Path> folders = member.disk().files(SimServer.STORE.resolve("streams")).stream()
                .map(Path::getParent)
                .distinct()
                // Nothing says whose a folder without a checkpoint was, so after its stream's end it is the operator's
                // to remove.
                .filter(folder -> member.troubles().stream()
                        .noneMatch(name -> folder.getFileName().toString().startsWith(name + "-")))
                .toList();
        if (folders.size() > 1
                || folders.stream().anyMatch(folder -> !folder.toString().contains("META"))) {
            return member + " keeps " + folders;
        }
        Map<String, Long> charges = StoreCharges.of(member.store());
        return charges.isEmpty() ? null : member + " is still charged " + charges;
    }
}
