package io.millrace.cluster;

import static io.millrace.cluster.peer.Operation.NOTHING;

import io.millrace.cluster.meta.Assignment;
import io.millrace.cluster.meta.MetaGroup;
import io.millrace.cluster.meta.MetaLeader;
import io.millrace.cluster.meta.Reassigner.Departure;
import io.millrace.cluster.peer.Operation;
import io.millrace.jetstream.api.ApiRequest;
import io.millrace.jetstream.api.Route;
import io.millrace.jetstream.model.ClusterRequests;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.Json;
import io.millrace.jetstream.model.Replies;
import io.millrace.jetstream.model.ResponseType;
import io.millrace.jetstream.model.StreamName;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Changes which servers hold a stream. Consumers live in their stream's group, and move only with it. */
final class PeerHandlers {
    private static final Logger LOG = LoggerFactory.getLogger(PeerHandlers.class);
    private static final Operation<Replacement, MetaGroup.Mark> REPLACE =
            Operation.of("replace-peer", Replacement.class, MetaGroup.Mark.class);
    private static final Operation<Move, CatalogHandlers.Decision> MOVE =
            Operation.of("move", Move.class, CatalogHandlers.Decision.class);
    private static final Operation<StreamName, CatalogHandlers.Decision> CANCEL =
            Operation.of("cancel-move", StreamName.class, CatalogHandlers.Decision.class);

    record Replacement(String account, String stream, String peer, boolean removes) {}

    record Move(String account, String stream, ClusterRequests.Move request) {}

    private final Wiring wiring;
    private final MetaGroup meta;
    private final CatalogHandlers catalog;
    private final InfoHandlers infos;

    PeerHandlers(Wiring wiring, CatalogHandlers catalog, InfoHandlers infos) {
        this.wiring = wiring;
        this.meta = wiring.meta();
        this.catalog = catalog;
        this.infos = infos;

        MetaLeader leader = meta.asLeader();
        wiring.calls()
                .serve(
                        REPLACE,
                        (origin, wish) ->
                                leader.edit(edit -> replace(edit, wish)).thenApply(MetaLeader.Done::mark));
        wiring.calls()
                .serve(
                        MOVE,
                        (origin, wish) ->
                                leader.edit(edit -> move(edit, wish)).thenApply(CatalogHandlers.Decision::of));
        wiring.calls()
                .serve(
                        CANCEL,
                        (origin, named) -> leader.edit(edit -> wiring.reassigner()
                                        .cancel(edit, meta.directory().named(named)))
                                .thenApply(CatalogHandlers.Decision::of));
    }

    List<Route> routes() {
        return List.of(
                new Route("STREAM.PEER.REMOVE.*", ResponseType.STREAM_REMOVE_PEER, request -> replace(request, true)),
                new Route(
                        "STREAM.PEER.EVACUATE.*",
                        ResponseType.STREAM_EVACUATE_PEER,
                        request -> replace(request, false)),
                new Route("CONSUMER.PEER.REMOVE.*.*", ResponseType.CONSUMER_REMOVE_PEER, this::ofConsumer),
                new Route("CONSUMER.PEER.EVACUATE.*.*", ResponseType.CONSUMER_EVACUATE_PEER, this::ofConsumer),
                new Route(
                        "STREAM.CANCEL_MOVE.*",
                        ResponseType.STREAM_CANCEL_MOVE,
                        request -> cancel(request, request.streamName())),
                new Route(
                        "ACCOUNT.STREAM.MOVE.*.*",
                        ResponseType.STREAM_UPDATE,
                        request -> move(request, ownStream(request))),
                new Route(
                        "ACCOUNT.STREAM.CANCEL_MOVE.*.*",
                        ResponseType.STREAM_CANCEL_MOVE,
                        request -> cancel(request, ownStream(request))));
    }

    private static StreamName ownStream(ApiRequest request) {
        ErrorCode.NO_ACCOUNT.throwIf(
                !request.argument(0).equals(request.tenant().name()));
        return new StreamName(request.tenant().name(), request.argument(1));
    }

