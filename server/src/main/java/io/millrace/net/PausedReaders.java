package io.millrace.net;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.netty.channel.EventLoop;
import java.util.ArrayDeque;

/**
 * Polls a shard's paused connections every millisecond. It goes by real time, not the shard's clock, because it waits
 * for other threads to get work done and must do so while a test holds that clock still.
 */
public final class PausedReaders {
    /** Each of them adds a read to a backlog that has only just cleared, so they return a few at a time. */
    private static final int MOST_RESUMED_AT_ONCE = 64;

    private final EventLoop loop;
    private final ArrayDeque<ReadPacer> paused = new ArrayDeque<>();

    public PausedReaders(EventLoop loop) {
        this.loop = loop;
    }

    void add(ReadPacer reader) {
        if (paused.isEmpty()) {
            pollSoon();
        }
        paused.add(reader);
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void pollSoon() {
        loop.schedule(this::poll, 1, MILLISECONDS);
    }

    private void poll() {
        int resumed = 0;
        for (int left = paused.size(); left > 0 && resumed < MOST_RESUMED_AT_ONCE; left--) {
            ReadPacer reader = paused.remove();
            if (reader.tryResume()) {
                resumed++;
            } else {
                paused.add(reader);
            }
        }
        if (!paused.isEmpty()) {
            pollSoon();
        }
    }
}
