package io.millrace.cluster;

import io.millrace.cluster.hosting.GroupInfos;
import io.millrace.cluster.hosting.HostedStream;
import io.millrace.cluster.hosting.HostedStreams;
import io.millrace.cluster.hosting.Leaders;
import io.millrace.cluster.meta.Assignment;
import io.millrace.cluster.meta.MetaGroup;
import io.millrace.cluster.meta.Reassigner;
import io.millrace.cluster.peer.Calls;
import io.millrace.cluster.peer.Operation;
import io.millrace.io.Futures;
import io.millrace.jetstream.api.Route;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.Replies;
import io.millrace.jetstream.model.Requests;
import io.millrace.jetstream.model.StreamInfo;
import io.millrace.jetstream.model.StreamName;
import io.millrace.jetstream.model.StreamState;
import io.millrace.jetstream.model.Timestamp;
import io.millrace.jetstream.stream.Host;
import io.millrace.jetstream.stream.Stream;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;

/** What a cluster adds to a stream's info: its mirrors, and an answer while it has no leader. On the first shard. */
final class InfoHandlers {
    private static final Operation<Wanted, StreamInfo> INSPECT =
            Operation.of("inspect", Wanted.class, StreamInfo.class);

    record Wanted(long id, Requests.StreamDetails details) {}

    private final MetaGroup meta;
    private final Reassigner reassigner;
    private final Calls calls;
    private final StreamCalls streams;
    private final Leaders leaders;
    private final HostedStreams hosted;
    private final GroupInfos infos;
    private final Host host;

    InfoHandlers(Wiring wiring) {
        this.meta = wiring.meta();
        this.reassigner = wiring.reassigner();
        this.calls = wiring.calls();
        this.streams = wiring.streams();
        this.leaders = wiring.leaders();
        this.hosted = wiring.hosted();
        this.infos = wiring.infos();
        this.host = wiring.host();
        calls.serve(INSPECT, (origin, wanted) -> inspect(wanted));
    }

    /** Given a lone server's route for a stream's info. */
    Route route(Route local) {
        Route led = streams.atLeader(new Route(
                local.pattern(),
                local.type(),
                request -> local.handler()
                        .handle(request)
                        .thenApplyAsync(
                                parts -> parts.stream()
                                        .map(part -> part instanceof StreamInfo info
                                                ? withAlternates(request.streamName(), info)
                                                : part)
                                        .toList(),
                                host.shard())));
        return new Route(local.pattern(), local.type(), request -> {
            Requests.StreamDetails details = request.body(Requests.StreamDetails.class);
            return unlessLeaderless(
                    request.streamName(),
                    () -> led.handler().handle(request),
                    stream -> fromFollower(stream, details).thenApply(info -> List.of(Replies.Page.NONE, info)));
        });
    }

    /** For the reply to a change that the metadata has accepted, whether or not the stream can act on it yet. */
    CompletableFuture<StreamInfo> after(Assignment changed, MetaGroup.Mark mark) {
        return meta.reach(mark)
                .thenCompose(reached -> unlessLeaderless(
                        changed.streamName(),
                        () -> streams.info(changed),
                        stream -> fromFollower(stream, Stream.NO_DETAILS).exceptionally(none -> withoutState(stream))));
    }

    StreamInfo withoutState(Assignment stream) {
        return leaderless(stream, StreamState.EMPTY);
    }

    private <T> CompletableFuture<T> unlessLeaderless(
            StreamName name, Supplier<CompletableFuture<T>> led, Function<Assignment, CompletableFuture<T>> otherwise) {
        Assignment known = meta.directory().find(name);
        if (known != null
                && meta.hasSynced()
                && leaders.of(known.id()) == null
                && known.settledServers().size() > 1
                && !reassigner.hasMajorityOnline(known)) {
            return otherwise.apply(known);
        }
        return led.get().exceptionallyCompose(failure -> {
            Assignment stream = meta.directory().find(name);
            return stream != null && StreamCalls.isRefusal(failure, ErrorCode.CLUSTER_NOT_AVAIL)
                    ? otherwise.apply(stream)
                    : CompletableFuture.failedFuture(failure);
        });
    }

    /** With the state of the copy that has come furthest. */
    private CompletableFuture<StreamInfo> fromFollower(Assignment stream, Requests.StreamDetails details) {
        return Futures.all(stream.holders().stream()
                        .filter(meta.roster()::isOnline)
                        .map(server -> calls.call(server, INSPECT, new Wanted(stream.id(), details))
                                .handle((info, failure) -> Optional.ofNullable(info)))
                        .toList())
                .thenApply(answers -> answers.stream()
                        .flatMap(Optional::stream)
                        .map(StreamInfo::state)
                        .max(Comparator.comparingLong(StreamState::lastSeq))
                        .map(state -> withAlternates(stream.streamName(), leaderless(stream, state)))
                        .orElseThrow(ErrorCode.CLUSTER_NOT_AVAIL::exception));
    }

    private CompletableFuture<StreamInfo> inspect(Wanted wanted) {
        HostedStream copy = hosted.find(wanted.id);
        if (copy == null) {
            throw ErrorCode.CLUSTER_NOT_AVAIL.exception();
        }
        return CompletableFuture.supplyAsync(
                () -> {
                    Stream stream = copy.inspect();
                    if (stream == null
                            || stream.storage().isHollow()
                            || stream.storage().replica().isAhead()) {
                        throw ErrorCode.CLUSTER_NOT_AVAIL.exception();
                    }
                    return stream.info(stream.report(wanted.details).state(), null);
                },
                copy.shard());
    }

    private StreamInfo leaderless(Assignment stream, StreamState state) {
        return new StreamInfo(
                stream.config(),
                Timestamp.of(stream.createdNanos()),
                state,
                host.domain(),
                infos.leaderless(stream),
                null,
                List.of(),
                Timestamp.of(host.shard().dataNow()));
    }

    private StreamInfo withAlternates(StreamName stream, StreamInfo info) {
        List<String> names = new ArrayList<>(meta.directory().mirrorsOf(stream));
        if (names.isEmpty()) {
            return info;
        }
        names.add(0, info.config().name());
        String cluster = infos.fabric().clusterName();
        return info.withAlternates(names.stream()
                .map(name -> new StreamInfo.Alternate(name, host.domain(), cluster))
                .toList());
    }
}
