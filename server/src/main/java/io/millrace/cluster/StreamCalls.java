package io.millrace.cluster;

import static io.millrace.cluster.peer.Operation.NOTHING;

import io.millrace.cluster.hosting.Fabric;
import io.millrace.cluster.hosting.HostedStream;
import io.millrace.cluster.hosting.HostedStreams;
import io.millrace.cluster.hosting.Leaders;
import io.millrace.cluster.meta.Assignment;
import io.millrace.cluster.meta.MetaGroup;
import io.millrace.cluster.peer.Calls;
import io.millrace.cluster.peer.Operation;
import io.millrace.cluster.peer.Retries;
import io.millrace.io.Futures;
import io.millrace.io.Shard;
import io.millrace.jetstream.api.Clustering;
import io.millrace.jetstream.api.Dispatcher;
import io.millrace.jetstream.api.Route;
import io.millrace.jetstream.api.StreamHandle;
import io.millrace.jetstream.api.Tenants;
import io.millrace.jetstream.model.ApiException;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.ResponseType;
import io.millrace.jetstream.model.StreamInfo;
import io.millrace.jetstream.model.StreamName;
import io.millrace.jetstream.stream.Stream;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.LongFunction;

/** Takes a request about one stream to the server that leads it, and waits out an election. On the first shard. */
final class StreamCalls {
    private static final Operation<Forwarded, Dispatcher.Answer> FORWARD =
            new Operation<>("api", Forwarded.CODEC, Forwarded.ANSWER_CODEC);
    private static final Operation<InfoWanted, StreamInfo> INFO =
            Operation.of("info", InfoWanted.class, StreamInfo.class);

    private static final Operation<ConsumerWanted, Operation.Nothing> FIND =
            Operation.of("find", ConsumerWanted.class, Operation.Nothing.class);

    /** Without a name, only the stream has to exist. */
    record ConsumerWanted(long id, String name) {}

    /** Once the stream has at least that version of its assignment. */
    record InfoWanted(long id, long version) {}

    private final MetaGroup meta;
    private final Leaders leaders;
    private final HostedStreams hosted;
    private final Calls calls;
    private final Fabric fabric;
    private final Tenants tenants;
    private final Shard shard;
    private final Map<String, Route> localRoutes = new HashMap<>();

    StreamCalls(
            MetaGroup meta, Leaders leaders, HostedStreams hosted, Calls calls, Fabric fabric, Clustering.Parts parts) {
        this.meta = meta;
        this.leaders = leaders;
        this.hosted = hosted;
        this.calls = calls;
        this.fabric = fabric;
        this.tenants = parts.tenants();
        this.shard = parts.shard();
        calls.serve(FORWARD, (origin, request) -> answer(origin, request));
        calls.serve(
                FIND,
                (origin, wanted) -> served(wanted.id).read(stream -> {
                    if (!wanted.name.isEmpty()) {
                        stream.consumers().named(wanted.name);
                    }
                    return NOTHING;
                }));
        calls.serve(INFO, (origin, wanted) -> infoHere(wanted));
    }

    /** The route that has the stream's leader run this one. */
    Route atLeader(Route local) {
        localRoutes.put(local.pattern(), local);
        ErrorCode ifDown = switch (local.type()) {
            case CONSUMER_INFO -> ErrorCode.CONSUMER_OFFLINE;
            case CONSUMER_CREATE -> ErrorCode.INSUFFICIENT_RESOURCES;
            default -> ErrorCode.STREAM_OFFLINE;
        };
        return new Route(
                local.pattern(),
                local.type(),
                request -> call(
                                request.streamName(),
                                FORWARD,
                                id -> new Forwarded(id, local.pattern(), request.message()),
                                ifDown)
                        .thenApply(List::<Object>of)
                        .exceptionallyCompose(failure ->
                                // The handler says the same, unless it finds fault with the request first.
                                isRefusal(failure, ErrorCode.STREAM_NOT_FOUND)
                                                && !request.tenant().catalog().isTaken(request.stream())
                                        ? local.handler().handle(request)
                                        : CompletableFuture.failedFuture(failure)));
    }

    static boolean isRefusal(Throwable failure, ErrorCode code) {
        return Futures.causeOf(failure) instanceof ApiException refusal
                && refusal.error().is(code);
    }

