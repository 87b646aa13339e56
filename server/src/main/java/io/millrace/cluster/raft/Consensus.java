package io.millrace.cluster.raft;

import io.microraft.MembershipChangeMode;
import io.microraft.QueryPolicy;
import io.microraft.RaftConfig;
import io.microraft.RaftEndpoint;
import io.microraft.RaftNode;
import io.microraft.RaftNodeStatus;
import io.microraft.model.message.AppendEntriesFailureResponse;
import io.microraft.model.message.AppendEntriesRequest;
import io.microraft.model.message.AppendEntriesSuccessResponse;
import io.microraft.model.message.InstallSnapshotRequest;
import io.microraft.model.message.PreVoteRequest;
import io.microraft.model.message.PreVoteResponse;
import io.microraft.model.message.RaftMessage;
import io.microraft.report.RaftGroupMembers;
import io.microraft.transport.Transport;
import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import io.millrace.store.ReplicaLog;
import io.millrace.store.StreamStorage;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One run of the library's node for a replica. It begins from the replica's log, and is dropped rather than mended. */
final class Consensus implements Transport {
    /** A leader stops proposing long before this, so a checkpoint can always add one more. */
    private static final int MOST_UNCOMMITTED = 256;

    /** With 20 or more, the library's first snapshot after a restore would reach back to entries that it never had. */
    private static final int ENTRIES_PER_SNAPSHOT = 16;

    private static final int HEARTBEAT_SECONDS = 1;
    private static final int SILENCE_SECONDS = 2;
    private static final int ELECTION_MILLIS = 300;
    private static final long CANDIDATES_APART_NANOS = Duration.ofMillis(40).toNanos();

    /** What the library's node cannot know. */
    interface Surroundings {
        /** It has run, and anything about it may have changed. */
        void stepped();

        boolean mayCampaign();

        /** The entries from here on are needed by a replica that is being filled. */
        long oldestPinned();

        void fellBehind();
    }

    private final Post post;
    private final ReplicaLog log;
    private final Surroundings surroundings;
    private final RaftSteps steps;
    private final RaftStorage storage;
    private final AppendSender sender;
    private final AppendReceiver receiver;
    private final RaftNode node;

    private Followers followers;
    private @Nullable RaftGroupMembers membersSeen;
    private Members members = Members.NONE;

    Consensus(Post post, StreamStorage content, Surroundings surroundings) {
        this.post = post;
        this.log = content.replica();
        this.surroundings = surroundings;
        this.steps = new RaftSteps(post.shard(), surroundings::stepped);
        this.storage = new RaftStorage(log, post.self());
        this.sender = new AppendSender(this, post, log);
        this.receiver = new AppendReceiver(this, post, content);
        this.followers = new Followers(post.self(), 0);
        this.node = RaftNode.newBuilder()
                .setGroupId(post.group())
                .setRestoredState(storage.restored())
                .setConfig(config(log.tail().lastIndex() - log.committed()))
                .setExecutor(steps)
                .setClock(steps)
                .setRandom(new Random(content.secret()))
                .setStore(storage)
                .setStateMachine(storage)
                .setTransport(this)
                .build();
    }

    private static RaftConfig config(long restoredEntries) {
        return RaftConfig.newBuilder()
                .setLeaderHeartbeatPeriodSecs(HEARTBEAT_SECONDS)
                .setLeaderHeartbeatTimeoutSecs(SILENCE_SECONDS)
                .setLeaderElectionTimeoutMillis(ELECTION_MILLIS)
                .setCommitCountToTakeSnapshot(ENTRIES_PER_SNAPSHOT)
                .setMaxPendingLogEntryCount(MOST_UNCOMMITTED + Math.toIntExact(restoredEntries))
                .setTransferSnapshotsFromFollowersEnabled(false)
                .setRaftNodeReportPublishPeriodSecs(Integer.MAX_VALUE)
                .build();
    }

    void start() {
        var unused = node.start();
        if (members().voters().equals(List.of(post.self()))) {
            // A lone voter would otherwise wait for a heartbeat before it elects itself.
            stopWaitingForLeader(0);
        }
    }

    void stop() {
        steps.stop();
    }

    /** Whether it has ended by itself, as it does on learning that it was removed. */
    boolean hasEnded() {
        return node.getStatus() == RaftNodeStatus.TERMINATED;
    }

    int term() {
        return node.getTerm().getTerm();
    }

    @Nullable
    Member leader() {
        return (Member) node.getTerm().getLeaderEndpoint();
    }

    boolean isLeader() {
        return post.self().equals(leader()) && !hasEnded();
    }

    /** The library stays in office on the answers of learners, who commit nothing. */
    boolean leadsWithoutMajority() {
        return isLeader() && !followers().majorityIsAlive(members().voters(), post.nowNanos());
    }

    long committed() {
        return Math.max(storage.committed(), committedMembersIndex());
    }

    /** As of the last entry, committed or not. */
    Members members() {
        RaftGroupMembers effective = node.getEffectiveMembers();
        if (!effective.equals(membersSeen)) {
            membersSeen = effective;
            members = Members.of(effective.getMembers(), effective.getVotingMembers(), List.of());
        }
        return members;
    }

