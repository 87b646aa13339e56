package io.millrace.sim.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.sim.SimClient;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * An operator who removes and evacuates servers, and restarts them so that they join again. Giving up on two at once
 * may lose data, so each waits until the cluster has got over the last.
 */
final class Removing extends Workload {
    private static final long LOOK_NANOS = Duration.ofSeconds(1).toNanos();

    private final List<String> streams;
    private final Faults faults;
    private boolean hasRemoved;

    Removing(SimCluster cluster, List<String> streams, Faults faults) {
        super(cluster);
        this.streams = streams;
        this.faults = faults;
    }

    @Override
    void begin() {
        restartTheDismissed();
        repeat(5000, done -> {
            hasRemoved = hasRemoved && cluster.ailment() != null;
            SimMember target = cluster.members.get(random.nextInt(cluster.members.size()));
            SimMember through = cluster.members.get(random.nextInt(cluster.members.size()));
            Map<String, String> peer = Map.of("peer", target.name);
            String verb = hasRemoved || random.nextInt(3) == 0 ? "EVACUATE" : "REMOVE";
            if (verb.equals("REMOVE")) {
                hasRemoved = true;
                faults.noteEnd(target);
            }
            cluster.simulation.note(verb + " " + target);
            Consumer<Reply> then = reply -> cluster.simulation.after(LOOK_NANOS, done);
            if (random.nextBoolean()) {
                clients.request(through.operator(), "$JS.API.SERVER." + verb, "", SimClient.json(peer), then);
            } else {
                clients.api("STREAM.PEER." + verb + "." + streams.get(random.nextInt(streams.size())), peer, then);
            }
        });
    }

    private void restartTheDismissed() {
        cluster.simulation.after(LOOK_NANOS, this::restartTheDismissed);
        for (SimMember member : cluster.members) {
            if (member.isUp() && member.isDismissed()) {
                faults.noteEnd(member);
                member.stop(false, member::start);
            }
        }
    }

    @Override
    void check() {
        assertThat(cluster.members.get(0).meta().directory().registry().serverNames())
                .hasSameSizeAs(cluster.members);
    }
}
