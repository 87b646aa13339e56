package io.millrace.cluster.raft;

import static io.millrace.cluster.raft.RaftStorage.MODELS;

import io.microraft.model.log.LogEntry;
import io.microraft.model.message.AppendEntriesRequest;
import io.microraft.model.message.InstallSnapshotRequest;
import io.millrace.store.LogTail;
import io.millrace.store.ReplicaLog;
import java.util.ArrayList;
import java.util.List;

/** The leader's half of replication: what the library wants to send, and what it is told of the answers. */
final class AppendSender {
    private static final int BYTES_PER_APPEND = 4 << 20;
    private static final int ENTRIES_PER_APPEND = 200;

    private final Consensus consensus;
    private final Post post;
    private final ReplicaLog log;

    AppendSender(Consensus consensus, Post post, ReplicaLog log) {
        this.consensus = consensus;
        this.post = post;
        this.log = log;
    }

    void send(Member to, AppendEntriesRequest request) {
        Append.Echo echo = echoFor(to, request.getQuerySequenceNumber(), request.getFlowControlSequenceNumber());
        if (!consensus.followers().of(to).takesEntries(echo.sentNanos())) {
            probe(to, echo, 0);
            return;
        }
        List<LogTail.Entry> entries = new ArrayList<>();
        long bytes = 0;
        for (LogEntry entry : request.getLogEntries()) {
            if (bytes < BYTES_PER_APPEND) {
                entries.add(RaftStorage.fromLibrary(entry));
                bytes += entries.get(entries.size() - 1).body().length();
            }
        }
        send(to, request.getPreviousLogIndex(), request.getPreviousLogTerm(), request.getCommitIndex(), echo, entries);
    }

    /** The library has let go of entries that the follower lacks. Ours go back much further. */
    void sendOlder(Member to, InstallSnapshotRequest request) {
        Append.Echo echo = echoFor(to, request.getQuerySequenceNumber(), request.getFlowControlSequenceNumber());
        Followers.Progress follower = consensus.followers().of(to);
        LogTail tail = log.tail();
        if (follower.matched < tail.base().index() && follower.mayMatchBase) {
            // Its log may reach further than it has committed.
            follower.awaitsPrompt = true;
            send(to, tail.base().index(), tail.base().term(), request.getSnapshotIndex(), echo, List.of());
            return;
        }
        boolean isBehind = follower.matched < tail.base().index();
        if (isBehind || !follower.takesEntries(echo.sentNanos())) {
            probe(to, echo, isBehind && follower.matched != 0 ? tail.base().index() : 0);
            return;
        }
        List<LogTail.Entry> entries = new ArrayList<>();
        long last = Math.min(request.getSnapshotIndex(), follower.matched + ENTRIES_PER_APPEND);
        for (long index = follower.matched + 1, bytes = 0; index <= last && bytes < BYTES_PER_APPEND; index++) {
            entries.add(tail.get(index));
            bytes += tail.get(index).body().length();
        }
        send(to, follower.matched, tail.termAt(follower.matched), request.getSnapshotIndex(), echo, entries);
    }

    /** For a follower that is back: ends the library's wait for an answer that will never come. */
    void prompt(Member to) {
        Followers.Progress follower = consensus.followers().of(to);
        follower.awaitsPrompt = true;
        probe(to, new Append.Echo(0, follower.lastFlow, post.nowNanos()), 0);
    }

    private Append.Echo echoFor(Member to, long query, long flow) {
        if (flow != 0) {
            consensus.followers().of(to).lastFlow = flow;
        }
        return new Append.Echo(query, flow, post.nowNanos());
    }

    /** The answer says how far the follower has committed. */
    private void probe(Member to, Append.Echo echo, long oldestNeeded) {
        send(to, new Append(consensus.term(), 0, 0, 0, consensus.everyoneHas(), oldestNeeded, echo, List.of()));
    }

    private void send(
            Member to, long previous, int previousTerm, long committed, Append.Echo echo, List<LogTail.Entry> entries) {
        // A lone voter has no answers to be held back, so the library commits before the disk has.
        long durable = consensus.members().voters().size() == 1 ? Math.min(committed, log.committed()) : committed;
        send(
                to,
                new Append(
                        consensus.term(), previous, previousTerm, durable, consensus.everyoneHas(), 0, echo, entries));
    }

    private void send(Member to, Append append) {
        log.afterVoteIsSynced(() -> append.send(post, to));
    }

    void answered(Member from, Append.Answer answer) {
        if (!consensus.isLeader()
                || answer.term() != consensus.term()
                || !consensus.members().contains(from)) {
            return;
        }
        Followers.Progress follower = consensus.followers().of(from);
        if (answer.outcome() == Append.Outcome.MISMATCH && answer.lastIndex() < follower.matched) {
            // It has lost entries that it had acknowledged, and has not noticed.
            post.send(GroupFrame.Kind.RETIRE, from);
            return;
        }
        follower.answered(answer, post.nowNanos());
        // The library counts the leader's own copy as synced, so it must not hear of a follower's before that is true.
        log.afterEntryIsSynced(answer.matched(), () -> {
            consensus.handle(MODELS.createAppendEntriesSuccessResponseBuilder()
                    .setGroupId(post.group())
                    .setSender(from)
                    .setTerm(answer.term())
                    .setLastLogIndex(answer.matched())
                    .setQuerySequenceNumber(answer.echo().query())
                    .setFlowControlSequenceNumber(answer.echo().flow())
                    .build());
            if (follower.awaitsPrompt) {
                follower.awaitsPrompt = false;
                var unused = consensus.confirm();
            }
        });
    }

    void outdated(Member from, int term) {
        consensus.handle(MODELS.createAppendEntriesFailureResponseBuilder()
                .setGroupId(post.group())
                .setSender(from)
                .setTerm(term)
                .build());
    }
}
