package io.millrace.net;

import io.millrace.account.Backpressure;
import io.netty.channel.Channel;
import io.netty.channel.DefaultMaxMessagesRecvByteBufAllocator;

/** Decides how much is read from a connection in a turn, and pauses it while its messages are piling up. */
public final class ReadPacer extends DefaultMaxMessagesRecvByteBufAllocator {
    /** Less lets other connections in sooner and starts a sync earlier; more saves system calls. */
    static final int MOST_BYTES_PER_TURN = 256 << 10;

    private static final int SMALLEST_READ = 16 << 10;

    // A publisher to a slow subscriber gets one such read after each such number of polls.
    private static final int STALLED_READ = 64 << 10;
    private static final int STALL_POLLS = 4;

    private final Channel channel;
    private final PausedReaders pausedReaders;
    private Backpressure reasons = new Backpressure();
    private int readSize = SMALLEST_READ;
    private int stallPollsLeft;
    private boolean paused;
    private boolean held;
    private boolean backlog;

    public ReadPacer(Channel channel, PausedReaders pausedReaders) {
        this.channel = channel;
        this.pausedReaders = pausedReaders;
        maxMessagesPerRead(1);
    }

    @Override
    @SuppressWarnings("deprecation") // Netty's interface still names the deprecated supertype of its handles.
    public Handle newHandle() {
        return new MaxMessageHandle() {
            @Override
            public int guess() {
                return readSize;
            }
        };
    }

    public boolean isPaused() {
        return paused || held;
    }

    /** While it is held, as during a slow authentication, nothing is read. */
    public void setHeld(boolean held) {
        this.held = held;
        channel.config().setAutoRead(!isPaused() && !backlog);
    }

    /** Nor is anything read while a decoder has yet to pass on all of the last read. */
    void setBacklog(boolean next) {
        if (next != backlog && channel.isOpen()) {
            backlog = next;
            channel.config().setAutoRead(!isPaused() && !backlog);
        }
    }

    public void afterRead(int bytes, Backpressure backpressure, boolean stall) {
        reasons = backpressure;
        stallPollsLeft = stall ? STALL_POLLS : 0;
        boolean mustWait = backpressure.mustWait();
        int ceiling = mustWait ? SMALLEST_READ : stall ? STALLED_READ : MOST_BYTES_PER_TURN;
        readSize = Math.max(SMALLEST_READ, Math.min(4 * Integer.highestOneBit(bytes), ceiling));
        if ((mustWait || stall) && !paused) {
            paused = true;
            channel.config().setAutoRead(false);
            pausedReaders.add(this);
        }
    }

    boolean tryResume() {
        stallPollsLeft = Math.max(0, stallPollsLeft - 1);
        if (channel.isOpen() && (stallPollsLeft > 0 || reasons.mustWait())) {
            return false;
        }
        paused = false;
        channel.config().setAutoRead(!held && !backlog);
        return true;
    }
}
