package io.millrace.cluster;

import static io.millrace.cluster.peer.Operation.NOTHING;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.cluster.hosting.Fabric;
import io.millrace.cluster.hosting.HostedStreams;
import io.millrace.cluster.hosting.Leaders;
import io.millrace.cluster.meta.Assigner;
import io.millrace.cluster.meta.Assignment;
import io.millrace.cluster.meta.MetaGroup;
import io.millrace.cluster.meta.MetaLeader;
import io.millrace.cluster.meta.Owner;
import io.millrace.cluster.peer.Calls;
import io.millrace.cluster.peer.Operation;
import io.millrace.io.Futures;
import io.millrace.jetstream.api.ApiRequest;
import io.millrace.jetstream.api.Route;
import io.millrace.jetstream.model.Replies;
import io.millrace.jetstream.model.Requests;
import io.millrace.jetstream.model.ResponseType;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.StreamName;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Creates, updates and deletes a cluster's streams: the metadata decides, and the reply waits for the stream. */
final class CatalogHandlers {
    private static final Logger LOG = LoggerFactory.getLogger(CatalogHandlers.class);
    private static final Operation<Wish, Creation> CREATE = Operation.of("create", Wish.class, Creation.class);
    private static final Operation<Wish, Decision> UPDATE = Operation.of("update", Wish.class, Decision.class);
    private static final Operation<StreamName, Decision> DELETE =
            Operation.of("delete", StreamName.class, Decision.class);
    private static final Operation<Trial, Operation.Nothing> TRY_CONFIG =
            Operation.of("try-config", Trial.class, Operation.Nothing.class);
    private static final Operation<MetaGroup.Mark, Operation.Nothing> CATCH_UP =
            Operation.of("catch-up", MetaGroup.Mark.class, Operation.Nothing.class);

    /** A release that knows no accounts names no owner. */
    record Wish(
            StreamConfig config, boolean pedantic, @Nullable Owner owner) {
        Owner asker() {
            return Objects.requireNonNullElse(owner, Owner.GLOBAL);
        }

        StreamName stream() {
            return asker().stream(config.name());
        }
    }

    record Creation(Decision decision, boolean isNew) {}

    record Trial(long id, StreamConfig config) {}

    record Decision(Assignment assignment, MetaGroup.Mark mark) {
        static Decision of(MetaLeader.Done<Assignment> done) {
            return new Decision(done.result(), done.mark());
        }
    }

    private final MetaGroup meta;
    private final Assigner assigner;
    private final Calls calls;
    private final StreamCalls streams;
    private final InfoHandlers infos;

    CatalogHandlers(Wiring wiring, InfoHandlers infos) {
        this.meta = wiring.meta();
        this.assigner = wiring.assigner();
        this.calls = wiring.calls();
        this.streams = wiring.streams();
        this.infos = infos;
        Leaders leaders = wiring.leaders();
        HostedStreams hosted = wiring.hosted();
        Fabric fabric = wiring.infos().fabric();
        MetaLeader leader = meta.asLeader();
        calls.serve(
                CREATE,
                (origin, wish) -> leader.edit(edit -> {
                            boolean isNew = meta.directory().find(wish.stream()) == null;
                            return Map.entry(assigner.create(edit, wish.asker(), wish.config, wish.pedantic), isNew);
                        })
                        .thenApply(done -> new Creation(
                                new Decision(done.result().getKey(), done.mark()),
                                done.result().getValue())));
        calls.serve(
                UPDATE,
                (origin, wish) -> leader.edit(edit -> {
                            Assignment current = meta.directory().named(wish.stream());
                            return assigner.update(
                                    edit, wish.asker(), wish.config, wish.pedantic, leaders.of(current.id()));
                        })
                        .thenApply(Decision::of));
        calls.serve(
                DELETE,
                (origin, named) -> leader.edit(edit -> {
                            Assignment doomed = meta.directory().named(named);
                            edit.delete(doomed);
                            return doomed;
                        })
                        .thenApply(Decision::of));
        calls.serve(
                TRY_CONFIG,
                (origin, trial) -> streams.served(trial.id).read(stream -> {
                    stream.checkUpdate(trial.config);
                    return NOTHING;
                }));
        calls.serve(
                CATCH_UP,
                (origin, mark) -> meta.reach(mark)
                        .thenCompose(reached -> hosted.removalsDone())
                        .thenCompose(removed -> fabric.interestKnownEverywhere())
                        .thenApply(known -> NOTHING));
    }

    List<Route> routes() {
        return List.of(
                new Route("STREAM.CREATE.*", ResponseType.STREAM_CREATE, this::create),
                new Route("STREAM.UPDATE.*", ResponseType.STREAM_UPDATE, this::update),
                new Route("STREAM.DELETE.*", ResponseType.STREAM_DELETE, this::delete));
    }

    private CompletableFuture<List<Object>> create(ApiRequest request) {
        Requests.StreamCreate body = request.body(Requests.StreamCreate.class);
        request.checkNameOf(body.config());
        Owner owner = Owner.of(request.tenant());
        return meta.atLeader(owner.account(), CREATE, new Wish(body.config(), body.pedantic(), owner))
                .thenCompose(creation -> {
                    if (creation.isNew) {
                        LOG.info("Stream '{}' created by {}", request.streamName(), request.caller());
                    }
                    return meta.reach(creation.decision.mark)
                            .thenCompose(reached -> streams.info(creation.decision.assignment))
                            .thenApply(info -> creation.isNew ? List.of(info, Replies.DID_CREATE) : List.of(info));
                });
    }

    private CompletableFuture<List<Object>> update(ApiRequest request) {
        Requests.StreamCreate body = request.body(Requests.StreamCreate.class);
        request.checkNameOf(body.config());
        Owner owner = Owner.of(request.tenant());
        return meta.sync()
                .thenCompose(synced -> {
                    StreamConfig next = assigner.configAfter(owner, body.config(), body.pedantic());
                    StreamConfig current =
                            meta.directory().named(request.streamName()).config();
                    // Scaling down is for streams that have lost servers too, and only new consumer limits need a
                    // leader's word.
                    return next.numReplicas() < current.numReplicas()
                                    && next.consumerLimits().equals(current.consumerLimits())
                            ? completedFuture(NOTHING)
                            : streams.call(request.streamName(), TRY_CONFIG, id -> new Trial(id, next));
                })
                .thenCompose(
                        fits -> meta.atLeader(owner.account(), UPDATE, new Wish(body.config(), body.pedantic(), owner)))
                .thenCompose(decision -> {
                    LOG.info("Stream '{}' updated by {}", request.streamName(), request.caller());
                    return onceAppliedEverywhere(decision.mark)
                            .thenCompose(applied -> infos.after(decision.assignment, decision.mark));
                })
                .thenApply(List::of);
    }

    private CompletableFuture<List<Object>> delete(ApiRequest request) {
        request.requireNoBody();
        return meta.atLeader(request.tenant().name(), DELETE, request.streamName())
                .thenCompose(decision -> {
                    LOG.info("Stream '{}' deleted by {}", request.streamName(), request.caller());
                    return onceAppliedEverywhere(decision.mark);
                })
                .thenApply(applied -> List.of(Replies.SUCCESS));
    }

    /** Those that are down or fail to answer will catch up later. It completes on the first shard. */
    CompletableFuture<?> onceAppliedEverywhere(MetaGroup.Mark mark) {
        return Futures.all(meta.roster().names().stream()
                .filter(meta.directory().registry().serverNames()::contains)
                .map(server -> calls.call(server, CATCH_UP, mark).exceptionally(failure -> NOTHING))
                .toList());
    }
}
