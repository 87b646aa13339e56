package io.millrace.cluster.raft;

import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import io.millrace.journal.Journal;
import io.millrace.store.JournalLane;
import io.millrace.store.ReplicaLog;
import io.millrace.store.StreamLog;
import io.millrace.store.StreamStorage;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.List;

/**
 * A leader's time of service. What its stream logs in a turn becomes one entry. A turn that only has replies to send
 * asks the majority whether this is still the leader instead, which needs no disk.
 */
final class Leadership implements StreamLog.Replication {
    /** Beyond this, turns are gathered into one entry. */
    private static final int MOST_IN_FLIGHT = 32;

    private static final long CONGESTED_BYTES = 16 << 20;
    private static final long PATIENCE_NANOS = Duration.ofSeconds(8).toNanos();

    private static final class Proposal {
        final Journal.Entry batch;
        final long madeNanos;
        /** 0 for a batch without records. */
        long index;

        int bytes;
        boolean isConfirmed;

        Proposal(Journal.Entry batch, long madeNanos) {
            this.batch = batch;
            this.madeNanos = madeNanos;
        }
    }

    final int term;
    final long sinceEpochNanos;

    private final Consensus consensus;
    private final Post post;
    private final ReplicaLog log;
    private final JournalLane lane;
    private final boolean appliesAhead;
    private final Runnable onFailure;
    private final ArrayDeque<Proposal> inFlight = new ArrayDeque<>();
    private volatile long bytesInFlight;
    private boolean ended;
    private boolean hasDroppedRecords;
    private long leaseCheckedAt;
    private boolean hasLease;

    Leadership(Consensus consensus, Post post, StreamStorage storage, boolean appliesAhead, Runnable onFailure) {
        this.consensus = consensus;
        this.post = post;
        this.log = storage.replica();
        this.lane = storage.home().lane().newLaneTo(this::propose);
        this.appliesAhead = appliesAhead;
        this.onFailure = onFailure;
        this.term = consensus.term();
        this.sinceEpochNanos = post.shard().now();
    }

    @Override
    public JournalLane lane() {
        return lane;
    }

    /** It is worked out once a turn. */
    @Override
    public boolean isUnchallenged() {
        if (leaseCheckedAt != post.shard().now()) {
            leaseCheckedAt = post.shard().now();
            hasLease = consensus.followers().majorityIsAlive(consensus.members().voters(), post.nowNanos());
        }
        return hasLease && isInForce();
    }

    @Override
    public boolean isUnrivalled() {
        return isInForce()
                && consensus
                        .followers()
                        .majorityHasJustAnswered(consensus.members().voters(), post.nowNanos());
    }

    @Override
    public boolean isCongested() {
        return bytesInFlight > CONGESTED_BYTES;
    }

    boolean isInForce() {
        return !ended && consensus.term() == term && consensus.isLeader();
    }

    /** Followers that answer and take nothing keep the library from giving up. */
    boolean isStuck() {
        return !inFlight.isEmpty() && post.nowNanos() - inFlight.element().madeNanos > PATIENCE_NANOS;
    }

    /** Whether the content has changes that are in no entry. */
    boolean hasStrayed() {
        return appliesAhead && (hasDroppedRecords || lane.hasRecords());
    }

    /** Nothing more is proposed or committed, so whatever waits for that is never sent. */
    void end() {
        ended = true;
        inFlight.clear();
        bytesInFlight = 0;
    }

    void afterCommit(Runnable task) {
        lane.afterCommit(lane.openBatch(), task);
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // only this shard writes it
    private void propose(Journal.Entry batch) {
        ByteSink frame = batch.frame();
        Proposal proposal = new Proposal(batch, post.nowNanos());
        proposal.bytes = frame.size() - Journal.HEADER_BYTES;
        if (!isInForce() || (proposal.bytes > 0 && !consensus.propose(recordsOf(frame)))) {
            hasDroppedRecords |= proposal.bytes > 0;
            fail();
            return;
        }
        inFlight.add(proposal);
        bytesInFlight += proposal.bytes;
        lane.setPaused(inFlight.size() >= MOST_IN_FLIGHT);
        if (proposal.bytes == 0) {
            var unused = consensus.confirm().whenComplete((confirmed, failure) -> {
                proposal.isConfirmed = failure == null;
                if (failure != null) {
                    fail();
                }
            });
            return;
        }
        proposal.index = log.tail().lastIndex();
        if (appliesAhead) {
            log.appliedThroughLast();
        }
    }

    private static Slice recordsOf(ByteSink frame) {
        return Slice.of(Arrays.copyOfRange(frame.array(), Journal.HEADER_BYTES, frame.size()));
    }

    private void fail() {
        end();
        onFailure.run();
    }

    /** Lets go of what waited for the entries that the log has committed, and for answers that have come. */
    @SuppressWarnings("NonAtomicVolatileUpdate") // only this shard writes it
    void release() {
        while (!inFlight.isEmpty() && isDone(inFlight.element())) {
            Proposal done = inFlight.remove();
            bytesInFlight -= done.bytes;
            done.batch.committed();
        }
        lane.setPaused(inFlight.size() >= MOST_IN_FLIGHT);
    }

    private boolean isDone(Proposal proposal) {
        if (proposal.index == 0) {
            return proposal.isConfirmed;
        }
        List<Member> voters = consensus.members().voters();
        return proposal.index <= log.committed()
                && (voters.size() % 2 == 1 || consensus.followers().majorityHolds(voters, proposal.index));
    }
}
