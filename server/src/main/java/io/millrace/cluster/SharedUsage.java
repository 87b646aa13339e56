package io.millrace.cluster;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.cluster.hosting.HostedStream;
import io.millrace.cluster.meta.Assignment;
import io.millrace.cluster.meta.Directory;
import io.millrace.cluster.peer.Operation;
import io.millrace.io.Futures;
import io.millrace.io.Timer;
import io.millrace.jetstream.api.Tenant;
import io.millrace.jetstream.model.StorageType;
import io.millrace.jetstream.stream.AccountBudget;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/**
 * Makes an account's limits on bytes hold across the cluster. A server counts the streams of which it has a copy as
 * they grow, and the others as their leaders last told it. It belongs to the first shard.
 */
final class SharedUsage {
    private static final long TICK_NANOS = Duration.ofMillis(250).toNanos();
    /** For servers that have come, and leaders that have changed, while nothing was stored. */
    private static final int TICKS_PER_REPEAT = 8;

    private static final Operation<Sizes, Operation.Nothing> SIZES =
            Operation.of("sizes", Sizes.class, Operation.Nothing.class);

    record Size(long id, long bytes) {}

    record Sizes(List<Size> streams) {}

    private final Wiring wiring;
    private final Directory directory;
    private final Timer tick;
    private final Map<Long, Long> bytesById = new HashMap<>();
    private final Map<Tenant, Long> lastTold = new HashMap<>();
    private boolean isStale;
    private long ticks;

    SharedUsage(Wiring wiring) {
        this.wiring = wiring;
        this.directory = wiring.meta().directory();
        this.tick = wiring.shard().newTimer(this::tick);
        wiring.calls().serve(SIZES, (leader, sizes) -> {
            take(sizes);
            return completedFuture(Operation.NOTHING);
        });
        wiring.meta().onChange(ids -> {
            ids.stream().filter(id -> directory.find(id) == null).forEach(bytesById::remove);
            isStale = true;
        });
        tick.restart(TICK_NANOS);
    }

    void close() {
        tick.stop();
    }

    private void take(Sizes sizes) {
        Set<String> accounts = new HashSet<>();
        for (Size size : sizes.streams) {
            Assignment stream = directory.find(size.id);
            if (stream != null) {
                bytesById.put(size.id, size.bytes);
                accounts.add(stream.account());
            }
        }
        accounts.forEach(account -> recount(wiring.tenants().of(account)));
    }

    private void tick() {
        tick.restart(TICK_NANOS);
        boolean repeats = ++ticks % TICKS_PER_REPEAT == 0;
        for (Tenant tenant : wiring.tenants().all()) {
            if (tenant.isEnabled() && tenant.budget().boundsBytes()) {
                long held = heldBy(tenant.budget());
                if (!Objects.equals(lastTold.put(tenant, held), held) || repeats) {
                    tell(tenant);
                }
                if (isStale) {
                    recount(tenant);
                }
            }
        }
        isStale = false;
    }

    private static long heldBy(AccountBudget budget) {
        return IntStream.rangeClosed(1, AccountBudget.MOST_REPLICAS)
                .mapToLong(replicas ->
                        budget.bytes(StorageType.FILE, replicas) + budget.bytes(StorageType.MEMORY, replicas))
                .sum();
    }

    private void tell(Tenant tenant) {
        List<CompletableFuture<Size>> asked = new ArrayList<>();
        for (Assignment stream : directory.of(tenant.name())) {
            HostedStream copy = wiring.hosted().find(stream.id());
            if (copy != null && wiring.hosted().served(stream.id()) != null) {
                asked.add(CompletableFuture.supplyAsync(
                        () -> new Size(stream.id(), copy.storage().messages().bytes()), copy.shard()));
            }
        }
        if (!asked.isEmpty()) {
            var unused = Futures.all(asked)
                    .thenAcceptAsync(
                            sizes -> wiring.infos()
                                    .links()
                                    .servers()
                                    .forEach(server -> wiring.calls().tell(server, SIZES, new Sizes(sizes))),
                            wiring.shard());
        }
    }

    private void recount(Tenant tenant) {
        for (StorageType storage : StorageType.values()) {
            long[] byReplicas = new long[AccountBudget.MOST_REPLICAS + 1];
            for (Assignment stream : directory.of(tenant.name())) {
                if (stream.config().storage() == storage && wiring.hosted().find(stream.id()) == null) {
                    byReplicas[(int) stream.config().numReplicas()] += bytesById.getOrDefault(stream.id(), 0L);
                }
            }
            for (int replicas = 1; replicas < byReplicas.length; replicas++) {
                tenant.budget().setBytesElsewhere(storage, replicas, byReplicas[replicas]);
            }
        }
    }
}
