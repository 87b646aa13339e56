package io.millrace.cluster.route;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.millrace.io.GoDuration;
import io.millrace.io.Shard;
import io.millrace.io.Timer;
import io.millrace.net.ChunkQueue;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelFuture;
import io.netty.channel.socket.SocketChannel;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The bytes that wait for one socket. Any thread may append, holding this object's lock over the parts of a frame; the
 * rest is for the socket's shard. Netty gets a batch at a time, so that a full socket queues chunks, not small writes.
 */
@SuppressWarnings("FutureReturnValueIgnored") // The last write of a batch reports for all of it.
public final class Outflow {
    private static final int BATCH_BYTES = 256 << 10;
    private static final int CONGESTED_BYTES = 4 << 20;
    private static final long STALL_NANOS = SECONDS.toNanos(1);

    /** How much may wait for a peer that takes anything at all, and for one that has stalled. */
    public record Limits(long bytes, long bytesWhileStalled, Duration writeDeadline) {}

    private final SocketChannel channel;
    private final Consumer<String> onTooSlow;
    private final ChunkQueue waiting;
    private final Timer noProgress;
    private final AtomicLong unsentBytes = new AtomicLong();
    private @Nullable Limits limits;
    private boolean discarding;
    private boolean writing;
    private boolean ending;
    private volatile boolean stalled;

    public Outflow(SocketChannel channel, Shard shard, Consumer<String> onTooSlow) {
        this.channel = channel;
        this.onTooSlow = onTooSlow;
        this.waiting = new ChunkQueue(channel.alloc());
        this.noProgress = shard.newTimer(this::madeNoProgress);
    }

    /** Nothing is written before this. */
    public void open(Limits limits) {
        this.limits = limits;
        flush();
    }

    public synchronized void append(byte[] array, int from, int length) {
        if (discarding) {
            return;
        }
        for (int at = from, end = from + length; at < end; ) {
            if (waiting.room() == 0) {
                waiting.grow();
            }
            int count = Math.min(end - at, waiting.room());
            waiting.put(array, at, count);
            at += count;
        }
        unsentBytes.addAndGet(length);
    }

    /** Called from any thread, as are the next two. */
    public long unsentBytes() {
        return Math.max(0, unsentBytes.get());
    }

    public boolean isCongested() {
        return unsentBytes.get() > CONGESTED_BYTES;
    }

    /** The socket has accepted nothing for a while. */
    public boolean isStalled() {
        return stalled;
    }

    public void flush() {
        if (limits == null) {
            return;
        }
        while (!writing && unsentBytes.get() > 0) {
            writeBatch();
        }
        long most = stalled ? limits.bytesWhileStalled() : limits.bytes();
        if (unsentBytes.get() > most) {
            onTooSlow.accept("MaxPending of " + most + " Exceeded");
        } else if (ending && !writing) {
            discard();
            channel.shutdownOutput();
        }
    }

    /** Writes what waits and then ends the output, upon which the peer closes. A close could discard unread bytes. */
    void end() {
        ending = true;
        flush();
    }

    /** Drops what is waiting, and all that is appended from now on. */
    public synchronized void discard() {
        discarding = true;
        while (!waiting.isEmpty()) {
            waiting.remove().release();
        }
        unsentBytes.set(0);
        noProgress.stop();
    }

    private void writeBatch() {
        ChannelFuture written;
        int bytes = 0;
        synchronized (this) {
            do {
                ByteBuf chunk = waiting.remove();
                bytes += chunk.readableBytes();
                written = channel.write(chunk);
            } while (bytes < BATCH_BYTES && !waiting.isEmpty());
            if (waiting.isEmpty()) {
                waiting.startSmallAgain();
            }
        }
        writing = true;
        channel.flush();
        int batchBytes = bytes;
        if (written.isDone()) {
            settle(batchBytes, written.isSuccess());
            return;
        }
        noProgress.restart(STALL_NANOS);
        written.addListener(done -> {
            settle(batchBytes, done.isSuccess());
            flush();
        });
    }

    private void settle(int bytes, boolean succeeded) {
        writing = false;
        stalled = false;
        noProgress.stop();
        unsentBytes.addAndGet(-bytes);
        if (!succeeded) {
            discard();
            channel.close();
        }
    }

    private void madeNoProgress() {
        long deadlineNanos = NANOSECONDS.convert(Objects.requireNonNull(limits).writeDeadline());
        if (stalled) {
            onTooSlow.accept("WriteDeadline of " + GoDuration.format(deadlineNanos) + " exceeded with " + unsentBytes()
                    + " bytes pending");
        } else {
            stalled = true;
            noProgress.restart(deadlineNanos - STALL_NANOS);
        }
    }

    /** Publishers wait for a peer that is slow, but not for one that has stopped. */
    public boolean isWorthWaitingFor() {
        return isCongested() && !isStalled();
    }
}