    /** Fails unless the stream has a leader, and the consumer exists if one is named. */
    CompletableFuture<?> find(StreamName stream, String consumer) {
        return call(stream, FIND, id -> new ConsumerWanted(id, consumer));
    }

    /** By the time that it completes, publishes to the stream's subjects reach it from every server. */
    CompletableFuture<StreamInfo> info(Assignment assignment) {
        return call(
                assignment.streamName(),
                INFO,
                id -> new InfoWanted(id, id == assignment.id() ? assignment.version() : 0));
    }

    /** As {@link #info}, without waiting for a leader. */
    CompletableFuture<StreamInfo> infoIfLed(Assignment assignment) {
        String leader = leaders.of(assignment.id());
        return leader == null || !meta.roster().isOnline(leader)
                ? CompletableFuture.failedFuture(ErrorCode.CLUSTER_NOT_LEADER.exception())
                : calls.call(leader, INFO, new InfoWanted(assignment.id(), 0));
    }

    <Q, A> CompletableFuture<A> call(StreamName stream, Operation<Q, A> operation, LongFunction<Q> question) {
        return call(stream, operation, question, ErrorCode.STREAM_OFFLINE);
    }

    private <Q, A> CompletableFuture<A> call(
            StreamName stream, Operation<Q, A> operation, LongFunction<Q> question, ErrorCode ifDown) {
        Function<Assignment, CompletableFuture<A>> ask = assignment -> {
            String leader = leaders.of(assignment.id());
            if (leader != null && meta.roster().isOnline(leader)) {
                return calls.call(leader, operation, question.apply(assignment.id()));
            }
            ifDown.throwIf(isOffline(assignment));
            throw ErrorCode.CLUSTER_NOT_LEADER.exception();
        };
        // Only an up-to-date directory can say that a stream is not there, or no longer.
        return Retries.untilLed(shard, () -> {
            Assignment known = meta.directory().find(stream);
            return known != null && leaders.of(known.id()) != null
                    ? ask.apply(known)
                    : meta.trySync()
                            .thenCompose(synced -> ask.apply(meta.directory().named(stream)));
        });
    }

    private boolean isOffline(Assignment assignment) {
        List<String> servers = assignment.settledServers();
        return servers.size() == 1
                && !(meta.roster().isOnline(servers.get(0))
                        && meta.directory().registry().has(servers.get(0)));
    }

    /** Refuses, so that the caller tries again, unless this server serves the stream. */
    StreamHandle served(long id) {
        StreamHandle handle = hosted.served(id);
        if (handle == null || meta.directory().find(id) == null) {
            throw ErrorCode.CLUSTER_NOT_LEADER.exception();
        }
        return handle;
    }

    private CompletableFuture<Dispatcher.Answer> answer(String origin, Forwarded request) {
        Route route = localRoutes.get(request.pattern());
        ErrorCode.CLUSTER_NOT_LEADER.throwIf(route == null);
        served(request.stream());
        String account =
                Objects.requireNonNull(meta.directory().find(request.stream())).account();
        Dispatcher dispatcher = tenants.of(account).dispatcher();
        CompletableFuture<Dispatcher.Answer> answer =
                dispatcher.answer(Objects.requireNonNull(route), request.message(), origin);
        boolean changesInterest =
                route.type() == ResponseType.CONSUMER_CREATE || route.type() == ResponseType.CONSUMER_DELETE;
        return changesInterest ? answer.thenCompose(this::onceInterestIsKnown) : answer;
    }

    private CompletableFuture<StreamInfo> infoHere(InfoWanted wanted) {
        HostedStream copy = hosted.find(wanted.id);
        Function<Stream, StreamInfo> info = stream -> {
            ErrorCode.CLUSTER_NOT_LEADER.throwIf(copy == null || !copy.serves(wanted.version));
            return stream.info();
        };
        // A list would otherwise cost a round of the majority for each of its streams.
        return wanted.version == 0
                ? served(wanted.id).glance(info)
                : served(wanted.id).read(info).thenCompose(this::onceInterestIsKnown);
    }

    private <T> CompletableFuture<T> onceInterestIsKnown(T value) {
        return fabric.interestKnownEverywhere().thenApply(known -> value);
    }
}
