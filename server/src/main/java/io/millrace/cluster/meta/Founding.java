package io.millrace.cluster.meta;

import static io.millrace.cluster.peer.Operation.NOTHING;

import io.millrace.cluster.peer.Calls;
import io.millrace.cluster.peer.Operation;
import io.millrace.cluster.route.SeedState;
import io.millrace.io.Futures;
import io.millrace.io.Shard;
import io.millrace.jetstream.model.ErrorCode;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * Decides which of some servers without metadata begins a cluster: the first by name, once all others that it can
 * reach have pledged to begin no other. It waits for every configured route, and after a while for a majority.
 */
final class Founding {
    private static final Operation<Operation.Nothing, Operation.Nothing> PLEDGE =
            Operation.of("pledge", Operation.Nothing.class, Operation.Nothing.class);
    private static final long WAIT_FOR_ALL_NANOS = Duration.ofSeconds(10).toNanos();
    /** A pledge binds for much longer than it may be used. */
    private static final long BINDS_NANOS = Duration.ofSeconds(3).toNanos();

    private static final long USABLE_NANOS = Duration.ofSeconds(1).toNanos();

    private final Roster roster;
    private final Calls calls;
    private final Shard shard;
    private final Supplier<SeedState> seeds;
    private final Runnable found;
    private final long beganNanos;
    private String pledgedTo = "";
    private long pledgedNanos;
    private boolean asking;

    Founding(Roster roster, Calls calls, Shard shard, Supplier<SeedState> seeds, Runnable found) {
        this.roster = roster;
        this.calls = calls;
        this.shard = shard;
        this.seeds = seeds;
        this.found = found;
        this.beganNanos = now();
        calls.serve(PLEDGE, (founder, nothing) -> pledge(founder));
    }

    void consider() {
        List<String> names = roster.names();
        if (asking
                || !isEveryoneEmpty()
                || !names.get(0).equals(names.stream().sorted().toList().get(0))
                || !suffice(names)) {
            return;
        }
        asking = true;
        long asked = now();
        var unused = Futures.all(names.stream()
                        .map(server -> calls.call(server, PLEDGE, NOTHING))
                        .toList())
                .whenComplete((pledges, refusal) -> {
                    asking = false;
                    if (refusal == null && now() - asked < USABLE_NANOS && isEveryoneEmpty()) {
                        found.run();
                    }
                });
    }

    /** Whether every configured route has led to a server that is online, or to one without JetStream. */
    boolean knowsEveryone() {
        SeedState state = seeds.get();
        return state.unanswered() == 0 && (state.servers().stream().allMatch(roster::isOnline) || hasWaited());
    }

    private boolean suffice(List<String> names) {
        SeedState state = seeds.get();
        int expected = 1 + state.unanswered() + state.servers().size();
        // Streams show that there has been a cluster, whose metadata the missing servers may still have.
        boolean mayGoWithout = hasWaited() && roster.all().stream().noneMatch(Roster.Status::hasStreams);
        return names.size() > 1 && (knowsEveryone() || (mayGoWithout && names.size() > expected / 2));
    }

    private boolean hasWaited() {
        return now() - beganNanos > WAIT_FOR_ALL_NANOS;
    }

    private boolean isEveryoneEmpty() {
        return roster.all().stream().allMatch(status -> status.cluster() == 0);
    }

    private CompletableFuture<Operation.Nothing> pledge(String founder) {
        boolean isBound = !pledgedTo.isEmpty() && !pledgedTo.equals(founder) && now() - pledgedNanos < BINDS_NANOS;
        ErrorCode.CLUSTER_NOT_AVAIL.throwIf(isBound || !isEveryoneEmpty());
        pledgedTo = founder;
        pledgedNanos = now();
        return CompletableFuture.completedFuture(NOTHING);
    }

    private long now() {
        return shard.clock().monotonicNanos();
    }
}
