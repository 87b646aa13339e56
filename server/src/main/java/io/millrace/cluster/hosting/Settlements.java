package io.millrace.cluster.hosting;

import static io.millrace.cluster.peer.Operation.NOTHING;

import io.millrace.cluster.meta.Assignment;
import io.millrace.cluster.meta.MetaGroup;
import io.millrace.cluster.peer.Calls;
import io.millrace.cluster.peer.Operation;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongConsumer;

/** Tells the metadata's leader that a stream is as its assignment wants it. It belongs to the first shard. */
final class Settlements {
    private static final Operation<Settled, Operation.Nothing> SETTLED =
            Operation.of("settled", Settled.class, Operation.Nothing.class);

    record Settled(long id, long version) {}

    private final MetaGroup meta;
    private final LongConsumer onFailure;
    private final Set<Settled> beingReported = new HashSet<>();

    /** The listener is given the id of a stream whose report has failed. */
    Settlements(MetaGroup meta, Calls calls, LongConsumer onFailure) {
        this.meta = meta;
        this.onFailure = onFailure;
        calls.serve(SETTLED, (leader, report) -> settle(report));
    }

    void report(Assignment assignment) {
        Settled report = new Settled(assignment.id(), assignment.version());
        if (beingReported.add(report)) {
            var unused = meta.atLeader(SETTLED, report).whenComplete((done, failure) -> {
                beingReported.remove(report);
                if (failure != null) {
                    onFailure.accept(report.id);
                }
            });
        }
    }

    private CompletableFuture<Operation.Nothing> settle(Settled report) {
        return meta.asLeader()
                .edit(edit -> {
                    Assignment assignment = meta.directory().find(report.id);
                    if (assignment != null && assignment.version() == report.version) {
                        edit.put(assignment.settled());
                    }
                    return NOTHING;
                })
                .thenApply(done -> NOTHING);
    }
}
