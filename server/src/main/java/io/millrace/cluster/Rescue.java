package io.millrace.cluster;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.cluster.meta.MetaGroup;
import io.millrace.cluster.meta.Roster;
import io.millrace.cluster.raft.Standing;
import io.millrace.io.Slice;
import io.millrace.io.Timer;
import io.millrace.jetstream.api.ApiRequest;
import io.millrace.jetstream.api.Dispatcher;
import io.millrace.jetstream.api.Route;
import io.millrace.jetstream.model.Advisory;
import io.millrace.jetstream.model.ApiException;
import io.millrace.jetstream.model.ClusterRequests;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.MetaClusterInfo;
import io.millrace.jetstream.model.Replies;
import io.millrace.jetstream.model.ResponseType;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An operator's word that fewer servers than a majority may go on with the metadata. Every survivor is sent it, and the
 * one with the latest copy forms the group anew once that many are in touch. It belongs to the first shard.
 */
final class Rescue {
    private static final Logger LOG = LoggerFactory.getLogger(Rescue.class);
    /** Also lets the other survivors answer before there is a leader again. */
    private static final long REVIEW_NANOS = Duration.ofMillis(250).toNanos();

    private static final long VALID_NANOS = Duration.ofMinutes(5).toNanos();

    private final Wiring wiring;
    private final MetaGroup meta;
    private final Announcer announcer;
    private final String serverId;
    private final Timer review;
    /** 0 while none is in force. */
    private int quorum;

    private long askedNanos;
    private long askedInGeneration;
    private boolean isReforming;

    Rescue(Wiring wiring, Announcer announcer, String serverId) {
        this.wiring = wiring;
        this.meta = wiring.meta();
        this.announcer = announcer;
        this.serverId = serverId;
        this.review = wiring.shard().newTimer(this::review);
    }

    /** For every server to answer. */
    Route route() {
        return new Route("META.RESCUE", ResponseType.META_RESCUE, request -> {
            try {
                return completedFuture(List.of(ask(request)));
            } catch (ApiException refusal) {
                byte[] body = ResponseType.META_RESCUE.renderError(
                        refusal.error(), new Replies.Rescue(wiring.self(), serverId, 0, 0));
                return completedFuture(
                        List.of(new Dispatcher.Answer(new Slice(), Slice.of(body), true, wiring.self())));
            }
        });
    }

    MetaClusterInfo shownIn(MetaClusterInfo info) {
        return quorum == 0 || quorum >= info.quorumNeeded() ? info : info.rescuedTo(quorum);
    }

    void close() {
        review.stop();
    }

    private Replies.Rescue ask(ApiRequest request) {
        int wanted = request.requiredBody(ClusterRequests.Rescue.class).quorumNeeded();
        int before = quorum == 0 ? majority() : Math.min(quorum, majority());
        refuseIf(wanted < 1 || wanted > before, "raft: rescue quorum must be between 1 and current quorum");
        refuseIf(isLed(), "raft: leader is known");
        List<Standing> survivors = survivors();
        Standing own = survivors.stream()
                .filter(this::isOwn)
                .findAny()
                .orElseThrow(() -> ErrorCode.CLUSTER_RESCUE.exception("this server has no copy of the metadata"));
        Standing best = Standing.best(survivors).orElseThrow();
        refuseIf(Standing.canElect(survivors, best.generation()), "the servers that are online can elect a leader");
        refuseIf(
                best.generation() != own.generation()
                        || best.lastTerm() != own.lastTerm()
                        || best.lastIndex() != own.lastIndex(),
                "server " + best.member().server() + " has a later copy of the metadata, and is the one to rescue");
        LOG.warn("The metadata's quorum is lowered to {} by {}", wanted, request.caller());
        quorum = wanted;
        askedNanos = wiring.shard().clock().monotonicNanos();
        askedInGeneration = own.generation();
        review.startWithin(REVIEW_NANOS);
        Replies.Rescue rescue = new Replies.Rescue(wiring.self(), serverId, before, wanted);
        announcer.toSystem(Advisory.metaRescue(rescue, wiring.clusterName()));
        return rescue;
    }

    private void review() {
        boolean hasHappened = isReforming || meta.mark().generation() != askedInGeneration;
        boolean isOver = hasHappened
                ? !isReforming && meta.view().voters() >= majority()
                : isLed() || wiring.shard().clock().monotonicNanos() - askedNanos > VALID_NANOS;
        if (isOver) {
            quorum = 0;
            return;
        }
        review.restart(REVIEW_NANOS);
        List<Standing> survivors = survivors();
        if (!hasHappened
                && survivors.size() >= quorum
                && isOwn(Standing.best(survivors).orElseThrow())
                && !Standing.canElect(survivors, askedInGeneration)) {
            LOG.warn("The cluster's metadata goes on from this server's copy, which may lack the last changes");
            isReforming = true;
            var unused = meta.reform().whenComplete((done, failure) -> isReforming = false);
        }
    }

    private int majority() {
        return Math.max(
                                meta.view().voters(),
                                meta.directory().registry().servers().size())
                        / 2
                + 1;
    }

    private boolean isLed() {
        return ofThisCluster().anyMatch(Roster.Status::isLed);
    }

    private List<Standing> survivors() {
        return ofThisCluster()
                .flatMap(status -> Stream.ofNullable(status.standing()))
                .filter(Standing::hasContent)
                .toList();
    }

    private Stream<Roster.Status> ofThisCluster() {
        List<Roster.Status> all = meta.roster().all();
        return all.stream().filter(status -> status.cluster() == all.get(0).cluster());
    }

    private boolean isOwn(Standing standing) {
        return standing.member().server().equals(wiring.self());
    }

    private static void refuseIf(boolean broken, String reason) {
        ErrorCode.CLUSTER_RESCUE.throwIf(broken, reason);
    }
}