    private StreamName anyStream(ApiRequest request) {
        String account = request.argument(0);
        ErrorCode.NO_ACCOUNT.throwIf(wiring.tenants().find(account) == null);
        return new StreamName(account, request.argument(1));
    }

    List<Route> systemRoutes() {
        return List.of(
                new Route(
                        "ACCOUNT.STREAM.MOVE.*.*",
                        ResponseType.STREAM_UPDATE,
                        request -> move(request, anyStream(request))),
                new Route(
                        "ACCOUNT.STREAM.CANCEL_MOVE.*.*",
                        ResponseType.STREAM_CANCEL_MOVE,
                        request -> cancel(request, anyStream(request))));
    }

    private CompletableFuture<List<Object>> replace(ApiRequest request, boolean removes) {
        String peer = request.requiredBody(ClusterRequests.Peer.class).peer();
        return meta.atLeader(
                        request.tenant().name(),
                        REPLACE,
                        new Replacement(request.tenant().name(), request.stream(), peer, removes))
                .thenCompose(catalog::onceAppliedEverywhere)
                .thenApply(done -> {
                    LOG.info(
                            "Peer {} of stream '{}' {} by {}",
                            Json.quote(peer),
                            request.streamName(),
                            removes ? "removed" : "evacuated",
                            request.caller());
                    return List.of(Replies.SUCCESS);
                });
    }

    private Operation.Nothing replace(MetaLeader.Edit edit, Replacement wish) {
        Assignment stream = meta.directory().named(new StreamName(wish.account, wish.stream));
        String peer = new ClusterRequests.Peer(wish.peer).among(stream.holders());
        wiring.reassigner().replacePeer(edit, stream, peer, wish.removes ? Departure.REMOVAL : Departure.EVACUATION);
        return NOTHING;
    }

    /** Every consumer is on all of its stream's servers, so none is left to take the peer's place. */
    private CompletableFuture<List<Object>> ofConsumer(ApiRequest request) {
        ClusterRequests.Peer peer = request.requiredBody(ClusterRequests.Peer.class);
        return wiring.streams().find(request.streamName(), request.consumer()).thenApply(found -> {
            peer.among(meta.directory().named(request.streamName()).holders());
            throw ErrorCode.PEER_REMAP.exception();
        });
    }

    private CompletableFuture<List<Object>> move(ApiRequest request, StreamName stream) {
        ClusterRequests.Move body = request.body(ClusterRequests.Move.class);

        return meta.atLeader(stream.account(), MOVE, new Move(stream.account(), stream.name(), body))
                .thenCompose(decision -> {
                    LOG.info("Stream '{}' is being moved by {}", stream, request.caller());
                    return infoAfter(decision);
                });
    }

    private Assignment move(MetaLeader.Edit edit, Move wish) {
        Assignment stream = meta.directory().named(new StreamName(wish.account, wish.stream));
        ClusterRequests.Move request = wish.request;
        if (request.server().isEmpty()) {
            String from = Objects.requireNonNullElse(
                    wiring.leaders().of(stream.id()), stream.servers().get(0));
            return wiring.reassigner().move(edit, stream, from, request.tags());
        }
        ErrorCode.CLUSTER_SERVER_NOT_MEMBER.throwIf(!edit.registry().has(request.server())
                || !(request.cluster().isEmpty() || request.cluster().equals(wiring.clusterName()))
                || !(request.domain().isEmpty()
                        || request.domain().equals(wiring.host().domain())));
        return wiring.reassigner().move(edit, stream, request.server(), request.tags());
    }

    private CompletableFuture<List<Object>> cancel(ApiRequest request, StreamName stream) {

        return meta.atLeader(stream.account(), CANCEL, stream).thenCompose(decision -> {
            LOG.info("The move of stream '{}' is cancelled by {}", stream, request.caller());
            return infoAfter(decision);
        });
    }

    private CompletableFuture<List<Object>> infoAfter(CatalogHandlers.Decision decision) {
        return infos.after(decision.assignment(), decision.mark()).thenApply(List::of);
    }
}
