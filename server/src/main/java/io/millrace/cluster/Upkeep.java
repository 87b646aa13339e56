package io.millrace.cluster;

import static io.millrace.cluster.peer.Operation.NOTHING;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.cluster.meta.Assignment;
import io.millrace.cluster.meta.MetaGroup;
import io.millrace.cluster.meta.Reassigner;
import io.millrace.cluster.meta.Registry;
import io.millrace.cluster.peer.Operation;
import io.millrace.cluster.raft.Member;
import io.millrace.io.Timer;
import java.time.Duration;
import java.util.List;

/** What the metadata's leader does unasked: it completes removals, and gives streams the replicas that they lack. */
final class Upkeep {
    private static final long TICK_NANOS = Duration.ofSeconds(1).toNanos();
    private static final long SOON_NANOS = Duration.ofMillis(20).toNanos();
    private static final Operation<Member, Operation.Nothing> DISMISS =
            Operation.of("dismiss", Member.class, Operation.Nothing.class);

    private final Wiring wiring;
    private final MetaGroup meta;
    private final Reassigner reassigner;
    private final Timer tick;
    private boolean isEditing;
    private boolean closed;

    /** {@code onDismissal} runs, perhaps repeatedly, once this server has been removed and no group needs it. */
    Upkeep(Wiring wiring, Runnable onDismissal) {
        this.wiring = wiring;
        this.meta = wiring.meta();
        this.reassigner = wiring.reassigner();
        this.tick = wiring.shard().newTimer(this::tick);
        wiring.calls().serve(DISMISS, (leader, process) -> {
            if (process.incarnation() == meta.process()) {
                onDismissal.run();
            }
            return completedFuture(NOTHING);
        });
        tick.restart(TICK_NANOS);
    }

    void soon() {
        if (!closed) {
            tick.startWithin(SOON_NANOS);
        }
    }

    void close() {
        closed = true;
        tick.stop();
    }

    private void tick() {
        tick.restart(TICK_NANOS);
        if (!meta.asLeader().isServing() || isEditing) {
            return;
        }
        dismissRemoved();
        if (!reassigner.drained().isEmpty() || !toppedUp().isEmpty()) {
            isEditing = true;
            var unused = meta.asLeader()
                    .edit(edit -> {
                        reassigner.completeRemovals(edit);
                        toppedUp().forEach(edit::put);
                        return NOTHING;
                    })
                    .whenComplete((done, failure) -> {
                        isEditing = false;
                        soon();
                    });
        }
    }

    private List<Assignment> toppedUp() {
        return reassigner.toppedUp(meta.directory().all().stream()
                .filter(stream -> stream.servers().size() < stream.config().numReplicas()
                        && stream.change() == null
                        && wiring.leaders().of(stream.id()) != null)
                .toList());
    }

    private void dismissRemoved() {
        Registry registry = meta.directory().registry();
        for (Member process : registry.removed()) {
            String server = process.server();
            if (!registry.has(server)
                    && meta.view().others().stream()
                            .noneMatch(peer -> peer.server().equals(server))) {
                wiring.calls().tell(server, DISMISS, process);
            }
        }
    }
}
