package io.millrace.cluster.raft;

import io.millrace.store.LogTail;
import io.millrace.store.ReplicaLog;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** How far a replica has come, for telling whether its group can still elect a leader, and who has most if not. */
public record Standing(
        Member member, long generation, int lastTerm, long lastIndex, boolean whole, List<Member> voters) {
    public static final Comparator<Standing> LEAST_FIRST = Comparator.comparing(Standing::hasContent)
            .thenComparingLong(Standing::generation)
            .thenComparingInt(Standing::lastTerm)
            .thenComparingLong(Standing::lastIndex)
            .thenComparing(Standing::whole)
            .thenComparing(standing -> standing.member.server());

    public static Standing of(String server, ReplicaLog log) {
        LogTail.Position last = log.tail().positionAt(log.tail().lastIndex());
        Member member = new Member(
                server, log.vote().isEmpty() ? 0 : Vote.decode(log.vote()).incarnation());
        boolean alone = log.condition() == ReplicaLog.Condition.ALONE;
        return new Standing(
                member,
                log.generation(),
                last.term(),
                alone ? Math.max(1, last.index()) : last.index(),
                log.condition() != ReplicaLog.Condition.HOLLOW,
                alone ? List.of(member) : Members.decode(last.members()).voters());
    }

    public boolean hasContent() {
        return lastIndex > 0;
    }

    public static Optional<Standing> best(Collection<Standing> all) {
        return all.stream().filter(Standing::hasContent).max(LEAST_FIRST);
    }

    /** Given all that is left of a group: whether any whole voter among them could win an election. */
    public static boolean canElect(Collection<Standing> all, long generation) {
        List<Standing> current =
                all.stream().filter(each -> each.generation == generation).toList();
        return current.stream().anyMatch(candidate -> candidate.couldWin(current));
    }

    private boolean couldWin(List<Standing> all) {
        long votes = all.stream()
                .filter(other -> voters.contains(other.member))
                .filter(other ->
                        other.lastTerm < lastTerm || (other.lastTerm == lastTerm && other.lastIndex <= lastIndex))
                .count();
        return whole && voters.contains(member) && votes > voters.size() / 2;
    }
}
