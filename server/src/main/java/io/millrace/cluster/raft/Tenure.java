package io.millrace.cluster.raft;

import io.millrace.cluster.raft.GroupFrame.Kind;
import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import io.millrace.io.Shard;
import io.millrace.io.Timer;
import io.millrace.store.ReplicaLog;
import io.millrace.store.ReplicaLog.Condition;
import io.millrace.store.StreamStorage;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A replica's part in its group for as long as its incarnation and storage stay: it follows, leads or is filled. */
final class Tenure implements Consensus.Surroundings, ReplicaLog.Listener {
    private static final Logger LOG = LoggerFactory.getLogger(Tenure.class);

    /** In a new group only the first founder stands for this long, which spreads leaders as placement chose. */
    private static final long FIRST_FOUNDER_NANOS = Duration.ofSeconds(1).toNanos();

    private static final int MOST_TICKS_WITHOUT_MAJORITY = 4;

    private final Replica replica;
    private final StreamStorage storage;
    private final ReplicaLog log;
    private final Post post;
    private final Supplies supplies;
    private final Runnable review = this::review;
    private final Timer predecessorWait;
    private final long beganNanos;

    /** Null for one that has never had content. */
    private @Nullable Consensus consensus;

    private @Nullable Office office;
    private @Nullable Filling filling;
    private int electedIn;
    private int ticksWithoutMajority;
    private long commitAskedFor;
    private boolean reviewDue;
    private boolean ended;

    Tenure(Replica replica, StreamStorage storage) {
        this.replica = replica;
        this.storage = storage;
        this.log = storage.replica();
        Member self =
                new Member(replica.groups.links.self(), Vote.decode(log.vote()).incarnation());
        this.post = new Post(replica.groups, replica.shard(), log.group(), log.generation(), self);
        this.supplies = new Supplies(post, storage, this::onceCommitted);
        this.predecessorWait = post.shard().newTimer(this::stepped);
        this.beganNanos = post.nowNanos();
    }

    void begin() {
        log.setListener(this);
        if (log.committed() > 0) {
            consensus = new Consensus(post, storage, this);
            consensus.start();
        }
        knock();
    }

    /** Returns whether the content has to be rolled back. */
    boolean end() {
        ended = true;
        log.setListener(null);
        if (filling != null) {
            filling.stop();
        }
        if (consensus != null) {
            sayResigned(consensus);
            consensus.stop();
        }
        return leaveOffice();
    }

    private void sayResigned(Consensus running) {
        if (running.isLeader()) {
            for (Member member : running.members().all()) {
                post.send(member, post.begin(Kind.RESIGNED, member).putVarint(running.term()));
            }
        }
    }

    /** Returns whether the content has to be rolled back. Content in memory cannot be, and may yet prove right. */
    private boolean leaveOffice() {
        Office left = office;
        office = null;
        boolean strayed = left != null && left.leave();
        if (log.condition() == Condition.HOLLOW || storage.isStopped()) {
            return false;
        }
        if (strayed && storage.isInMemory()) {
            log.makeHollow(0);
        }
        return !storage.isInMemory() && (strayed || log.isAhead());
    }

    boolean isServing() {
        return office != null && office.isServing();
    }

    @Nullable
    String leader() {
        Member leader = consensus == null ? null : consensus.leader();
        return leader == null ? null : leader.server();
    }

    boolean isLed() {
        return filling != null || leader() != null;
    }

    GroupView view() {
        Consensus running = consensus;
        if (running == null) {
            return GroupView.UNKNOWN;
        }
        Members members = running.members();
        List<GroupView.Peer> others = members.all().stream()
                .filter(member -> !member.server().equals(post.self().server()))
                .map(member -> peerOf(running, member, members.voters().contains(member)))
                .toList();
        boolean isCurrent =
                isWhole() && running.leader() != null && members.voters().contains(post.self());
        return new GroupView(
                leader(),
                office == null ? 0 : office.sinceEpochNanos(),
                others,
                isCurrent,
                members.voters().size());
    }

