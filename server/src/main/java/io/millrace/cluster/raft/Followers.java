package io.millrace.cluster.raft;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What the leader of one term knows of the other members. */
final class Followers {
    /** Less than a follower waits before it votes for another, by more than clocks drift. */
    private static final long LEASE_NANOS = Duration.ofMillis(1900).toNanos();

    /** A new leader waits for a little longer than this before it serves. */
    private static final long SHORT_LEASE_NANOS = Duration.ofMillis(45).toNanos();

    static final long PREDECESSOR_NANOS = Duration.ofMillis(50).toNanos();

    private static final long NO_ROOM_PAUSE_NANOS = Duration.ofSeconds(1).toNanos();

    static final class Progress {
        /** 0 until it has answered. */
        long matched;
        /** When the leader sent the latest message that it has answered. */
        long askedNanos;

        long lastFlow;
        boolean isOnline;
        boolean isHollow;
        boolean isLeaving;
        boolean awaitsPrompt;
        boolean mayMatchBase = true;

        private boolean hasNoRoom;
        private long noRoomNanos;

        boolean isAlive(long nowNanos) {
            return hasAnswered(nowNanos - LEASE_NANOS);
        }

        boolean hasAnswered(long askedAfterNanos) {
            return isOnline && askedNanos - askedAfterNanos > 0;
        }

        boolean mayLead(long nowNanos) {
            return isAlive(nowNanos) && !isHollow && !isLeaving;
        }

        boolean takesEntries(long nowNanos) {
            hasNoRoom &= nowNanos - noRoomNanos < NO_ROOM_PAUSE_NANOS;
            return !isHollow && !hasNoRoom;
        }

        void answered(Append.Answer answer, long nowNanos) {
            askedNanos = isOnline && askedNanos - answer.echo().sentNanos() > 0
                    ? askedNanos
                    : answer.echo().sentNanos();
            long matchedBefore = matched;
            matched = Math.max(matched, answer.matched());
            isOnline = true;
            mayMatchBase =
                    answer.outcome() == Append.Outcome.TAKEN && (mayMatchBase || answer.matched() > matchedBefore);
            isHollow = answer.outcome() == Append.Outcome.HOLLOW;
            isLeaving = answer.leaving();
            if (answer.outcome() == Append.Outcome.NO_ROOM) {
                hasNoRoom = true;
                noRoomNanos = nowNanos;
            }
        }
    }

    final int term;

    private final Member self;
    private final Map<Member, Progress> progress = new HashMap<>(4);

    Followers(Member self, int term) {
        this.self = self;
        this.term = term;
    }

    Progress of(Member member) {
        return progress.computeIfAbsent(member, added -> new Progress());
    }

    /** A follower that has lost the link no longer waits before it votes, so it no longer counts. */
    void lost(String server) {
        progress.forEach((member, known) -> known.isOnline &= !member.server().equals(server));
    }

    boolean isAlive(Member member, long nowNanos) {
        return member.equals(self) || of(member).isAlive(nowNanos);
    }

    boolean majorityIsAlive(List<Member> voters, long nowNanos) {
        return majorityAnswered(voters, nowNanos - LEASE_NANOS);
    }

    boolean majorityHasJustAnswered(List<Member> voters, long nowNanos) {
        return majorityAnswered(voters, nowNanos - SHORT_LEASE_NANOS);
    }

    private boolean majorityAnswered(List<Member> voters, long askedAfterNanos) {
        int answered = 0;
        for (Member voter : voters) {
            answered += voter.equals(self) || of(voter).hasAnswered(askedAfterNanos) ? 1 : 0;
        }
        return answered > voters.size() / 2;
    }

    /** The library commits on half of an even number of voters, which is less than an ack promises. */
    boolean majorityHolds(List<Member> voters, long index) {
        int holding = 0;
        for (Member voter : voters) {
            holding += voter.equals(self) || of(voter).matched >= index ? 1 : 0;
        }
        return holding > voters.size() / 2;
    }

    /** Hollow members get the content itself, and need no entries. */
    long leastMatched(Members members, long most) {
        long least = most;
        for (List<Member> part : List.of(members.voters(), members.learners())) {
            for (Member member : part) {
                least = member.equals(self) || of(member).isHollow ? least : Math.min(least, of(member).matched);
            }
        }
        return least;
    }
}
