package io.millrace.cluster.raft;

import io.microraft.MembershipChangeMode;
import io.microraft.model.RaftModelFactory;
import io.microraft.model.groupop.UpdateRaftGroupMembersOp;
import io.microraft.model.impl.DefaultRaftModelFactory;
import io.microraft.model.log.LogEntry;
import io.microraft.model.log.RaftGroupMembersView;
import io.microraft.model.log.SnapshotChunk;
import io.microraft.model.persistence.RaftEndpointPersistentState;
import io.microraft.model.persistence.RaftTermPersistentState;
import io.microraft.persistence.RaftStore;
import io.microraft.persistence.RestoredRaftState;
import io.microraft.statemachine.StateMachine;
import io.millrace.io.Slice;
import io.millrace.store.LogTail;
import io.millrace.store.ReplicaLog;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/**
 * The library's store and state machine. Nothing here waits for the disk: each message is held back until
 * what it vouches for is synced. The library's snapshots are empty, and only keep its own copy of the log short.
 */
final class RaftStorage implements RaftStore, StateMachine {
    static final RaftModelFactory MODELS = new DefaultRaftModelFactory();

    private static final Slice NOTHING = new Slice();

    private final ReplicaLog log;
    private final Member self;
    private long committed;

    RaftStorage(ReplicaLog log, Member self) {
        this.log = log;
        this.self = self;
        this.committed = log.committed();
    }

    /** The last entry that the library has found committed, changes of members aside. */
    long committed() {
        return committed;
    }

    RestoredRaftState restored() {
        LogTail.Position position = log.tail().positionAt(log.committed());
        Members members = Members.decode(position.members());
        Vote vote = Vote.decode(log.vote());
        List<LogEntry> entries = new ArrayList<>();
        for (long index = position.index() + 1; index <= log.tail().lastIndex(); index++) {
            entries.add(toLibrary(log.tail().get(index)));
        }
        int term = Math.max(vote.term(), log.tail().termAt(log.tail().lastIndex()));
        return new RestoredRaftState(
                MODELS.createRaftEndpointPersistentStateBuilder()
                        .setLocalEndpoint(self)
                        .setVoting(members.voters().contains(self))
                        .build(),
                view(members, 0),
                MODELS.createRaftTermPersistentStateBuilder()
                        .setTerm(term)
                        .setVotedFor(term == vote.term() ? vote.candidate() : null)
                        .build(),
                MODELS.createSnapshotEntryBuilder()
                        .setIndex(position.index())
                        .setTerm(position.term())
                        .setSnapshotChunks(List.of())
                        .setGroupMembersView(view(members, position.membersIndex()))
                        .build(),
                entries);
    }

    private static RaftGroupMembersView view(Members members, long index) {
        return MODELS.createRaftGroupMembersViewBuilder()
                .setLogIndex(index)
                .setMembers(List.copyOf(members.all()))
                .setVotingMembers(List.copyOf(members.voters()))
                .build();
    }

    static LogEntry toLibrary(LogTail.Entry entry) {
        return MODELS.createLogEntryBuilder()
                .setIndex(entry.index())
                .setTerm(entry.term())
                .setOperation(entry.changesMembers() ? changeTo(Members.decode(entry.body())) : entry.body())
                .build();
    }

    /** Of the member that is concerned, the library only asks whether it is the local one, and removed. */
    private static UpdateRaftGroupMembersOp changeTo(Members members) {
        boolean removes = !members.removed().isEmpty();
        return MODELS.createUpdateRaftGroupMembersOpBuilder()
                .setMembers(List.copyOf(members.all()))
                .setVotingMembers(List.copyOf(members.voters()))
                .setEndpoint((removes ? members.removed() : members.voters()).get(0))
                .setMode(removes ? MembershipChangeMode.REMOVE_MEMBER : MembershipChangeMode.ADD_LEARNER)
                .build();
    }

    static LogTail.Entry fromLibrary(LogEntry entry) {
        if (entry.getOperation() instanceof UpdateRaftGroupMembersOp change) {
            boolean removes = change.getMode() == MembershipChangeMode.REMOVE_MEMBER;
            List<Member> removed = removes ? List.of((Member) change.getEndpoint()) : List.of();
            Members members = Members.of(change.getMembers(), change.getVotingMembers(), removed);
            return new LogTail.Entry(entry.getIndex(), entry.getTerm(), true, members.encode());
        }
        return new LogTail.Entry(entry.getIndex(), entry.getTerm(), false, (Slice) entry.getOperation());
    }

    @Override
    public void persistAndFlushTerm(RaftTermPersistentState state) {
        log.setVote(new Vote(self.incarnation(), state.getTerm(), (Member) state.getVotedFor()).encode());
    }

    @Override
    public void persistLogEntries(List<LogEntry> entries) {
        entries.forEach(entry -> log.append(fromLibrary(entry), committed));
    }

    @Override
    public void flush() {
        log.hurry();
    }

    @Override
    public Object runOperation(long commitIndex, Object operation) {
        committed = Math.max(committed, commitIndex);
        return NOTHING;
    }

    @Override
    public Object getNewTermOperation() {
        return NOTHING;
    }

    @Override
    public void takeSnapshot(long commitIndex, Consumer<Object> chunks) {
        committed = Math.max(committed, commitIndex);
    }

    // The rest follows from the vote and the entries: an entry replaces those from its index on.

    @Override
    public void truncateLogEntriesFrom(long index) {}

    @Override
    public void truncateLogEntriesUntil(long index) {}

    @Override
    public void persistAndFlushLocalEndpoint(RaftEndpointPersistentState state) {}

    @Override
    public void persistAndFlushInitialGroupMembers(RaftGroupMembersView members) {}

    @Override
    public void persistSnapshotChunk(SnapshotChunk chunk) {}

    @Override
    public void deleteSnapshotChunks(long index, int count) {}

    @Override
    public void installSnapshot(long commitIndex, List<Object> chunks) {}
}
