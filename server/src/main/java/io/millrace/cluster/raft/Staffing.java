package io.millrace.cluster.raft;

import io.millrace.store.ReplicaLog;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Takes a leader's group towards the servers that it should be on, one change of members at a time. */
final class Staffing {
    /** The library's limit. */
    private static final int MOST_LEARNERS = 2;

    /** A learner that lacks no more entries than this will not hold up commits as a voter. */
    private static final int CAUGHT_UP_ENTRIES = 64;

    enum Outcome {
        UNDER_WAY,
        /** The library has refused a change, and asking again in this turn would never end. */
        REFUSED,
        /** All that is left is for the leader itself to go. */
        LEADER_MUST_GO,
        SETTLED
    }

    private final Consensus consensus;
    private final Post post;
    private final ReplicaLog log;
    /** Whole replicas that have asked to be taken in. */
    private final Map<String, Member> applicants = new TreeMap<>();

    private boolean wasRefused;

    Staffing(Consensus consensus, Post post, ReplicaLog log) {
        this.consensus = consensus;
        this.post = post;
        this.log = log;
    }

    void applied(Member applicant) {
        applicants.put(applicant.server(), applicant);
    }

    void lost(String server) {
        applicants.remove(server);
    }

    Outcome step(List<String> wanted) {
        wasRefused = false;
        Outcome outcome = changeOne(wanted);
        return wasRefused ? Outcome.REFUSED : outcome;
    }

    private Outcome changeOne(List<String> wanted) {
        if (consensus.isChangingMembers()) {
            return Outcome.UNDER_WAY;
        }
        Members members = consensus.members();
        applicants.values().removeIf(members::contains);
        if (dealWithLearner(members, wanted) || takeInApplicant(members, wanted)) {
            return Outcome.UNDER_WAY;
        }
        List<String> voting = members.voters().stream().map(Member::server).toList();
        // One that has to go stays until its replacements vote.
        if (!voting.containsAll(wanted)) {
            return Outcome.UNDER_WAY;
        }
        Optional<Member> surplus = members.voters().stream()
                .filter(voter -> !wanted.contains(voter.server()))
                .min(Comparator.<Member, Boolean>comparing(post.self()::equals).thenComparing(this::isAlive));
        if (surplus.isEmpty()) {
            return members.learners().isEmpty() ? Outcome.SETTLED : Outcome.UNDER_WAY;
        }
        if (surplus.get().equals(post.self())) {
            return Outcome.LEADER_MUST_GO;
        }
        removeIfSafe(members, surplus.get());
        return Outcome.UNDER_WAY;
    }

    static boolean hasCaughtUp(Followers.Progress progress, ReplicaLog log) {
        return progress.matched + CAUGHT_UP_ENTRIES >= log.committed();
    }

    private boolean dealWithLearner(Members members, List<String> wanted) {
        for (Member learner : members.learners()) {
            Followers.Progress progress = consensus.followers().of(learner);
            if (!wanted.contains(learner.server())) {
                wasRefused = !consensus.remove(learner);
                return true;
            }
            if (isAlive(learner) && !progress.isHollow && hasCaughtUp(progress, log)) {
                wasRefused = !consensus.promote(learner);
                return true;
            }
        }
        return false;
    }

    private boolean takeInApplicant(Members members, List<String> wanted) {
        for (Member applicant : List.copyOf(applicants.values())) {
            if (!wanted.contains(applicant.server())
                    || applicant.server().equals(post.self().server())) {
                continue;
            }
            Optional<Member> earlier = members.all().stream()
                    .filter(member -> member.server().equals(applicant.server()))
                    .findAny();
            if (earlier.isPresent()) {
                return removeIfSafe(members, earlier.get());
            }
            if (members.learners().size() < MOST_LEARNERS) {
                wasRefused = !consensus.addLearner(applicant);
                if (wasRefused) {
                    // It was a member once, and has to apply as another.
                    applicants.remove(applicant.server());
                    post.send(GroupFrame.Kind.RETIRE, applicant);
                }
                return true;
            }
        }
        return false;
    }

    /** A removal that those who stay cannot commit would stop the group. */
    private boolean removeIfSafe(Members members, Member leaving) {
        List<Member> staying = members.voters().stream()
                .filter(voter -> !voter.equals(leaving))
                .toList();
        boolean isSafe = consensus.followers().majorityIsAlive(staying, post.nowNanos());
        if (isSafe) {
            wasRefused = !consensus.remove(leaving);
        }
        return isSafe;
    }

    private boolean isAlive(Member member) {
        return consensus.followers().isAlive(member, post.nowNanos());
    }
}
