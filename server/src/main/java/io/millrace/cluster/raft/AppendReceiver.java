package io.millrace.cluster.raft;

import static io.millrace.cluster.raft.RaftStorage.MODELS;

import io.microraft.model.message.AppendEntriesSuccessResponse;
import io.microraft.model.message.RaftMessage;
import io.millrace.io.ByteSink;
import io.millrace.store.ReplicaLog;
import io.millrace.store.StreamStorage;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A follower's half of replication: shows the library what the replica can take, and answers once that is synced. */
final class AppendReceiver {
    /** Acks and deletions must get through to a full disk, since they are what frees it. */
    private static final int BYTES_FOR_A_FULL_DISK = 16 * 1024;

    private static final long CONGESTION_PAUSE_NANOS = Duration.ofMillis(2).toNanos();
    private static final int MOST_PAUSES = 250;

    private final Consensus consensus;
    private final Post post;
    private final StreamStorage storage;
    private final ReplicaLog log;
    private @Nullable RaftMessage response;
    private long everyoneHas;

    AppendReceiver(Consensus consensus, Post post, StreamStorage storage) {
        this.consensus = consensus;
        this.post = post;
        this.storage = storage;
        this.log = storage.replica();
    }

    /** As the leader last said. */
    long everyoneHas() {
        return everyoneHas;
    }

    /** The library answers while it handles the request. */
    void responded(RaftMessage message) {
        response = message;
    }

    void receive(Member leader, Append append, boolean leaving) {
        if (append.term() < consensus.term()) {
            ByteSink frame = post.begin(GroupFrame.Kind.OUTDATED, leader).putVarint(consensus.term());
            log.afterVoteIsSynced(() -> post.send(leader, frame));
            return;
        }
        everyoneHas = append.everyoneHas();
        Append.Outcome outcome = log.condition() == ReplicaLog.Condition.HOLLOW
                ? Append.Outcome.HOLLOW
                : append.bytes() > BYTES_FOR_A_FULL_DISK && storage.refusal() != null
                        ? Append.Outcome.NO_ROOM
                        : Append.Outcome.TAKEN;
        RaftMessage answer = show(leader, append, outcome == Append.Outcome.TAKEN);
        if (answer == null) {
            return;
        }
        // What is committed here is in every later leader's log, which saves it backing up entry by entry.
        long matched = answer instanceof AppendEntriesSuccessResponse success
                ? success.getLastLogIndex()
                : consensus.committed();
        ByteSink frame = new Append.Answer(
                        append.term(),
                        answer instanceof AppendEntriesSuccessResponse ? outcome : Append.Outcome.MISMATCH,
                        matched,
                        log.tail().lastIndex(),
                        leaving,
                        append.echo())
                .writeTo(post.begin(GroupFrame.Kind.APPENDED, leader));
        int pauses = append.entries().isEmpty() ? 0 : MOST_PAUSES;
        log.afterSync(() -> answerOnceUncongested(leader, frame, pauses));
        if (consensus.committed() < append.oldestNeeded()) {
            consensus.fellBehind();
        }
    }

    private @Nullable RaftMessage show(Member leader, Append append, boolean whole) {
        response = null;
        consensus.handle(MODELS.createAppendEntriesRequestBuilder()
                .setGroupId(post.group())
                .setSender(leader)
                .setTerm(append.term())
                .setPreviousLogIndex(whole ? append.previousIndex() : 0)
                .setPreviousLogTerm(whole ? append.previousTerm() : 0)
                .setCommitIndex(whole ? append.committed() : 0)
                .setLogEntries(
                        whole
                                ? append.entries().stream()
                                        .map(RaftStorage::toLibrary)
                                        .toList()
                                : List.of())
                .build());
        return response;
    }

    /** The leader sends no more until it has the answer, which is how a slow disk here pushes back. */
    private void answerOnceUncongested(Member leader, ByteSink frame, int pausesLeft) {
        if (pausesLeft > 0 && storage.isCongested()) {
            post.shard()
                    .newTimer(() -> answerOnceUncongested(leader, frame, pausesLeft - 1))
                    .restart(CONGESTION_PAUSE_NANOS);
        } else {
            post.send(leader, frame);
        }
    }
}