    long committedMembersIndex() {
        return node.getCommittedMembers().getLogIndex();
    }

    boolean isCommittedMember() {
        return node.getCommittedMembers().getMembers().contains(post.self());
    }

    boolean isChangingMembers() {
        return node.getEffectiveMembers().getLogIndex() > log.committed();
    }

    Followers followers() {
        if (followers.term != term()) {
            followers = new Followers(post.self(), term());
        }
        return followers;
    }

    long everyoneHas() {
        return isLeader() ? followers().leastMatched(members(), surroundings.oldestPinned()) : receiver.everyoneHas();
    }

    /** Returns whether the records have become the log's last entry. */
    boolean propose(Slice records) {
        long before = log.tail().lastIndex();
        var unused = node.replicate(records);
        log.hurry();
        return log.tail().lastIndex() > before;
    }

    /** Completes once a majority has confirmed, after this call, that this is still the leader. */
    CompletableFuture<?> confirm() {
        return node.query(post, QueryPolicy.LINEARIZABLE, Optional.empty(), Optional.empty());
    }

    /** The library takes in nobody who was a member when it began. Each change returns whether it was proposed. */
    boolean addLearner(Member member) {
        return change(member, MembershipChangeMode.ADD_LEARNER);
    }

    boolean promote(Member member) {
        return change(member, MembershipChangeMode.ADD_OR_PROMOTE_TO_FOLLOWER);
    }

    boolean remove(Member member) {
        return change(member, MembershipChangeMode.REMOVE_MEMBER);
    }

    private boolean change(Member member, MembershipChangeMode mode) {
        long before = log.tail().lastIndex();
        var unused = node.changeMembership(member, mode, committedMembersIndex());
        log.hurry();
        return log.tail().lastIndex() > before;
    }

    /** Has a voter with the whole log stand at once. The library's own way retries, even in a later term. */
    void handOverTo(Member successor) {
        long last = log.tail().lastIndex();
        post.send(
                successor, Ballots.takeOver(post, successor, term(), log.tail().termAt(last), last));
    }

    void prompt(Member follower) {
        sender.prompt(follower);
    }

    /** The server is known to lead no longer. The voters stand one after another, so as not to split the vote. */
    void leaderMayBeGone(String server) {
        followers().lost(server);
        Member leader = leader();
        if (leader != null && leader.server().equals(server)) {
            List<Member> others = members().voters().stream()
                    .filter(voter -> post.links().reaches(voter.server()) && !voter.equals(leader))
                    .toList();
            int rank = Math.floorMod(others.indexOf(post.self()) + post.group(), Math.max(1, others.size()));
            stopWaitingForLeader(rank * CANDIDATES_APART_NANOS);
        }
    }

    private void stopWaitingForLeader(long delayNanos) {
        steps.skip(Duration.ofSeconds(SILENCE_SECONDS).toMillis(), delayNanos);
    }

    void fellBehind() {
        surroundings.fellBehind();
    }

    void receive(GroupFrame frame, boolean leaving) {
        switch (frame.kind()) {
            case APPEND -> receiver.receive(frame.from(), Append.read(frame.body()), leaving);
            case APPENDED -> sender.answered(frame.from(), Append.Answer.read(frame.body()));
            case OUTDATED -> sender.outdated(frame.from(), frame.body().getVarintAsInt());
            case RESIGNED -> {
                if (frame.body().getVarint() == term()) {
                    leaderMayBeGone(frame.from().server());
                }
            }
            default -> {
                if (frame.kind() != GroupFrame.Kind.TAKE_OVER || surroundings.mayCampaign()) {
                    handleBallot(Ballots.decode(frame));
                }
            }
        }
    }

    /**
     * The library learns no term from a refused pre-vote, so the voter with the best log could be refused for ever by
     * one with a later term.
     */
    private void handleBallot(RaftMessage ballot) {
        boolean isBehind = ballot instanceof PreVoteResponse && ballot.getTerm() > term() + 1 && leader() == null;
        handle(isBehind ? Ballots.newsOfTerm(ballot) : ballot);
        if (isBehind) {
            stopWaitingForLeader(0);
        }
    }

    void handle(RaftMessage message) {
        if (!hasEnded()) {
            node.handle(message);
        }
    }

    @Override
    public void send(RaftEndpoint target, RaftMessage message) {
        Member to = (Member) target;
        if (message instanceof AppendEntriesRequest request) {
            sender.send(to, request);
        } else if (message instanceof InstallSnapshotRequest request) {
            sender.sendOlder(to, request);
        } else if (message instanceof AppendEntriesSuccessResponse || message instanceof AppendEntriesFailureResponse) {
            receiver.responded(message);
        } else if (!(message instanceof PreVoteRequest)
                || (surroundings.mayCampaign() && members().voters().contains(post.self()))) {
            ByteSink frame = Ballots.encode(message, post, to);
            log.afterSync(() -> post.send(to, frame));
        }
    }

    @Override
    public boolean isReachable(RaftEndpoint endpoint) {
        return post.links().reaches(((Member) endpoint).server());
    }
}
