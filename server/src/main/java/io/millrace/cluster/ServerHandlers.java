package io.millrace.cluster;

import static io.millrace.cluster.peer.Operation.NOTHING;

import io.millrace.cluster.meta.MetaGroup;
import io.millrace.cluster.meta.MetaLeader;
import io.millrace.cluster.meta.Reassigner;
import io.millrace.cluster.meta.Reassigner.Departure;
import io.millrace.cluster.meta.Registry;
import io.millrace.cluster.peer.Operation;
import io.millrace.jetstream.api.ApiRequest;
import io.millrace.jetstream.api.Route;
import io.millrace.jetstream.model.ClusterRequests;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.Json;
import io.millrace.jetstream.model.Replies;
import io.millrace.jetstream.model.ResponseType;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The system account's API for whole servers and accounts. */
final class ServerHandlers {
    private static final Logger LOG = LoggerFactory.getLogger(ServerHandlers.class);
    private static final Operation<Vacation, Operation.Nothing> VACATE =
            Operation.of("vacate", Vacation.class, Operation.Nothing.class);
    private static final Operation<AccountName, MetaGroup.Mark> PURGE =
            Operation.of("purge-account", AccountName.class, MetaGroup.Mark.class);

    record Vacation(ClusterRequests.Server server, boolean removes) {}

    private final MetaGroup meta;
    private final Reassigner reassigner;
    private final CatalogHandlers catalog;

    ServerHandlers(Wiring wiring, CatalogHandlers catalog, Upkeep upkeep) {
        this.meta = wiring.meta();
        this.reassigner = wiring.reassigner();
        this.catalog = catalog;

        MetaLeader leader = meta.asLeader();
        wiring.calls()
                .serve(
                        VACATE,
                        (origin, wish) -> leader.edit(edit -> vacate(edit, wish))
                                .thenApply(done -> {
                                    upkeep.soon();
                                    return NOTHING;
                                }));
        wiring.calls()
                .serve(
                        PURGE,
                        (origin, named) -> leader.edit(edit -> {
                                    meta.directory().of(named.account()).forEach(edit::delete);
                                    return NOTHING;
                                })
                                .thenApply(MetaLeader.Done::mark));
    }

    List<Route> systemRoutes() {
        return List.of(
                new Route("SERVER.REMOVE", ResponseType.META_SERVER_REMOVE, request -> vacate(request, true)),
                new Route("SERVER.EVACUATE", ResponseType.META_SERVER_EVACUATE, request -> vacate(request, false)),
                new Route("ACCOUNT.PURGE.*", ResponseType.ACCOUNT_PURGE, this::purge));
    }

    private CompletableFuture<List<Object>> vacate(ApiRequest request, boolean removes) {
        ClusterRequests.Server server = request.requiredBody(ClusterRequests.Server.class);
        return meta.atLeader(VACATE, new Vacation(server, removes)).thenApply(done -> {
            LOG.info(
                    "Server {} {} by {}",
                    Json.quote(server.peerId().isEmpty() ? server.peer() : server.peerId()),
                    removes ? "removed" : "evacuated",
                    request.caller());
            return List.of(Replies.SUCCESS);
        });
    }

    private Operation.Nothing vacate(MetaLeader.Edit edit, Vacation wish) {
        Registry registry = edit.registry();
        String server = wish.server.among(registry.serverNames());
        // One that went down while its streams were leaving may be removed again, to give up on it.
        ErrorCode.CLUSTER_SERVER_NOT_MEMBER.throwIf(
                registry.isBeingRemoved(server) && meta.roster().isOnline(server));
        boolean isLast = registry.serverNames().stream()
                .allMatch(other -> other.equals(server) || registry.isBeingRemoved(other));
        ErrorCode.RAFT_GENERAL.throwIf(wish.removes && isLast, "raft: cannot remove the last peer");
        reassigner.vacate(edit, server, wish.removes ? Departure.REMOVAL : Departure.EVACUATION);
        return NOTHING;
    }

    private CompletableFuture<List<Object>> purge(ApiRequest request) {
        String account = request.argument(0);
        return meta.atLeader(account, PURGE, new AccountName(account))
                .thenCompose(mark -> {
                    LOG.info("Every stream of account {} deleted by {}", account, request.caller());
                    return catalog.onceAppliedEverywhere(mark);
                })
                .thenApply(applied -> List.of(Replies.INITIATED));
    }
}
