package io.millrace.net;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.millrace.config.ClientOptions;
import io.millrace.io.Shard;
import io.millrace.io.Timer;
import java.time.Duration;

/** Pings a client that has been quiet for an interval, and gives up on one that leaves too many pings unanswered. */
public final class KeepAlive {
    private static final long FIRST_PING_NANOS = SECONDS.toNanos(2);

    public interface Peer {
        void ping();

        void stale();

        /** The server is not reading, so silence is no fault of the client. */
        boolean isPaused();
    }

    private enum Stage {
        /** Only answers count as signs of life. */
        BEFORE_CONNECT,
        /** The next ping is sent even to a busy client. */
        BEFORE_FIRST_PING,
        ESTABLISHED
    }

    private final Peer peer;
    private final Timer timer;
    private final long intervalNanos;
    private final int mostUnanswered;
    private Stage stage = Stage.BEFORE_CONNECT;
    private int unanswered;
    private boolean active;

    public KeepAlive(Shard shard, ClientOptions options, Peer peer) {
        this(shard, options.pingInterval(), options.pingMax(), peer);
    }

    KeepAlive(Shard shard, Duration interval, int mostUnanswered, Peer peer) {
        this.peer = peer;
        this.timer = shard.newTimer(this::tick);
        this.intervalNanos = NANOSECONDS.convert(interval);
        this.mostUnanswered = mostUnanswered;
    }

    public void start() {
        timer.restart(intervalNanos);
    }

    public void stop() {
        timer.stop();
    }

    public void connected() {
        if (stage == Stage.BEFORE_CONNECT) {
            stage = Stage.BEFORE_FIRST_PING;
            unanswered = 0;
            timer.restart(Math.min(FIRST_PING_NANOS, intervalNanos));
        }
    }

    /** The client published, subscribed, unsubscribed or pinged. */
    public void sawActivity() {
        active = true;
    }

    public void answered() {
        unanswered = 0;
    }

    private void tick() {
        boolean excused =
                stage != Stage.BEFORE_FIRST_PING && (peer.isPaused() || (active && stage == Stage.ESTABLISHED));
        active = peer.isPaused();
        if (stage == Stage.BEFORE_FIRST_PING) {
            stage = Stage.ESTABLISHED;
        }
        timer.restart(intervalNanos);
        if (excused) {
            return;
        }
        if (++unanswered > mostUnanswered) {
            peer.stale();
        } else {
            peer.ping();
        }
    }
}
