package io.millrace.cluster;

import static io.millrace.cluster.peer.Operation.NOTHING;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.cluster.hosting.GroupInfos;
import io.millrace.cluster.hosting.HostedStream;
import io.millrace.cluster.hosting.HostedStreams;
import io.millrace.cluster.meta.Assignment;
import io.millrace.cluster.meta.MetaGroup;
import io.millrace.cluster.meta.Registry;
import io.millrace.cluster.peer.Calls;
import io.millrace.cluster.peer.Operation;
import io.millrace.io.Futures;
import io.millrace.jetstream.api.ApiRequest;
import io.millrace.jetstream.api.Route;
import io.millrace.jetstream.model.ClusterRequests.StepDown;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.Json;
import io.millrace.jetstream.model.Replies;
import io.millrace.jetstream.model.ResponseType;
import io.millrace.jetstream.model.StreamConfig;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;

/** Moves a leader on request. A consumer is led by its stream's leader, so it moves with that. */
final class StepDownHandlers {
    private static final Operation<Order, Operation.Nothing> OF_STREAM =
            Operation.of("step-down", Order.class, Operation.Nothing.class);
    private static final Operation<StepDown, Operation.Nothing> OF_META =
            Operation.of("meta-step-down", StepDown.class, Operation.Nothing.class);

    record Order(long id, StepDown request) {}

    private final MetaGroup meta;
    private final StreamCalls streams;
    private final HostedStreams hosted;
    private final GroupInfos infos;

    StepDownHandlers(Wiring wiring) {
        this.meta = wiring.meta();
        this.streams = wiring.streams();
        this.hosted = wiring.hosted();
        this.infos = wiring.infos();
        Calls calls = wiring.calls();
        calls.serve(OF_STREAM, (origin, order) -> handOver(order));
        calls.serve(OF_META, (origin, request) -> {
            ErrorCode.CLUSTER_NOT_LEADER.throwIf(!meta.asLeader().isServing());
            return meta.handOver(successors(request, meta.directory().registry().serverNames()))
                    .thenApply(tried -> NOTHING);
        });
    }

    List<Route> routes() {
        return List.of(
                new Route("STREAM.LEADER.STEPDOWN.*", ResponseType.STREAM_LEADER_STEPDOWN, this::ofStream),
                new Route("CONSUMER.LEADER.STEPDOWN.*.*", ResponseType.CONSUMER_LEADER_STEPDOWN, this::ofStream));
    }

    List<Route> systemRoutes() {
        return List.of(new Route(
                "META.LEADER.STEPDOWN",
                ResponseType.META_LEADER_STEPDOWN,
                request -> meta.atLeader(OF_META, request.body(StepDown.class))
                        .thenApply(done -> List.of(Replies.SUCCESS))));
    }

    private CompletableFuture<List<Object>> ofStream(ApiRequest request) {
        return streams.find(request.streamName(), request.consumer())
                .thenCompose(found -> {
                    StepDown body = request.body(StepDown.class);
                    return streams.call(request.streamName(), OF_STREAM, id -> new Order(id, body));
                })
                .thenApply(done -> List.of(Replies.SUCCESS));
    }

    private CompletableFuture<Operation.Nothing> handOver(Order order) {
        streams.served(order.id);
        Assignment assignment = Objects.requireNonNull(meta.directory().find(order.id));
        HostedStream copy = hosted.find(order.id);
        if (copy == null || assignment.holders().size() == 1) {
            return completedFuture(NOTHING);
        }
        List<String> successors = successors(order.request, assignment.holders());
        return Futures.begin(copy.shard(), () -> copy.handOver(successors)).thenApply(tried -> NOTHING);
    }

    private List<String> successors(StepDown request, List<String> members) {
        StreamConfig.Placement wanted = request.placement();
        String self = infos.links().self();
        if (!wanted.preferred().isEmpty()) {
            String named = "preferred server " + Json.quote(wanted.preferred());
            ErrorCode.CLUSTER_NO_PEERS.throwIf(!members.contains(wanted.preferred()), named + " not known");
            ErrorCode.CLUSTER_NO_PEERS.throwIf(wanted.preferred().equals(self), named + " is already leader");
            return List.of(wanted.preferred());
        }
        boolean isThisCluster = wanted.cluster().isEmpty()
                || wanted.cluster().equals(infos.fabric().clusterName());
        List<String> fitting = meta.directory().registry().servers().stream()
                .filter(server -> isThisCluster && hasTags(server, wanted.tags()))
                .map(Registry.Server::name)
                .filter(name -> members.contains(name) && !name.equals(self))
                .toList();
        ErrorCode.CLUSTER_NO_PEERS.throwIf(fitting.isEmpty(), "no replacement peer connected");
        return fitting;
    }

    private static boolean hasTags(Registry.Server server, List<String> tags) {
        return tags.stream().allMatch(tag -> server.tags().stream().anyMatch(tag::equalsIgnoreCase));
    }
}
