package io.millrace.net;

import io.netty.channel.SelectStrategy;
import io.netty.util.IntSupplier;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps an event loop awake for a moment while it serves one message at a time, since a client's answer or the end of a
 * sync often comes sooner than a sleeping thread can be woken. Each wait in vain doubles the number of chances that it
 * lets pass, so distant clients and slow disks cost next to nothing.
 */
final class Lookout implements SelectStrategy {
    static final long ANSWER_NANOS = 60_000;
    static final long SYNC_NANOS = 300_000;
    static final int MOST_SKIPS = 1023;

    private final LongSupplier nanoTime;
    private final Patience forAnswer = new Patience(ANSWER_NANOS);
    private final Patience forSync = new Patience(SYNC_NANOS);
    private long sentMessages;
    private boolean lastSentAlone;
    private boolean syncBegan;
    private @Nullable Patience watch;
    private long watchEnd;

    Lookout(LongSupplier nanoTime) {
        this.nanoTime = nanoTime;
    }

    void sent(long messages) {
        sentMessages += messages;
    }

    void awaitsSync() {
        syncBegan = true;
    }

    @Override
    @SuppressWarnings("ThreadPriorityCheck") // Only speed depends on the yield.
    public int calculateStrategy(IntSupplier pollNow, boolean hasTasks) throws Exception {
        if (hasTasks) {
            return pollNow.get();
        }
        if (sentMessages > 0 || syncBegan) {
            watchAnew();
        }
        Patience current = watch;
        if (current == null) {
            return SELECT;
        }
        // Whoever it waits for may be waiting for this very core.
        Thread.yield();
        int ready = pollNow.get();
        if (ready > 0) {
            endWatch(true);
            return ready;
        }
        if (nanoTime.getAsLong() - watchEnd >= 0) {
            endWatch(false);
        }
        return CONTINUE;
    }

    private void watchAnew() {
        endWatch(true);
        lastSentAlone = sentMessages > 0 ? sentMessages == 1 : lastSentAlone;
        Patience next = syncBegan ? forSync : forAnswer;
        if (lastSentAlone && next.takesChance()) {
            watch = next;
            watchEnd = nanoTime.getAsLong() + next.nanos;
        }
        sentMessages = 0;
        syncBegan = false;
    }

    private void endWatch(boolean rewarded) {
        if (watch != null) {
            watch.learn(rewarded);
            watch = null;
        }
    }

    private static final class Patience {
        final long nanos;
        private int skips;
        private int skipsLeft;

        Patience(long nanos) {
            this.nanos = nanos;
        }

        boolean takesChance() {
            if (skipsLeft == 0) {
                return true;
            }
            skipsLeft--;
            return false;
        }

        void learn(boolean rewarded) {
            skipsLeft = rewarded ? 0 : skips;
            skips = rewarded ? skips / 2 : Math.min(2 * skips + 1, MOST_SKIPS);
        }
    }
}
