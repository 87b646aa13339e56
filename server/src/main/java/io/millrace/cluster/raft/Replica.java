package io.millrace.cluster.raft;

import io.millrace.io.Shard;
import io.millrace.io.Timer;
import io.millrace.store.ReplicaLog.Condition;
import io.millrace.store.StreamStorage;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One server's copy of a replicated stream, or of the metadata. It takes part in its group through one {@link Tenure}
 * after another; between two, its content is saved, rolled back or has just been filled. It belongs to its shard.
 */
public final class Replica {
    private static final Logger LOG = LoggerFactory.getLogger(Replica.class);
    private static final long TICK_NANOS = Duration.ofSeconds(1).toNanos();

    /** What the content is for. */
    public interface Owner {
        /** Whether a leader changes its content as it logs, rather than once the entry is committed. */
        boolean appliesAhead();

        /** It leads and has applied all earlier entries. What it logs from now on is replicated. */
        void startServing(int term);

        /** It is about to hand over. Completes, on the shard, when nothing more is on its way to it. */
        CompletableFuture<Void> withdraw();

        /** It must take on nothing more. What it has taken on may still be committed. */
        void stopServing();

        /** Nothing more that it has taken on will be answered. */
        void stoppedLeading();

        /** Entries may have been applied, or the leader, the condition or the storage itself may be another. */
        void changed();

        /** Where the group's other replicas may be. */
        Collection<String> candidates();

        /** The servers that the group should be on, or null while that is not certain. */
        @Nullable
        List<String> wanted();

        /** The group is on exactly those. */
        void settled(List<String> servers);
    }

    final Groups groups;
    final Owner owner;
    final String name;
    final LeaderChanges leaderChanges = new LeaderChanges();

    private final Shard shard;
    private final long group;
    private final Timer tick;
    private StreamStorage storage;
    private @Nullable Tenure tenure;
    private CompletableFuture<?> interval = CompletableFuture.completedFuture(null);
    private boolean closed;

    public Replica(Groups groups, StreamStorage storage, Owner owner) {
        this.groups = groups;
        this.owner = owner;
        this.name = storage.name();
        this.storage = storage;
        this.shard = storage.home().shard();
        this.group = storage.replica().group();
        this.tick = shard.newTimer(this::tick);
    }

    public void start() {
        tick.restart(Math.floorMod(storage.secret(), TICK_NANOS));

        if (storage.replica().awaitsCheckpoint()) {
            resumeAfter(storage.replica().saved());
        } else {
            resume();
        }
        groups.add(group, this);
    }

    /** Completes when nothing is at work on the storage any more. Its content may be hollow, and is not ahead. */
    public CompletableFuture<StreamStorage> close() {
        closed = true;
        tick.stop();
        groups.remove(group, this);
        if (tenure != null) {
            interrupt(() -> {});
        }
        return interval.handle((ended, failure) -> storage);
    }

    public Groups groups() {
        return groups;
    }

    public Shard shard() {
        return shard;
    }

    public StreamStorage storage() {
        return storage;
    }

    public boolean isServing() {
        return tenure != null && tenure.isServing();
    }

    public GroupView view() {
        return tenure == null ? GroupView.UNKNOWN : tenure.view();
    }

    public @Nullable String leader() {
        return tenure == null ? null : tenure.leader();
    }

    /** Whether it knows a leader, or is being filled, or is in between. */
    public boolean isLed() {
        return tenure == null ? !interval.isDone() : tenure.isLed();
    }

    public Standing standing() {
        return Standing.of(groups.links.self(), storage.replica());
    }

    /**
     * Lets the best of those servers that can lead do so. Completes when the attempt is over, with whether it was made.
     */
    public CompletableFuture<Boolean> handOver(Collection<String> successors) {
        return tenure == null ? CompletableFuture.completedFuture(false) : tenure.handOver(successors);
    }

    /** The owner's {@link Owner#wanted} may have changed. */
    public void restaff() {
        if (tenure != null) {
            tenure.restaff();
        }
    }

    /** Called from any thread. */
    void post(GroupFrame frame) {
        shard.execute(() -> {
            if (tenure != null) {
                tenure.receive(frame);
            }
        });
    }

    void serverFound(String server) {
        if (tenure != null) {
            tenure.serverFound(server);
        }
    }

    void serverLost(String server) {
        if (tenure != null) {
            tenure.serverLost(server);
        }
    }

    private void tick() {
        tick.restart(TICK_NANOS);
        if (tenure != null) {
            tenure.tick();
        }
    }

    /** It can no longer stand for what it has told the others. Its log and content stay, being a true beginning. */
    void retire(String reason) {
        LOG.info("The replica of '{}' joins its group anew: {}", storage.name(), reason);
        interrupt(this::reincarnate);
    }

    private void reincarnate() {
        storage.replica().setVote(Formation.voteOf(Formation.newIncarnation(storage)));
    }

    /** Ends the tenure, and begins another once the content holds only what is committed and has been saved. */
    void interrupt(Runnable meanwhile) {
        Tenure ended = tenure;
        if (ended == null) {
            return;
        }
        tenure = null;
        boolean mustRollBack = ended.end();
        meanwhile.run();
        resumeAfter(
                mustRollBack
                        ? rollBack()
                        : closed ? interval : storage.replica().saved());
        owner.changed();
    }

    private CompletableFuture<?> rollBack() {
        return storage.rollBack().thenAccept(reloaded -> storage = reloaded);
    }

    private void resumeAfter(CompletableFuture<?> pause) {
        interval = pause;
        var unused = pause.whenCompleteAsync((done, failure) -> resume(), shard);
    }

    private void resume() {
        if (!closed && !storage.isStopped() && storage.replica().condition() != Condition.ALONE) {
            if (storage.replica().vote().isEmpty()) {
                reincarnate();
            }
            tenure = new Tenure(this, storage);
            tenure.begin();
        }
        if (!closed) {
            owner.changed();
        }
    }
}
