package io.millrace.cluster.raft;

import static io.millrace.cluster.raft.RaftStorage.MODELS;

import io.microraft.model.message.PreVoteRequest;
import io.microraft.model.message.PreVoteResponse;
import io.microraft.model.message.RaftMessage;
import io.microraft.model.message.VoteRequest;
import io.microraft.model.message.VoteResponse;
import io.millrace.cluster.raft.GroupFrame.Kind;
import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;

/** The library's messages about elections, as frames: a term, a flag, and the term and index of a log's end. */
final class Ballots {
    private record Ballot(Kind kind, boolean flag, int lastTerm, long lastIndex) {}

    private Ballots() {}

    static ByteSink encode(RaftMessage message, Post post, Member to) {
        return encode(ballotOf(message), message.getTerm(), post, to);
    }

    static ByteSink takeOver(Post post, Member to, int term, int lastTerm, long lastIndex) {
        return encode(new Ballot(Kind.TAKE_OVER, false, lastTerm, lastIndex), term, post, to);
    }

    private static ByteSink encode(Ballot ballot, int term, Post post, Member to) {
        return post.begin(ballot.kind, to)
                .putVarint(term)
                .putByte(ballot.flag ? 1 : 0)
                .putVarint(ballot.lastTerm)
                .putVarint(ballot.lastIndex);
    }

    private static Ballot ballotOf(RaftMessage message) {
        if (message instanceof PreVoteRequest request) {
            return new Ballot(Kind.PRE_VOTE, false, request.getLastLogTerm(), request.getLastLogIndex());
        }
        if (message instanceof VoteRequest request) {
            return new Ballot(Kind.VOTE, request.isSticky(), request.getLastLogTerm(), request.getLastLogIndex());
        }

        return message instanceof PreVoteResponse response
                ? new Ballot(Kind.PRE_VOTED, response.isGranted(), 0, 0)
                : new Ballot(Kind.VOTED, ((VoteResponse) message).isGranted(), 0, 0);
    }

    /** A request for a vote that no log grants, and that only takes its receiver to the ballot's term. */
    static RaftMessage newsOfTerm(RaftMessage ballot) {
        return MODELS.createVoteRequestBuilder()
                .setGroupId(ballot.getGroupId())
                .setSender(ballot.getSender())
                .setTerm(ballot.getTerm())
                .build();
    }

    static RaftMessage decode(GroupFrame frame) {
        ByteSource in = frame.body();
        int term = in.getVarintAsInt();
        Ballot ballot = new Ballot(frame.kind(), in.getByte() != 0, in.getVarintAsInt(), in.getVarint());
        return switch (ballot.kind) {
            case PRE_VOTE ->
                MODELS.createPreVoteRequestBuilder()
                        .setGroupId(frame.group())
                        .setSender(frame.from())
                        .setTerm(term)
                        .setLastLogTerm(ballot.lastTerm)
                        .setLastLogIndex(ballot.lastIndex)
                        .build();
            case VOTE ->
                MODELS.createVoteRequestBuilder()
                        .setGroupId(frame.group())
                        .setSender(frame.from())
                        .setTerm(term)
                        .setSticky(ballot.flag)
                        .setLastLogTerm(ballot.lastTerm)
                        .setLastLogIndex(ballot.lastIndex)
                        .build();
            case TAKE_OVER ->
                MODELS.createTriggerLeaderElectionRequestBuilder()
                        .setGroupId(frame.group())
                        .setSender(frame.from())
                        .setTerm(term)
                        .setLastLogTerm(ballot.lastTerm)
                        .setLastLogIndex(ballot.lastIndex)
                        .build();
            case PRE_VOTED ->
                MODELS.createPreVoteResponseBuilder()
                        .setGroupId(frame.group())
                        .setSender(frame.from())
                        .setTerm(term)
                        .setGranted(ballot.flag)
                        .build();
            case VOTED ->
                MODELS.createVoteResponseBuilder()
                        .setGroupId(frame.group())
                        .setSender(frame.from())
                        .setTerm(term)
                        .setGranted(ballot.flag)
                        .build();
            default -> throw new IllegalArgumentException(ballot.kind + " is no ballot");
        };
    }
}
