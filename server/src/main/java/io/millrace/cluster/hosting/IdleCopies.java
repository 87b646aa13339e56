package io.millrace.cluster.hosting;

import static io.millrace.cluster.peer.Operation.NOTHING;

import io.millrace.cluster.meta.Assignment;
import io.millrace.cluster.meta.Directory;
import io.millrace.cluster.peer.Calls;
import io.millrace.cluster.peer.Operation;
import io.millrace.io.Futures;
import io.millrace.jetstream.api.Clustering;
import io.millrace.jetstream.api.Tenant;
import io.millrace.jetstream.model.ErrorCode;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * An account may have JetStream on some servers only, as in the middle of a change of their configs. This leaves the lead
 * of its streams to the servers where it does. It belongs to the first shard.
 */
final class IdleCopies {
    private static final Operation<Wanted, Operation.Nothing> SERVES =
            Operation.of("serves", Wanted.class, Operation.Nothing.class);

    record Wanted(String account) {}

    private final Directory directory;
    private final Calls calls;
    private final GroupInfos infos;
    private final Set<Tenant> loggedAsIdle = new HashSet<>();

    IdleCopies(Clustering.Parts parts, Directory directory, Calls calls, GroupInfos infos) {
        this.directory = directory;
        this.calls = calls;
        this.infos = infos;
        calls.serve(SERVES, (leader, wanted) -> {
            Tenant tenant = parts.tenants().find(wanted.account);
            ErrorCode.NOT_ENABLED_FOR_ACCOUNT.throwIf(tenant == null || !tenant.isEnabled());
            return CompletableFuture.completedFuture(NOTHING);
        });
    }

    void handOver(Collection<HostedStream> all) {
        Map<Tenant, List<HostedStream>> idle = new LinkedHashMap<>();
        all.stream()
                .filter(hosted -> !hosted.tenant.isEnabled())
                .forEach(hosted -> idle.computeIfAbsent(hosted.tenant, added -> new ArrayList<>())
                        .add(hosted));
        loggedAsIdle.retainAll(idle.keySet());
        idle.forEach((tenant, copies) -> {
            if (loggedAsIdle.add(tenant)) {
                tenant.logUnserved(directory.of(tenant.name()).stream()
                        .map(Assignment::name)
                        .toList());
            }
            var unused = serversOf(tenant)
                    .thenAccept(servers -> copies.forEach(copy -> copy.shard().execute(() -> {
                        if (copy.leadsIdly() && !servers.isEmpty()) {
                            var unusedOutcome = copy.handOver(servers);
                        }
                    })));
        });
    }

    private CompletableFuture<List<String>> serversOf(Tenant tenant) {
        return Futures.all(infos.links().servers().stream()
                        .map(server -> calls.call(server, SERVES, new Wanted(tenant.name()))
                                .handle((yes, no) -> no == null ? List.of(server) : List.<String>of()))
                        .toList())
                .thenApply(answers -> answers.stream().flatMap(List::stream).toList());
    }
}
