package io.millrace.cluster.raft;

import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import io.millrace.io.Slice;
import io.millrace.store.ContentExport;
import io.millrace.store.ReplicaLog;
import io.millrace.store.StreamStorage;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** A whole replica's answers to those that are {@link Filling} themselves from it. */
final class Supplies {
    /** Long enough for the other to take a checkpoint and join. */
    private static final long KEEP_NANOS = Duration.ofSeconds(15).toNanos();

    private static final class Supply {
        final long attempt;
        final ContentExport content;
        long pinned;
        long usedNanos;

        Supply(long attempt, ContentExport content) {
            this.attempt = attempt;
            this.content = content;
        }
    }

    private final Post post;
    private final StreamStorage storage;
    private final ReplicaLog log;
    private final Consumer<Runnable> onceCommitted;
    private final Map<String, Supply> byServer = new HashMap<>(0);

    /** {@code onceCommitted} runs a task when the content as it is now is committed, or never. */
    Supplies(Post post, StreamStorage storage, Consumer<Runnable> onceCommitted) {
        this.post = post;
        this.storage = storage;
        this.log = storage.replica();
        this.onceCommitted = onceCommitted;
    }

    /** Those who are filled will need the entries after this one. */
    long oldestPinned() {
        long oldest = log.committed();
        for (Supply supply : byServer.values()) {
            oldest = Math.min(oldest, supply.pinned);
        }
        return oldest;
    }

    void dropIdle() {
        byServer.values().removeIf(supply -> post.nowNanos() - supply.usedNanos > KEEP_NANOS);
    }

    void fetch(Member from, ByteSource in) {
        long attempt = in.getLong();
        Filling.Wish wish = in.getCode(Filling.Wish.values());
        long has = in.getVarint();
        long committed = in.getVarint();
        // A new leader may know of fewer commits than the other does, and need it to learn of more.
        if (log.tail().has(committed, in.getVarintAsInt())) {
            log.commit(committed);
        }
        if (wish == Filling.Wish.SURVEY) {
            byServer.put(from.server(), new Supply(attempt, new ContentExport(storage)));
        }
        Supply supply = byServer.get(from.server());
        if (supply == null || supply.attempt != attempt || !isWhole()) {
            return;
        }
        supply.usedNanos = post.nowNanos();
        if (!supply.content.hasCaptured()) {
            supply.pinned = log.committed();
        }
        if (wish == Filling.Wish.SURVEY) {
            send(from, supply, supply.content.survey());
            return;
        }
        if (wish == Filling.Wish.MESSAGES_AFTER) {
            supply.content.startAfter(has);
        }
        storage.guard(() -> supply.content.next(piece -> send(from, supply, piece)));
    }

    private boolean isWhole() {
        return log.condition() == ReplicaLog.Condition.WHOLE && !storage.isStopped();
    }

    private void send(Member to, Supply supply, ByteSink piece) {
        ByteSink head = post.begin(GroupFrame.Kind.PIECE, to).putLong(supply.attempt);
        head.putByte(supply.content.hasEnded() ? 0 : 1);
        if (isWhole()) {
            onceCommitted.accept(() -> post.send(to, head, List.of(piece.viewIn(new Slice()))));
        }
    }
}