    private GroupView.Peer peerOf(Consensus running, Member member, boolean isVoter) {
        if (!running.isLeader()) {
            return new GroupView.Peer(member.server(), isVoter, member.equals(running.leader()), 0, 0);
        }
        Followers.Progress progress = running.followers().of(member);
        long now = post.nowNanos();
        boolean isWell = progress.isAlive(now) && !progress.isHollow;
        long lag = Math.max(0, log.committed() - progress.matched);
        // Under load one of two followers is always a step behind the commit, and is no worse for it.
        boolean isCurrent = isVoter && isWell && Staffing.hasCaughtUp(progress, log);
        long silentNanos = progress.matched == 0 ? 0 : Math.max(1, now - progress.askedNanos);
        return new GroupView.Peer(member.server(), isVoter, isCurrent, silentNanos, lag);
    }

    CompletableFuture<Boolean> handOver(Collection<String> successors) {
        return office == null ? CompletableFuture.completedFuture(false) : office.handOver(successors);
    }

    void restaff() {
        if (office != null) {
            office.restaff();
        }
    }

    void tick() {
        supplies.dropIdle();
        if (filling != null && filling.hasStalled()) {
            stopFilling();
        }
        ticksWithoutMajority = consensus != null && consensus.leadsWithoutMajority() ? ticksWithoutMajority + 1 : 0;
        if (ticksWithoutMajority > MOST_TICKS_WITHOUT_MAJORITY || (office != null && office.isStuck())) {
            LOG.warn("The leader of '{}' steps down, since too few followers take its entries", storage.name());
            replica.interrupt(() -> {});
            return;
        }
        if (office != null && storage.refusal() != null) {
            var unused = office.handOver(replica.owner.candidates());
        }
        knock();
        restaff();
        stepped();
    }

    void serverFound(String server) {
        if (needsLeader() && replica.owner.candidates().contains(server)) {
            knock(server);
        }
    }

    void serverLost(String server) {
        if (filling != null && filling.source.server().equals(server)) {
            stopFilling();
        }
        if (office != null) {
            office.lost(server);
        }
        if (consensus != null) {
            consensus.leaderMayBeGone(server);
        }
    }

    void receive(GroupFrame frame) {
        long to = frame.toIncarnation();
        if (frame.generation() != log.generation()
                || (to != GroupFrame.ANY_INCARNATION && to != post.self().incarnation())) {
            return;
        }
        switch (frame.kind()) {
            case KNOCK -> knocked(frame.from(), frame.body());
            case LEADS -> {
                if (needsLeader()) {
                    knock(frame.from().server());
                }
            }
            case INVITE -> startFilling(frame.from());
            case RETIRE -> replica.retire("the leader no longer counts on it");
            case FETCH -> {
                if (staysInOrder()) {
                    supplies.fetch(frame.from(), frame.body());
                }
            }
            case PIECE -> {
                if (filling != null) {
                    filling.receive(frame.body());
                }
            }
            default -> {
                if (consensus != null) {
                    consensus.receive(frame, replica.groups.isLeaving() || storage.refusal() != null);
                }
            }
        }
    }

    private boolean isWhole() {
        return log.condition() == Condition.WHOLE;
    }

    private boolean needsLeader() {
        return filling == null && (!isWhole() || leader() == null);
    }

    private void knock() {
        if (needsLeader()) {
            replica.owner.candidates().forEach(this::knock);
        }
    }

    private void knock(String server) {
        Member anyone = new Member(server, GroupFrame.ANY_INCARNATION);
        ByteSink frame = post.begin(Kind.KNOCK, anyone).putByte(isWhole() ? 1 : 0);
        boolean isMember = consensus != null && consensus.isCommittedMember();
        frame.putVarint(consensus != null && isMember ? consensus.committedMembersIndex() : 0);
        log.afterVoteIsSynced(() -> post.send(anyone, frame));
    }

    private void knocked(Member from, ByteSource in) {
        boolean isWhole = in.getByte() != 0;
        long memberAsOf = in.getVarint();
        if (consensus == null || !consensus.isLeader() || !isWhole()) {
            return;
        }
        if (!isWhole) {
            post.send(Kind.INVITE, from);
        } else if (consensus.members().contains(from)) {
            consensus.prompt(from);
        } else if (memberAsOf == 0 && office != null) {
            office.applied(from);
        } else if (memberAsOf != 0
                && consensus.committedMembersIndex() > memberAsOf
                && !consensus.isChangingMembers()) {
            post.send(Kind.RETIRE, from);
        }
    }

