package io.millrace.cluster.raft;

import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import io.millrace.io.Timer;
import io.millrace.store.ContentImport;
import io.millrace.store.ReplicaLog;
import io.millrace.store.StreamStorage;
import java.time.Duration;
import java.util.ArrayDeque;

/** A hollow replica's fetching of its content from another. One piece is on its way while the last is stored. */
final class Filling {
    /** What a fetch asks for. The order is part of the cluster's format. */
    enum Wish {
        SURVEY,
        MESSAGES_AFTER,
        NEXT
    }

    private static final long PATIENCE_NANOS = Duration.ofSeconds(5).toNanos();
    private static final long DISK_WAIT_NANOS = Duration.ofMillis(2).toNanos();

    final Member source;

    private final Post post;
    private final StreamStorage storage;
    private final ReplicaLog log;
    private final ContentImport content;
    private final Runnable onFilled;
    private final Timer step;
    private final ArrayDeque<ByteSource> arrived = new ArrayDeque<>(2);

    /** Tells the answers to this attempt from those to an earlier one. */
    private long attempt;

    private boolean surveying;
    private boolean mayAskForMore;
    private long heardNanos;

    Filling(Post post, StreamStorage storage, Member source, Runnable onFilled) {
        this.post = post;
        this.storage = storage;
        this.log = storage.replica();
        this.content = new ContentImport(storage);
        this.source = source;
        this.onFilled = onFilled;
        this.step = storage.newTimer(this::step);
        survey();
    }

    boolean hasStalled() {
        return post.nowNanos() - heardNanos > PATIENCE_NANOS;
    }

    void stop() {
        step.stop();
        arrived.clear();
    }

    private void survey() {
        attempt = storage.secret();
        surveying = true;
        mayAskForMore = false;
        arrived.clear();
        ask(Wish.SURVEY);
    }

    private void ask(Wish wish) {
        heardNanos = post.nowNanos();
        ByteSink frame = post.begin(GroupFrame.Kind.FETCH, source).putLong(attempt);
        frame.putCode(wish).putVarint(content.has());
        post.send(source, frame.putVarint(log.committed()).putVarint(log.tail().termAt(log.committed())));
    }

    void receive(ByteSource piece) {
        if (piece.getLong() == attempt) {
            mayAskForMore = piece.getByte() != 0 && !surveying;
            heardNanos = post.nowNanos();
            arrived.add(piece);
            askAhead();
            step.startWithin(0);
        }
    }

    private void askAhead() {
        if (mayAskForMore && arrived.size() < 2) {
            mayAskForMore = false;
            ask(Wish.NEXT);
        }
    }

    private void step() {
        if (arrived.isEmpty()) {
            return;
        }
        step.restart(DISK_WAIT_NANOS);
        if (surveying) {
            surveying = false;
            content.takeSurvey(arrived.remove());
            ask(Wish.MESSAGES_AFTER);
        } else if (!storage.isCongested() && storage.refusal() == null) {
            step.restart(0);
            switch (content.take(arrived.remove())) {
                case PIECE -> askAhead();
                case SURVEY -> survey();
                case NOTHING -> onFilled.run();
            }
        }
    }
}
