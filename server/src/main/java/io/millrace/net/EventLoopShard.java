package io.millrace.net;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.millrace.io.Clock;
import io.millrace.io.Shard;
import io.netty.channel.EventLoop;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A shard that is a Netty event loop. */
public final class EventLoopShard extends Shard {
    private static final Logger LOG = LoggerFactory.getLogger(EventLoopShard.class);

    final Lookout lookout;

    private final EventLoop loop;
    private final Runnable runDueTimers = this::runDueTimers;
    private @Nullable Future<?> wakeUp;

    EventLoopShard(int index, Clock clock, EventLoop loop, Lookout lookout) {
        super(index, clock);
        this.loop = loop;
        this.lookout = lookout;
    }

    public EventLoop eventLoop() {
        return loop;
    }

    /** Drops the task if the shard has stopped, since shards stop one by one while others still send to them. */
    @Override
    public void execute(Runnable task) {
        try {
            loop.execute(task);
        } catch (RejectedExecutionException stopped) {
            LOG.debug("Shard {} has stopped, and dropped a task", index());
        }
    }

    @Override
    public void awaitsSync() {
        lookout.awaitsSync();
    }

    @Override
    protected void wakeUpAfter(long delayNanos) {
        if (wakeUp != null) {
            wakeUp.cancel(false);
        }
        wakeUp = loop.schedule(runDueTimers, delayNanos, NANOSECONDS);
    }
}
