package io.millrace.cluster.raft;

import io.millrace.io.Timer;
import io.millrace.store.ReplicaLog;
import io.millrace.store.StreamStorage;
import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** What a leader does beside replicating: it has its owner serve, keeps the group staffed, and hands over in order. */
final class Office {
    private static final long SUCCESSOR_WAIT_NANOS = Duration.ofSeconds(1).toNanos();

    /** A hand-over goes through these in order. */
    private enum Phase {
        SERVING,
        WITHDRAWING,
        DRAINING,
        AWAITING_SUCCESSOR,
        ELECTING,
        OVER
    }

    private final Consensus consensus;
    private final Post post;
    private final StreamStorage storage;
    private final ReplicaLog log;
    private final Replica.Owner owner;
    private final Runnable onChange;
    private final Leadership leadership;
    private final Staffing staffing;
    private final Timer successorTimer;

    private Phase phase = Phase.SERVING;
    private Collection<String> successors = List.of();
    private @Nullable CompletableFuture<Boolean> handedOver;
    private boolean isSettled;

    Office(Consensus consensus, Post post, StreamStorage storage, Replica.Owner owner, Runnable onChange) {
        this.consensus = consensus;
        this.post = post;
        this.storage = storage;
        this.log = storage.replica();
        this.owner = owner;
        this.onChange = onChange;
        this.leadership = new Leadership(consensus, post, storage, owner.appliesAhead(), onChange);
        this.staffing = new Staffing(consensus, post, log);
        this.successorTimer = post.shard().newTimer(this::giveUpHandingOver);
    }

    void open() {
        storage.log().replicateTo(leadership);
        owner.startServing(leadership.term);
        // Those who wait to be filled or taken in would otherwise find the leader only with their next knock.
        owner.candidates()
                .forEach(server -> post.send(GroupFrame.Kind.LEADS, new Member(server, GroupFrame.ANY_INCARNATION)));
    }

    /** Returns whether the content has changes that are in no entry. */
    boolean leave() {
        leadership.end();
        successorTimer.stop();
        if (phase.compareTo(Phase.DRAINING) < 0) {
            owner.stopServing();
        }
        phase = Phase.OVER;
        boolean strayed = leadership.hasStrayed();
        storage.log().replicateTo(null);
        owner.stoppedLeading();
        CompletableFuture<Boolean> attempt = handedOver;
        if (attempt != null) {
            post.shard().execute(() -> attempt.complete(true));
        }
        return strayed;
    }

    long sinceEpochNanos() {
        return leadership.sinceEpochNanos;
    }

    boolean isServing() {
        return phase.compareTo(Phase.DRAINING) < 0 && leadership.isInForce();
    }

    boolean isInForce() {
        return phase != Phase.OVER && leadership.isInForce();
    }

    /** Whether an attempt to hand over has ended, either way, with everything committed. */
    boolean hasHandedOver() {
        return phase == Phase.OVER && !hasLooseEnds();
    }

    boolean hasLooseEnds() {
        return leadership.hasStrayed() || log.isAhead();
    }

    boolean isStuck() {
        return leadership.isStuck();
    }

    /** From this moment nothing leaves the stream. It may be in the middle of a change. */
    void silence() {
        leadership.end();
    }

    void flush() {
        if (leadership.lane().hasRecords()) {
            leadership.lane().handOff();
        }
    }

    void afterCommit(Runnable task) {
        leadership.afterCommit(task);
    }

    void progressed() {
        leadership.release();
        if (phase == Phase.AWAITING_SUCCESSOR) {
            electSuccessor();
        } else if (!isSettled) {
            restaff();
        }
    }

    void applied(Member applicant) {
        staffing.applied(applicant);
        restaff();
    }

    void lost(String server) {
        staffing.lost(server);
    }

    void restaff() {
        List<String> wanted = phase == Phase.SERVING && isInForce() ? owner.wanted() : null;
        Staffing.Outcome outcome = wanted == null ? null : staffing.step(wanted);
        isSettled = outcome != Staffing.Outcome.UNDER_WAY;
        if (wanted != null && outcome == Staffing.Outcome.SETTLED) {
            owner.settled(wanted);
        } else if (wanted != null && outcome == Staffing.Outcome.LEADER_MUST_GO) {
            var unused = handOver(wanted);
        }
    }

    CompletableFuture<Boolean> handOver(Collection<String> servers) {
        if (handedOver != null) {
            return handedOver;
        }
        successors = servers;
        if (bestSuccessor().isEmpty() || !isInForce()) {
            return CompletableFuture.completedFuture(false);
        }
        CompletableFuture<Boolean> attempt = new CompletableFuture<>();
        handedOver = attempt;
        phase = Phase.WITHDRAWING;
        var unused = owner.withdraw().thenRun(this::drain);
        return attempt;
    }

    private void drain() {
        if (phase == Phase.WITHDRAWING) {
            phase = Phase.DRAINING;
            owner.stopServing();
            leadership.afterCommit(() -> {
                if (phase == Phase.DRAINING) {
                    phase = Phase.AWAITING_SUCCESSOR;
                    successorTimer.restart(SUCCESSOR_WAIT_NANOS);
                    onChange.run();
                }
            });
        }
    }

    private void electSuccessor() {
        long last = log.tail().lastIndex();
        Optional<Member> successor =
                bestSuccessor().filter(best -> consensus.followers().of(best).matched == last);
        if (successor.isPresent() && log.committed() == last) {
            phase = Phase.ELECTING;
            successorTimer.restart(SUCCESSOR_WAIT_NANOS);
            consensus.handOverTo(successor.get());
        }
    }

    /** If it is still the leader, a new office opens. */
    private void giveUpHandingOver() {
        if (phase != Phase.OVER) {
            phase = Phase.OVER;
            onChange.run();
        }
    }

    private Optional<Member> bestSuccessor() {
        Followers followers = consensus.followers();
        List<Member> able = consensus.members().voters().stream()
                .filter(voter -> !voter.equals(post.self()) && successors.contains(voter.server()))
                .filter(voter -> followers.of(voter).mayLead(post.nowNanos()))
                .toList();
        // Among equals the group decides, so that one server's groups spread over the others.
        return able.stream()
                .max(Comparator.comparingLong((Member voter) -> followers.of(voter).matched)
                        .thenComparingLong(voter -> Math.floorMod(able.indexOf(voter) + post.group(), able.size())));
    }
}