    private void startFilling(Member source) {
        if (filling == null && !isWhole()) {
            LOG.info("The replica of '{}' is being filled from {}", storage.name(), source.server());
            filling = new Filling(post, storage, source, this::filled);
        }
    }

    private void filled() {
        LOG.info("The replica of '{}' is whole", storage.name());
        replica.interrupt(() -> {});
    }

    private void stopFilling() {
        if (filling != null) {
            filling.stop();
            filling = null;
        }
    }

    private void onceCommitted(Runnable task) {
        flush();
        if (storage.isStopped()) {
            return;
        }
        if (storage.isInMemory() || !log.isAhead()) {
            task.run();
        } else if (office != null) {
            office.afterCommit(task);
        }
    }

    @Override
    public void stepped() {
        if (!reviewDue && !ended) {
            reviewDue = true;
            post.shard().atEndOfTurn(Shard.Phase.WORK, review);
        }
    }

    /** Catches up with whatever the library and the store have done. */
    private void review() {
        reviewDue = false;
        Consensus running = consensus;
        if (ended || !staysInOrder() || running == null) {
            return;
        }
        long committed = running.committed();
        if (committed > commitAskedFor && running.isLeader()) {
            commitAskedFor = committed;
            log.afterEntryIsSynced(committed, () -> commit(running, committed));
        } else if (!running.isLeader()) {
            commit(running, committed);
        }
        if (ended) {
            return;
        }
        if (office != null) {
            office.progressed();
        } else if (running.isLeader()
                && isWhole()
                && hasOutwaitedPredecessor(running)
                && log.tail().termAt(log.committed()) == running.term()) {
            office = new Office(running, post, storage, replica.owner, this::stepped);
            office.open();
        }
        log.trim(running.everyoneHas());
        replica.leaderChanges.saw(leader(), post.shard().clock());
        replica.owner.changed();
    }

    /** A deposed leader may not know it yet, and counts on a moment in which its successor confirms nothing. */
    private boolean hasOutwaitedPredecessor(Consensus running) {
        if (electedIn != running.term()) {
            electedIn = running.term();
            if (electedIn > 1 && running.members().voters().size() > 1) {
                predecessorWait.restart(Followers.PREDECESSOR_NANOS);
            }
        }
        return !predecessorWait.isRunning();
    }

    private void commit(Consensus running, long index) {
        if (!ended && index > log.committed() && staysInOrder()) {
            log.commit(index);
            if (running.isLeader()) {
                stepped();
            }
        }
    }

    /** Ends whatever can no longer go on, and returns whether this tenure does. */
    private boolean staysInOrder() {
        Consensus running = consensus;
        if (storage.isStopped() || (running != null && running.isLeader() && !isWhole())) {
            replica.interrupt(() -> {});
        } else if (running != null && running.hasEnded()) {
            replica.retire("it has been removed");
        } else if (office != null && !office.isInForce()) {
            if (office.hasHandedOver() || (running != null && !running.isLeader() && !office.hasLooseEnds())) {
                leaveOffice();
            } else {
                replica.interrupt(() -> {});
            }
        }
        return !ended;
    }

    @Override
    public boolean mayCampaign() {
        boolean waitsForFirstFounder = consensus != null
                && consensus.term() == 0
                && consensus.members().voters().indexOf(post.self()) > 0
                && post.nowNanos() - beganNanos < FIRST_FOUNDER_NANOS;
        return isWhole() && !waitsForFirstFounder && !replica.groups.isLeaving();
    }

    @Override
    public long oldestPinned() {
        return supplies.oldestPinned();
    }

    @Override
    public void fellBehind() {
        if (staysInOrder() && isWhole()) {
            log.makeHollow(log.isAhead() ? 0 : storage.messages().lastSequence());
        }
    }

    @Override
    public void flush() {
        if (office != null) {
            office.flush();
        }
        staysInOrder();
    }

    @Override
    public void becameHollow() {
        if (office != null) {
            office.silence();
        }
        stepped();
        post.shard().execute(() -> {
            if (!ended) {
                knock();
            }
        });
    }

    @Override
    public void fenced() {
        becameHollow();
    }
}
